package cause

import (
	"strings"
	"testing"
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

func TestExplain(t *testing.T) {
	calm := strings.Repeat("copied one more file\n", 200)
	traceback := func(message string) string {
		return "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n" + message + "\n"
	}
	for name, c := range map[string]struct{ log, want, unwanted string }{
		"the paragraph under a heading": {
			log: "sum_test.cc:2: Failure\nValues differ\n  total\n    is 2\n\nunrelated\n" + calm, want: "is 2", unwanted: "unrelated",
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
			log: "Exception ignored in: f\n" + traceback("OSError: closed") + calm + traceback("KeyError: 1"), want: "KeyError", unwanted: "OSError",
		},
		"fatal the second time": {
			log:  "Exception ignored in: f\n" + traceback("OSError: busy") + strings.Repeat(calm, 30) + traceback("OSError: busy") + "ERROR a\nERROR b\nERROR c\nERROR d\n" + calm,
			want: "OSError: busy",
		},
		"counts of none and names of tests": {
			log: "12 passed, 0 failed\ntest_error ... ok\n--- PASS: TestPanic\nErrors: 0\n" + calm, want: "copied", unwanted: "rror",
		},
		"a Slurm kill": {
			log: "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***\n" + calm, want: "TIME LIMIT",
		},
		"the signal at the end of a long line": {
			log: strings.Repeat("x", 3000) + " Segmentation fault\n" + calm, want: "Segmentation fault",
		},
	} {
		if got := shown(c.log); !strings.Contains(got, c.want) || c.unwanted != "" && strings.Contains(got, c.unwanted) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
