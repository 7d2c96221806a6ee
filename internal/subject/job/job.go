// Package job watches a program that evt started, now or earlier, through its record.
package job

import (
	"context"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/job"
	"evt/internal/kind"
	"evt/internal/ready"
	"evt/internal/state"
	"evt/internal/subject"
)

// A Subject is one watch on a job.
type Subject struct {
	subject.Options
	Job *job.Job
	// Progress is where the last watch stopped.
	Progress state.JobProgress
	Checks   ready.Checks
	// RecordKey is the DoneKey of the record's rules.
	RecordKey kind.Kind
	// Labelled says that it is one of several.
	Labelled bool
	Kill     bool
	// Tee, if set, gets the raw output.
	Tee io.Writer
	// Standing is for evt jobs --watch, which leaves the lines to other watches.
	Standing bool
	// GivesUp ends the watch if the checks fail while the output ends in a crash.
	GivesUp bool
	// SignalGrace, unless 0, is how long a job that was passed a signal has before it is killed.
	SignalGrace time.Duration
	// Dedupe, if set, is stored with the progress.
	Dedupe *state.Dedupe

	feed   *subject.Feed
	result subject.Result
	reader reader
	began  time.Time
	ended  <-chan struct{}
	// place is how far the lines have been dealt with. It belongs to whoever has the turn.
	place state.Place
	// over says that the outcome has the job's end, and recalledPart that only the log's end was read for it.
	over, recalledPart bool
	// word and told are the outcome's Word and over, for whoever has the turn.
	word emit.Word
	told bool
}

// Watch reads the job's output, and then its result.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	s.Select.ReadsOn, s.began, s.ended = true, time.Now(), s.Job.Ended()
	s.feed = subject.NewFeed(sink, subject.FeedConfig{Options: s.Options, Labelled: s.Labelled, Settles: true, Checkpoint: s.seal})
	s.feed.WithLock(s.resume)
	endings := make(chan ending, 1)
	end := cutShort
	s.result = s.feed.Run(ctx, func(ctx context.Context) { endings <- s.read(ctx) })
	if s.result.ReadEnded {
		end = <-endings
	}
	outcome := s.judge(ctx, end)
	sink.WithLock(func(subject.LockedSink) { s.word, s.told = outcome.Word, s.over })
	return outcome
}

func (s *Subject) resume(feed *subject.LockedFeed) {
	s.place = s.Progress.Reported
	count := s.Progress.DoneLines
	if s.Standing && s.place.Before(s.Progress.Judged) {
		s.place, count = s.Progress.Judged, 0
	}
	if s.Progress.DoneKey != s.DoneKey || !s.Select.Done.Given() {
		count = 0
	}
	s.reader = reader{Subject: s, from: s.place}
	feed.ResumeDoneLines(s.Job.Name, count)
	feed.ResumeSilence(s.Progress.ActiveAt)
	feed.SetBehind(true)
	feed.HoldDone(true)
	feed.SetObstacles(s.Checks.Unanswered())
}

// needsLines reports that lines are judged or reported as they come.
func (s *Subject) needsLines() bool {
	return s.Select.Reports() || s.Select.Decides() || s.Stall > 0
}

func (s *Subject) seal(feed *subject.Progress, verdict *emit.Verdict) func() error {
	place, count, activeAt := s.place, feed.DoneLines(s.Job.Name), feed.ActiveAt()
	word, told := s.word, s.told || s.Kill && verdict != nil && verdict.Word != emit.Interrupted
	advances := s.needsLines() && !s.Standing
	var dedupe state.Dedupe
	if s.Dedupe != nil {
		dedupe = s.Dedupe.Clone()
	}
	if verdict == nil && !advances {
		return nil
	}
	return func() error {
		return s.Job.Advance(func(p *state.JobProgress) {
			if advances && !place.Before(p.Reported) {
				p.Reported, p.DoneLines, p.DoneKey, p.ActiveAt, p.Dedupe = place, count, s.DoneKey, activeAt, dedupe
			}
			if verdict == nil {
				return
			}
			if p.Told = p.Told || told; word != "" {
				p.Judged, p.Verdicts = place, p.Verdicts+1
			}
			// A job that is done among others which are not has yet to be reported as that.
			if word == emit.Done && verdict.Word == emit.Done {
				p.Met, p.DoneLines = p.Met || s.DoneKey == s.RecordKey, 0
			}
			// Whoever waits on after STALLED has chosen to wait for another spell.
			if word == emit.Stalled {
				p.ActiveAt = time.Now()
			}
		})
	}
}

// Close passes a signal on to a job that is tied to evt, or else stops or releases it.
func (s *Subject) Close(hurry context.Context, signal unix.Signal) {
	keeper := s.Job.Keeper()
	switch {
	case !s.Job.Tied():
		if s.Kill && signal == 0 {
			// The verdict has gone out, and evt jobs shows a job that would not stop.
			_ = s.Job.Stop(hurry)
		}
		return
	case signal != 0:
		if keeper.Signal(signal); s.SignalGrace > 0 {
			var cancel context.CancelFunc
			hurry, cancel = context.WithTimeout(hurry, s.SignalGrace)
			defer cancel()
		}
	case s.Kill:
		keeper.Stop()
	default:
		keeper.Release()
		return
	}
	keeper.Wait(hurry)
}
