package judge

import (
	"errors"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/line"
)

// These methods are for a Judge that does not see a job from its start, such as
// one for the signs that a wait gives itself.

// Recall takes output that was judged earlier. It decides nothing, but may be evidence.
func (j *Judge) Recall(raw []byte, now time.Time) {
	j.split(raw, func(text line.Text) { j.stream.Replay(text, now) })
}

// ResumeDoneLines goes on from an earlier Judge's DoneLines.
func (j *Judge) ResumeDoneLines(count int, now time.Time) {
	if count > 0 && j.config.Select.Done.Given() {
		j.stream.ResumeDoneLines(count, now)
	}
}

// ResumeSilence says that the last progress was earlier than the Judge was given it.
func (j *Judge) ResumeSilence(activeAt time.Time) { j.silence.clock.Resume(activeAt) }

// ResumeReady says that the job has been ready.
func (j *Judge) ResumeReady() { j.verdicts.WasReady = true }

// DoneLines counts the done lines so far.
func (j *Judge) DoneLines() int { return j.stream.DoneLines() }

// ActiveAt returns when there was last progress.
func (j *Judge) ActiveAt() time.Time { return j.silence.clock.ActiveAt() }

// Blind is the World of a Judge that has nothing but the output.
type Blind struct{}

// Activity is not known.
func (Blind) Activity() proc.Activity { return proc.Activity{} }

// Leftovers are not known.
func (Blind) Leftovers() int { return 0 }

// Reported is false, so later failed lines are only counted.
func (Blind) Reported(*state.Verdict) bool { return false }

// Reread fails, so a cause comes from the latest output.
func (Blind) Reread(func([]byte)) error { return errors.ErrUnsupported }

// FailedBefore knows of no earlier run.
func (Blind) FailedBefore() []string { return nil }
