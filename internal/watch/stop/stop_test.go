package stop

import (
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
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

func TestAllLeavesWhatAnEndedJobWithNoNameLeft(t *testing.T) {
	survived := ended(emit.Failed, 143)
	survived.StopError = "pid 7 is still there"
	for _, c := range []struct {
		what, name string
		status     record.Status
		want       bool
	}{
		{"done", "sh-1", ended(emit.Done, 0), true},
		{"failed", "sh-1", ended(emit.Failed, 1), true},
		{"named", "web", ended(emit.Done, 0), false},
		{"running", "sh-1", record.Status{}, false},
		{"without its keeper", "sh-1", lost(), false},
		{"after a stop that failed", "sh-1", survived, false},
	} {
		if got := hasLeftBehind(&record.Job{Run: state.Run{ID: "sh-1", Name: c.name}}, c.status); got != c.want {
			t.Errorf("%s: got %v", c.what, got)
		}
	}
}

func TestDelayNotes(t *testing.T) {
	for want, plan := range map[string]proc.StopPlan{
		"still waiting for a, b to end; what is left is killed in 35s, or sooner after a stop with a shorter --grace": proc.Orderly(unix.SIGTERM, proc.DefaultGrace),
		"still waiting for a, b to end; what is left is killed in 5s":                                                 proc.Orderly(unix.SIGTERM, 0),
		"still waiting for a, b to end": proc.Orderly(unix.SIGKILL, proc.DefaultGrace),
	} {
		if got := delayNote([]string{"a", "b"}, plan); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSignalsAreTakenAsKillTakesThem(t *testing.T) {
	for _, text := range []string{"INT", "int", "SIGINT", "2"} {
		if s, err := New(text, time.Second); err != nil || s.signal != unix.SIGINT {
			t.Errorf("%s gives %+v, %v", text, s, err)
		}
	}
	for _, text := range []string{"", "0", "-2", "STOP", "CONT", "SIG", "interrupt"} {
		if _, err := New(text, time.Second); err == nil || !strings.Contains(err.Error(), "TERM, INT") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
