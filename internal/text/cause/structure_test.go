package cause

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"evt/batch"
	"evt/emit"
)

// render returns lines as an event with the default limits prints them.
func render(lines []batch.Line) string {
	limits := batch.Limits{Lines: 50, Bytes: 2800, Width: 500}
	format := emit.Format{Width: limits.Width, Locate: func([]byte) (from, to int) { return 0, 0 }}
	return string(format.Render(format.Fit(emit.Event{}, batch.New(limits, format.Locate, nil), lines, limits.Bytes)))
}

func explained(log string) string { return render(New().Explain([]byte(log), nil).Lines) }

// each repeats a text with a different made-up word for each %s, since lines that differ only in numbers are too easy.
func each(text string, from, to int) string {
	var all strings.Builder
	for i := from; i < to; i++ {
		name := strings.Map(func(digit rune) rune { return rune("klmnoprstu"[digit-'0']) }, fmt.Sprint(1000+i))
		all.WriteString(strings.ReplaceAll(text, "%s", name))
	}
	return all.String()
}

func TestRulesAboutStructure(t *testing.T) {
	t.Parallel()
	const fixture = "____ ERROR at setup of test_%s ____\n>   open_db()\nE   TimeoutError: no database\nconftest.py:2: TimeoutError\n"
	const warning = "lib/%s.ml:4: Avertissement: variable inutile\n    let x = 1\n"
	const unused = "U100 `%s` is never used\n  --> app/%s.py:2:1\n   |\n 2 | import %s\n   |\n\n"
	const frames = "\tat web.%s.call(Web.java:3)\n"
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"a finding keeps its file": {
			each("/ui/%s.css\n  1:1  warning  Too vague\n\n", 0, 90) + "/ui/menu.css\n  1:1  warning  Too vague\n  7:2  error  Unknown unit\n\n" + each("/ui/%s.css\n  1:1  warning  Too vague\n\n", 90, 180),
			[]string{"/ui/menu.css\n", "7:2  error"},
		},
		"a finding keeps its CI job": {
			each("docs\tSpell\t2026-01-02T03:04:05.0Z read %s\n", 0, 99) + "docs\tSpell\t2026-01-02T03:04:05.0Z error: a word is wrong\n" + each("unit\tTest\t2026-01-02T03:04:05.0Z ran %s\n", 0, 99),
			[]string{"docs\tSpell\t", "\nerror: a word is wrong"},
		},
		"a failure keeps the title of its paragraph": {
			each("TASK [copy %s]\nok: [web]\n\n", 0, 60) + "TASK [copy menu]\nok: [web]\nok: [web]\nfatal: [db]: FAILED! no room\n\n" + each("TASK [copy %s]\nok: [web]\n\n", 60, 120),
			[]string{"TASK [copy menu]", "no room"},
		},
		"a test keeps its package": {
			each("ok  \tshop/%s\t0.1s\n", 0, 60) + "--- FAIL: TestNew (0.00s)\n    a_test.go:3: no cart\nFAIL\nFAIL\tshop/cart\t0.1s\n" + each("ok  \tshop/%s\t0.1s\n", 60, 120) + "FAIL\n",
			[]string{"no cart", "FAIL\tshop/cart"},
		},
		"a failure keeps its make target": {
			"table 3 has no key\nmake: *** [Makefile:9: tables.h] Error 1\n" + each("%s.c:1:1: warning: unused x\n", 0, 200),
			[]string{"table 3 has no key\nmake: *** [Makefile:9: tables.h]"},
		},
		"each cause comes before the copies of any": {
			each(fixture, 0, 80) + "____ test_sum ____\n>   assert sum() == 3\nE   assert 2 == 3\n" + each(fixture, 80, 99) + "=== 1 failed, 99 errors in 1.00s ===\n",
			[]string{"assert 2 == 3", "TimeoutError: no database", "(… 98 more like that: test_lkkl, test_lkkm, "},
		},
		"messages above the names of their tests": {
			each("=== RUN   Test%s\n    a_test.go:3: %s is wrong\n", 0, 3) + each("=== RUN   Test%s\n", 3, 99) + each("--- FAIL: Test%s (0.00s)\n", 0, 3) + each("--- PASS: Test%s (0.00s)\n", 3, 99),
			[]string{"lkkk is wrong", "lkkl is wrong", "lkkm is wrong", "--- FAIL: Testlkkm", "(… 3 tests failed; "},
		},
		"copies are counted with their places": {
			each("%s.go:3:1: result is not used\n", 0, 90) + "z.go:8:2: unreachable code\n" + each("%s.go:3:1: result is not used\n", 90, 99),
			[]string{"unreachable code", "(… 98 more like that: lkkl.go:3:1, lkkm.go:3:1, "},
		},
		"an odd row in any language": {
			each("vérifier %s ........ Réussi\n", 0, 70) + "vérifier menu ........ Échoué\n" + each("vérifier %s ........ Réussi\n", 70, 140),
			[]string{"menu ........ Échoué"},
		},
		"an odd row under a message": {
			"ERROR: no versions fit\n\nBecause:\n" + each("    %s 1.0 wants core>=3\n", 0, 70) + "    relic 0.1 wants core<3\n" + each("    %s 1.0 wants core>=3\n", 70, 140),
			[]string{"relic 0.1"},
		},
		"an error among warnings in any language": {
			each(warning, 0, 60) + "lib/menu.ml:9: Erreur: types incompatibles\n" + each(warning, 60, 120),
			[]string{"Erreur: types"},
		},
		"a place on the next line": {
			each(unused, 0, 40) + "N200 `totl` has no value\n  --> app/sum.py:5:3\n\n" + each(unused, 40, 80),
			[]string{"`totl` has no value\n  --> app/sum.py:5:3"},
		},
		"programs that write in turns, behind prefixes": {
			"<api> check: TypeError: no menu\n" + each("<web> check: wrote %s.js\n", 0, 9) + "<api> check:     at load (menu.js:4:2)\n" + each("<web> check: wrote %s.js\n", 9, 18) +
				"<api> check:     at main (api.js:9:1)\n<api> check:\n<api> check: stopped\n" + each("<web> check: wrote %s.js\n", 18, 200),
			[]string{"TypeError: no menu", "at load", "at main"},
		},
		"quoted source is no failure": {
			"3 files are not tidy\n" + each("-    fail( 'cannot read %s' )\n+    fail('cannot read %s')\n", 0, 30),
			[]string{"3 files are not tidy"},
		},
		"the root of a chain in a test": {
			"[ERROR] MenuTest.loads  Time elapsed: 1 s  <<< ERROR!\nweb.StartException: cannot start\n" + each(frames, 0, 60) + "Caused by: web.PartException: no part\n" +
				each(frames, 0, 60) + "Caused by: web.KeyException:\nthe key has expired\n" + each(frames, 0, 60) + "[ERROR] Tests run: 2, Failures: 0, Errors: 1\n",
			[]string{"cannot start", "the key has expired"},
		},
		"the end of a long message": {
			"Error: " + each("cannot load %s: ", 0, 90) + "the key has expired\n" + each("copied %s\n", 0, 99),
			[]string{"Error: cannot load", "the key has expired"},
		},
	} {
		got := explained(c.log)
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: want %q in:\n%s", name, want, got)
			}
		}
	}
}

func TestLogThatIsALittleTooLongLosesOnlyDullLines(t *testing.T) {
	t.Parallel()
	rare := []string{"Using the staging bucket", "Signed with yesterday's key", "Reading the release tag"}
	got := explained(rare[0] + "\n" + each("uploaded assets/%s.js to the cache at the edge\n", 0, 30) + rare[1] + "\n" + each("uploaded assets/%s.js to the cache at the edge\n", 30, 60) + rare[2] + "\n")
	if strings.Count(got, "\n") < 50 || slices.ContainsFunc(rare, func(line string) bool { return !strings.Contains(got, line) }) || strings.Contains(got, "(… 1 line)") {
		t.Errorf("got:\n%s", got)
	}
}

func TestFailedTestsAreNamedOnce(t *testing.T) {
	t.Parallel()
	for log, want := range map[string][]string{
		"___ Menu.test_a[x - y] ___\nE   no\n___ ERROR at setup of test_b ___\nE   no\nFAILED t/m.py::Menu::test_a[x - y] - no\nERROR t/m.py::test_b\n": {"t/m.py::Menu::test_a[x - y]", "t/m.py::test_b"},
		"--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\nFAIL\tshop/cart\t0.1s\n--- FAIL: TestA (1.00s)\nFAIL\tshop/tax\t1.1s\n":                {"cart.TestA/x", "tax.TestA"},
		"   × adds 3ms\n   × adds twice 12ms\n FAIL  a.test.js > sum > adds\n FAIL  a.test.js > sum > adds twice\n":                                     {"a.test.js > sum > adds", "a.test.js > sum > adds twice"},
		"FAIL ./a.test.js\n    ✕ adds (3 ms)\n  ● sum › adds\n":                                                                                         {"sum › adds"},
		"test menu::sorts ... FAILED\n---- menu::sorts stdout ----\nno\n":                                                                               {"menu::sorts"},
		"FAIL: test_a (t.Menu.test_a)\n": {"test_a (t.Menu.test_a)"},
		"not ok 3 - sorts\n":             {"sorts"},
	} {
		if got := New().Explain([]byte(log), nil).FailedTests; !slices.Equal(got, want) {
			t.Errorf("got %q from:\n%s", got, log)
		}
	}
}

func TestNewFailuresComeFirstAndGoneOnesAreCounted(t *testing.T) {
	t.Parallel()
	const failure = "--- FAIL: Test%s (0.00s)\n    a_test.go:1: the %s is wrong, and it takes a good many words to say how wrong it is\n"
	before := func() []string { return New().Explain([]byte(each(failure, 0, 60)), nil).FailedTests }
	sample := New().NewLogSample(nil)
	sample.Add([]byte(each(failure, 2, 30) + "--- FAIL: TestFresh (0.00s)\n    a_test.go:9: want 3 rows\n" + each(failure, 30, 60)))
	got := render(sample.ExplainAfter(before).Lines)
	if !strings.Contains(got, "want 3 rows") || !strings.Contains(got, "(… failed tests since the last run: 2 gone, 58 the same, 1 new: TestFresh)") {
		t.Errorf("got:\n%s", got)
	}

	// Tests that could not be compiled have not been mended.
	sample = New().NewLogSample(nil)
	sample.Add([]byte("./a.go:1:1: undefined: x\nFAIL\tshop [build failed]\n"))
	if got := render(sample.ExplainAfter(before).Lines); strings.Contains(got, "gone") {
		t.Errorf("got:\n%s", got)
	}
}

func TestTrouble(t *testing.T) {
	t.Parallel()
	const warning = "lib/%s.ml:4: Avertissement: variable inutile\n    let x = 1\n    ^\n    |\n"
	for log, want := range map[string]bool{
		"a.c:1:1: warning: unused variable 'error'\n":                            false,
		"a.py:6: note: bodies are not checked\nSuccess: no issues found\n":       false,
		"error: no source map (continuing)\nuploaded\n":                          false,
		"Error: Request failed with status 500\n    at f (a.js:1:1)\n3 passed\n": false,
		"ERROR cannot reach the cache\nBUILD SUCCESSFUL in 3s\n":                 false,
		"PASS a.test.js\n  ● Console\n    Error: no\n      at f (a.js:1:1)\n":    false,
		each(warning, 0, 20): false,
		each(warning, 0, 9) + "lib/a.ml:9: Erreur: types\n" + each(warning, 9, 20): true,
		"./a.go:1:1: undefined: x\n3 passed\n":                                     true,
		"3 passed\nError: the upload was refused\n":                                true,
		"tidy ........Failed\n- files were changed\nlint ........Passed\n":         true,
		"make: *** [all] Error 2\n":                                                true,
	} {
		if got := New().Explain([]byte(log), nil).Trouble; got != want {
			t.Errorf("got %v for:\n%s", got, log)
		}
	}
}

// TestAnyLinesAreExplained mixes lines of many shapes, to find orders that the rules do not expect.
func TestAnyLinesAreExplained(t *testing.T) {
	t.Parallel()
	lines := []string{
		"", "  ", "^", "Error:", "  1:1  error  x", " --> a.c:1:1", "Caused by: x.Y:", "\tat a.B(B.java:1)", "--- FAIL: TestA (0s)", "FAIL\t\t", "___ t ___", "Failures:", "E   assert 1",
		"Traceback (most recent call last):", `  File "a.py", line 1, in f`, "KeyError: 1", "$ make", `The command "make" exited with 1.`, "make: *** [a] Error 1", "1 failed, 1 passed in 0.10s",
		"50%|██  | 1/2", "a\tb\t2026-01-02T03:04:05.0Z x", "PASS a", "plain", strings.Repeat("é", 400), `{"level":"error","msg":" "}`,
	}
	prefixes := []string{"", "", "a b: ", "[rank1]: ", "web-1  | "}
	random := rand.New(rand.NewPCG(1, 2))
	formats := New()
	for range 500 {
		var log []byte
		for range random.IntN(70) {
			log = append(log, prefixes[random.IntN(len(prefixes))]+lines[random.IntN(len(lines))]+"\n"...)
		}
		summary := formats.Summary(log, SummaryOptions{FindsErrors: true}, nil).Lines
		for _, l := range slices.Concat(formats.Explain(log, nil).Lines, summary) {
			if !l.Note && l.Offset > 0 && log[l.Offset-1] != '\n' {
				t.Fatalf("%q is not at the start of a line of:\n%s", l.Text, log)
			}
		}
	}
}
