package record

import (
	"strings"
	"testing"

	"evt/emit"
	"evt/internal/record/state"
)

func TestWhatIsNewsAndWhatIsAwaited(t *testing.T) {
	var (
		passed  = state.Verdict{Number: 1, Kind: state.Build, Word: emit.Done}
		broken  = state.Verdict{Number: 1, Kind: state.Build, Word: emit.Failed}
		isReady = state.Verdict{Number: 1, Kind: state.Ready, Word: emit.Done}
		checks  = state.Rules{Ports: []string{"1"}}
		told    = state.JobPosition{Verdict: 1}
	)
	for name, c := range map[string]struct {
		role     state.Role
		rules    state.Rules
		standing state.Verdict
		wasReady bool
		position state.JobPosition
		// want has the state, then whether there is news, and whether the job is awaited.
		want string
	}{
		"a task":                              {role: state.Task, want: "running - awaited"},
		"a task beside a build that passed":   {role: state.Task, standing: passed, want: "running - awaited"},
		"a task beside one that failed":       {role: state.Task, standing: broken, want: "running - awaited"},
		"a task that was let go":              {role: state.Task, position: state.JobPosition{LetGo: true}, want: "running - -"},
		"a task's failed line":                {role: state.Task, standing: failure(1), want: "failed news awaited"},
		"a server that starts":                {role: state.Server, standing: passed, want: "running - awaited"},
		"a server whose first build fails":    {role: state.Server, standing: broken, want: "failed news awaited"},
		"a server that is ready":              {role: state.Server, standing: isReady, wasReady: true, want: "ready news -"},
		"once that is reported":               {role: state.Server, standing: isReady, wasReady: true, position: told, want: "ready - -"},
		"a later build of it":                 {role: state.Server, standing: broken, wasReady: true, want: "failed - -"},
		"a server that will never be ready":   {role: state.Server, standing: failure(1), position: told, want: "failed - -"},
		"a watcher's build":                   {role: state.Watcher, standing: broken, want: "failed - -"},
		"a watcher's failed line":             {role: state.Watcher, standing: failure(1), want: "failed news -"},
		"a watcher with checks":               {role: state.Watcher, rules: checks, want: "running - awaited"},
		"a watcher whose checks first hold":   {role: state.Watcher, rules: checks, standing: isReady, wasReady: true, want: "ready news -"},
		"a watcher that fails before they do": {role: state.Watcher, rules: checks, standing: broken, want: "failed news awaited"},
		"an endless watch":                    {role: state.Endless, want: "running - -"},
		"an endless watch's failure":          {role: state.Endless, standing: failure(1), want: "failed news -"},
	} {
		j := &Job{Run: state.Run{Rules: c.rules}}
		var status Status
		status.Role = c.role
		status.WasReady = c.wasReady
		if c.standing.Number > 0 {
			status.Standing = []state.Verdict{c.standing}
		}
		got := []string{status.State(), "-", "-"}
		if j.NewsAfter(status, c.position) != nil {
			got[1] = "news"
		}
		if j.IsAwaited(status, c.position) {
			got[2] = "awaited"
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}

		status.End = &state.Verdict{Number: 2, Kind: state.Exit, Word: emit.Failed}
		if j.NewsAfter(status, c.position) == nil {
			t.Errorf("%s: its end is no news", name)
		}
	}
}
