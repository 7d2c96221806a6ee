package cause

import (
	"strings"
	"testing"
)

func TestSummary(t *testing.T) {
	t.Parallel()
	cargo := func(passed string) string {
		return "test result: ok. " + passed + " passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
	}
	for name, c := range map[string]struct {
		log, want    string
		partial, cut bool
	}{
		"nothing":            {},
		"20 lines are whole": {log: each("%s\n\n", 0, 20), want: each("%s\n", 0, 20)},
		"21 lines are cut":   {log: each("%s\n", 0, 21), want: "(… cut from 21 lines)\n" + each("%s\n", 18, 21), cut: true},
		"too many bytes":     {log: strings.Repeat("x", 999) + "\n" + each("%s\n", 0, 3), want: "(… cut from 4 lines)\n" + each("%s\n", 0, 3), cut: true},
		"one long line":      {log: strings.Repeat("x", 1200) + "\n", want: strings.Repeat("x", 317) + "…" + strings.Repeat("x", 157) + "\n", cut: true},
		"a long log":         {log: each("%s\n", 0, 5000), want: "(… earlier lines are left out)\n" + each("%s\n", 4997, 5000), cut: true},
		"the end of a log":   {log: each("%s\n", 0, 4), partial: true, want: "(… earlier lines are left out)\n" + each("%s\n", 1, 4), cut: true},
		"progress bars":      {log: "fit:  50%|██  | 1/2\nfit: 100%|████| 2/2\n8/8 ━━━━━━━━ 1s\n[========>  ] 3/4\n", want: "fit: 100% 2/2\n8/8 1s\n3/4\n"},
		"a tally":            {log: "12 passed in 0.31s\n" + each("%s\n", 0, 20), want: "12 passed in 0.31s\n(… 17 lines)\n" + each("%s\n", 17, 20), cut: true},
		"cargo's doc-tests": {
			log:  each("test %s ... ok\n", 0, 30) + cargo("30") + "running 2 tests\n" + cargo("2") + "Doc-tests\nrunning 0 tests\n" + cargo("0"),
			want: "(… cut from 36 lines)\n" + cargo("2") + "Doc-tests\nrunning 0 tests\n" + cargo("0") + "(… in all 3 tallies: 32 passed, 0 failed)\n", cut: true,
		},
		"go's packages": {
			log:  each("ok  \t%s\t0.1s\n", 0, 30) + "?   \tdocs\t[no test files]\n",
			want: "(… cut from 31 lines)\n" + each("ok  \t%s\t0.1s\n", 28, 30) + "?   \tdocs\t[no test files]\n(… in all: 30 packages passed, 0 failed)\n", cut: true,
		},
		"jest's suites are not added to its tests": {
			log:  each("%s\n", 0, 20) + strings.Repeat("Test Suites: 1 passed, 1 total\nTests: 4 passed, 4 total\nTime: 1 s\n", 2),
			want: "(… cut from 26 lines)\nTest Suites: 1 passed, 1 total\nTests: 4 passed, 4 total\nTime: 1 s\n(… in all 2 tallies: 8 passed, 0 failed)\n", cut: true,
		},
	} {
		lines, cut := New().Summary([]byte(c.log), c.partial, nil)
		if got := render(lines); got != c.want || cut != c.cut {
			t.Errorf("%s: cut is %v, and got:\n%s\nwant:\n%s", name, cut, got, c.want)
		}
	}
}
