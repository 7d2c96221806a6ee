package cause

import (
	"fmt"
	"strings"
	"testing"
)

func TestSummary(t *testing.T) {
	t.Parallel()
	cargo := func(passed string) string {
		return "test result: ok. " + passed + " passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
	}
	for name, c := range map[string]struct {
		log, want string
		partial   bool
	}{
		"nothing":                     {},
		"20 lines are whole":          {log: each("%s\n\n", 0, 20), want: each("%s\n", 0, 20)},
		"21 lines are cut":            {log: each("%s\n", 0, 21), want: "(… 18 lines, in which evt recognised no error)\n" + each("%s\n", 18, 21)},
		"too many bytes":              {log: strings.Repeat("x", 999) + "\n" + each("%s\n", 0, 3), want: "(… 1 line, in which evt recognised no error)\n" + each("%s\n", 0, 3)},
		"one long line":               {log: strings.Repeat("x", 1200) + "\n", want: strings.Repeat("x", 317) + "…" + strings.Repeat("x", 157) + "\n"},
		"a long log":                  {log: each("%s\n", 0, 5000), want: "(… 4997 lines, in which evt recognised no error)\n" + each("%s\n", 4997, 5000)},
		"the end of a log":            {log: each("%s\n", 0, 4), partial: true, want: "(… earlier lines are left out)\n" + each("%s\n", 1, 4)},
		"progress bars":               {log: "fit:  50%|██  | 1/2\nfit: 100%|████| 2/2\n8/8 ━━━━━━━━ 1s\n[========>  ] 3/4\n", want: "fit: 100% 2/2\n8/8 1s\n3/4\n"},
		"lines that are alike":        {log: numbered("[%d/400] Building part.o\n", 400), want: "(… 397 lines like: [397/400] Building part.o)\n[398/400] Building part.o\n[399/400] Building part.o\n[400/400] Building part.o\n"},
		"an error is not vouched for": {log: "ERROR no cache\n" + each("%s\n", 0, 30), want: "(… 28 lines)\n" + each("%s\n", 27, 30)},
		"a tally":                     {log: "12 passed in 0.31s\n" + each("%s\n", 0, 20), want: "12 passed in 0.31s\n(… 17 lines, in which evt recognised no error)\n" + each("%s\n", 17, 20)},
		"cargo's doc-tests": {
			log:  each("test %s ... ok\n", 0, 30) + cargo("30") + "running 2 tests\n" + cargo("2") + "Doc-tests\nrunning 0 tests\n" + cargo("0"),
			want: "(… 32 lines, in which evt recognised no error)\n" + cargo("2") + "Doc-tests\nrunning 0 tests\n" + cargo("0") + "(… in all 3 tallies: 32 passed, 0 failed)\n",
		},
		"go's packages": {
			log:  each("ok  \t%s\t0.1s\n", 0, 30) + "?   \tdocs\t[no test files]\n",
			want: "(… 28 lines, in which evt recognised no error)\n" + each("ok  \t%s\t0.1s\n", 28, 30) + "?   \tdocs\t[no test files]\n(… in all: 30 packages passed, 0 failed)\n",
		},
		"jest's suites are not added to its tests": {
			log:  each("%s\n", 0, 20) + strings.Repeat("Test Suites: 1 passed, 1 total\nTests: 4 passed, 4 total\nTime: 1 s\n", 2),
			want: "(… 23 lines, in which evt recognised no error)\nTest Suites: 1 passed, 1 total\nTests: 4 passed, 4 total\nTime: 1 s\n(… in all 2 tallies: 8 passed, 0 failed)\n",
		},
	} {
		summary := New().Summary([]byte(c.log), SummaryOptions{Partial: c.partial, FindsErrors: true}, nil)
		if got := render(summary.Lines); got != c.want {
			t.Errorf("%s: got:\n%s\nwant:\n%s", name, got, c.want)
		}
	}
}

func numbered(format string, count int) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, format, i+1)
	}
	return all.String()
}

func TestErrorsThatAJobSurvived(t *testing.T) {
	t.Parallel()
	const traceback = "Traceback (most recent call last):\n  File \"gen.py\", line 4, in <module>\n    load()\nKeyError: 'icons'\n"
	const syntaxError = "  File \"se.py\", line 1\n    def f(:\n          ^\nSyntaxError: invalid syntax\n"
	for name, c := range map[string]struct{ log, want string }{
		"a traceback":           {traceback, "gen.py\", line 4, in <module>\n    load()\nKeyError: 'icons'"},
		"after many errors":     {each("Error: no %s\n", 0, 400) + traceback, "KeyError"},
		"a thread":              {"Exception in thread Thread-1 (save):\n" + traceback, "KeyError: 'icons'"},
		"a compiler":            {"a.ts(3,1): error TS2304: Cannot find name 'x'.\n", "TS2304"},
		"a compiler, and tests": {"a.c:3:1: error: no x\n3 passed in 0.10s\n", "no x"},
		"a crash after tests":   {"3 passed in 0.10s\n" + traceback, "KeyError"},
		"a shell's word":        {"run.sh: line 2:  4711 Segmentation fault      ./gen\n", "Segmentation fault"},
		"a long trace":          {"TypeError: no x\n" + each("    at %s (/a/rather/long/path/to/the/folder/of/%s.js:1:2)\n", 0, 90), "TypeError: no x\n    at lkkk"},
		"Python's syntax error": {syntaxError, "se.py\", line 1\n    def f(:\nSyntaxError: invalid syntax"},
		"one with no pointer":   {"  File \"se.py\", line 2\n    x = 1\nIndentationError: unexpected indent\n", "IndentationError"},

		"a syntax error before a tally":  {syntaxError + "3 passed in 0.10s\n", ""},
		"a syntax error that is quoted":  {"  " + strings.ReplaceAll(syntaxError, "\n", "\n  ") + "\n", ""},
		"a syntax error that is ignored": {"Exception ignored in: f\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\n    import se\n" + syntaxError, ""},
		"a crash before a tally":         {traceback + "3 passed in 0.10s\n", ""},
		"before go's ok":                 {traceback + "ok  \tshop\t0.1s\n", ""},
		"before ctest's tally":           {traceback + "100% tests passed, 0 tests failed out of 2\n", ""},
		"indented":                       {"    a.c:3:1: error: no x\n  Traceback (most recent call last):\n", ""},
		"quoted":                         {"> a.c:3:1: error: no x\nfound \"Traceback (most recent call last):\" in a.md\n", ""},
		"an error with no trace":         {"Error: no cache\nERROR cannot upload\n", ""},
		"ignored":                        {strings.Repeat("Exception ignored in: <function close>\n"+traceback, 2), ""},
		"go's optimiser":                 {"./a.go:3:6: can inline f\n./a.go:4:2: x escapes to heap\n", ""},
	} {
		log := []byte(each("made %s\n", 0, 40) + c.log + each("12:00:00 packed %s\n", 0, 40))
		survived := render(New().search(log, nil).survived)
		summary := New().Summary(log, SummaryOptions{FindsErrors: true}, nil)
		if summary.Survived != (c.want != "") || !strings.Contains(render(summary.Lines), c.want) || len(survived) > survivedBytes {
			t.Errorf("%s: Survived is %v, with:\n%s", name, summary.Survived, render(summary.Lines))
		}
	}
}
