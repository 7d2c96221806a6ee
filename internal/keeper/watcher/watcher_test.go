package watcher

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// follow feeds output line by line.
func follow(options Options, output string) *Tracker {
	tracker := New(options)
	for text := range strings.Lines(output) {
		tracker.Feed([]byte(text), time.Unix(1e9, 0))
	}
	return tracker
}

func summary(tracker *Tracker) string {
	var builds []string
	for _, b := range tracker.Builds() {
		builds = append(builds, fmt.Sprint(b.Label, b.Tool, " ", b.Number, " ", b.Result))
	}
	return strings.Join(builds, ", ")
}

func TestCommandsThatWatch(t *testing.T) {
	for command, want := range map[string]string{
		"tsc -w":                              "tsc",
		"npx --yes tsc -p . --watch --noEmit": "tsc",
		"cd web && ./bin/tsc --watch":         "tsc",
		"concurrently -k 'jest --watch' x":    "jest",
		"webpack-dev-server":                  "webpack",
		"npm run webpack -w app":              "",
		"jest -t 'a --watch'":                 "",
		"env CI= pnpm exec vitest --watch":    "vitest",
		"jest --watchAll":                     "jest",
		"webpack serve":                       "webpack",
		"vite build --watch":                  "vite",
		"esbuild a.js --watch=forever":        "esbuild",
		"node --env-file=.env --watch a.js":   "node",
		"nodemon a.js":                        "nodemon",
		"python3 -m uvicorn a:app --reload":   "uvicorn",
		"tsc":                                 "",
		"tsc && grep -w x a":                  "",
		"vitest run":                          "",
		"vitest --watch=false":                "",
		"jest --watchAll=false":               "",
		"jest -w 2":                           "",
		"webpack --mode production":           "",
		"vite":                                "",
		"node a.js --watch":                   "",
		"npm install nodemon":                 "",
		"uvicorn a:app":                       "",
		"echo tsc --watch":                    "",
	} {
		got, _, _ := strings.Cut(summary(New(Options{Command: []string{"sh", "-c", command}})), " ")
		if got != want {
			t.Errorf("%s: got %q", command, got)
		}
	}
}

const (
	tscStart  = "[7:01:18 AM] Starting compilation in watch mode...\n"
	tscChange = "7:01:23 AM - File change detected. Starting incremental compilation...\n"
	tscPass   = "7:01:23 AM - Found 0 errors. Watching for file changes.\n"
	tscFail   = "a.ts(1,5): error TS2322: old\n7:01:23 AM - Found 1 error. Watching for file changes.\n"
	jestFail  = "FAIL ./a.test.js\n  ● old\nTest Suites: 1 failed, 1 total\nRan all test suites.\n"
	jestPass  = "PASS ./a.test.js\nTest Suites: 1 passed, 1 total\nRan all test suites.\n"
)

func labelled(label, text string) string {
	return label + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+label) + "\n"
}

func TestLatestBuild(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"a fix":               {tscStart + tscFail + tscChange + tscPass, "tsc 2 passed"},
		"a build under way":   {tscStart + tscPass + tscChange, "tsc 2 building"},
		"another file fails":  {" DEV  v5.1.2 /a\n Test Files  1 failed | 1 passed (2)\n PASS  Waiting for file changes...\n", "vitest 1 failed"},
		"errors, then an end": {"✘ [ERROR] Expected\n[watch] build finished, watching for changes...\n", "esbuild 1 failed"},
		"a script of npm":     {"> jest --watchAll\n" + jestFail + jestPass, "jest 2 passed"},
		"jest half way":       {"> jest --watchAll\n" + jestPass + "PASS ./a.test.js\n", "jest 2 building"},
		"jest, once":          {"> jest\n" + jestFail, ""},
		"webpack, once":       {"webpack 5.1.0 compiled successfully in 140 ms\n", ""},
		"webpack's warnings":  {"$ webpack -w\nwebpack 5.1.0 compiled with 2 warnings in 9 ms\n", "webpack 1 passed"},
		"a server's crash":    {"[nodemon] starting `node a.js`\nlistening\n[nodemon] app crashed - waiting\n", "nodemon 1 failed"},
		"a failed request": {
			"INFO: Will watch for changes in these directories: []\nINFO: Application startup complete.\nTraceback (most recent call last):\n", "uvicorn 1 passed",
		},
		"two tools":           {tscStart + tscFail + "[nodemon] starting `a`\n[nodemon] clean exit\n", "tsc 1 failed, nodemon 1 passed"},
		"two of one tool":     {labelled("[0] ", tscStart+tscFail) + labelled("[1] ", tscStart+tscPass), "[0] tsc 1 failed, [1] tsc 1 passed"},
		"two packages":        {labelled("a:dev: ", tscStart+tscFail) + labelled("b:dev: ", tscStart), "a:dev: tsc 1 failed, b:dev: tsc 1 building"},
		"a sign far too late": {strings.Repeat(strings.Repeat("x", 999)+"\n", 300) + tscStart, ""},
	} {
		if got := summary(follow(Options{}, c.output)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		whole := New(Options{})
		whole.Feed([]byte(c.output), time.Time{})
		if got := summary(whole); got != c.want {
			t.Errorf("%s, in one block: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTextIsOfTheLatestBuildOnly(t *testing.T) {
	fresh := func(text string) string { return strings.ReplaceAll(text, "old", "new") }
	flood := strings.Repeat(strings.Repeat("x", 999)+"\n", 900)
	for output, want := range map[string]string{
		tscStart + tscFail + tscChange + fresh(tscFail):                        tscChange + fresh(tscFail),
		tscStart + flood + tscFail + tscChange + fresh(tscFail):                tscChange + fresh(tscFail),
		"> jest --watch\n" + jestFail + fresh(jestFail) + "noise\n":            fresh(jestFail),
		labelled("[a] ", tscStart) + "[b] noise\n" + labelled("[a] ", tscFail): labelled("[a] ", tscStart+tscFail),
	} {
		tracker := follow(Options{}, output)
		if got := string(tracker.Text(tracker.Builds()[0])); got != want {
			t.Errorf("got %.300q, want %q", got, want)
		}
	}
}

func TestOwnPatterns(t *testing.T) {
	own := Options{Begins: matcher("^go"), Passes: matcher("^ok"), Fails: matcher("bad"), Exclude: matcher("harmless")}
	for output, want := range map[string]string{
		"":                       " 1 building",
		"ok\n":                   " 1 passed",
		"go\nbad\nok\n":          " 1 failed",
		"go\nok\nbad\n":          " 1 failed",
		"go\nbad\ngo\nok\n":      " 2 passed",
		"go\nbad harmless\nok\n": " 1 passed",
	} {
		if got := summary(follow(own, output)); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
	tracker := follow(Options{Command: []string{"jest", "--watch"}, Fails: matcher("●")}, jestFail+jestPass)
	if got := summary(tracker); got != "jest 2 passed" {
		t.Errorf("got %q", got)
	}
}
