package ci

import (
	"testing"
	"time"

	"evt/emit"
)

// The stories have the judge's rules at work. These are the edges of its times.
func TestJudgeByTheClock(t *testing.T) {
	ended := func(event, conclusion string, ago time.Duration) *snapshot {
		run := workflowRun{progress: progress{"completed", conclusion}, ID: 1, Name: event, Event: event, Branch: "topic", Updated: epoch.Add(-ago)}
		return &snapshot{date: epoch, runs: []workflowRun{run}}
	}
	pass := ended("push", "success", 0)
	failure := ended("push", "failure", 0)
	byHand := ended("workflow_dispatch", "success", 0)
	type round struct {
		second   int
		snapshot *snapshot
	}
	for name, c := range map[string]struct {
		// The word comes in the last round, and none before.
		rounds []round
		word   emit.Word
	}{
		"a pass":                  {[]round{{0, pass}, {29, pass}, {30, pass}}, emit.Done},
		"a change restarts quiet": {[]round{{0, byHand}, {29, pass}, {58, pass}, {59, pass}}, emit.Done},
		"a run started by hand":   {[]round{{0, byHand}, {179, byHand}, {180, byHand}}, emit.Done},
		"nothing":                 {[]round{{0, &snapshot{}}, {179, &snapshot{}}, {180, &snapshot{}}}, emit.Unknown},
		"a failure, twice":        {[]round{{0, failure}, {1, failure}}, emit.Failed},
		"but only in a row":       {[]round{{0, failure}, {1, pass}, {2, failure}, {3, failure}}, emit.Failed},
		"an old pass":             {[]round{{0, ended("push", "success", longAgo-time.Second)}, {1, ended("push", "success", longAgo)}}, emit.Done},
		"an old failure":          {[]round{{0, ended("push", "failure", longAgo)}}, emit.Failed},
		"an old cancellation":     {[]round{{0, ended("push", "cancelled", longAgo)}}, emit.Unknown},
	} {
		var m memory
		for i, r := range c.rounds {
			var f finding
			// This machine's clock is an hour ahead of GitHub's.
			f, m = judge(m, r.snapshot, 0, epoch.Add(time.Hour+time.Duration(r.second)*time.Second))
			var want emit.Word
			if i == len(c.rounds)-1 {
				want = c.word
			}
			if f.word != want {
				t.Errorf("%s: at second %d got %q, want %q", name, r.second, f.word, want)
			}
		}
	}
}
