package hook

import (
	"testing"
	"time"

	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
)

func TestAnIdleJobIsLetGoOnce(t *testing.T) {
	for name, c := range map[string]struct {
		run    state.Run
		builds []watcher.Build
		// after is 0 for never.
		after time.Duration
	}{
		"a task":                 {after: idleTime},
		"one that showed builds": {builds: make([]watcher.Build, 1), after: time.Minute},
		"a quiet poll":           {run: state.Run{PassesVerdict: true}},
		"a remote job":           {run: state.Run{Link: new(state.Link)}},
	} {
		began := time.Now()
		j := &tracked{Job: &record.Job{Run: c.run}}
		var status record.Status
		status.Role = state.Task
		status.Builds = c.builds
		status.OutputAt = began.Add(time.Minute)
		var found *report
		now := began
		for ; found == nil && now.Sub(began) < time.Hour; now = now.Add(time.Second) {
			found = j.letGo(status, state.JobPosition{}, now)
		}
		switch {
		case (found == nil) != (c.after == 0):
			t.Errorf("%s: got %+v", name, found)
		case found == nil:
		case found.Verdict.At.Sub(status.OutputAt) != c.after:
			t.Errorf("%s: let go %s after its last output", name, found.Verdict.At.Sub(status.OutputAt))
		case !j.mayHoldTurn(status, found.before) || j.mayHoldTurn(status, found.after):
			t.Errorf("%s should hold turns until the report, and not after", name)
		}
	}
}
