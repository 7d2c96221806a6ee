package outbox

import (
	"fmt"
	"time"

	"evt/internal/sys/times"
	"evt/internal/text/spell"
	"evt/valve"
)

const (
	// muteQuiet is how long a muted outbox must see no match to speak again.
	muteQuiet = time.Minute
	// A burst is matches with no pause of burstPause. After its first burstEvents
	// its lines wait for its end, and it is a flood if that takes maxBurstHold.
	burstPause   = time.Second
	burstEvents  = 2
	maxBurstHold = 10 * time.Second
)

// flood is the valve on the number of events.
type flood struct {
	quota     valve.Quota
	muted     bool
	matchedAt time.Time
	// streak counts the events of this burst.
	streak int
}

func (f *flood) match(now time.Time) {
	if now.Sub(f.matchedAt) >= burstPause {
		f.streak = 0
	}
	f.matchedAt = now
}

func (f *flood) countEvent(now time.Time) {
	f.quota.Spend(now, 1)
	f.streak++
}

// burstEndsAt returns how long the lines of a window wait for their burst to end.
func (f *flood) burstEndsAt(openedAt time.Time) (at time.Time) {
	if f.streak < burstEvents {
		return at
	}
	return times.Earlier(f.matchedAt.Add(burstPause), openedAt.Add(maxBurstHold))
}

// endless reports a burst that has kept a window waiting for as long as it may, and still goes on.
func (f *flood) endless(openedAt, now time.Time) bool {
	return f.streak >= burstEvents && now.Sub(openedAt) >= maxBurstHold && now.Sub(f.matchedAt) < burstPause
}

// passed reports that one more event would be over the limit.
func (f *flood) passed(now time.Time) bool { return f.quota.Limit > 0 && f.quota.Left(now) <= 0 }

func (f *flood) unmuteAt() time.Time { return f.matchedAt.Add(muteQuiet) }

func (f *flood) limit() string {
	return fmt.Sprintf("the limit is %d in %s", f.quota.Limit, spell.Duration(f.quota.Period))
}
