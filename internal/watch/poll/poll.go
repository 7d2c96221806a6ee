// Package poll watches a check that is made again and again. Each run is sorted
// into no answer, failed, stalled, done or waiting.
package poll

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/text/line"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
	"evt/valve"
)

// oversleep is how much longer than asked a pause may take before evt is thought to have been stopped.
const oversleep = time.Second / 4

// A Subject is a probe, and how its answers are judged.
type Subject struct {
	subject.Options
	Probe Probe
	// The pause between probes grows by half, from FirstPause to LastPause.
	FirstPause, LastPause             time.Duration
	DoneExit, FailedExit, WaitingExit []int
	Grace                             time.Duration
	// State is changed only with the sink's lock held.
	State *state.File

	sink   subject.Sink
	rules  *scan.Rules
	probes int
	// clock is used only with the sink's lock held.
	clock valve.StallClock
	// lastLines has the text of the last answer for --changes. A state file has only its hashes.
	lastLines    []keptLine
	notedTooLong bool
}

// Watch probes until an answer, or the lack of one, decides.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	s.begin(sink)
	// undecided is what the last probe left to say if time runs out.
	undecided := subject.Says("", "", "the first probe has not ended")
	pause := s.FirstPause
	var offset int64
	for {
		a := s.ask(ctx, offset)
		if ctx.Err() != nil && a.end.Problem != "" {
			break
		}
		s.probes++
		offset = a.output.Offset()
		outcome := s.judge(a)
		if outcome.Word != "" {
			return outcome
		}
		undecided = outcome
		if s.State.Poll.DoneInARow > 0 {
			// The answers that confirm a done one are not worth a long wait.
			pause = s.FirstPause
		}
		if !s.rest(ctx, pause) {
			break
		}
		pause = min(pause+pause/2, s.LastPause)
	}
	if subject.Expired(ctx) {
		return undecided
	}
	return subject.Outcome{}
}

// reportsChanges reports --changes, the only way in which a poll selects every line.
// The first answer is then a baseline, and lines that go are news too.
func (s *Subject) reportsChanges() bool { return s.Select.All }

func (s *Subject) begin(sink subject.Sink) {
	s.sink = sink
	s.rules = scan.NewRules(s.Select)
	sink.WithLock(func(sink subject.LockedSink) {
		s.clock = valve.NewStallClock(s.Stall, time.Now())
		s.clock.Resume(s.State.ActiveAt)
		if since := s.State.Poll.FailingSince; !since.IsZero() {
			s.clock.Pause(since)
		}
		sink.AddSource(checkpointer{s})
		sink.RequestCheckpoint()
	})
}

// ask runs the probe once. The answer's lines have offsets from start on.
func (s *Subject) ask(ctx context.Context, start int64) *answer {
	memory := &s.State.Poll
	compared := newComparison(memory.Lines, s.reportsChanges())
	if s.reportsChanges() && memory.Answer == 0 && len(memory.Lines) == 0 {
		// The first answer is no change, though --match still wants its lines.
		compared.wants = s.rules.Matches
	}
	a := newAnswer(s.rules, compared, start)
	readOutput := func(text line.Text) {
		a.readOutput(text)
		if s.OnBlock != nil {
			s.OnBlock(text.Block)
		}
	}
	a.finish(s.Probe.Run(ctx, readOutput, a.readErrors))
	return a
}

// rest pauses, and keeps any time that evt was stopped out of the stall's account.
func (s *Subject) rest(ctx context.Context, pause time.Duration) bool {
	began := time.Now()
	live := subject.Sleep(ctx, pause)
	if time.Since(began) > pause+oversleep {
		s.sink.WithLock(func(subject.LockedSink) {
			if !s.clock.Paused() {
				s.clock.Pause(began)
				s.clock.Continue(time.Now())
			}
		})
	}
	return live
}

// Close implements subject.Subject.
func (s *Subject) Close(hurry context.Context, _ unix.Signal) { s.Probe.Close(hurry) }

// checkpointer is a PendingSource that only has progress: an answer's lines are never held back.
type checkpointer struct{ *Subject }

func (checkpointer) HoldUntil(time.Time) time.Time { return time.Time{} }

func (checkpointer) Flush(subject.LockedSink) {}

func (c checkpointer) Checkpoint(verdict *emit.Verdict) func() error {
	c.State.ActiveAt = c.clock.ActiveAt()
	return c.State.Checkpoint(verdict)
}
