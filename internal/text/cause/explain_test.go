package cause

import (
	"fmt"
	"strings"
	"testing"

	"evt/internal/text/match"
)

// shown returns the lines with the best claims that fit in a default event.
func shown(log string) (text string) {
	for _, l := range New().Explain([]byte(log), nil).Lines {
		if len(text)+len(l.Text) < 2600 {
			text += string(l.Text) + "\n"
		}
	}
	return text
}

// TestKindsOfReport has logs that are too long to be shown whole, each with a failure that takes more than one word to find.
func TestKindsOfReport(t *testing.T) {
	t.Parallel()
	calm := strings.Repeat("copied one more file\n", 200)
	var survived, passing, warnings string
	for i := range 4100 {
		word := strings.Map(func(r rune) rune { return r - '0' + 'g' }, fmt.Sprint(i))
		warnings += "WARNING: error in " + word + " was ignored\n"
		if i < 30 {
			survived += "store." + word + "Exception: the test wants this " + word + "\n\tat store.A.f(A.java:1)\n"
			passing += "  [+] rejects a syntax error in " + word + "\n"
		}
	}
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"a step that is not the last": {"$ ./spell\nfaq.md needs a title\nThe command \"./spell\" exited with 1.\n$ ./zip\n" + calm + "The command \"./zip\" exited with 0.\n", []string{"needs a title", "./spell"}},
		"errors of the clean-up":      {"##[group]Run spell\nfaq.md needs a title\n##[error]Process completed with exit code 1.\n##[group]Run save\n" + survived + "fatal: no cache\n", []string{"needs a title"}},
		"a complaint, then usage":     {"option -q is not defined\nUsage:\n" + strings.Repeat("  -x\n    \tdoes a thing\n", 40), []string{"option -q"}},
		"a warning that fails":        {"ui/Menu.swift:3:1: warning: Line Length\n" + calm + "Found 1 violation in 200 files.\n", []string{"Menu.swift:3:1", "1 violation"}},
		"an offence":                  {"Offenses:\n\nmenu.rb:2:1: W: Lint/Void: unused\n" + calm, []string{"menu.rb:2:1"}},
		"names of passing tests":      {"  [-] sorts the menu\n    It was b, a.\n" + passing + calm, []string{"sorts the menu", "It was b, a."}},
		"exceptions that it survived": {survived + "Failed tests:\n  MenuTest.sorts:9 it was b, a\n\nTests run: 31, Failures: 1\n" + calm, []string{"MenuTest.sorts:9", "Failures: 1"}},
		"a calm prefix":               {survived + "[info] - sorts the menu *** FAILED ***\n[info]   b was not a (Menu.scala:4)\n" + survived + calm, []string{"sorts the menu", "b was not a"}},
		"a list under a heading":      {"FAILED TESTS\n-----------\nMenu sorts [menu.phpt]\n===========\n" + calm, []string{"Menu sorts"}},
		"a reason on the next line":   {"menu_SUITE:sorts failed on line 7\nReason: badarg\n" + calm, []string{"badarg"}},
		"a dubious test file":         {"t/menu.t .. Dubious, test returned 2\nFailed 2/3 subtests\n" + calm, []string{"t/menu.t", "2/3"}},
		"npm's own words":             {"  menu.js:1:2: x is unused\n\n" + strings.Repeat("npm ERR! argv node npm\nnpm ERR! If you do, tell us\n", 30) + "npm ERR! code ELIFECYCLE\n", []string{"x is unused"}},
		"findings above a count":      {"  Line  Menu.php\n  12    sort() needs an argument\n\n [ERROR] Found 1 error\n" + calm, []string{"needs an argument"}},
		"a plus that is no trace":     {"+ ERROR! the digest differs\n+ Expected: aa\n" + calm, []string{"digest differs", "Expected: aa"}},
		"values under a name":         {"  1) test sorts (MenuTest)\n     menu_test.exs:3\n     Assertion with == failed\n     left:  2\n     right: 1\n" + calm, []string{"test sorts", "exs:3", "left:  2", "right: 1"}},
		"a name above an assertion":   {"    [junit]   MenuTest:sorts()\n    [junit]     => AssertionFailedError: expected a\n" + calm, []string{"MenuTest:sorts()"}},
		"a file above a finding":      {"/ui/menu.js\n  1:2  error  x is unused\n\n/ui/tab.js\n  3:4  error  y is unused\n" + calm, []string{"/ui/menu.js", "/ui/tab.js"}},
		"tests that differ in digits": {"--- FAIL: TestRow1 (0s)\n--- FAIL: TestRow2 (0s)\n--- FAIL: TestRow3 (0s)\n" + calm, []string{"TestRow2", "TestRow3", "3 tests failed"}},
		"a crash among warnings":      {warnings + "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1\n" + warnings + warnings, []string{"KeyError: 1", "a.py"}},
		"a record with an output key": {`{"level":"error","msg":"cannot write","output":"/dev/full"}` + "\n" + calm, []string{"cannot write"}},
		"a long record": {
			`{"context":"` + strings.Repeat("x", 900) + `","event":"step failed","level":"error","exception":"Traceback (most recent call last):\n` +
				strings.Repeat(`  File \"a.py\", line 1, in f\n`, 40) + `  File \"b.py\", line 9, in g\nKeyError: 'lr'"}` + "\n" + calm, []string{"step failed", "KeyError: 'lr'", `b.py", line 9`},
		},
		"pino's record": {`{"level":50,"pad":"` + strings.Repeat("x", 900) + `","err":{"stack":"TypeError: no x\n    at f (a.js:1:2)"},"msg":"lost"}` + "\n" + calm, []string{"lost", "TypeError: no x", "a.js:1:2"}},
	} {
		got := shown(calm + c.log)
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: want %q in:\n%s", name, want, got)
			}
		}
	}
}

func TestCrashFormats(t *testing.T) {
	t.Parallel()
	hints := match.New(CrashHints()...)
	for _, report := range []string{
		"SIGSEGV: segmentation violation\nPC=0x46 m=0 sigcode=1\ngoroutine 1 [syscall]:\nmain.f()\n\t/a.go:1 +0x1",
		"Stack overflow.\n   at Program.Main()",
		"[2026-01-02T03:04:05.678] error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***",
		"run.sh: line 2:  4711 Bus error               ./a.out",
		"Aborted",
	} {
		first, _, _ := strings.Cut(report, "\n")
		if f := New(); !hints.Match([]byte(first)) || !f.EndsInCrash([]byte("calm\n"+report+"\n"), nil) || f.EndsInCrash([]byte(report+"\n"+strings.Repeat("12:00:00 calm\n", 20)), nil) {
			t.Errorf("%q is not seen as a crash", first)
		}
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	calm := strings.Repeat("copied one more file\n", 200)
	traceback := func(message string) string {
		return "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n" + message + "\n"
	}
	for name, c := range map[string]struct{ log, want, notFirst string }{
		"the paragraph under a heading": {
			log: "sum_test.cc:2: Failure\nValues differ\n  total\n    is 2\n\nunrelated\n" + calm, want: "is 2",
		},
		"a mild failure after a grave one that was survived": {
			log: traceback("TimeoutError: upload") + calm + "CONFLICT (content): Merge conflict in a.txt\n" + calm, want: "Merge conflict",
		},
		"an unknown tool after a survived failure": {
			log: traceback("TimeoutError: upload") + calm + "a.c would be reformatted\n1 file\n2 lines\n3 words\n4 s\n##[error]Process completed with exit code 1.\n" + calm, want: "reformatted",
		},
		"a traceback after one that was cut short": {
			log: "Traceback (most recent call last):\n" + calm + traceback("MemoryError") + calm, want: "MemoryError",
		},
		"another crash just after a traceback": {
			log: strings.Repeat(traceback("TimeoutError: upload")+"going on\n", 2) + "a.rb:1:in `f': no method (NoMethodError)\n\tfrom a.rb:2:in `g'\n" + calm, want: "NoMethodError",
		},
		"an exception that was ignored": {
			log: "Exception ignored in: f\n" + traceback("OSError: closed") + calm + traceback("KeyError: 1"), want: "KeyError", notFirst: "OSError",
		},
		"fatal the second time": {
			log:  "Exception ignored in: f\n" + traceback("OSError: busy") + strings.Repeat(calm, 30) + traceback("OSError: busy") + "ERROR a\nERROR b\nERROR c\nERROR d\n" + calm,
			want: "OSError: busy",
		},
		"counts of none and names of tests": {
			log: "12 passed, 0 failed\ntest_error ... ok\n--- PASS: TestPanic\nErrors: 0\n" + calm, want: "copied", notFirst: "rror",
		},
		"a Slurm kill": {
			log: "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***\n" + calm, want: "TIME LIMIT",
		},
		"the signal at the end of a long line": {
			log: strings.Repeat("x", 3000) + " Segmentation fault\n" + calm, want: "Segmentation fault",
		},
	} {
		got := shown(c.log)
		first, _, _ := strings.Cut(got, "\n")
		if !strings.Contains(got, c.want) || c.notFirst != "" && strings.Contains(first, c.notFirst) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
