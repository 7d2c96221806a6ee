package cause

import (
	"strings"
	"testing"
)

func TestWhatABlockKeeps(t *testing.T) {
	t.Parallel()
	const dashes = "_ _ _ _ _ _ _ _ _ _ _ _ _ _\n"
	const vitest = "AssertionError: expected 2 to be 3\n\nExpected: 3\nReceived: 2\n\n ❯ menu.test.js:4:9\n      3|   sort()\n      4|   expect(n).toBe(3)\n       |             ^\n\n⎯⎯⎯⎯⎯⎯[1/1]⎯\n"
	for name, c := range map[string]struct {
		log         string
		want, never []string
	}{
		"a message below many frames, and not its clipped copy": {
			"____ test_menu ____\n>       load()\n\ntest_menu.py:4: \n" + dashes + each("/v/site-packages/%s.py:2: in f\n    g()\n", 0, 300) + dashes +
				">       return m.title\nE       AttributeError: no title\n\nmenu.py:9: AttributeError\n=== short test summary info ===\nFAILED test_menu.py::test_menu - At...\n=== 1 failed in 0.10s ===\n",
			[]string{"test_menu.py:4", "return m.title", "AttributeError: no title", "menu.py:9", "counted 1 failure"}, []string{"site-packages", "At..."},
		},
		"the details of a test, and not the list above them": {
			"   × sorts 3ms\n     → expected 2 to be 3\n" + each("   ✓ %s 1ms\n", 0, 60) + " FAIL  menu.test.js > sorts\n" + vitest,
			[]string{"Expected: 3\nReceived: 2\n ❯ menu.test.js:4:9\n      4|   expect"}, []string{"×", "✓", "sort()"},
		},
		"titles that share a message": {
			each(" FAIL  menu.test.js > %s\n", 0, 3) + vitest + " Tests  3 failed | 9 passed (12)\n",
			[]string{"> lkkk\nAssertionError", "2 more like that", "counted 3 failures"}, []string{"\n FAIL  menu.test.js > lkkl"},
		},
		"no errors of tests that passed": {
			each("Error: no flag %s\n", 0, 30) + "--- FAIL: TestMenu (0.00s)\n    menu_test.go:4: got 2, want 3\n" + each("Error: no flag %s\n", 30, 60) + "FAIL\nFAIL\tshop\t0.1s\nFAIL\n",
			[]string{"got 2, want 3\nFAIL\tshop"}, []string{"no flag"},
		},
		"messages that differ in a number are no copies": {
			"--- FAIL: TestA (0s)\n    a_test.go:4: got 2, want 3\n--- FAIL: TestB (0s)\n    a_test.go:4: got 5, want 3\n--- FAIL: TestC (0s)\n    a_test.go:9: got 5, want 3\n",
			[]string{"got 2", "got 5, want 3\n(… 1 more like that: TestC)"}, nil,
		},
		"the failed rows of a test program": {
			" 2/9 Test #2: menu ....***Failed  0.1 sec\n" + each("menu.c:3:%s:PASS\n", 0, 9) + "menu.c:8:sorts:FAIL: Expected 3 Was 2\n" + each("menu.c:3:%s:PASS\n", 9, 19) + " 3/9 Test #3: tab ....  Passed  0.1 sec\n",
			[]string{"sorts:FAIL: Expected 3"}, []string{":PASS"},
		},
		"values under a line that is not indented": {
			"menu.cpp:8: FAILED:\n  REQUIRE( n == 3 )\nwith expansion:\n  2 == 3\n\n", []string{"with expansion:\n  2 == 3"}, nil,
		},
		"a place above the title": {
			"Failures:\n\n  test/Menu.hs:8:3: \n  1) Menu sorts\n       expected: 3\n        but got: 2\n\n", []string{"Menu.hs:8:3", "but got: 2"}, nil,
		},
		"both sides of a diff": {
			"FAIL: test_a (t.Menu.test_a)\nTraceback (most recent call last):\n  File \"t.py\", line 3, in test_a\nAssertionError: 'tea' != 'pie'\n- tea\n+ pie\n\n", []string{"- tea\n+ pie"}, nil,
		},
		"the file of an error that is not indented": {
			"\n./ui/menu.tsx\n" + each("3:1  Warning: %s is unused.\n", 0, 30) + "9:2  Error: No hooks here.\n12:1  Warning: Too long.\n\n",
			[]string{"./ui/menu.tsx\n9:2  Error"}, []string{"Warning"},
		},
		"a compiler's advice": {
			"error[E0425]: no value `m`\n --> src/a.rs:3:1\n  |\n3 | m.sort();\n  | ^\n  |\nhelp: a variable has a similar name\n  |\n3 | menu.sort();\n\n", []string{"similar name\n3 | menu.sort"}, nil,
		},
		"the user's frame, and not the library's": {
			"Traceback (most recent call last):\n  File \"C:\\w\\setup.py\", line 8, in <module>\n    read()\n  File \"C:\\py\\Lib\\codecs.py\", line 2, in decode\n    go()\nValueError: bad byte\n",
			[]string{`setup.py", line 8`}, []string{"codecs.py"},
		},
		"the place that Node puts above its message": {
			"/w/menu.js:3\n  let 1x\n      ^\n\nSyntaxError: Invalid token\n    at wrap (node:internal/loader:9:1)\n", []string{"/w/menu.js:3\n  let 1x\n"}, nil,
		},
		"a fatal line before a dump": {
			"JIT ERROR: no such rounding\n" + each("  %%%s = load f16\n", 0, 300) + "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nRuntimeError: pass failed\n",
			[]string{"JIT ERROR", "pass failed"}, nil,
		},
		"no part of a timestamp": {
			"[2026-01-02 08:14:52 +0000] a.c:1:1: error: no x\nleaving\n", []string{"a.c:1:1"}, []string{"0000"},
		},
		"a run of rows within a block": {
			"--- FAIL: TestRows (0s)\n" + numbered("    a_test.go:4: row %d is wrong\n", 30),
			[]string{"row 1 is wrong\n(… 27 lines like that)\n    a_test.go:4: row 29"}, nil,
		},
	} {
		got := explained(each("built %s\n", 0, 60) + c.log)
		for _, want := range append(c.want, secondHalf) {
			if !strings.Contains(got, want) {
				t.Errorf("%s: want %q in:\n%s", name, want, got)
			}
		}
		for _, never := range c.never {
			if strings.Contains(got, never) {
				t.Errorf("%s: want no %q in:\n%s", name, never, got)
			}
		}
	}
}
