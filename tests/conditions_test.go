package tests

import (
	"strings"
	"testing"
)

func TestConditionsReadWhatProgramsPrint(t *testing.T) {
	b := newBox(t)
	b.run("run", "--done-if", "loss < 0.1", "--", "echo", "loss=0,75").is("UNKNOWN", 3)
	b.run("run", "--failed-if", "train_loss == nan", "--", "echo", "v_num=0, train_loss=nan.0]").is("FAILED", 1)
	b.run("run", "--failed-if", "loss == nan", "--", "echo", "iter 10: loss nan, time 120ms").is("FAILED", 1)
	b.filter("loss=0,523\nloss=1,523\n", "--match-if", "loss > 10").is("ENDED", 0).shows("loss=1,523\n")
	b.filter("path=/o?status=503 status=200\npath=/o?status=200 status=503\n", "--match-if", "status >= 500").shows("path=/o?status=200 status=503\n")
}

func TestEveryVerdictNamesAFieldThatNeverAppeared(t *testing.T) {
	b := newBox(t)
	const missing = "the field los never appeared"
	b.write("log", "loss=nan\nok\n")
	for script, word := range map[string]string{
		"evt run --failed-if 'los == nan' -- cat log":                                    "DONE",
		"evt run --match-if 'los == nan' -- cat log":                                     "DONE",
		"evt run --failed-if 'los == nan' -- false":                                      "FAILED",
		"evt run --failed-if 'los == nan' -t 0.3 --kill -- sleep 600":                    "EXPIRED",
		"evt run -d --name a -- cat log >/dev/null; evt wait a --failed-if 'los == nan'": "DONE",
		"evt --done ok --failed-if 'los == nan' <log":                                    "DONE",
		"evt follow log --from start --done ok --failed-if 'los == nan'":                 "DONE",
		"evt follow log --from start --done-file log --failed-if 'los == nan'":           "DONE",
		"evt poll --done ok --failed-if 'los == nan' -- cat log":                         "DONE",
	} {
		if r := b.bash(script); !strings.HasPrefix(verdictLine.FindString(r.stdout), word) || strings.Count(r.stdout, missing) != 1 {
			t.Errorf("%s gave\n%s", script, r.stdout)
		}
	}
	b.run("run", "--failed-if", "loss > 10", "--", "echo", "loss=1").is("DONE", 0).lacks("field")
	b.run("run", "--failed-if", "loss > 10", "--", "echo", "loss=high").is("DONE", 0).has(`cannot compare the value "high"`)
}

func TestAConditionThatCannotWorkGetsOneNoteInTime(t *testing.T) {
	for name, script := range map[string]string{
		"stdin":      "(cat log; sleep 600) | evt CONDITION",
		"follow":     "exec evt follow log --from start CONDITION",
		"poll":       "exec evt poll --every 200ms CONDITION -- cat log",
		"run":        "exec evt run CONDITION -- sh -c 'cat log; exec sleep 600'",
		"run -d":     "evt run -d --name a CONDITION -- sh -c 'cat log; exec sleep 600' >/dev/null; exec evt wait a",
		"wait's own": "evt run -d --name a -- sh -c 'cat log; exec sleep 600' >/dev/null; exec evt wait a CONDITION",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.write("log", "loss=nan lr=high\nloss=nan lr=low\n")
			r := b.shell(strings.Replace(script, "CONDITION", "--failed-if 'los == nan or lr > 1'", 1))
			r.await("did you mean loss?")
			if got := r.stdout.String(); strings.Count(got, "cannot compare") != 1 {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAQuietFilterKeepsNotesOutOfItsOutput(t *testing.T) {
	r := newBox(t).filter(`{"n":"many"}`+"\n"+`{"n":2}`+"\n", "--quiet-eof", "--match-if", "n > 1")
	if r.stdout != `{"n":2}`+"\n" || !strings.Contains(r.stderr, `"many"`) {
		t.Errorf("got %q and %q", r.stdout, r.stderr)
	}
}
