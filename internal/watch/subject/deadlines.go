package subject

import (
	"cmp"
	"time"

	"evt/internal/sys/times"
	"evt/internal/text/scan"
	"evt/valve"
)

// meetDeadlines does all that is due, which may close the feed, and returns the next deadline.
func (f *LockedFeed) meetDeadlines(now time.Time) (next valve.Deadline) {
	f.clock.Tick(now)
	for !f.closed {
		next = f.nextDeadline(now)
		if !next.Due(now) {
			break
		}
		next.Do()
	}
	return next
}

func (f *LockedFeed) nextDeadline(now time.Time) (next valve.Deadline) {
	switch at, deciding := f.decisionDue(); {
	case deciding:
		next.Consider(at, f.close)
	case !f.behind && f.clock.Stalled(now):
		next.Consider(now, f.stall)
	case f.config.Stall > 0:
		next.Consider(f.clock.NextTick(), func() { f.clock.Tick(now) })
	}
	if !f.unfinishedDue.IsZero() && !f.behind {
		next.Consider(f.unfinishedDue, func() { f.judgeUnfinished(now) })
	}
	if at, ok := f.rules.Audit.Due(); ok {
		next.Consider(at, func() { f.noteConditions(now) })
	}
	return next
}

// noteConditions says what keeps a condition from working, and has Run come back for what is not yet due.
func (f *LockedFeed) noteConditions(now time.Time) {
	for _, note := range f.rules.Audit.Notes(now) {
		if f.config.ConditionNote != nil {
			f.config.ConditionNote(note)
		} else {
			f.sink.Note(note, true)
		}
	}
	if at, _ := f.rules.Audit.Due(); !at.Equal(f.conditionNoteDue) {
		f.conditionNoteDue = at
		f.wake()
	}
}

func (f *LockedFeed) stall() {
	f.stalled = true
	f.close()
}

// trackUnfinished sees to it that a stream's line without an end is judged in time.
func (f *LockedFeed) trackUnfinished(s *stream) {
	due, waiting := s.UnfinishedDue()
	if !waiting {
		delete(f.unfinished, s)
		return
	}
	f.unfinished[s] = true
	if f.unfinishedDue.IsZero() {
		f.unfinishedDue = due
		f.wake()
	}
}

// judgeUnfinished judges the lines without an end that are due by that time.
func (f *LockedFeed) judgeUnfinished(dueBy time.Time) {
	f.unfinishedDue = time.Time{}
	for s := range f.unfinished {
		if due, _ := s.UnfinishedDue(); due.After(dueBy) {
			f.unfinishedDue = times.Earlier(due, cmp.Or(f.unfinishedDue, due))
			continue
		}
		delete(f.unfinished, s)
		was := s.Decision()
		s.JudgeUnfinished(time.Now())
		f.trackDecision(s, was)
	}
}

// trackDecision takes note of a stream's decision, if that is no longer what it was.
func (f *LockedFeed) trackDecision(s *stream, was scan.Decision) {
	switch decision := s.Decision(); {
	case decision == was:
	case decision == scan.Done:
		f.done = append(f.done, s)
	case f.failed == nil:
		f.failed = s
	}
	// Even text that decides nothing may end the trace that a decision waits for.
	if f.failed != nil || f.HasDoneLines() {
		f.wake()
	}
}

// decisionDue returns when the deciding line, if there is one, has waited enough for what belongs to it.
func (f *Findings) decisionDue() (at time.Time, deciding bool) {
	if f.failed != nil {
		return f.failed.DecisionDue(), true
	}
	if !f.HasDoneLines() || f.doneHeld {
		return time.Time{}, false
	}
	return f.done[len(f.done)-1].DecisionDue(), true
}
