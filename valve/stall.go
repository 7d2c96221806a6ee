package valve

import (
	"time"

	"evt/internal/sys/times"
)

const (
	// ticksPerLimit is how often within the limit evt checks that it is running itself.
	ticksPerLimit = 4
	// tickSlack is how late a busy machine may run a timer.
	tickSlack = 250 * time.Millisecond
)

// A StallClock measures the time since a subject last made progress. Time in
// which evt could not have seen progress does not count. With a limit of 0 it
// measures, but never stalls and needs no ticks.
type StallClock struct {
	limit time.Duration
	// activeAt is the last progress, moved forward by the time that does not count.
	activeAt time.Time
	// tickedAt is when evt was last known to be running.
	tickedAt time.Time
	// pausedAt is zero unless the clock is paused.
	pausedAt time.Time
}

// NewStallClock returns a clock whose silence starts now.
func NewStallClock(limit time.Duration, now time.Time) StallClock {
	return StallClock{limit: limit, activeAt: now, tickedAt: now}
}

// Progress starts the silence anew. A paused clock stays paused.
func (c *StallClock) Progress(now time.Time) {
	c.activeAt = now
	c.tickedAt = now
	if c.Paused() {
		c.pausedAt = now
	}
}

// Resume goes on from an earlier watch's ActiveAt. It ignores the zero time, and
// a time after the last progress, as when the system's clock was set back.
func (c *StallClock) Resume(activeAt time.Time) {
	if !activeAt.IsZero() {
		c.activeAt = times.Earlier(activeAt, c.activeAt)
	}
}

// Tick says that evt is running. Call it at NextTick, and before Stalled; more
// often does no harm. A tick that comes late shows that evt was stopped, as by
// Ctrl-Z, or the machine asleep, so the time since the last one does not count.
func (c *StallClock) Tick(now time.Time) {
	gap := now.Sub(c.tickedAt)
	c.tickedAt = now
	if c.limit > 0 && !c.Paused() && gap > 2*c.interval()+tickSlack {
		c.leaveOut(gap, now)
	}
}

// NextTick returns when to call Tick and Stalled next, which is no later than
// the stall is due. It is the zero time if the clock is off or paused.
func (c *StallClock) NextTick() time.Time {
	if c.limit == 0 || c.Paused() {
		return time.Time{}
	}
	next := c.tickedAt.Add(c.interval())
	// A stall that was due at the last tick has been seen by the caller.
	if due := c.activeAt.Add(c.limit); due.After(c.tickedAt) {
		return times.Earlier(next, due)
	}
	return next
}

// Pause stops the clock for an outage, such as a lost connection. A second Pause changes nothing.
func (c *StallClock) Pause(now time.Time) {
	if !c.Paused() {
		c.pausedAt = times.Later(now, c.activeAt)
	}
}

// Continue ends the pause, if there is one. The silence before the pause still counts.
func (c *StallClock) Continue(now time.Time) {
	if c.Paused() {
		c.leaveOut(max(0, now.Sub(c.pausedAt)), now)
		c.pausedAt = time.Time{}
		c.tickedAt = now
	}
}

// Paused reports whether the clock is between Pause and Continue.
func (c *StallClock) Paused() bool { return !c.pausedAt.IsZero() }

// Stalled reports whether the silence has reached the limit. A paused clock is never stalled.
func (c *StallClock) Stalled(now time.Time) bool {
	return c.limit > 0 && !c.Paused() && c.Silence(now) >= c.limit
}

// Silence returns the time that counts since the last progress.
func (c *StallClock) Silence(now time.Time) time.Duration {
	if c.Paused() {
		now = c.pausedAt
	}
	return now.Sub(c.activeAt)
}

// ActiveAt returns what to store for a later watch's Resume.
func (c *StallClock) ActiveAt() time.Time { return c.activeAt }

func (c *StallClock) interval() time.Duration { return max(c.limit/ticksPerLimit, time.Millisecond) }

func (c *StallClock) leaveOut(span time.Duration, now time.Time) {
	c.activeAt = times.Earlier(now, c.activeAt.Add(span))
}
