package record

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"evt/internal/record/state"
)

func TestTimedLog(t *testing.T) {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, logFile))
	if err != nil {
		t.Fatal(err)
	}
	w := NewWriter(state.Run{Rules: state.Rules{Ports: []string{"1"}}}, dir, Files{Log: log}, nil)
	start := time.Unix(1e9, 0)
	at := func(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }
	read := func(l *TimedLog) (text string) {
		l.Read(func(block []byte, at time.Time) {
			if len(block) > 0 {
				text += fmt.Sprintf("%.0f:%s", at.Sub(start).Seconds(), block)
			}
		})
		return text
	}
	expect := func(l *TimedLog, want string, skipped bool) {
		t.Helper()
		if got := read(l); got != want || l.Skipped != skipped {
			t.Errorf("got %q and %v, want %q and %v", got, l.Skipped, want, skipped)
		}
	}

	w.Log([]byte("old\nha"), at(1))
	w.Log([]byte("lf\n"), at(3))
	w.Log([]byte("new\n"), at(4))
	l := w.Job.OpenTimedLog(at(2), 1<<20)
	defer l.Close()
	expect(l, "3:half\n4:new\n", false)
	w.Log([]byte("later\n"), at(5))
	expect(l, "5:later\n", false)
	expect(w.Job.OpenTimedLog(at(6), 1<<20), "", false)
	expect(w.Job.OpenTimedLog(at(0), 4), "5:later\n", true)

	for i := range maxMarks {
		w.Log([]byte("x\n"), at(10+i))
	}
	expect(w.Job.OpenTimedLog(at(9+maxMarks), 1<<20), fmt.Sprint(9+maxMarks, ":x\n"), false)
	if !w.Job.OpenTimedLog(at(2), 1<<20).Skipped {
		t.Error("the ring no longer has that time")
	}
}
