package watcher

import (
	"testing"
	"time"
)

func TestWhenAQuestionIsAnswered(t *testing.T) {
	// at gives a time in seconds after the question.
	at := func(seconds float64) time.Time {
		return time.Unix(1e9, 0).Add(time.Duration(seconds * float64(time.Second)))
	}
	passed := func(began, ended float64) Build { return Build{Result: Passed, Began: at(began), Ended: at(ended)} }
	silent := passed(-60, -59)
	silent.Unannounced = true
	server := Build{Result: Building, Began: at(1), Serves: true}
	for name, c := range map[string]struct {
		build    Build
		question Question
		want     float64
	}{
		"an old build":                {passed(-60, -59), Question{}, 2.5},
		"one that began since":        {passed(0.5, 1), Question{}, 1.4},
		"one that was under way":      {passed(-1, 10), Question{}, 12.5},
		"errors after the result":     {passed(0.5, 1), Question{OutputAt: at(2)}, 2.4},
		"output that never rests":     {passed(0.5, 1), Question{OutputAt: at(60)}, 4},
		"no result":                   {Build{Result: Building, Began: at(1)}, Question{BusyAt: at(30)}, 45},
		"no begin line, and no work":  {silent, Question{BusyAt: at(-59)}, 2.5},
		"no begin line, and work":     {silent, Question{BusyAt: at(1)}, 16},
		"a server":                    {server, Question{OutputAt: at(60)}, 16},
		"a server that can be probed": {server, Question{HasChecks: true, BusyAt: at(2)}, 3.5},
	} {
		c.question.Asked = at(0)
		if got := c.question.AnswerAt([]Build{c.build}); !got.Equal(at(c.want)) {
			t.Errorf("%s: got %v, want %v s", name, got.Sub(at(0)), c.want)
		}
	}
}
