package watcher

import (
	"time"

	"evt/internal/sys/times"
)

const (
	// noticeTime is how long a watcher may take to notice an edit. esbuild polls every 2 s.
	noticeTime = 2500 * time.Millisecond
	// A result waits until the output has been quiet for trailQuiet, but no longer
	// than maxTrail. vite prints its errors after the line that says that it failed.
	trailQuiet = 400 * time.Millisecond
	maxTrail   = 3 * time.Second
	// restTime is how long a job must use no CPU before that shows in its record.
	restTime = 1500 * time.Millisecond
	// IdleTime is how long a build with no result may be idle before nobody waits for it.
	IdleTime = 15 * time.Second
)

// A Question is someone asking how a watcher stands, perhaps just after an edit.
type Question struct {
	Asked time.Time
	// OutputAt and BusyAt are when the job last printed and last used the CPU.
	OutputAt, BusyAt time.Time
	// HasChecks says that a port or URL can show a server to be well, in place of a line.
	HasChecks bool
}

// AnswerAt returns when the builds can be taken for the answer, if nothing changes until then.
func (q Question) AnswerAt(builds []Build) (at time.Time) {
	for _, build := range builds {
		at = times.Later(at, times.Later(q.freshAt(build), q.restsAt(build)))
	}
	return at
}

// freshAt is when no other build can be coming for an edit that was made before the question.
func (q Question) freshAt(b Build) time.Time {
	if b.Began.After(q.Asked) && !b.Unannounced {
		return q.Asked
	}
	// An edit during a build is noticed only after it.
	return times.Later(q.Asked, b.Ended).Add(noticeTime)
}

// restsAt is when a build has said all that it will.
func (q Question) restsAt(b Build) time.Time {
	switch {
	case b.Result == Building && b.Serves && q.HasChecks:
		// Until then, the old server may still answer.
		return times.Earlier(times.Later(b.Began, q.BusyAt).Add(restTime), b.Began.Add(IdleTime))
	case b.Result == Building && b.Serves:
		// A server that logs its requests is never idle.
		return b.Began.Add(IdleTime)
	case b.Result == Building:
		return times.Later(b.Began, times.Later(q.OutputAt, q.BusyAt)).Add(IdleTime)
	case b.Unannounced && q.BusyAt.After(b.Ended):
		// The work may be a new build, whose test now sleeps.
		return q.BusyAt.Add(IdleTime)
	}
	return b.TrailEnd(q.OutputAt)
}

// TrailEnd returns when a build that has a result has printed its last, given the time of the last output.
func (b Build) TrailEnd(outputAt time.Time) time.Time {
	return times.Earlier(times.Later(b.Ended, outputAt).Add(trailQuiet), b.Ended.Add(maxTrail))
}

// Worst returns the build that decides how a job stands: one that failed, else one
// under way, else the one that ended last. builds must not be empty.
func Worst(builds []Build) Build {
	rank := map[Result]int{Passed: 0, Building: 1, Failed: 2}
	worst := builds[0]
	for _, b := range builds[1:] {
		if rank[b.Result] > rank[worst.Result] || b.Result == worst.Result && b.Ended.After(worst.Ended) {
			worst = b
		}
	}
	return worst
}
