package valve

import (
	"testing"
	"time"
)

var stallStart = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return stallStart.Add(time.Duration(n) * time.Minute) }

// runUntil ticks as a running evt would, and returns when the clock first stalled, or end.
func runUntil(c *StallClock, end time.Time) time.Time {
	for now := c.NextTick(); !now.IsZero() && now.Before(end); now = c.NextTick() {
		c.Tick(now)
		if c.Stalled(now) {
			return now
		}
	}
	return end
}

func TestWhenTheClockStalls(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		events func(c *StallClock)
		want   int
	}{
		"silence": {func(*StallClock) {}, 8},
		"progress": {func(c *StallClock) {
			runUntil(c, minute(5))
			c.Progress(minute(5))
		}, 13},
		"an earlier watch's silence": {func(c *StallClock) { c.Resume(minute(-5)) }, 3},
		"no earlier watch":           {func(c *StallClock) { c.Resume(time.Time{}) }, 8},
		"a stored time to come":      {func(c *StallClock) { c.Resume(minute(60)) }, 8},
		"an hour asleep": {func(c *StallClock) {
			c.Tick(minute(2))
			c.Tick(minute(62))
		}, 68},
		"progress on waking, before the tick": {func(c *StallClock) {
			c.Progress(minute(60))
			c.Tick(minute(61))
		}, 68},
		"an outage that is reported twice": {func(c *StallClock) {
			c.Pause(minute(3))
			c.Pause(minute(20))
			c.Tick(minute(30))
			c.Continue(minute(33))
		}, 38},
		"progress during an outage": {func(c *StallClock) {
			c.Pause(minute(3))
			c.Progress(minute(20))
			c.Continue(minute(30))
		}, 38},
	} {
		c := NewStallClock(8*time.Minute, stallStart)
		test.events(&c)
		got := runUntil(&c, minute(1000))
		if !got.Equal(minute(test.want)) || c.Silence(got) != 8*time.Minute {
			t.Errorf("%s: stalled at %v with %v of silence, want minute %d", name, got.Sub(stallStart), c.Silence(got), test.want)
		}
	}
}

func TestClockThatIsOffOrPausedNeverStalls(t *testing.T) {
	t.Parallel()
	paused := NewStallClock(time.Minute, stallStart)
	paused.Pause(minute(2))
	for _, c := range []StallClock{NewStallClock(0, stallStart), paused} {
		if c.Stalled(minute(100)) || !c.NextTick().IsZero() {
			t.Errorf("%+v stalls or ticks", c)
		}
	}
}

func TestStalledClockDoesNotAskForATickAtOnce(t *testing.T) {
	t.Parallel()
	c := NewStallClock(8*time.Minute, stallStart)
	if stalledAt := runUntil(&c, minute(100)); !c.NextTick().After(stalledAt) {
		t.Errorf("stalled at %v, and the next tick is at %v", stalledAt, c.NextTick())
	}
}
