package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

type object struct {
	Type, Saved, Reason, Job string
	Seq, Omitted, Pid        int
	Time                     time.Time
	Lines                    []string
	More                     bool
	Exit, Status             *int
}

func (r result) objects() (all []object) {
	r.b.Helper()
	for line := range strings.Lines(r.stdout) {
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.DisallowUnknownFields()
		var o object
		r.b.must(decoder.Decode(&o))
		all = append(all, o)
	}
	return all
}

func TestLinesApartAreTwoEventsAndLinesTogetherOne(t *testing.T) {
	b := newBox(t)
	r := b.start("--json")
	r.send("a\n")
	r.await(`"a"`)
	time.Sleep(300 * time.Millisecond) // With the window, the half second between the lines.
	r.send("b\nc\nd\n")
	r.await(`"d"`)
	b.must(r.stdin.Close())
	got := r.wait().objects()
	if len(got) != 3 || !slices.Equal(got[0].Lines, []string{"a"}) || !slices.Equal(got[1].Lines, []string{"b", "c", "d"}) ||
		got[1].Type != "match" || got[2].Type != "ended" || got[2].Seq != 3 || *got[2].Exit != 0 || got[2].Time.IsZero() {
		t.Errorf("got %+v", got)
	}
}

func TestLineAppendedUnderTailArrivesWhileItRuns(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "ERROR old\n")
	r := b.shell("tail -F app.log | evt --match ERROR")
	r.await("ERROR old\n")
	b.append("app.log", "calm\nERROR new\n")
	r.await("ERROR old\nERROR new\n")
}

func TestCutEventIsCountedAndSaved(t *testing.T) {
	b := newBox(t)
	r := b.shell("seq 100 | evt --max-lines 5 --window 1m").wait().is("ENDED", 0).shows("1\n2\n3\n4\n100\n").has("(… 95 more lines in " + b.dir)
	if r.saved() != numbered("%d", 1, 100) {
		t.Errorf("saved %q", r.saved())
	}
	for path, want := range map[string]os.FileMode{r.savedPath(): 0o600, filepath.Dir(r.savedPath()): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestNothingIsWrittenUntilNeededAndOldFilesGo(t *testing.T) {
	b := newBox(t)
	b.filter("a\n").is("ENDED", 0)
	if made := b.bash("find . -mindepth 1 ! -name .home").stdout; made != "" {
		t.Errorf("made %s", made)
	}
	cut := func() string { return b.filter("a\nb\n", "--max-lines", "1").savedPath() }
	old, recent := cut(), cut()
	longAgo := time.Now().Add(-8 * 24 * time.Hour)
	b.must(os.Chtimes(old, longAgo, longAgo))
	if cut(); b.read(old) != "" || b.read(recent) == "" {
		t.Error("the wrong files were deleted")
	}
}

func TestRareLineSurvivesAFlood(t *testing.T) {
	b := newBox(t)
	wordy := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return 'p' + r - '0'
		}
		return r
	}, numbered("ERROR user %d is unknown", 1, 5000))
	for _, half := range []string{numbered("ERROR request %d timed out", 1, 5000), wordy} {
		input := half + "FATAL disk full\n" + half
		r := b.filter(input, "--window", "1m").is("ENDED", 0).has("FATAL disk full\n")
		if r.saved() != input || len(r.stdout) > 2800 {
			t.Errorf("saved %d of %d bytes, printed %d", len(r.saved()), len(input), len(r.stdout))
		}
	}
}

func TestWideLineKeepsItsMatchAndIsSavedWhole(t *testing.T) {
	b := newBox(t)
	for _, pad := range []int{130, 100_000} {
		input := strings.Repeat("é\"", pad) + " ERROR here " + strings.Repeat("😀", pad) + "\n"
		for _, format := range []string{"--no-traces", "--json"} {
			r := b.filter(input, "-e", "ERROR", format).has("ERROR here", "…")
			for line := range strings.Lines(r.stdout) {
				if len(line) > 501 || !utf8.ValidString(line) || strings.Contains(line, "\ufffd") {
					t.Errorf("%d bytes: %q", len(line), line)
				}
			}
			if format != "--json" && r.saved() != input {
				t.Error("the line was not saved whole")
			}
		}
	}
}

func TestLongJSONEventGoesOnInFurtherObjects(t *testing.T) {
	b := newBox(t)
	got := b.filter(numbered("<event> line %d of a rather long event", 1, 100), "--json", "--window", "1m").lacks("<event>").objects()
	last, shown := got[len(got)-1], 0
	for i, o := range got {
		if shown += len(o.Lines); o.Seq != 1 || o.Type != "ended" || o.More != (i < len(got)-1) || o.More && o.Exit != nil {
			t.Errorf("object %d: %+v", i, o)
		}
	}
	if len(got) < 3 || shown+last.Omitted != 100 || got[0].Lines[0] != "<event> line 1 of a rather long event" || strings.Count(b.read(last.Saved), "\n") != 100 {
		t.Errorf("got %+v", got)
	}
}

func TestLogKeepsTheRawStreamAndTheNoteNamesIt(t *testing.T) {
	b := newBox(t)
	b.write("raw.log", "before\n")
	input := "\x1b[31ma\r\nb\nskip\nc"
	b.filter(input, "--log", "raw.log", "--max-lines", "1", "--exclude", "skip", "--window", "1m").has("2 more lines in " + b.path("raw.log"))
	if got := b.read("raw.log"); got != "before\n"+input {
		t.Errorf("logged %q", got)
	}
	b.shell("evt --log raw.log <raw.log").wait().refused("being read")
}

func TestValvesEndAWatch(t *testing.T) {
	b := newBox(t)
	b.start("-t", "0.1").wait().is("EXPIRED", 124).has("re-arm")
	b.shell("yes | evt --window 5ms --refill 10ms --max-lines 1 --flood 20/60s").wait().is("FLOODED", 5).has("too many events")
	r := b.start("--stall", "1s", "--done", "never")
	r.send("connecting\nPassword: ")
	r.wait().is("STALLED", 4).shows("connecting\nPassword: \n")
	r = b.start("--once", "-e", "a")
	r.send("a\n")
	r.wait().is("ENDED", 0).shows("a\n")
	b.start("--heartbeat", "10ms").await("(… still watching")
}

func TestNoLimitsLeavesExplicitValves(t *testing.T) {
	b := newBox(t)
	input := numbered("%0600d", 1, 5000)
	b.filter(input, "--no-limits").is("ENDED", 0).shows(input)
	b.filter("0123456789abcdefghij\n", "--no-limits", "--width", "13").is("ENDED", 0).shows("0123456789…\n")
}
