package jobs

import (
	"strings"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
)

func TestWhichSignsOfSuccessAreAWaitsOwn(t *testing.T) {
	onReady := state.Rules{Done: []string{"ready"}}
	isReady := state.Verdicts{WasReady: true, Standing: []state.Verdict{{Number: 1, Kind: state.Ready, Word: emit.Done}}}
	hasFailed := state.Verdicts{Standing: []state.Verdict{{Number: 1, Kind: state.Failure, Word: emit.Failed}}}
	for name, c := range map[string]struct {
		given    state.Rules
		verdicts state.Verdicts
		told     int
		want     bool
	}{
		"the run's again":                  {given: onReady},
		"others":                           {given: state.Rules{Done: []string{"up"}}, want: true},
		"the run's, in any case":           {given: state.Rules{Done: onReady.Done, IgnoreCase: true}, want: true},
		"the run's, not yet reported":      {given: onReady, verdicts: isReady},
		"the run's, asked for again":       {given: onReady, verdicts: isReady, told: 1, want: true},
		"the run's, after its failed line": {given: onReady, verdicts: hasFailed, want: true},
	} {
		status := record.Status{JobStatus: state.JobStatus{Verdicts: c.verdicts}}
		if got := (Wait{Rules: c.given}).hasOwnSuccess(c.given, onReady, status, state.JobPosition{Verdict: c.told}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhenOwnSignsOverruleAResult(t *testing.T) {
	var (
		done     = state.Verdict{Kind: state.Exit, Word: emit.Done}
		killed   = state.Verdict{Kind: state.Ready, Word: emit.Done, Kills: true}
		unsigned = state.Verdict{Kind: state.Exit, Word: emit.Unknown, Reason: state.NoDoneLine}
		doubtful = state.Verdict{Kind: state.Exit, Word: emit.Unknown, Reason: "exit 0, but: 1 failed"}
		stalled  = state.Verdict{Kind: state.Stall, Word: emit.Stalled, Kills: true}
		failed   = state.Verdict{Kind: state.Failure, Word: emit.Failed}
	)
	for name, c := range map[string]struct {
		own, stored      state.Verdict
		hasSuccess, want bool
	}{
		"a failed line beats DONE":           {own: failed, stored: done, want: true},
		"a missing done line beats DONE":     {own: unsigned, stored: done, hasSuccess: true, want: true},
		"a done line stands for the run's":   {own: done, stored: unsigned, hasSuccess: true, want: true},
		"no failed line proves nothing":      {own: done, stored: unsigned},
		"any other UNKNOWN wins":             {own: done, stored: doubtful, hasSuccess: true},
		"and so does STALLED":                {own: done, stored: stalled, hasSuccess: true},
		"the DONE that killed keeps its say": {own: done, stored: killed, hasSuccess: true},
		"unless the wait's signs never came": {own: unsigned, stored: killed, hasSuccess: true, want: true},
	} {
		if got := overrules(c.own, c.stored, c.hasSuccess); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyATaskWithBuildsIsLetGo(t *testing.T) {
	builds := make([]watcher.Build, 1)
	for name, c := range map[string]struct {
		verdicts state.Verdicts
		want     bool
	}{
		"a task with builds": {state.Verdicts{Role: state.Task, Builds: builds}, true},
		"a quiet task":       {state.Verdicts{Role: state.Task}, false},
		"a server":           {state.Verdicts{Role: state.Server, Builds: builds}, false},
	} {
		var clock IdleClock
		j := &record.Job{Run: state.Run{Name: "dev"}}
		status := record.Status{JobStatus: state.JobStatus{Verdicts: c.verdicts}}
		began := time.Now()
		if clock.LetGo(j, status, began) != nil || clock.LetGo(j, status, began.Add(59*time.Second)) != nil {
			t.Errorf("%s was let go early", name)
		}
		got := clock.LetGo(j, status, began.Add(time.Minute))
		if (got != nil) != c.want || c.want && !strings.Contains(got.Details[0], "evt check dev") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
