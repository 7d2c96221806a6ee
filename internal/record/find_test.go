package record

import (
	"strings"
	"testing"
)

func TestNearestNames(t *testing.T) {
	var entries []Entry
	for _, name := range strings.Fields("api build train-a train-b trains w1 w2 w3 w4") {
		entries = append(entries, Entry{Name: name})
	}
	for name, want := range map[string]string{"biuld": "build", "API": "api", "train": "trains train-a train-b", "w5": "w1 w2 w3", "deploy": ""} {
		if got := strings.Join(nearestNames(name, entries), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if got := nearestNames("deploy", entries[:2]); len(got) != 2 {
		t.Errorf("of two jobs, got %q", got)
	}
}
