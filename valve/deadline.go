package valve

import "time"

// A Deadline is what is to be done next if no news comes, and when. The zero Deadline is none.
type Deadline struct {
	At time.Time
	Do func()
}

// Consider makes this the deadline if it comes sooner.
func (d *Deadline) Consider(at time.Time, do func()) {
	if d.Do == nil || at.Before(d.At) {
		d.At = at
		d.Do = do
	}
}

// Due reports whether there is a deadline and its time has come.
func (d *Deadline) Due(now time.Time) bool { return d.Do != nil && !d.At.After(now) }

// Alarm returns a channel that fires at the deadline's time, and never if there is none.
func (d *Deadline) Alarm(now time.Time) <-chan time.Time {
	if d.Do == nil {
		return nil
	}
	return time.After(d.At.Sub(now))
}
