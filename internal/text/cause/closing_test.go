package cause

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"evt/batch"
	"evt/emit"
)

const (
	firstHalf  = ", shown above"
	secondHalf = "evt recognised no other failed test, crash or compiler error"
)

// verdictOf renders a job's failure within a budget.
func verdictOf(f *Formats, log string, budget int) string {
	limits := batch.Limits{Lines: 50, Bytes: budget, Width: 500}
	format := emit.Format{Width: limits.Width, Locate: batch.LocateNothing}
	verdict := &emit.Verdict{Word: emit.Failed, Reason: "exit 1", Job: "unit", More: "evt logs unit", OutputLines: strings.Count(log, "\n")}
	return string(format.Render(format.Fit(emit.Event{Verdict: verdict}, batch.New(limits, format.Locate, nil), f.Explain([]byte(log), nil).Lines, budget)))
}

// recorded returns the lines of logs that real tools printed, and whose cause is clear.
func recorded(t *testing.T) (logs [][]string) {
	t.Helper()
	for _, name := range strings.Fields(`pytest-assert pytest-collection unittest-fail jest-expect mocha-timeout node-test cargo-test cargo-borrow
		go-test-verbose go-compile go-nil-map rspec-causes phpunit-causes tsc-types python-ranks python-chained make-keep-going eslint-undefined`) {
		text, err := os.ReadFile("../../../tests/testdata/corpus/" + name + ".log")
		if err != nil {
			t.Fatal(err)
		}
		logs = append(logs, strings.SplitAfter(regexp.MustCompile(`\x1b\[[\d;]*[a-zA-Z]|\r`).ReplaceAllString(string(text), ""), "\n"))
	}
	return logs
}

func plant(lines []string, at int, text string) string {
	return strings.Join(lines[:at], "") + text + strings.Join(lines[at:], "")
}

func TestClosingNoteNeverHidesASecondCause(t *testing.T) {
	t.Parallel()
	seconds := []string{
		"Traceback (most recent call last):\n  File \"seed.py\", line 3, in sow\nOSError: planted\n",
		"seed.c:3:1: error: planted\n",
		"--- FAIL: TestSeed (0.00s)\n    seed_test.go:3: planted\n",
		"panic: planted\n\ngoroutine 1 [running]:\nmain.sow()\n\t/seed.go:3 +0x1d\n",
		"thread 'seed' panicked at src/seed.rs:3:1:\nplanted\n",
		"RangeError: planted\n    at sow (seed.js:3:1)\n",
	}
	random := rand.New(rand.NewPCG(3, 3))
	f := New()
	vouched, leftOut := 0, 0
	for _, lines := range recorded(t) {
		for range 40 {
			at := random.IntN(len(lines))
			second := seconds[random.IntN(len(seconds))]
			got := verdictOf(f, plant(lines, at, second), []int{2800, 2800, 1200, 700}[random.IntN(4)])
			vouches := strings.Contains(got, secondHalf)
			if vouches && !strings.Contains(got, "planted") || vouches == strings.Contains(got, "evt logs unit") {
				t.Fatalf("with this before %q:\n%sgot:\n%s", lines[at], second, got)
			}
			if vouches {
				vouched++
			}
			if strings.Contains(got, "; see evt why --no-limits unit)") {
				leftOut++
			}
		}
	}
	if vouched < 200 || leftOut < 20 {
		t.Errorf("%d notes vouched, and %d left causes out", vouched, leftOut)
	}
}

func TestClosingNoteCountsOnlyOneWholeRun(t *testing.T) {
	t.Parallel()
	spoilers := []string{
		"Tests:       2 failed, 7 passed, 9 total\n",
		"======== 1 failed, 3 passed in 0.50s ========\n",
		"ok  \tshop/seed\t0.1s\n",
		"!!!!!!!! stopping after 1 failures !!!!!!!!\n",
		"Bail out! no database\n",
		"--- FAIL: TestSeed (0.00s)\n    seed_test.go:3: planted\n",
	}
	random := rand.New(rand.NewPCG(4, 4))
	f := New()
	counted := 0
	for _, lines := range recorded(t) {
		if !strings.Contains(verdictOf(f, strings.Join(lines, ""), 2800), firstHalf) {
			continue
		}
		counted++
		for range 40 {
			at := random.IntN(len(lines))
			spoiler := spoilers[random.IntN(len(spoilers))]
			got := verdictOf(f, plant(lines, at, spoiler), 2800)
			if strings.Contains(got, firstHalf) {
				t.Fatalf("with this before %q:\n%sgot:\n%s", lines[at], spoiler, got)
			}
		}
	}
	if counted < 3 {
		t.Errorf("only %d notes have the runner's count", counted)
	}
}

func TestCausesAreShownWholeOrCounted(t *testing.T) {
	t.Parallel()
	const failure = "____ test_%s ____\n    def test_%s():\n>       assert price('%s') == 3\nE       assert '%s' == 3\n\ntest_%s.py:7: AssertionError\n"
	leftOut := regexp.MustCompile(`(\d+) more causes? left out`)
	f := New()
	for _, causes := range []int{1, 4, 9, 30, 200} {
		for budget := 500; budget <= 2800; budget += 230 {
			log := each("test_%s PASSED\n", 300, 400) + each(failure, 0, causes) + fmt.Sprintf("=== %d failed, 100 passed in 1.00s ===\n", causes)
			got := verdictOf(f, log, budget)
			shown := strings.Count(got, "____ test_")
			missing := 0
			if found := leftOut.FindStringSubmatch(got); found != nil {
				missing, _ = strconv.Atoi(found[1])
			}
			whole := strings.Count(got, "\nE  ") == shown && strings.Count(got, ": AssertionError") == shown
			bothHalves := strings.Contains(got, firstHalf) && strings.Contains(got, secondHalf)
			if !whole || shown == 0 || shown+missing != causes || bothHalves != (missing == 0) || strings.Count(got, "(… ") != 1 || len(got) > budget {
				t.Fatalf("%d causes in %d bytes:\n%s", causes, budget, got)
			}
		}
	}
}

func TestClosingNoteDoesNotVouchForWhatWasNotSearched(t *testing.T) {
	t.Parallel()
	log := each("built %s\n", 0, 90) + "a.c:3:1: error: no x\n"
	if got := verdictOf(New(), strings.Repeat("built a part\n", 200_000)+log, 2800); strings.Contains(got, secondHalf) || !strings.Contains(got, "evt logs") {
		t.Errorf("got:\n%s", got)
	}
	explanation := New().Explain([]byte(log), nil)
	if got := render(explanation.Lines); !strings.Contains(got, secondHalf+" in the other 88 lines") {
		t.Errorf("got:\n%s", got)
	}
	explanation.MarkPartial()
	if got := render(explanation.Lines); strings.Contains(got, secondHalf) {
		t.Errorf("got:\n%s", got)
	}
}
