package rules

import (
	"strings"
	"testing"

	"evt/internal/record/state"
)

func TestErrorNamesTheFlag(t *testing.T) {
	for want, r := range map[string]state.Rules{
		"--done: the pattern is empty":    {Done: []string{""}},
		"--exclude: the pattern is empty": {Exclude: []string{""}},
		"--failed `a|` matches every":     {Failed: []string{"a|"}},
		"--match `a(`":                    {Match: []string{"a("}},
		"--failed-if `loss=1`":            {FailedIf: []string{"loss=1"}},
	} {
		if _, err := Select(r); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadPortDoesNotShowAPassword(t *testing.T) {
	_, err := Checks(state.Rules{Ports: []string{"me:hunter2@db:5432"}})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestConfirmCountsDoneLinesOrElseRounds(t *testing.T) {
	r := state.Rules{Ports: []string{"1"}, Confirm: 3}
	if got := CheckRounds(r); got != 3 {
		t.Errorf("with checks alone: %d", got)
	}
	r.Done = []string{"ready"}
	if got := CheckRounds(r); got != 1 {
		t.Errorf("beside a done line: %d", got)
	}
}
