package judge

import (
	"slices"
	"strings"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/times"
	"evt/valve"
)

// conditionNoteDelay lets a short job's verdict say it instead, in one wake-up.
const conditionNoteDelay = time.Second

func (j *Judge) considerConditions(next *valve.Deadline, now time.Time) {
	if !j.conditionNoteAt.IsZero() {
		next.Consider(j.conditionNoteAt, func() { j.noteConditions(now) })
	} else if at, ok := j.rules.Audit.Due(); ok {
		next.Consider(times.Later(at, now), func() { j.conditionNoteAt = now.Add(conditionNoteDelay) })
	}
}

func (j *Judge) noteConditions(now time.Time) {
	j.conditionNoteAt = time.Time{}
	notes := j.rules.Audit.Notes(now)
	if len(notes) == 0 {
		return
	}
	// Only one note stands, so it takes in an earlier one that nobody has been told.
	if earlier := j.conditionNote(); earlier != nil && !j.config.World.Reported(earlier) {
		notes = slices.Insert(notes, 0, earlier.Reason)
	}
	note := says(state.Note, "", strings.Join(notes, "; "))
	note.OnConditions = true
	j.stand(note, now)
}

func (j *Judge) conditionNote() *state.Verdict {
	if note := j.verdicts.Find(state.Note); note != nil && note.OnConditions {
		return note
	}
	return nil
}

// summarizeConditions stores what readers add to every verdict.
func (j *Judge) summarizeConditions() {
	problems := j.rules.Audit.Problems()
	if slices.Equal(problems, j.verdicts.ConditionProblems) {
		return
	}
	j.verdicts.ConditionProblems = problems
	j.changed = true
	// The field has come after all.
	if len(problems) == 0 && j.conditionNote() != nil {
		j.drop(state.Note)
	}
}
