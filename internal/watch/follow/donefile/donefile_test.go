package donefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"evt/internal/record/state"
)

func write(t *testing.T, f *File, text string) {
	t.Helper()
	if err := os.WriteFile(f.Path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// check looks at the file, which is complete if and only if there is no obstacle.
func check(t *testing.T, f *File, pidsGone bool, obstacle string) {
	t.Helper()
	complete, err := f.IsComplete(pidsGone)
	if err != nil || complete != (obstacle == "") || !strings.Contains(f.Obstacle(), obstacle) {
		t.Errorf("complete %v, %v, %q; want the obstacle %q", complete, err, f.Obstacle(), obstacle)
	}
}

func TestFileCountsOnceItHasSettled(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "out.csv")}
	synctest.Test(t, func(t *testing.T) {
		check(t, f, false, "does not exist")
		write(t, f, "a\n")
		check(t, f, false, "still being written")
		time.Sleep(settleTime / 2)
		write(t, f, "a\nb\n")
		check(t, f, false, "still being written")
		time.Sleep(settleTime - time.Millisecond)
		check(t, f, false, "still being written")
		time.Sleep(f.NextLook(time.Hour))
		check(t, f, false, "")
	})
}

func TestOldVersionIsIgnored(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "out.csv")}
	write(t, f, "old\n")
	check(t, f, true, "")
	f.Old = []state.Stamp{*f.Seen}
	check(t, f, true, "still the old one")
	write(t, f, "newer\n")
	check(t, f, true, "")
}

func TestJSONMustParse(t *testing.T) {
	for text, obstacle := range map[string]string{
		`{"loss": 0.1}`:             "",
		"\ufeff{\"a\": [1]}\r\n":    "",
		"\xff\xfe[\x001\x00]\x00":   "",
		``:                          "does not parse",
		`{"loss": 0.1`:              "does not parse",
		`{"loss": 0.1} Traceback (`: "does not parse",
	} {
		f := &File{Path: filepath.Join(t.TempDir(), "final.json")}
		write(t, f, text)
		check(t, f, true, obstacle)
	}
}

func TestFileThatWasOpenToTheLastIsInDoubt(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "out.csv"), WasOpen: true}
	write(t, f, "a\n")
	check(t, f, true, "may be cut short")
	if !f.MayBeWhole() {
		t.Error("it is taken for broken")
	}
}

func TestWhileThePidsLiveOnlyAMarkerOrJSONCounts(t *testing.T) {
	for _, c := range []struct{ name, text, obstacle string }{
		{"done", "", ""},
		{"out.json", "{}", ""},
		{"out.json", "{", "does not parse"},
		{"out.csv", "1\n", "may write more"},
		{"out.jsonl", "{}\n", "may write more"},
	} {
		f := &File{Path: filepath.Join(t.TempDir(), c.name), HasPids: true}
		synctest.Test(t, func(t *testing.T) {
			check(t, f, false, "does not exist")
			write(t, f, c.text)
			check(t, f, false, "still being written")
			time.Sleep(settleTime)
			check(t, f, false, c.obstacle)
			if c.obstacle != "may write more" {
				return
			}
			early := f.IsIdle()
			time.Sleep(IdleTime)
			check(t, f, false, c.obstacle)
			if early || !f.IsIdle() {
				t.Errorf("%s: idle at first %v, and later %v", c.name, early, f.IsIdle())
			}
			check(t, f, true, "")
		})
	}
}
