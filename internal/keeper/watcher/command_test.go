package watcher

import (
	"strings"
	"testing"
)

func TestOnlyAWholeCommandIsAWatcher(t *testing.T) {
	for script, want := range map[string]bool{
		"npx tsc --watch":                  true,
		"exec nodemon --exec 'a && b'":     true,
		"cd web && tsc --watch":            false,
		"tsc --watch & node e2e.js":        false,
		"concurrently 'tsc --watch' 'e2e'": false,
		"npm run webpack -w app":           false,
	} {
		if got := IsCommand([]string{"sh", "-c", script}); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

func TestTheScriptThatAPackageManagerShows(t *testing.T) {
	for name, c := range map[string]struct {
		command, output string
		want            bool
	}{
		"npm":                      {"npm run dev", "\n> a@1.0.0 dev\n> tsc -w\n", true},
		"npm 12":                   {"npm run dev", "npm notice run a@1.0.0 dev\nnpm notice run tsc -w\n", true},
		"with no version":          {"npm start", "> start\n> nodemon a.js\n", true},
		"older pnpm":               {"pnpm dev", "> a@1.0.0 dev /srv/a\n> tsc -w\n", true},
		"yarn and pnpm":            {"yarn dev", "yarn run v1.22.22\n$ tsc -w\n", true},
		"behind variables":         {"env A=1 npm run dev", "> a@1.0.0 dev\n> tsc -w\n", true},
		"after its pre script":     {"npm run dev", "> a@1.0.0 predev\n> gen\n> a@1.0.0 dev\n> tsc -w\n", true},
		"by way of another script": {"npm run dev", "> a@1.0.0 dev\n> npm run w\n> a@1.0.0 w\n> tsc -w\n", true},
		"not yet shown":            {"npm run dev", "> a@1.0.0 dev\n", false},
		"only its pre script":      {"npm test", "> a@1.0.0 pretest\n> npm run w &\n> a@1.0.0 w\n> tsc -w\n", false},
		"beside tests":             {"npm test", "> a@1.0.0 test\n> concurrently \"tsc -w\" \"node e2e.js\"\n", false},
		"one that the tests start": {"npm test", "> a@1.0.0 test\n> node e2e.js\n> a@1.0.0 test\n> tsc -w\n", false},
		"the same under yarn":      {"yarn test", "$ node e2e.js\n$ tsc -w\n", false},
		"npm's own -w":             {"npm run webpack -w app", "> app@1.0.0 webpack\n> webpack\n", false},
		"no package manager":       {"make test", "> a@1.0.0 test\n> tsc -w\n", false},
	} {
		if got := follow(Options{Command: strings.Fields(c.command)}, c.output).ScriptIsWatcher(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// A new entry that names no program would never be found by its command.
func TestEachToolHasAProgram(t *testing.T) {
	for _, tool := range tools {
		if (len(tool.programs) == 0) != (tool.watches == "") || tool.watches == "" && tool.always == "" {
			t.Errorf("%s needs programs and watches, or always", tool.name)
		}
	}
}
