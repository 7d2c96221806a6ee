package builder

import (
	"fmt"
	"testing"
	"time"

	"evt/internal/keeper/watcher"
	"evt/internal/sys/edits"
)

// at gives a time in seconds after the question.
func at(seconds float64) time.Time {
	return time.Unix(1e9, 0).Add(time.Duration(seconds*1000) * time.Millisecond)
}

func passed(tool string, began, ended float64) watcher.Build {
	return watcher.Build{Tool: tool, Result: watcher.Passed, Began: at(began), Ended: at(ended), Unannounced: tool == "jest"}
}

func saved(path string, seconds float64) []edits.Edit {
	return []edits.Edit{{Path: path, At: at(seconds)}}
}

func TestAnswers(t *testing.T) {
	type builds = []watcher.Build
	old := passed("tsc", -60, -59)
	failed := passed("vitest", -0.9, -0.5)
	failed.Result = watcher.Failed
	for name, c := range map[string]struct {
		Question
		first bool
		want  string
	}{
		"a build since the edit":      {Question: Question{Edits: saved("a.ts", -5), Builds: builds{passed("tsc", -4, -3)}}, want: "-2.6s tsc passed"},
		"the first question":          {Question: Question{Edits: saved("a.ts", -5), Builds: builds{passed("tsc", -4, -3)}}, first: true, want: "2.5s tsc passed"},
		"no newer edit":               {Question: Question{Edits: saved("a.ts", -70), Builds: builds{old}}, want: "2.5s tsc passed"},
		"a build since the question":  {Question: Question{Builds: builds{passed("tsc", 0.5, 1)}}, want: "1.4s tsc passed"},
		"one that was under way":      {Question: Question{Builds: builds{passed("tsc", -1, 10)}}, want: "12.5s tsc passed"},
		"errors after the result":     {Question: Question{Builds: builds{passed("tsc", 0.5, 1)}, OutputAt: at(2)}, want: "2.4s tsc passed"},
		"output that never rests":     {Question: Question{Builds: builds{passed("tsc", 0.5, 1)}, OutputAt: at(60)}, want: "4s tsc passed"},
		"an edit that was missed":     {Question: Question{Edits: saved("a.ts", -1), Builds: builds{old}}, want: "2s tsc passed, before a.ts changed"},
		"long ago":                    {Question: Question{Edits: saved("a.ts", -40), Builds: builds{old}}, want: "-37s tsc passed, before a.ts changed"},
		"during the build":            {Question: Question{Edits: saved("a.ts", -1), Builds: builds{passed("tsc", -2, 5)}}, want: "8s tsc passed, before a.ts changed"},
		"work only makes it wait":     {Question: Question{Edits: saved("a.ts", -1), Builds: builds{old}, BusyAt: at(9)}, want: "12s tsc passed, before a.ts changed"},
		"but not for ever":            {Question: Question{Edits: saved("a.ts", -1), Builds: builds{old}, BusyAt: at(999)}, want: "2m3s tsc passed, before a.ts changed"},
		"a file of another kind":      {Question: Question{Edits: saved("a.css", -1), Builds: builds{old}}, want: "2.5s tsc passed"},
		"one that the tool writes":    {Question: Question{Edits: saved("lib/a.d.ts", -1), Builds: builds{old}}, want: "2.5s tsc passed"},
		"with --begins, any file":     {Question: Question{Edits: saved("a.css", -1), Builds: builds{passed("", -60, -59)}}, want: "2s  passed, before a.css changed"},
		"a clock of files that leads": {Question: Question{Edits: saved("a.ts", 30), Builds: builds{passed("tsc", 0.5, 1)}}, want: "1.4s tsc passed"},
		"no begin line, and work":     {Question: Question{Builds: builds{passed("jest", -60, -59)}, BusyAt: at(1)}, want: "16s jest passed"},
		"no result": {
			Question: Question{Builds: builds{{Tool: "tsc", Result: watcher.Building, Began: at(1)}}, BusyAt: at(30)}, want: "45s tsc building",
		},
		"a server with no check": {
			Question: Question{Builds: builds{{Tool: "node", Result: watcher.Building, Began: at(1), Serves: true}}, OutputAt: at(60)}, want: "16s node building",
		},
		"another package's tsc has built it": {
			Question: Question{Edits: saved("a.ts", -1), Builds: builds{old, passed("tsc", -0.9, -0.5)}}, want: "2.5s tsc passed",
		},
		"another tool has": {
			Question: Question{Edits: saved("a.ts", -1), Builds: builds{old, passed("vitest", -0.9, -0.5)}}, want: "2s tsc passed, before a.ts changed",
		},
		"and has failed": {Question: Question{Edits: saved("a.ts", -1), Builds: builds{old, failed}}, want: "2s vitest failed"},
	} {
		c.Asked = at(0)
		if !c.first {
			c.LastAsked = at(-30)
		}
		build, missed := c.Deciding()
		got := fmt.Sprint(c.AnswerAt().Sub(c.Asked), " ", build.Tool, " ", build.Result)
		if missed != nil {
			got += fmt.Sprint(", before ", missed)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
