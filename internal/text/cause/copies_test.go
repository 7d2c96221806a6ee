package cause

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const (
	pythonCrash = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n"
	nodeFrames  = "\n    at get (a.js:1:7)\n\nNode.js v24.0.0\n"
)

// twice returns a long log with a failure in two forms.
func twice(format, first, second string) string {
	return numbered("%d\n", 99) + strings.ReplaceAll(format, "%s", first) + strings.ReplaceAll(format, "%s", second)
}

func TestFailuresThatDifferInAValueAreNoCopies(t *testing.T) {
	t.Parallel()
	for _, format := range []string{
		pythonCrash + "OSError: HTTP %s\n",
		pythonCrash + "ValueError: bad rows\nthe first is %s\n",
		pythonCrash + "AssertionError: waited %sms, and not 1ms\n",
		pythonCrash + "OSError: <Pool at 0x7f00aa10> has %s open\n",
		"Error: HTTP %s" + nodeFrames,
		"AssertionError [ERR_ASSERTION]: Values differ:\n\n%s !== 200\n" + nodeFrames,
		"panic: no row %s\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:3 +0x1d\n",
		"thread 'main' panicked at src/a.rs:3:1:\nno row %s\n",
		"a.cc:8: Failure\nValues differ\n  total\n    is %s\n\n",
		"____ test_a ____\nE       assert f(%s) == 3\n\na.py:7: AssertionError\n",
		"____ test_a ____\nE       assert <Cart at 0x7f00aa10>.size == %s\n\na.py:7: AssertionError\n",
		"error[E0308]: mismatched types\n --> src/a.rs:3:1\n  |\n3 | f(x);\n  |   ^ expected an array of %s\n\n",
		"======\nFAIL: test_%s (t.T)\n------\n" + pythonCrash + "AssertionError: %s != 2\n\n",
	} {
		got := verdictOf(New(), twice(format, "404", "500"), 2800)
		showsBoth := strings.Contains(got, "404") && strings.Count(got, "500") == strings.Count(format, "%s")
		if !showsBoth || strings.Contains(got, "like that") || !strings.Contains(got, secondHalf) {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestFailuresThatDifferIncidentallyAreCopies(t *testing.T) {
	t.Parallel()
	for _, format := range []string{
		pythonCrash + "OSError: <Pool at 0x7f00aa%s> is closed\n",
		pythonCrash + "OSError: no answer after 1.%ss\n",
		pythonCrash + "OSError: down since 2026-01-02 08:14:%s\n",
		pythonCrash + "OSError: worker (pid 47%s) is gone\n",
		pythonCrash + "OSError: busy\nretrying, attempt %s\n",
		pythonCrash + "OSError: busy\n%s\n",
		"Error: no answer in %s ms" + nodeFrames,
		"panic: no row\n\ngoroutine %s [running]:\nmain.f()\n\t/a.go:3 +0x1d\n",
		"run.sh: line 2:  47%s Segmentation fault      ./gen\n",
		"____ test_%s ____\nE       assert <Cart at 0x7f00aa%s> is None\n\na.py:7: AssertionError\n",
		"a.c:%s:1: error: no x\n   %s | f(x, %s);\n      |   ^\n",
	} {
		if got := verdictOf(New(), twice(format, "11", "22"), 2800); !strings.Contains(got, "(… 1 more like that") || !strings.Contains(got, secondHalf) {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestManyValuesAreShownOrCountedAsLeftOut(t *testing.T) {
	t.Parallel()
	for _, count := range []int{20, 300} {
		got := verdictOf(New(), numbered(pythonCrash+"KeyError: %d\n", count), 2800)
		found := regexp.MustCompile(`(\d+) more causes left out`).FindStringSubmatch(got)
		if found == nil {
			t.Fatalf("got:\n%s", got)
		}
		missing, _ := strconv.Atoi(found[1])
		hasEnds := strings.Contains(got, "KeyError: 1\n") && strings.Contains(got, fmt.Sprintf("KeyError: %d\n", count))
		if strings.Count(got, "KeyError")+missing != count || !hasEnds || strings.Contains(got, secondHalf) || len(got) > 2800 {
			t.Errorf("got:\n%s", got)
		}
	}
}
