package hook

import (
	"testing"
	"time"

	"evt/emit"
	"evt/internal/agent/host"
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

func TestWhatAHookDoesAboutAJob(t *testing.T) {
	t.Setenv("EVT_DIR", t.TempDir())
	now := time.Now()
	running := func(role state.Role, standing ...state.Verdict) (s record.Status) {
		s.Role = role
		s.Standing = standing
		s.WasReady = s.Find(state.Ready) != nil
		s.OutputAt = now
		return s
	}
	ended := func(role state.Role, word emit.Word) record.Status {
		s := running(role)
		s.End = &state.Verdict{Kind: state.Exit, Word: word, Number: 2}
		return s
	}
	stopped := ended(state.Task, emit.Failed)
	stopped.Stopped = true
	ready := state.Verdict{Kind: state.Ready, Word: emit.Done, Number: 1}
	failedLine := state.Verdict{Kind: state.Failure, Word: emit.Failed, Number: 1}
	brokenBuild := state.Verdict{Kind: state.Build, Word: emit.Failed, Number: 1}
	stall := state.Verdict{Kind: state.Stall, Word: emit.Stalled, Number: 1}
	const (
		waits  = "waits"
		leaves = "leaves"
	)
	for name, c := range map[string]struct {
		status record.Status
		// reported is how far watches have come, and delivered how far the model has.
		reported, delivered int
		watched, unread     bool
		// The answers are for a hook in the background, and for one that holds the turn.
		background, holding string
	}{
		"a task that runs":              {status: running(state.Task), background: waits, holding: waits},
		"a task that has failed":        {status: ended(state.Task, emit.Failed), background: "FAILED", holding: "FAILED"},
		"an end that was reported":      {status: ended(state.Task, emit.Done), reported: 2, background: leaves, holding: leaves},
		"a failed line":                 {status: running(state.Task, failedLine), background: "FAILED", holding: "FAILED"},
		"a failed line, reported":       {status: running(state.Task, failedLine), reported: 1, background: waits, holding: leaves},
		"a stall":                       {status: running(state.Task, stall), background: "STALLED", holding: "STALLED"},
		"a stall, reported":             {status: running(state.Task, stall), reported: 1, background: waits, holding: waits},
		"a server that starts":          {status: running(state.Server), background: waits, holding: waits},
		"a server that is ready":        {status: running(state.Server, ready), background: "DONE", holding: "DONE"},
		"a ready server, reported":      {status: running(state.Server, ready), reported: 1, background: waits, holding: leaves},
		"a watcher's build":             {status: running(state.Watcher, brokenBuild), background: waits, holding: leaves},
		"a watcher's exit":              {status: ended(state.Watcher, emit.Failed), reported: 1, background: "FAILED", holding: "FAILED"},
		"an endless watch":              {status: running(state.Endless), background: waits, holding: leaves},
		"a watch that the model reads":  {status: ended(state.Task, emit.Failed), watched: true, background: waits, holding: leaves},
		"a watch that nobody reads":     {status: running(state.Task), watched: true, unread: true, background: waits, holding: waits},
		"an end printed to nobody":      {status: ended(state.Task, emit.Done), reported: 2, unread: true, background: "DONE", holding: "DONE"},
		"an end that was read later":    {status: ended(state.Task, emit.Done), reported: 2, delivered: 2, unread: true, background: leaves, holding: leaves},
		"a stop by someone else":        {status: stopped, background: "FAILED", holding: "FAILED"},
		"a stop that the model ordered": {status: stopped, reported: 2, unread: true, background: leaves, holding: leaves},
	} {
		for blocking, want := range map[bool]string{false: c.background, true: c.holding} {
			j := &tracked{Job: new(record.Job), host: host.Host{Hook: new(host.Hook)}, unread: c.unread}
			position := state.JobPosition{Verdict: c.reported, Delivered: c.delivered}
			found, pending, err := j.decide(sight{status: c.status, position: position, watched: c.watched}, blocking, now)
			got := leaves
			if pending {
				got = waits
			}
			if found != nil {
				got = string(found.Verdict.Word)
			}
			if got != want || err != nil {
				t.Errorf("%s, holding the turn %t: got %s, %v; want %s", name, blocking, got, err, want)
			}
		}
	}
}
