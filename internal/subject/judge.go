package subject

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/scan"
	"evt/valve"
)

const (
	// A done line that Settles waits for this much quiet, but no longer than maxSettle.
	settleQuiet = time.Second
	maxSettle   = 3 * time.Second
)

func (f *Feed) nextDuty(now time.Time) (next valve.Duty) {
	if at, ok := f.decidesAt(); ok {
		next.Consider(at, f.close)
	} else if f.Stall > 0 {
		f.clock.Tick(now)
		if !f.behind && f.clock.Stalled(now) {
			next.Consider(now, f.stall)
		}
		next.Consider(f.clock.NextTick(), func() {})
	}
	if !f.pauseEnds.IsZero() && !f.behind {
		next.Consider(f.pauseEnds, func() { f.judgePaused(now) })
	}
	return next
}

func (f *Feed) stall() {
	f.stalled = true
	f.close()
}

// DecideEarly judges the lines without an end now, with no pause.
func (f *Feed) DecideEarly() { f.judgePaused(time.Now().Add(scan.UnfinishedWait)) }

func (f *Feed) judgePaused(now time.Time) {
	f.pauseEnds = time.Time{}
	for s := range f.paused {
		if ends, _ := s.UnfinishedDue(); ends.After(now) {
			f.pauseEnds = valve.Earlier(ends, cmp.Or(f.pauseEnds, ends))
			continue
		}
		delete(f.paused, s)
		was := s.Decision()
		s.JudgeUnfinished(time.Now())
		f.record(s, was)
	}
}

// record takes note of a stream's decision, if that is no longer what it was.
func (f *Feed) record(s *stream, was scan.Decision) {
	switch decision := s.Decision(); {
	case decision == was:
	case decision == scan.Done:
		f.done = append(f.done, s)
	case f.failed == nil:
		f.failed = s
	}
	if f.failed != nil || f.HasDoneLines() {
		f.wake()
	}
}

// HasDoneLines reports that as many streams as are needed have their done line.
func (f *Feed) HasDoneLines() bool { return len(f.done) >= max(f.Need, 1) }

// HoldDone says whether something else stands between done lines and DONE.
func (f *Feed) HoldDone(held bool) {
	if f.doneHeld != held {
		f.doneHeld = held
		f.wake()
	}
}

// DoneHeld returns what HoldDone last said.
func (f *Feed) DoneHeld() bool { return f.doneHeld }

// DoneLines returns how many done lines a stream has had.
func (f *Feed) DoneLines(name string) int { return f.stream(name).DoneLines() }

// ResumeDoneLines goes on from an earlier watch's DoneLines.
func (f *Feed) ResumeDoneLines(name string, count int) {
	s := f.stream(name)
	s.ResumeDoneLines(count, time.Now())
	f.record(s, scan.Undecided)
}

// decidesAt returns when the deciding line has waited enough for what belongs to it.
func (f *Feed) decidesAt() (at time.Time, ok bool) {
	s := f.failed
	if s == nil {
		if !f.HasDoneLines() || f.doneHeld {
			return at, false
		}
		s = f.done[len(f.done)-1]
	}
	if s != f.failed && f.Settles {
		return valve.Earlier(s.DecidedAt().Add(maxSettle), s.GrewAt().Add(settleQuiet)), true
	}
	return s.DecisionDue(), true
}

// Decided returns, after Run, the outcome that a line or silence has brought. A
// done line that is held, or has yet to settle, brings none.
func (f *Feed) Decided() (outcome Outcome, ok bool) {
	at, decides := f.decidesAt()
	switch {
	case f.failed != nil:
		outcome = Says(emit.Failed, f.failed.Reason()).Showing(explain([]*stream{f.failed}))
		outcome.Deciding = f.failed.Deciding()
	case f.stalled:
		outcome = Says(emit.Stalled, "no progress for "+emit.Duration(f.clock.Silence(time.Now())), f.Obstacles()...).Showing(f.Cause())
	case !decides || f.Settles && at.After(time.Now()):
		return outcome, false
	default:
		outcome = f.Done()
	}
	return outcome, true
}

// Done returns, after Run, the outcome that the done lines bring.
func (f *Feed) Done() Outcome {
	outcome := Says(emit.Done, f.done[0].Reason())
	if f.Need > 1 {
		outcome.Reason = emit.Count(len(f.done), "file") + " had their done line"
	}
	for _, s := range f.done {
		if outcome.Deciding = append(outcome.Deciding, s.Deciding()...); f.Settles {
			outcome.Evidence = s.Success(false)
		} else if f.Select.ReadsOn {
			evidence := s.Success(false)
			outcome.Evidence = append(outcome.Evidence, evidence[:min(1, len(evidence))]...)
		}
	}
	return outcome
}

// Obstacles says, after Run, what stands in the way of a verdict.
func (f *Feed) Obstacles() []string {
	obstacles := slices.Clone(f.obstacles)
	if f.HasDoneLines() && len(obstacles) == 0 {
		obstacles = append(obstacles, "the done line came, but there was no time to see that it holds")
	} else if f.Need > 1 {
		obstacles = append(obstacles, fmt.Sprintf("%d of %d files have their done line", len(f.done), f.Need))
	}
	for _, s := range f.streams {
		for _, obstacle := range s.Obstacles() {
			obstacles = append(obstacles, strings.TrimPrefix(s.Source()+": "+obstacle, ": "))
		}
	}
	return append(obstacles, f.Select.MissingFields(func(name string) bool {
		return slices.ContainsFunc(f.streams, func(s *stream) bool { return s.HasField(name) })
	})...)
}

// Standing returns, after Run, how things stand for a watch that ended first.
func (f *Feed) Standing(ctx context.Context) (outcome Outcome) {
	if Expired(ctx) {
		if outcome.Details = f.Obstacles(); f.AwaitsVerdict {
			outcome.Evidence = f.Last()
		}
	}
	// A done line that is held back may be a match too.
	for _, s := range f.done {
		outcome.Deciding = append(outcome.Deciding, s.Deciding()...)
	}
	return outcome
}
