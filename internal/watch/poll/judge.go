package poll

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// Exit codes with a meaning of their own.
const (
	// lastOrdinary is the last that is a program's own: from timeout's 124 on, they speak of the running of it.
	lastOrdinary  = 123
	cannotExecute = 126
	notFound      = 127
	sshFailed     = 255
)

// judge returns an outcome with no Word to go on probing.
func (s *Subject) judge(a *answer) subject.Outcome {
	if s.neverRuns(a.end) {
		s.sink.WithLock(func(sink subject.LockedSink) {
			sink.RequestCheckpoint()
			s.State.Poll.DoneInARow = 0
			s.endOutage()
		})
		problem := cmp.Or(a.end.Problem, a.end.Status.String())
		return subject.Says(emit.Unknown, "the probe does not run: "+problem).Showing(a.last(true))
	}
	if problem := s.problem(a); problem != "" {
		return s.judgeNoAnswer(a, problem)
	}
	return s.judgeAnswer(a)
}

// neverRuns reports a first probe that cannot be run. A later one may be in the middle of an upgrade.
func (s *Subject) neverRuns(end End) bool {
	code := end.Status.Code
	return s.probes == 1 && (end.NotStarted || !s.listed(code) && (code == cannotExecute || code == notFound))
}

// problem says why a run of the probe is no answer, if it is none.
func (s *Subject) problem(a *answer) string {
	code := a.end.Status.Code
	status := a.end.Status.String()
	switch {
	case a.end.Problem != "" || a.end.Status.Signal != 0:
		return cmp.Or(a.end.Problem, status)
	case s.isDone(a) && !s.isFailed(a) && a.failedOnErrors:
		// ssh and gh complain there, so it is no evidence of failure either.
		return "it would be done, but has a failed line on standard error"
	case code == 0 || s.listed(code) || s.untilWaits(code) || s.isStalled(a):
		return ""
	case code == sshFailed && !a.end.OwnCode || !a.spoke && a.complained:
		return status
	case a.failed != nil:
		return ""
	}
	// Here DONE would rest on what is absent from an answer that may be cut short.
	halfDone := a.done != nil && !a.waiting && (len(s.Select.Waiting) > 0 || s.Select.Failed.Given())
	allListed := len(s.DoneExit) > 0 && len(s.WaitingExit) > 0
	if halfDone || allListed && a.done == nil {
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

func (s *Subject) isFailed(a *answer) bool {
	return a.failed != nil || slices.Contains(s.FailedExit, a.end.Status.Code)
}

func (s *Subject) isDone(a *answer) bool {
	code := a.end.Status.Code
	return (a.done != nil || slices.Contains(s.DoneExit, code)) && !a.waiting && !s.untilWaits(code)
}

// isStalled reports a probe that is itself an evt, and has said STALLED. It says that only once.
func (s *Subject) isStalled(a *answer) bool {
	code := a.end.Status.Code
	return code == emit.Stalled.Exit() && !s.listed(code) && a.stalledReason() != ""
}

// judgeNoAnswer rides out a probe that gave no answer, until the grace is over.
func (s *Subject) judgeNoAnswer(a *answer, problem string) subject.Outcome {
	outcome := subject.Says("", "", "the last probe gave no answer: "+problem).Showing(a.last(true))
	s.sink.WithLock(func(sink subject.LockedSink) {
		sink.RequestCheckpoint()
		memory := &s.State.Poll
		memory.DoneInARow = 0
		// One failure is always retried, however long it took.
		if memory.FailingSince.IsZero() {
			memory.FailingSince = a.startedAt
			s.clock.Pause(a.startedAt)
			return
		}
		if outage := time.Since(memory.FailingSince); s.Grace > 0 && outage >= s.Grace {
			s.endOutage()
			outcome = subject.Says(emit.Unknown, "no answer for "+spell.Duration(outage), "the last probe: "+problem, "the work itself may be fine")
		}
	})
	if outcome.Word != "" {
		outcome.Evidence = a.cause()
	}
	outcome.Details = append(outcome.Details, a.obstacles()...)
	return outcome
}

// endOutage takes the time without answers out of the stall's account.
func (s *Subject) endOutage() {
	s.clock.Continue(time.Now())
	s.State.Poll.FailingSince = time.Time{}
}

func (s *Subject) judgeAnswer(a *answer) subject.Outcome {
	var outcome subject.Outcome
	s.sink.WithLock(func(sink subject.LockedSink) {
		sink.RequestCheckpoint()
		outcome = s.decide(sink, a)
		s.noteLimits(sink, a)
		for _, note := range s.rules.Audit.Notes(time.Now()) {
			sink.Note(note, true)
		}
	})
	code := a.end.Status.Code
	if outcome.Word != emit.Done && outcome.Word != emit.Failed && !s.isStalled(a) {
		if code != 0 {
			outcome.Details = append(outcome.Details, "the last probe gave "+a.end.Status.String())
		}
		outcome.Details = append(outcome.Details, a.obstacles()...)
	}
	outcome.Details = append(outcome.Details, s.rules.Audit.Missing()...)
	switch {
	case outcome.Word == emit.Failed, outcome.Word == emit.Stalled:
		outcome.Evidence = a.cause()
	case outcome.Word == emit.Done && a.done == nil && !s.Select.Reports():
		// The exit code has decided, and what was waited for may well be in the answer.
		outcome.Evidence = a.last(false)
	case outcome.Word == "" && s.AwaitsVerdict:
		outcome.Evidence = a.last(code != 0)
	}
	if s.isStalled(a) && outcome.Word == emit.Stalled {
		// The verdict quotes the probe's own.
		outcome.Evidence = slices.DeleteFunc(outcome.Evidence, a.isLastLine)
	}
	return outcome
}

// decide gives an answer's verdict, or else reports its new lines.
func (s *Subject) decide(sink subject.LockedSink, a *answer) subject.Outcome {
	memory := &s.State.Poll
	news := s.news(a)
	changed := s.remember(a)
	switch {
	case s.isFailed(a):
		return s.verdict(emit.Failed, a, news)
	case s.isStalled(a):
		memory.DoneInARow = 0
		outcome := subject.Says(emit.Stalled, "the probe says: "+a.stalledReason())
		outcome.Deciding = slices.DeleteFunc(slices.Concat(news...), a.isLastLine)
		outcome.HasMatches = true
		return outcome
	case s.isDone(a) && memory.DoneInARow+1 >= s.Select.Confirm:
		return s.verdict(emit.Done, a, news)
	}
	for _, group := range news {
		sink.Add(group)
	}
	if s.isDone(a) {
		memory.DoneInARow++
		return subject.Says("", "", fmt.Sprintf("%d of %d done answers in a row came", memory.DoneInARow, s.Select.Confirm))
	}
	memory.DoneInARow = 0
	// Only a look can show that nothing has changed, so no timer judges this.
	if now := time.Now(); !changed && s.clock.Stalled(now) {
		silence := s.clock.Silence(now)
		// Whoever re-arms now has chosen to wait for another spell.
		s.clock.Progress(now)
		return subject.Says(emit.Stalled, "the same answer for "+spell.Duration(silence))
	}
	return subject.Outcome{}
}

// verdict words a DONE or a FAILED, which shows the answer's news with the deciding line in its place.
func (s *Subject) verdict(word emit.Word, a *answer, news [][]batch.Line) subject.Outcome {
	deciding := a.done
	decision := scan.Done
	if word == emit.Failed {
		deciding = a.failed
		decision = scan.Failed
	}
	outcome := subject.Says(word, "the probe gave "+a.end.Status.String())
	outcome.Deciding = slices.Concat(news...)
	outcome.HasMatches = true
	if deciding == nil {
		return outcome
	}
	outcome.Reason = "the answer matched " + s.rules.Flag(decision, deciding.Text)
	byOffset := func(l batch.Line, offset int64) int { return cmp.Compare(l.Offset, offset) }
	if i, found := slices.BinarySearchFunc(outcome.Deciding, deciding.Offset, byOffset); found {
		outcome.Deciding[i].Deciding = true
	} else {
		outcome.Deciding = slices.Insert(outcome.Deciding, i, batch.Masked([]batch.Line{*deciding})...)
	}
	return outcome
}

// news returns the groups of lines to report from an answer that has not been remembered yet.
func (s *Subject) news(a *answer) [][]batch.Line {
	if s.reportsChanges() && len(a.compared.fresh) == 0 && a.done == nil && a.failed == nil {
		return a.compared.gone(s.lastLines)
	}
	return a.compared.fresh
}

func (s *Subject) remember(a *answer) (changed bool) {
	memory := &s.State.Poll
	s.endOutage()
	// An empty answer must differ from none at all.
	digest := cmp.Or(a.digest, kind.Exact(nil))
	changed = digest != memory.Answer
	if changed {
		memory.Answer = digest
		s.clock.Progress(time.Now())
	}
	// To --match, an empty answer is a hiccup that must not make old lines new again.
	if a.spoke || s.reportsChanges() {
		memory.Lines = a.compared.keys
		s.lastLines = a.compared.kept
	}
	return changed
}

func (s *Subject) noteLimits(sink subject.LockedSink, a *answer) {
	if a.cut {
		sink.Note(line.CutNote, false)
	}
	if a.compared.skipped > 0 && !s.notedTooLong {
		s.notedTooLong = true
		sink.Note(fmt.Sprintf("the answer is too long to compare; its last %d selected lines are not reported", a.compared.skipped), true)
	}
}
