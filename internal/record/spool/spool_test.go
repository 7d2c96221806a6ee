package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestBoundFileKeepsItsNewestText(t *testing.T) {
	t.Setenv("EVT_DIR", filepath.Join(t.TempDir(), "evt"))
	created, err := Create("lines-*.log")
	if err != nil {
		t.Fatal(err)
	}
	file := Bound(created, 12)
	for i := range 10 {
		if _, err := fmt.Fprintln(file, i); err != nil {
			t.Fatal(err)
		}
	}
	older, _ := os.ReadFile(Older(file.Name()))
	newer, _ := os.ReadFile(file.Name())
	if string(older) != "6\n7\n8\n" || string(newer) != "9\n" || file.Written() != 20 {
		t.Errorf("kept %q and %q of %d bytes", older, newer, file.Written())
	}
}

func TestOwnHomeIsTheFirstThatCanBeWritten(t *testing.T) {
	dir := t.TempDir()
	blocked := filepath.Join(dir, "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	temporary := filepath.Join(dir, fmt.Sprint("evt-", os.Getuid()))
	for name, c := range map[string]struct{ chosen, state, home, want string }{
		"the chosen folder":       {dir + "/chosen", dir + "/state", dir, dir + "/chosen"},
		"the state folder":        {"", dir + "/state", dir, dir + "/state/evt"},
		"a relative state folder": {"", "state", dir, dir + "/.local/state/evt"},
		"no home":                 {"", "", "", temporary},
		"a home that is refused":  {"", "", blocked, temporary},
	} {
		t.Setenv("EVT_DIR", c.chosen)
		t.Setenv("XDG_STATE_HOME", c.state)
		t.Setenv("HOME", c.home)
		t.Setenv("TMPDIR", dir)
		if got, err := OwnHome(); err != nil || got.Path != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got.Path, err, c.want)
		}
	}
}

func TestSweepDropsTheOldestLogsAndWhatIsTooOld(t *testing.T) {
	var done []string
	leftover := func(name string, age time.Duration, size int64) Leftover {
		return Leftover{
			Touched:  time.Now().Add(-age),
			LogBytes: size,
			Expire:   func() { done = append(done, "expire "+name) },
			DropLog:  func() { done = append(done, "drop "+name) },
		}
	}
	Sweep([]Leftover{
		leftover("third", 3*time.Hour, 1),
		leftover("ancient", MaxAge+time.Hour, 0),
		leftover("newest", time.Hour, LogBudget/2),
		leftover("second", 2*time.Hour, LogBudget/2),
	})
	if want := []string{"drop third", "expire ancient"}; !slices.Equal(done, want) {
		t.Errorf("got %q, want %q", done, want)
	}
}
