package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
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
	b.follow("app.log", "--dedupe", "--from", "start", "--once").wait().shows("ERROR other\n").has("1 more like: ERROR timeout 2")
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
		strings.Replace(good, `"positions":[{}]`, `"positions":[]`, 1): "damaged",
		`{"format":"evt-state","version":2,"sources":{"new":"shape"}}`: "newer",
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
	b.follow("app.log", "--dedupe", "--once").wait().is("ENDED", 0).shows("ERROR unfinished\nERROR new\n").has("1 more like")

	b.write("p.evt", fixture("v1-poll.json"))
	b.write("answer", "worker 1 finished\nworker 2 finished\n")
	b.run("poll", "--state", "p.evt", "--changes", "--done", "1 finished", "--confirm", "2", "--every", "1h", "--", "cat", "answer").
		is("DONE", 0).shows("worker 1 finished\nworker 2 finished\n")
}

// TestEveryLineExactlyOnce interleaves writes and rotations with every way in
// which a watch can end.
func TestEveryLineExactlyOnce(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &chaos{box: newBox(t), random: rand.New(rand.NewPCG(seed, 11)), mayRepeat: map[string]int{}, seen: map[string]int{}}
			c.write("app.log", "")
			c.follow("app.log").stop()
			for range 10 {
				c.oneWatch()
			}
			c.append("app.log", c.rest+"end\n")
			last := c.follow(chaosArgs...)
			last.await(`"end"`)
			c.record(last.signal(syscall.SIGTERM).wait(), false)
			for i := 1; i <= c.written; i++ {
				if line := fmt.Sprint("line ", i); c.seen[line] < 1 || c.seen[line] > 1+c.mayRepeat[line] {
					t.Fatalf("%s came %d times", line, c.seen[line])
				}
			}
			if len(c.seen) != c.written+1 {
				t.Errorf("%d different lines, but %d were written", len(c.seen), c.written+1)
			}
		})
	}
}

// chaosArgs cut events by count alone, and keep each in one object.
var chaosArgs = []string{"app.log", "--json", "--max-lines", "6", "--max-bytes", "0", "--width", "0"}

type chaos struct {
	*box
	random             *rand.Rand
	written, rotations int
	// rest is the second half of a line whose first half is in the file.
	rest            string
	seen, mayRepeat map[string]int
}

func (c *chaos) oneWatch() {
	ending := c.random.IntN(3)
	args := slices.Clone(chaosArgs)
	if ending == 0 {
		args = append(args, "-t", fmt.Sprint(1+c.random.IntN(60), "ms"))
	}
	c.disturb()
	r := c.follow(args...)
	c.disturb()
	if ending > 0 {
		r.signal([]syscall.Signal{1: syscall.SIGTERM, 2: syscall.SIGKILL}[ending])
	}
	c.record(r.wait(), ending == 2)
}

func (c *chaos) disturb() {
	for range c.random.IntN(12) {
		n := 1 + c.random.IntN(9)
		text := c.rest + numbered("line %d", c.written+1, c.written+n)
		c.written += n
		switch choice := c.random.IntN(10); {
		case choice < 2:
			c.append("app.log", text)
			c.rest, c.rotations = "", c.rotations+1
			rotated := fmt.Sprintf("app.log-%04d", c.rotations)
			c.Logf("%s ends at line %d; renamed: %v", rotated, c.written, choice == 0)
			if choice == 0 {
				c.rename("app.log", rotated)
			} else {
				c.write(rotated, c.read("app.log"))
			}
			c.write("app.log", "")
		default:
			cut := len(text) - c.random.IntN(4)
			c.append("app.log", text[:cut])
			c.rest = text[cut:]
		}
		// A process start gives evt a varying time to act.
		if c.random.IntN(2) == 0 {
			c.shell("true").wait()
		}
	}
}

// record counts the lines that a watch showed or, for a cut event, saved.
func (c *chaos) record(r result, killed bool) {
	c.Logf("exit %d:\n%s", r.exit, r.stdout)
	var saved, event []string
	for _, o := range r.objects() {
		event = o.Lines
		if o.Saved != "" {
			if saved == nil {
				saved = strings.Split(c.read(o.Saved), "\n")
			}
			n := len(o.Lines) + o.Omitted
			event, saved = saved[:n], saved[n:]
			if slices.ContainsFunc(o.Lines, func(line string) bool { return !slices.Contains(event, line) }) {
				c.Fatalf("showed %q but saved %q", o.Lines, event)
			}
		}
		for _, line := range event {
			c.seen[line]++
		}
	}
	for _, line := range event {
		if killed {
			c.mayRepeat[line]++
		}
	}
}
