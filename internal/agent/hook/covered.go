package hook

import (
	"maps"
	"slices"

	"evt/internal/record"
)

// leaveToWaits keeps the jobs of an evt wait -d from being reported by themselves too.
func (w *waiter) leaveToWaits() {
	all := slices.Collect(maps.Values(w.jobs))
	for _, wait := range all {
		if len(wait.Covers) == 0 {
			continue
		}
		status, err := wait.Status()
		if err != nil {
			// The look at the wait shows that.
			continue
		}
		wait.covering = false
		for _, t := range all {
			if !slices.Contains(wait.Covers, t.ID) {
				continue
			}
			wait.covering = true
			if status.End == nil {
				delete(w.jobs, t.Dir())
			} else {
				t.settleAfter(wait, status)
			}
		}
	}
}

// settleAfter decides whether the model gets what an ended wait has printed of the job. If that was stopped, it does not.
func (t *tracked) settleAfter(wait *tracked, status record.Status) {
	position, err := t.Position()
	printedSince := position.VerdictAt.After(wait.Started)
	if err != nil || !printedSince || position.Delivered >= position.Verdict {
		return
	}
	switch {
	case status.Lost || status.Stopped:
		t.unread = true
		t.seen = position.Delivered
	case !position.VerdictAt.After(status.Ended):
		// If this fails, the model is only told twice.
		_ = markDelivered(t.Job, position.Verdict)
	}
}
