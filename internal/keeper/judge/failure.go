package judge

import (
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/text/scan"
	"evt/valve"
)

// exitWait is how long a failed line waits for an exit. A job that prints its
// error and dies should not be said to go on.
const exitWait = 200 * time.Millisecond

// failures is what the failed lines have brought.
type failures struct {
	// first is the job's result, and total counts all failed lines.
	first *finding
	total int
	// later is the last one since that was news.
	later *finding
	// open says that the stream's failed line is news, and is still getting its trace.
	open bool
	// held is such a line once it has its trace, until heldUntil.
	held      *finding
	heldUntil time.Time
}

func (j *Judge) failureIsComing() bool { return j.failures.open || j.failures.held != nil }

func (j *Judge) hasFailed() bool { return j.failures.first != nil || j.failureIsComing() }

// takeFailedLine deals with a failed line that the stream has met. unread is the rest of its block.
func (j *Judge) takeFailedLine(unread []byte, now time.Time) {
	if j.stream.Decision() != scan.Failed {
		return
	}
	if !j.failures.open && !j.failedLineIsNews() {
		j.stream.Rearm()
		j.skipFailedLines(1, unread)
		return
	}
	j.failures.open = true
	if j.stream.DecisionDue().After(now) {
		return
	}
	j.closeFailure()
	j.skipFailedLines(0, unread)
}

// failedLineIsNews is true of the first. A server lives through errors, so there
// a later one is news again once the last has been reported.
func (j *Judge) failedLineIsNews() bool {
	if j.Stopping() || j.failures.held != nil {
		// "ERROR: terminated" is not why a stopped job ended.
		return false
	}
	last := j.verdicts.Find(state.Failure)
	return last == nil || j.verdicts.WasReady && j.config.World.Reported(last)
}

// skipFailedLines only counts the failed lines of a block, and some more.
func (j *Judge) skipFailedLines(more int, block []byte) {
	j.stream.Skip(block)
	if j.Stopping() {
		return
	}
	count := more + j.rules.CountFailed(block)
	j.failures.total += count
	if held := j.failures.held; held != nil {
		held.Later += count
	} else if last := j.verdicts.Find(state.Failure); last != nil {
		last.Later += count
	}
}

// closeFailure takes the open failed line with its trace and its cause, and lets the stream read on.
func (j *Judge) closeFailure() {
	j.stream.Flush()
	f := says(state.Failure, emit.Failed, j.stream.Reason()).showing(j.stream.Explain().Lines)
	f.deciding = j.stream.Deciding()
	j.failures.held = &f
	j.failures.heldUntil = j.stream.DecidedAt().Add(exitWait)
	j.failures.open = false
	j.failures.total++
	if j.failures.first == nil {
		j.failures.first = &f
	} else {
		j.failures.later = &f
	}
	j.stream.Rearm()
}

func (j *Judge) considerFailure(next *valve.Deadline, now time.Time) {
	if j.failures.open {
		next.Consider(j.stream.DecisionDue(), j.closeFailure)
	}
	if j.failures.held != nil {
		next.Consider(j.failures.heldUntil, func() { j.standFailure(now) })
	}
	if at, waiting := j.stream.UnfinishedDue(); waiting {
		next.Consider(at, func() {
			j.stream.JudgeUnfinished(now)
			j.takeFailedLine(nil, now)
		})
	}
}

func (j *Judge) standFailure(now time.Time) {
	j.drop(state.Ready)
	j.drop(state.Unready)
	j.drop(state.Note)
	j.stand(*j.failures.held, now)
	j.failures.held = nil
}
