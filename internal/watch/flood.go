package watch

import (
	"fmt"
	"time"

	"evt/emit"
)

func (w *watch) judgeFlood() {
	limit := fmt.Sprintf("the limit is %d in %s", w.Valves.FloodEvents, emit.Duration(w.Valves.FloodPeriod))
	if !w.AwaitsVerdict {
		w.conclude(emit.Flooded, "too many events", nil, limit, "re-arm with a tighter --match, or --exclude or --dedupe")
		return
	}
	w.muted = true
	w.saveUnshown()
	w.note("muted: too many events, "+limit+"; matches are saved until a minute passes without one", true)
}

// keepMuted saves each window's lines, and ends the muting after a quiet spell.
func (w *watch) keepMuted() {
	if !w.pendingSince.IsZero() && w.windowClosed() {
		w.flushStreams()
		w.saveOrDrop()
	}
	w.muted = !w.pendingSince.IsZero() || !w.due(w.matchedAt.Add(muteQuiet))
}

// saveUnshown saves and counts the pending lines instead of printing them.
func (w *watch) saveUnshown() {
	w.pending.Save()
	w.unshown += w.pending.Len()
	w.clearPending()
}

// saveOrDrop ends a window whose lines are muted, or were all repeats.
func (w *watch) saveOrDrop() {
	if w.pending.Len() > 0 {
		w.saveUnshown()
	}
	w.pendingSince, w.readySince = time.Time{}, time.Time{}
}
