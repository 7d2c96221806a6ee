package judge

import (
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/times"
	"evt/internal/text/spell"
	"evt/valve"
)

// catchUpTime is how long a remote job's output may be behind at its timeout, before its processes are asked for.
const catchUpTime = 5 * time.Second

// considerTimeout is for a run with -t and --kill. Its time counts from the job's start, also under a later keeper.
func (j *Judge) considerTimeout(next *valve.Deadline, now time.Time) {
	timeout := j.config.Rules.Timeout
	if !j.config.Rules.Kill || timeout == 0 || j.failureIsComing() {
		return
	}
	due := j.config.Started.Add(timeout)
	if j.heardBy(due) {
		next.Consider(due, func() { j.expire(now) })
		return
	}
	// Behind a link it may have finished in time, or may print faster than the link can carry.
	next.Consider(times.Later(due, j.timeoutAskedAt).Add(catchUpTime), func() {
		j.timeoutAskedAt = now
		if j.verdicts.LinkError == "" && j.config.World.Activity().Count > 0 {
			j.expire(now)
		}
	})
}

func (j *Judge) expire(now time.Time) {
	goal := "finished"
	evidence := j.stream.Last()
	if j.awaitsSuccess() {
		goal = "ready"
	}
	if j.WantsChecks() {
		evidence = j.stream.Explain().Lines
	}
	reason := "not " + goal + " in " + spell.Duration(j.config.Rules.Timeout) + ", so it was stopped"
	details := j.obstacles()
	j.summarizeOutput()
	if progress := j.verdicts.Progress; progress.Text != "" {
		details = append(details, "at "+progress.Text)
	}
	j.stand(says(state.Expired, emit.Expired, reason, details...).showing(evidence), now)
}
