package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestStallFiresAcrossShorterWatches(t *testing.T) {
	for name, args := range map[string][]string{"follow": {"follow", "app.log"}, "poll": {"poll", "--done", "never", "--every", "50ms"}} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.write("app.log", "last words\n")
			args = append(args, "--state", "s.evt", "--stall", "1500ms", "-t", "400ms")
			if name == "poll" {
				args = append(args, "--", "cat", "app.log")
			}
			var r result
			watches := 0
			b.until("the stall", func() bool { r = b.run(args...); watches++; return r.exit != 124 })
			if r.is("STALLED", 4).shows("last words\n"); watches < 2 {
				t.Error("it stalled at once")
			}
			b.run(args...).is("EXPIRED", 124)
		})
	}
}

func TestDedupeRemembersAcrossWatches(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "ERROR timeout 1\n")
	b.follow("app.log", "--dedupe", "--from", "start", "--once").wait().shows("ERROR timeout 1\n")
	b.append("app.log", "ERROR timeout 2\nERROR other\n")
	b.follow("app.log", "--dedupe", "--from", "start", "--once").wait().shows("ERROR other\n").has("2 in all like: ERROR timeout 2")
}

func TestVerdictSpendsTheState(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "bad\n")
	args := []string{"app.log", "--failed", "bad", "--from", "start"}
	b.follow(args...).wait().is("FAILED", 1)
	spent := b.read("s.evt")
	b.follow(args...).wait().is("UNKNOWN", 3).has("FAILED", " ago", "delete")
	if info, err := os.Stat(b.path("s.evt")); err != nil || info.Mode().Perm() != 0o600 || b.read("s.evt") != spent {
		t.Errorf("the state changed or is not private: %v, %v", info, err)
	}
}

func TestUnusableStateIsRefusedUntouched(t *testing.T) {
	b := newBox(t)
	holder := b.follow("app.log")
	good := b.read("s.evt")
	b.run("follow", "other.log", "--state", "s.evt").refused("other sources", "app.log")
	for text, cause := range map[string]string{
		"my notes\n":       "not a state file",
		`{"name": "web"}`:  "not a state file",
		good[:len(good)/2]: "damaged",
		strings.Replace(good, `"positions":[{}]`, `"positions":[]`, 1):  "damaged",
		`{"format":"evt-state","version":99,"sources":{"new":"shape"}}`: "newer",
	} {
		b.write("x.evt", text)
		if b.run("follow", "app.log", "--state", "x.evt").refused(cause); b.read("x.evt") != text {
			t.Errorf("%q was changed", text)
		}
	}
	b.run("follow", "app.log", "--state", "/dev/null").refused("not a state file")
	if !holder.alive() {
		t.Error("a refused command ended the watch")
	}
	b.write("empty.evt", "")
	b.run("follow", "app.log", "--state", "empty.evt", "-t", "10ms").is("EXPIRED", 124)
}

func TestSecondWatchTakesOver(t *testing.T) {
	b := newBox(t)
	first := b.follow("app.log")
	b.append("app.log", "a\n")
	first.await("a\n")
	second := b.follow("app.log")
	first.wait().is("INTERRUPTED", 143).shows("a\n").has("another watch")
	b.append("app.log", "b\n")
	second.await("b\n")
	second.stop().shows("b\n")
}

// The fixtures were written by version 1, and must open in every later version.
func TestVersion1StateOpens(t *testing.T) {
	b := newBox(t)
	fixture := func(name string) string { return b.read(root + "/tests/testdata/state/" + name) }
	b.write("app.log", fixture("app.log")+"ished\nERROR timeout 9\nERROR new\n")
	// The fixture was made elsewhere, so it is given this file's place and identity.
	b.follow("app.log").stop()
	identity := regexp.MustCompile(`"inode":\d+(,"born":\d+)?`)
	state := identity.ReplaceAllString(fixture("v1-follow.json"), identity.FindString(b.read("s.evt")))
	b.write("s.evt", strings.ReplaceAll(state, "/srv", b.dir))
	b.follow("app.log", "--dedupe", "--once").wait().is("ENDED", 0).shows("ERROR unfinished\nERROR new\n").has("2 in all like")

	b.write("p.evt", fixture("v1-poll.json"))
	b.write("answer", "worker 1 finished\nworker 2 finished\n")
	b.run("poll", "--state", "p.evt", "--changes", "--done", "1 finished", "--confirm", "2", "--every", "1h", "--", "cat", "answer").
		is("DONE", 0).shows("worker 1 finished\nworker 2 finished\n")
}
