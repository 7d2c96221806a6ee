package judge

import (
	"cmp"
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/text/spell"
	"evt/valve"
)

// maxOutage is how long a lost link is worth trying.
const maxOutage = 24 * time.Hour

// link is what is known about the way to a job on another machine.
type link struct {
	// heardAt is the last time by which all of the job's output is known to have come.
	heardAt time.Time
	// lostAt is zero unless the link is lost.
	lostAt time.Time
	// unseen says why the job's output is not judged.
	unseen string
}

// Heard says that all output which a remote job had written by a time has come.
func (j *Judge) Heard(upTo, now time.Time) {
	j.link.heardAt = upTo
	j.Tick(now)
}

// heardBy reports that the job's silence up to a time is its own, and not that of a link which has yet to time out.
func (j *Judge) heardBy(at time.Time) bool { return j.config.Link == nil || !j.link.heardAt.Before(at) }

// LinkLost takes each failed try of the link. The time until LinkRestored is no stall.
func (j *Judge) LinkLost(reason string, now time.Time) {
	if j.link.lostAt.IsZero() {
		j.link.lostAt = now
		j.silence.clock.Pause(j.link.heardAt)
	}
	if !j.Ended() && reason != j.verdicts.LinkError {
		j.verdicts.LinkError = reason
		j.changed = true
	}
	j.Tick(now)
}

// GivesUpLink reports an outage so long that the keeper should leave the job to a later one.
func (j *Judge) GivesUpLink(now time.Time) bool {
	return !j.link.lostAt.IsZero() && now.Sub(j.link.lostAt) >= maxOutage
}

// LinkRestored ends an outage.
func (j *Judge) LinkRestored(now time.Time) {
	j.link.lostAt = time.Time{}
	j.setClock(now)
	j.drop(state.Unreachable)
	j.verdicts.LinkError = ""
	j.changed = true
}

// FollowLink is for a Judge that reads a remote job's log. It leaves out of a
// stall the time in which, by the keeper's verdicts, output could not come.
func (j *Judge) FollowLink(stored state.Verdicts, now time.Time) {
	if stored.DequeuedAt.After(j.silence.clock.ActiveAt()) {
		j.silence.clock.Progress(now)
		j.silence.clock.Resume(stored.DequeuedAt)
	}
	if stored.LinkError != "" || stored.Queued != "" {
		j.silence.clock.Pause(now)
	} else {
		j.silence.clock.Continue(now)
	}
	j.verdicts.OutputError = stored.OutputError
}

func (j *Judge) considerLink(next *valve.Deadline, now time.Time) {
	lostAt := j.link.lostAt
	if lostAt.IsZero() || j.config.Link.Grace == 0 || j.verdicts.Find(state.Unreachable) != nil {
		return
	}
	next.Consider(lostAt.Add(j.config.Link.Grace), func() {
		f := says(state.Unreachable, emit.Unknown, "no link to the job for "+spell.Duration(now.Sub(lostAt)), j.verdicts.LinkError)
		f.Unsure = true
		j.stand(f, now)
	})
}

// OutputLost says why some of a remote job's output will never come.
func (j *Judge) OutputLost(reason string, now time.Time) {
	j.Missed()
	if j.Ended() || j.verdicts.OutputError != "" {
		return
	}
	j.verdicts.OutputError = reason
	f := says(state.Incomplete, emit.Unknown, reason).showing(j.stream.Last())
	f.Unsure = true
	j.stand(f, now)
}

// Vanished ends a job whose exit status will never be known.
func (j *Judge) Vanished(reason string, now time.Time) {
	if j.Ended() {
		return
	}
	if j.ending.exited {
		j.OutputClosed(now)
		return
	}
	j.ending.vanished = reason
	j.conclude(func() finding {
		f := j.explained(emit.Unknown, reason)
		f.Kind = state.Vanished
		return f
	}, now, now)
	j.verdicts.End.NoStatus = true
	j.summarize()
}

// TakeOver makes a Judge that has been given the log so far, and no Tick, go on
// from the verdicts that an earlier keeper stored. So none of those is given twice,
// while a failed line which that keeper had no time to judge still is.
func (j *Judge) TakeOver(stored state.Verdicts, now time.Time) {
	stored.Role = cmp.Or(stored.Role, j.verdicts.Role)
	j.verdicts = stored
	// A reader who found no keeper was told so under the next number.
	j.verdicts.Count = stored.Count + 1
	j.changed = true
	j.LinkRestored(now)
	if stall := stored.Find(state.Stall); stall != nil && !stall.Kills {
		// The job may have gone on meanwhile. If not, it is stalled again as soon as it is heard.
		j.drop(state.Stall)
		j.ResumeSilence(now.Add(-j.config.Rules.Stall))
	}
	if stored.OutputError != "" {
		j.Missed()
	}
	if failure := stored.Find(state.Failure); failure != nil {
		j.takeOverFailure(*failure)
	}
	for _, verdict := range j.verdicts.Standing {
		if verdict.Kills {
			j.ending.killedFor = &finding{Verdict: verdict, evidence: j.stream.Last()}
		}
		if verdict.Kills && verdict.Kind == state.Failure {
			j.ending.killedFor.deciding = j.failures.first.deciding
			j.ending.killedFor.evidence = j.failures.first.evidence
		}
	}
	j.summarize()
}

func (j *Judge) takeOverFailure(stored state.Verdict) {
	if j.failures.open {
		j.closeFailure()
	}
	j.failures.held = nil
	j.failures.total = max(j.failures.total, 1+stored.Later)
	if j.failures.first == nil {
		// The log no longer has the line.
		j.failures.first = &finding{Verdict: stored, evidence: state.RestoreLines([]state.EvidenceLine{{Text: stored.Line}}, "", 0)}
	}
}
