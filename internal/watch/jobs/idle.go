package jobs

import (
	"time"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/times"
	"evt/internal/text/spell"
)

const (
	// buildsIdleTime is how long a task that has shown builds may be idle before it is let go. It may be make watch.
	buildsIdleTime = time.Minute
	// cpuInterval is how often a job's CPU time is read.
	cpuInterval = 10 * time.Second
)

// An IdleClock tells a reader who waits for all jobs when to let go of one. It starts at its first use.
type IdleClock struct {
	// cpu is what the job had used at cpuAt, and busyAt when it was last found to use more.
	cpu           time.Duration
	cpuAt, busyAt time.Time
}

// Idle returns for how long the job has printed nothing, and used next to no CPU.
func (c *IdleClock) Idle(status record.Status, now time.Time) time.Duration {
	if span := now.Sub(c.cpuAt); span >= cpuInterval {
		cpu := proc.Identity(status.Process).CPU()
		// The sum falls when a child has ended, which is work too.
		if c.cpuAt.IsZero() || (cpu-c.cpu).Abs() > span/proc.BusyShare {
			c.busyAt = now
		}
		c.cpu = cpu
		c.cpuAt = now
	}
	return now.Sub(times.Later(status.OutputAt, c.busyAt))
}

// LetGo returns PENDING for a task that has shown builds and is now idle, or else nil.
func (c *IdleClock) LetGo(j *record.Job, status record.Status, now time.Time) *state.Verdict {
	if status.Role != state.Task || len(status.Builds) == 0 || c.Idle(status, now) < buildsIdleTime {
		return nil
	}
	return &state.Verdict{
		Word:    emit.Pending,
		Reason:  "idle for " + spell.Duration(buildsIdleTime) + " after a build, so it may be a watcher",
		Details: []string{"it is now waited for only by name, and evt check " + j.Handle() + " gives its latest build"},
		At:      now,
		Unsure:  true,
	}
}
