package judge

import (
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
)

// Queued says why a scheduler does not let the job run now, or with "" that it does. Time in the queue is no stall.
func (j *Judge) Queued(why string, now time.Time) {
	if j.Ended() || why == j.verdicts.Queued {
		return
	}
	j.verdicts.Queued = why
	j.changed = true
	j.drop(state.Stall)
	if why == "" {
		j.verdicts.DequeuedAt = now
		j.silence.clock.Progress(now)
		// What sbatch has printed says nothing of the job's buffers.
		j.verdicts.MayBuffer = j.config.MayBuffer
	}
	j.setClock(now)
}

// Unseen says why the job's output is not judged, or with "" that it is. Its silence is then no stall.
func (j *Judge) Unseen(why string, now time.Time) {
	if j.Ended() || why == j.link.unseen {
		return
	}
	j.link.unseen = why
	j.verdicts.OutputError = why
	j.changed = true
	j.setClock(now)
	if rules := j.config.Rules; why != "" && (rules.Stall > 0 || rules.HasDoneLines() || rules.HasFailedLines()) {
		j.stand(says(state.Note, "", why), now)
	}
}

// setClock lets the stall clock run only while output can come.
func (j *Judge) setClock(now time.Time) {
	if j.verdicts.Queued != "" || j.link.unseen != "" || !j.link.lostAt.IsZero() {
		j.silence.clock.Pause(now)
	} else {
		j.silence.clock.Continue(now)
	}
}

// PartFailed is the failure of one part of a job that goes on, such as a task of an array. It counts as a failed line does.
func (j *Judge) PartFailed(reason string, now time.Time) {
	if j.Ended() || j.hasFailed() || j.Stopping() {
		return
	}
	f := j.explained(emit.Failed, reason)
	f.Kind = state.Failure
	j.failures = failures{first: &f, total: 1, held: &f, heldUntil: now}
	j.Tick(now)
}

// MissedBecause is Missed, with a reason for the result to give.
func (j *Judge) MissedBecause(why string) {
	j.Missed()
	j.verdicts.OutputError = why
}

// FailedAs ends a job that its scheduler says has failed. The status may well be 0, and then is none.
func (j *Judge) FailedAs(reason string, status proc.Status, now time.Time) {
	if j.Ended() {
		return
	}
	j.ending.exited = true
	j.ending.status = status
	j.ending.vanished = reason
	j.conclude(func() finding {
		if j.ending.stopAsked {
			return says(state.Exit, emit.Failed, "stopped ("+reason+")").showing(j.stream.Last())
		}
		return j.explained(emit.Failed, reason)
	}, now, now)
	j.verdicts.End.NoStatus = status.Code == 0
	j.summarize()
}
