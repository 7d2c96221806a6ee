package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"evt/internal/agent/inner"
)

var grammar = inner.Grammar{
	Programs: []string{"evt"},
	Command: func(name string) (inner.Flags, bool) {
		return inner.Flags{TakesProgram: name == "run", TakesValue: func(flag string) bool { return flag == "--name" }}, true
	},
}

func TestWhichResultsShowTheVerdictOfTrain(t *testing.T) {
	const failed = "KeyError\nFAILED: exit 7 (after 2s)\n"
	for _, c := range []struct {
		command, output string
		want            bool
	}{
		{"evt run --name train -- python3 x.py", failed, true},
		{"cd x && evt wait lint train", failed, true},
		{"evt wait train-1a2b --json", `{"type":"failed"}`, true},
		{"evt wait", "FAILED: train: exit 7", true},
		{"evt wait", "FAILED: train2: exit 7", false},
		{"cat train.py", failed, false},
		{"evt run --name other -- make train", failed + "train", false},
		{"evt run -- make", failed + "train", false},
		{"evt run --name train -- make >/dev/null", "", false},
		{"evt wait train", "EXPIRED: no verdict yet", false},
		{"evt logs train", failed, false},
	} {
		shows := func(call inner.Call) bool {
			return verdictIn(c.output) != "" && watches(call, c.output, "train", "train-1a2b")
		}
		if got := slices.ContainsFunc(grammar.Calls(c.command), shows); got != c.want {
			t.Errorf("%s with %q: got %t", c.command, c.output, got)
		}
	}
}

func TestOnlyEvtsOwnVerdictIsPassedOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	for line, want := range map[string]bool{
		"FAILED: exit 7 (after 2s); evt logs a":  true,
		"DONE: exit 0 (ran 3h12m, ended 1s ago)": true,
		"FAILED: tsc: 2 errors (4s ago)":         true,
		"FAILED: main.o":                         false,
		"DONE: 3 files (cached)":                 false,
	} {
		if err := os.WriteFile(path, []byte("cause\n"+line+"\n[exited]\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := lastVerdict(path); (got == "cause\n"+line) != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestTheCheckerIsAskedBehindWrappers(t *testing.T) {
	var got []string
	for _, args := range candidates(grammar.Commands(`evt run -- A=1 timeout 5 sh -c 'a; b c'; evt run -- a`)) {
		got = append(got, strings.Join(args, " "))
	}
	if want := []string{"timeout 5 sh -c a; b c", "a", "b c"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
