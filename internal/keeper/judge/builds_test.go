package judge

import (
	"testing"

	"evt/internal/record/state"
)

const (
	tscBegins = "File change detected. Starting incremental compilation...\n"
	tscPasses = "Found 0 errors. Watching for file changes.\n"
	tscFails  = "error TS1: old\nFound 1 error. Watching for file changes.\n"
)

func TestBuilds(t *testing.T) {
	ownSigns := state.Rules{Done: list("Found 0"), Failed: list("error TS")}
	play(t, map[string]scenario{
		"a new build replaces the last one's verdict": {
			command:  "tsc -w",
			steps:    []step{prints(tscFails), passes(second), prints(tscBegins + tscPasses), passes(second)},
			want:     list("400ms FAILED: tsc's build 1 failed …error TS1: old…", "1.4s DONE: tsc's build 2 passed…"),
			standing: stands(state.Build),
		},
		"none stands while the next is under way": {
			command: "tsc -w",
			steps:   []step{prints(tscPasses), passes(second), prints(tscBegins), passes(second)},
			want:    list("400ms DONE…"),
		},
		"the table never kills": {
			command:  "tsc -w",
			rules:    state.Rules{Kill: true},
			steps:    []step{prints(tscFails), passes(second)},
			want:     list("400ms FAILED: tsc's build 1 failed | …"),
			standing: stands(state.Build),
		},
		"an old build's failed line is not the result": {
			command: "tsc -w",
			rules:   ownSigns,
			steps:   []step{prints(tscFails + tscBegins + tscPasses), isStopped, exits(0)},
			want:    list("0s FAILED: stopped…"),
		},
		"a task's failed line outlasts the builds beside it": {
			rules: onFatal,
			steps: []step{prints("Starting compilation in watch mode\n" + tscPasses + "FATAL\n" + tscBegins), exits(0)},
			want:  list("0s FAILED: a line matched --failed…FATAL…"),
		},
		"and a failed build does not change its result": {
			steps: []step{prints("Failed running 'hook', skipping\n"), exits(0)}, want: list("0s DONE: exit 0…"),
		},
		"a watcher's last build that failed keeps exit 0 from being DONE": {
			command: "tsc -w",
			steps:   []step{prints(tscFails), exits(0)},
			want:    list("0s UNKNOWN: exit 0, but tsc's build 1 failed…"),
		},
		"with no sign of a watcher it is": {
			command: "tsc",
			rules:   ownSigns,
			steps:   []step{prints(tscFails + tscBegins + tscPasses), exits(0)},
			want:    list("0s FAILED…"),
		},
		"an open port waits for the build": {
			command:  "tsc -w",
			rules:    state.Rules{Ports: list("1")},
			steps:    []step{holds, passes(2 * second), prints(tscPasses), passes(second)},
			want:     list("2s DONE: port 1 accepts…", "2.4s DONE: tsc's build 1 passed…"),
			standing: stands(state.Ready, state.Build),
		},
	})
}

func TestWorkAfterAResultIsSeen(t *testing.T) {
	b := newBench(t, scenario{command: "jest --watch"})
	b.do([]step{works, passes(3 * second), rests, prints("Ran all test suites.\n"), passes(10 * second)})
	if ended := b.verdicts.Builds[0].Ended; b.verdicts.BusyAt.After(ended) {
		t.Error("the build's own work was taken for the next one's")
	}
	b.do([]step{works, passes(second)})
	if !b.verdicts.BusyAt.Equal(b.now) {
		t.Errorf("busy at %v, now %v", b.verdicts.BusyAt, b.now)
	}
}

func TestRoles(t *testing.T) {
	const shown = "> a@1.0.0 dev\n> tsc -w\n"
	for name, c := range map[string]struct {
		scenario
		want state.Role
	}{
		"by default":                      {scenario{command: "make", rules: onFatal}, state.Task},
		"a done line":                     {scenario{rules: onReady}, state.Server},
		"a check":                         {scenario{rules: onPort}, state.Server},
		"--begins":                        {scenario{rules: state.Rules{Begins: list("go"), Done: list("ok")}}, state.Watcher},
		"watcher beats server":            {scenario{command: "npx tsc -w", rules: onPort}, state.Watcher},
		"a script that is yet to be seen": {scenario{command: "npm run dev"}, state.Task},
		"a script that is a watcher":      {scenario{command: "npm run dev", steps: []step{prints(shown)}}, state.Watcher},
		"a watcher's lines":               {scenario{command: "make dev", steps: []step{prints(shown + tscPasses)}}, state.Task},
	} {
		b := newBench(t, c.scenario)
		b.do(append(c.steps, passes(second)))
		if b.verdicts.Role != c.want {
			t.Errorf("%s: got %s", name, b.verdicts.Role)
		}
	}
}
