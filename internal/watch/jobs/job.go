// Package jobs watches a program that evt started, now or earlier. It reports the
// matches in the job's log, and then the verdict that the keeper has stored.
package jobs

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
)

// A Subject is one watch on a job.
type Subject struct {
	// Options have the lines to report, and the signs that the watch goes by. It applies only those of Own itself.
	subject.Options
	Job *record.Job
	// Started is set if this evt started the job.
	Started *keeper.Started
	// Position is where the last watch stopped.
	Position state.JobPosition
	// Own has the signs that a wait gave itself.
	Own Own
	// Labelled says that it is one of several.
	Labelled bool
	Kill     bool
	// Tee, if set, gets the raw output.
	Tee io.Writer
	// SignalGrace, unless 0, is how long a job that was passed a signal has before it is killed.
	SignalGrace time.Duration
	// Dedupe, if set, is stored with the position.
	Dedupe *state.Dedupe
	// Remarks go with whatever verdict the watch ends with.
	Remarks []string
	// Greeting, if set, is a note that is printed at once.
	Greeting string

	// wait is zero for the watch of a run.
	wait  Wait
	began time.Time
	sink  subject.Sink
	feed  *subject.Feed
	// tellDone is set if the watch goes on once the job is ready.
	tellDone func(subject.Outcome)
	// The sink's lock guards these. reached is how far the watch has come, reading
	// says that the feed has had the log, and given is the verdict that was found.
	reached state.JobPosition
	reading bool
	given   *finding
	// ready is the DONE that the watch has gone on from. It changes only with the feed's lock.
	ready *finding
	// ownProblems is what keeps the conditions of Own from working. It changes only with the feed's lock.
	ownProblems []string
	// spared says that the verdict is Unsure. Close may ask while a stuck Watch has the lock.
	spared atomic.Bool
}

// A source is where a job's verdicts are read.
type source interface {
	Status() (record.Status, error)
	Evidence(*state.Verdict) (state.Evidence, bool)
	Ended() <-chan struct{}
}

func (s *Subject) source() source {
	if s.Started != nil {
		return s.Started
	}
	return recorded{s.Job}
}

// recorded is the source of a job that another evt has started.
type recorded struct{ *record.Job }

func (r recorded) Status() (record.Status, error) { return keeper.Status(r.Job) }

// OnDone implements subject.Provisional.
func (s *Subject) OnDone(tell func(subject.Outcome)) { s.tellDone = tell }

// Watch reads the job's output up to its next verdict.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	s.began = time.Now()
	s.sink = sink
	s.reached = s.Position
	if s.Greeting != "" {
		sink.WithLock(func(sink subject.LockedSink) { sink.Note(s.Greeting, true) })
	}
	config := subject.FeedConfig{Options: s.Options, Labelled: s.Labelled, Checkpoint: s.checkpoint}
	config.Stall = 0
	config.Select.Done = scan.Test{}
	config.Select.Failed = scan.Test{}
	s.feed = subject.NewFeed(sink, config)

	findings := make(chan *finding, 1)
	result := s.feed.Run(ctx, func(ctx context.Context) { findings <- newFollower(s).follow(ctx) })
	var found *finding
	if result.ReadEnded {
		found = <-findings
	} else if !s.needsLines() {
		// Of several jobs, one may have ended the watch before this one was looked at.
		found = s.storedEnd()
	}
	found = cmp.Or(found, s.ready)
	if found == nil {
		s.keepPlace(nil)
		return s.undecided(ctx, result)
	}
	s.spared.Store(found.Unsure)
	s.keepPlace(found)
	return s.decided(found, result)
}

// needsLines reports that the watch reports or judges lines itself.
func (s *Subject) needsLines() bool { return s.Select.Reports() || s.Own.Given() }

func (s *Subject) storedEnd() *finding {
	status, err := s.source().Status()
	if err != nil || status.End == nil {
		return nil
	}
	return s.stored(status, status.End)
}

// keepPlace notes what the last checkpoint is to store. Lines that the keeper has
// judged count as seen, so that a later wait --done goes on after them.
func (s *Subject) keepPlace(found *finding) {
	skips := !s.needsLines() && (s.Select.Decides() || s.Stall > 0)
	var place state.Place
	switch {
	case skips && found != nil:
		place.Offset = s.Job.LineStart(found.LogSize)
	case skips:
		size, _ := s.Job.LogEnd()
		place.Offset = s.Job.LineStart(size)
	}
	s.sink.WithLock(func(subject.LockedSink) {
		s.given = found
		if s.reached.Reported.Before(place) {
			s.reached.Reported = place
		}
	})
}

func (s *Subject) checkpoint(_ *subject.Progress, last *emit.Verdict) (store func() error) {
	position := s.reached
	if s.Dedupe != nil {
		position.Dedupe = s.Dedupe.Clone()
	}
	// A server that is ready, among other jobs that are not, has yet to be reported as that.
	if found := s.given; found != nil && last != nil && (found.over || found.Word != emit.Done || last.Word == emit.Done) {
		found.markReported(&position)
	}
	return func() error { return s.Job.Advance(position) }
}

// kills says whether the watch's --kill applies. It spares a job that may well be healthy.
func (s *Subject) kills(signal unix.Signal) bool {
	return s.Kill && signal == 0 && !s.spared.Load()
}

func (s *Subject) tied() bool { return s.Started != nil && s.Started.Tied() }

// Close passes a signal on to a job that is tied to evt, or else stops or releases it.
func (s *Subject) Close(hurry context.Context, signal unix.Signal) {
	kills := s.kills(signal)
	switch {
	case !s.tied():
		if kills {
			s.stop(hurry)
		}
		return
	case signal != 0:
		s.Started.Signal(signal)
		if s.SignalGrace > 0 {
			var cancel context.CancelFunc
			hurry, cancel = context.WithTimeout(hurry, s.SignalGrace)
			defer cancel()
		}
	case kills:
		s.Started.Stop()
	default:
		s.Started.Release()
		return
	}
	s.Started.Wait(hurry)
}

// stop ignores errors: the verdict has gone out, and evt jobs shows a job that would not stop.
func (s *Subject) stop(ctx context.Context) {
	_, _ = s.Job.Stop(ctx, proc.DefaultGrace)
}
