// Package poll watches a check that is made again and again. Each run is sorted
// into no answer, failed, done or waiting.
package poll

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/line"
	"evt/internal/scan"
	"evt/internal/state"
	"evt/internal/subject"
	"evt/valve"
)

// Exit codes with a meaning of their own.
const (
	// lastOrdinary is the last that is a program's own: from timeout's 124 on, they speak of the running of it.
	lastOrdinary  = 123
	cannotExecute = 126
	notFound      = 127
	sshFailed     = 255
)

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
	probes int
	// clock is used only with the sink's lock held.
	clock valve.StallClock
	// standing is what the last probe left to say if time runs out.
	standing     subject.Outcome
	notedTooLong bool
}

// Watch probes until an answer, or the lack of one, decides.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	s.sink = sink
	sink.WithLock(func(sink subject.LockedSink) {
		s.clock = valve.NewStallClock(s.Stall, time.Now())
		s.clock.Resume(s.State.ActiveAt)
		if since := s.State.Poll.FailingSince; !since.IsZero() {
			s.clock.Pause(since)
		}
		sink.AddSource(holder{s})
		sink.RequestCheckpoint()
	})
	rules := scan.NewRules(s.Select)
	s.standing.Details = []string{"the first probe has not ended"}
	for offset, pause := int64(0), s.FirstPause; ; pause = min(pause+pause/2, s.LastPause) {
		a, startedAt := newAnswer(rules, s.State.Poll.Lines, offset), time.Now()
		end := s.Probe.Run(ctx, func(text line.Text) {
			if a.readOutput(text); s.Saw != nil {
				s.Saw(text.Block)
			}
		}, a.readErrors)
		if ctx.Err() != nil && end.Problem != "" {
			break
		}
		a.finish()
		s.probes, offset = s.probes+1, a.output.Offset()
		if outcome := s.judge(a, end, startedAt); outcome.Word != "" {
			return outcome
		}
		if !s.rest(ctx, pause) {
			break
		}
	}
	if subject.Expired(ctx) {
		return s.standing
	}
	return subject.Outcome{}
}

// rest pauses, and keeps any time that evt was stopped out of the stall's account.
func (s *Subject) rest(ctx context.Context, pause time.Duration) bool {
	began := time.Now()
	live := subject.Sleep(ctx, pause)
	if time.Since(began) > pause+time.Second/4 {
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

// problem says why a run of the probe is no answer, if it is none.
func (s *Subject) problem(a *answer, end End) string {
	code, status := end.Status.Code, end.Status.String()
	switch {
	case end.Problem != "" || end.Status.Signal != 0:
		return cmp.Or(end.Problem, status)
	case code == 0 || s.listed(code) || s.untilWaits(code):
		return ""
	case code == sshFailed && !end.OwnCode || !a.spoke && a.complained:
		return status
	case a.failed != nil:
		return ""
	}
	// Here DONE would rest on what is absent from an answer that may be cut short.
	halfDone := a.done != nil && !a.waiting && (len(s.Select.Waiting) > 0 || s.Select.Failed.Given())
	if allListed := len(s.DoneExit) > 0 && len(s.WaitingExit) > 0; halfDone || allListed && a.done == nil {
		return fmt.Sprintf("%s, so its answer may not be whole; if that code is normal, add --waiting-exit %d", status, code)
	}
	return ""
}

func (s *Subject) listed(code int) bool {
	return slices.Contains(slices.Concat(s.DoneExit, s.FailedExit, s.WaitingExit), code)
}

// untilWaits reports a code that means "not yet", as to the shell's until.
func (s *Subject) untilWaits(code int) bool {
	return len(s.DoneExit) > 0 && len(s.WaitingExit) == 0 && !s.listed(code) && 0 < code && code <= lastOrdinary
}

// judge returns an outcome with no Word to go on probing.
func (s *Subject) judge(a *answer, end End, startedAt time.Time) (outcome subject.Outcome) {
	code, problem := end.Status.Code, s.problem(a, end)
	hopeless := s.probes == 1 && (end.NotStarted || !s.listed(code) && (code == cannotExecute || code == notFound))
	unanswered := hopeless || problem != ""
	s.sink.WithLock(func(sink subject.LockedSink) {
		if sink.RequestCheckpoint(); unanswered {
			outcome = s.judgeOutage(cmp.Or(problem, end.Status.String()), hopeless, startedAt)
		} else {
			outcome = s.judgeAnswer(sink, a, end)
		}
	})
	if !unanswered && code != 0 && (outcome.Word == "" || outcome.Word == emit.Stalled) {
		outcome.Details = append(outcome.Details, "the last probe gave "+end.Status.String())
	}
	if outcome.Word != emit.Done && outcome.Word != emit.Failed && (!unanswered || a.misplaced != "") {
		outcome.Details = append(outcome.Details, a.obstacles()...)
	}
	switch {
	case outcome.Word == "" && (unanswered || s.AwaitsVerdict):
		s.standing = outcome.Showing(a.last(unanswered || code != 0))
	case outcome.Word == "":
		s.standing = outcome
	case hopeless:
		outcome.Evidence = a.last(true)
	case outcome.Word != emit.Done:
		outcome.Evidence = a.cause()
	}
	return outcome
}

func (s *Subject) judgeAnswer(sink subject.LockedSink, a *answer, end End) subject.Outcome {
	memory, code := &s.State.Poll, end.Status.Code
	changed := s.remember(sink, a)
	decide := func(word emit.Word, deciding *batch.Line, decision scan.Decision) subject.Outcome {
		outcome := subject.Says(word, "the probe gave "+end.Status.String())
		if outcome.Deciding = a.freshWith(deciding); deciding != nil {
			outcome.Reason = "the answer matched " + a.rules.Flag(decision, deciding.Text)
		}
		return outcome
	}
	done := (a.done != nil || slices.Contains(s.DoneExit, code)) && !a.waiting && !s.untilWaits(code)
	switch {
	case a.failed != nil || slices.Contains(s.FailedExit, code):
		return decide(emit.Failed, a.failed, scan.Failed)
	case done && memory.DoneInARow+1 >= s.Select.Confirm:
		return decide(emit.Done, a.done, scan.Done)
	}
	for _, group := range a.fresh {
		sink.Add(group)
	}
	if done {
		memory.DoneInARow++
		return subject.Says("", "", fmt.Sprintf("%d of %d done answers in a row came", memory.DoneInARow, s.Select.Confirm))
	}
	memory.DoneInARow = 0
	// Only a look can show that nothing has changed, so no timer judges this.
	if now := time.Now(); !changed && s.clock.Stalled(now) {
		silence := s.clock.Silence(now)
		// Whoever re-arms now has chosen to wait for another spell.
		s.clock.Progress(now)
		return subject.Says(emit.Stalled, "the same answer for "+emit.Duration(silence))
	}
	return subject.Outcome{}
}

// judgeOutage rides out a probe that gave no answer, until the grace is over.
func (s *Subject) judgeOutage(problem string, hopeless bool, startedAt time.Time) subject.Outcome {
	memory := &s.State.Poll
	memory.DoneInARow = 0
	// One failure is always retried, however long it took.
	retried := !memory.FailingSince.IsZero()
	if !retried {
		memory.FailingSince = startedAt
		s.clock.Pause(startedAt)
	}
	outage := time.Since(memory.FailingSince)
	switch {
	case hopeless:
		s.endOutage()
		return subject.Says(emit.Unknown, "the probe does not run: "+problem)
	case retried && s.Grace > 0 && outage >= s.Grace:
		s.endOutage()
		return subject.Says(emit.Unknown, "no answer for "+emit.Duration(outage), "the last probe: "+problem, "the work itself may be fine")
	}
	return subject.Says("", "", "the last probe gave no answer: "+problem)
}

// endOutage takes the time without answers out of the stall's account.
func (s *Subject) endOutage() {
	s.clock.Continue(time.Now())
	s.State.Poll.FailingSince = time.Time{}
}

func (s *Subject) remember(sink subject.LockedSink, a *answer) (changed bool) {
	memory := &s.State.Poll
	s.endOutage()
	if changed = a.digest != memory.Answer; changed {
		memory.Answer = a.digest
		s.clock.Progress(time.Now())
	}
	if a.spoke {
		memory.Lines = a.selected
	}
	if a.cut {
		sink.Note(line.CutNote, false)
	}
	if a.uncompared > 0 && !s.notedTooLong {
		s.notedTooLong = true
		sink.Note(fmt.Sprintf("the answer is too long to compare; its last %d selected lines are not reported", a.uncompared), true)
	}
	return changed
}

// holder has the progress; an answer's lines are never held back.
type holder struct{ *Subject }

func (holder) HoldUntil(time.Time) (none time.Time) { return none }

func (holder) Flush(subject.LockedSink) {}

func (h holder) Checkpoint(verdict *emit.Verdict) func() error {
	h.State.ActiveAt = h.clock.ActiveAt()
	return h.State.Checkpoint(verdict)
}
