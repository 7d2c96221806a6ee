package outbox

import (
	"fmt"
	"time"

	"evt/emit"
	"evt/valve"
)

// muteQuiet is how long a muted outbox must see no match to speak again.
const muteQuiet = time.Minute

// flood is the valve on the number of events.
type flood struct {
	quota     valve.Quota
	muted     bool
	matchedAt time.Time
}

func (f *flood) passed(now time.Time) bool { return f.quota.Limit > 0 && f.quota.Left(now) <= 0 }

func (f *flood) unmuteAt() time.Time { return f.matchedAt.Add(muteQuiet) }

func (f *flood) limit() string {
	return fmt.Sprintf("the limit is %d in %s", f.quota.Limit, emit.Duration(f.quota.Period))
}

func (o *Outbox) mute() {
	o.flood.muted = true
	o.saveUnshown()
	o.Note("muted: too many events, "+o.flood.limit()+"; matches are saved until a minute passes without one", true)
}

// saveUnshown saves and counts the window's lines instead of printing them.
func (o *Outbox) saveUnshown() {
	o.flushHolders()
	o.window.Save()
	o.unshown += o.window.Len()
	o.clearWindow()
}
