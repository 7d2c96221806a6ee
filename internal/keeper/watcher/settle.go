package watcher

import (
	"time"

	"evt/internal/sys/times"
)

const (
	// A result waits until the output has been quiet for trailQuiet, but no longer
	// than maxTrail. vite prints its errors after the line that says that it failed.
	trailQuiet = 400 * time.Millisecond
	maxTrail   = 3 * time.Second
	// IdleTime is how long a build with no result may be idle before nobody waits for it.
	IdleTime = 15 * time.Second
)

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
