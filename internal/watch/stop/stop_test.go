package stop

import (
	"errors"
	"strings"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
)

func ended(word emit.Word, code int) (status record.Status) {
	status.End = &state.Verdict{Kind: state.Exit, Word: word}
	status.Code = code
	return status
}

func lost() record.Status {
	status := ended(emit.Unknown, 0)
	status.Lost = true
	return status
}

func TestFates(t *testing.T) {
	var (
		running record.Status
		nothing = attempt{}
		found   = attempt{StopReport: record.StopReport{Found: true}}
		killed  = attempt{StopReport: record.StopReport{Found: true, Killed: true}}
		failed  = attempt{err: errors.New("pid 7 is left")}
	)
	for _, c := range []struct {
		before record.Status
		runs   []attempt
		want   string
		gone   bool
	}{
		{running, []attempt{found}, "web is stopped", true},
		{running, []attempt{killed}, "web is stopped, but KILL was needed, so work may be unsaved", true},
		{running, []attempt{failed, found}, "cannot stop web: pid 7 is left", false},
		{running, []attempt{found, found, failed}, "web is stopped, but not what an earlier run left: pid 7 is left", false},
		{running, []attempt{found, found, found}, "web is stopped, and what 2 earlier runs left running is stopped", true},
		{ended(emit.Failed, 3), []attempt{nothing}, "web had ended already (failed, exit 3)", true},
		{ended(emit.Done, 0), []attempt{found}, "web had ended (done, exit 0), and what it left running is stopped", true},
		{lost(), []attempt{found}, "web is stopped", true},
		{lost(), []attempt{nothing}, "web was gone already", true},
	} {
		if got, gone := (fate{name: "web", before: c.before, runs: c.runs}).describe(); got != c.want || gone != c.gone {
			t.Errorf("got %q and %v, want %q and %v", got, gone, c.want, c.gone)
		}
	}
}

func TestRunsOfOneNameAreOneTarget(t *testing.T) {
	// A run is written as its project, its name and the second of its start.
	for given, want := range map[string]string{
		"pa2 pb1":         "pa2 | pb1",
		"pa2 pa2":         "pa2",
		"pa3 pb1 pa1 pa1": "pa3 pa1 | pb1",
		"pa2 qa1":         "pa2 | qa1",
		"pa1 pa2":         "pa1 | pa2",
	} {
		var s Subject
		for id := range strings.FieldsSeq(given) {
			s.add(&record.Job{Run: state.Run{ID: id, Project: id[:1], Name: id[1:2], Started: time.Unix(int64(id[2]), 0)}})
		}
		var targets []string
		for _, runs := range s.targets {
			var ids []string
			for _, run := range runs {
				ids = append(ids, run.ID)
			}
			targets = append(targets, strings.Join(ids, " "))
		}
		if got := strings.Join(targets, " | "); got != want {
			t.Errorf("%s gives %q, want %q", given, got, want)
		}
	}
}
