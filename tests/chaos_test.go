package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	trials    = flag.Uint64("trials", 12, "how many seeds the fault-injection test tries")
	firstSeed = flag.Uint64("seed", 0, "its first seed")
)

// TestFaultInjection ends watches in every way, at random moments, while their files are
// rotated or their job runs. No verdict may be wrong, no line repeated, and no process left.
// A line may be lost only where the files are ambiguous or destroyed, and only with a note.
func TestFaultInjection(t *testing.T) { injectFaults(t, *firstSeed, *trials, false) }

func injectFaults(t *testing.T, first, count uint64, withLogrotate bool) {
	t.Parallel()
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &chaos{box: newBox(t), random: rand.New(rand.NewPCG(seed, 11)), seen: map[string]int{}, mayRepeat: map[string]int{}}
			c.withLogrotate = withLogrotate
			if seed%6 == 5 {
				c.tryJob()
			} else {
				c.tryFiles(seed%6 == 4)
			}
			c.awaitNothingLeft()
			c.checkAccounts()
		})
	}
}

type chaos struct {
	*box
	random *rand.Rand
	// withLogrotate has the real tool rotate some of the logs.
	withLogrotate bool
	// hostile allows backups, decoys and destroyed files.
	hostile bool
	// args start a watch, and written counts the lines, L1 onwards.
	args    []string
	written int

	seen, mayRepeat map[string]int
	// ambiguous says that there was a backup, a decoy or a destroyed file, and noted that a gap was admitted.
	ambiguous, noted bool
}

// chaosLimits cut events by count alone, and keep each in one object.
var chaosLimits = []string{"--json", "--no-limits", "--max-lines", "6", "--window", "2ms"}

func (c *chaos) chance(oneIn int) bool { return c.random.IntN(oneIn) == 0 }

// dawdle gives evt a varying time to act.
func (c *chaos) dawdle() {
	time.Sleep(time.Duration(c.random.IntN(2)*c.random.IntN(6000)) * time.Microsecond)
}

// oneWatch disturbs a watch, and returns its last object once it has ended in some way.
func (c *chaos) oneWatch(disturb func()) object {
	ending, args := c.random.IntN(4), slices.Concat(c.args, chaosLimits)
	if ending == 0 {
		args = append(args, "-t", fmt.Sprint(1+c.random.IntN(40), "ms"))
	}
	r := c.start(args...)
	for range 1 + c.random.IntN(3) {
		time.Sleep(time.Duration(c.random.IntN(12)) * time.Millisecond)
		if c.chance(3) {
			r.frozen(disturb)
		} else {
			disturb()
		}
	}
	if ending > 0 {
		r.signal([]syscall.Signal{1: syscall.SIGTERM, 2: syscall.SIGKILL, 3: syscall.SIGINT}[ending])
	}
	return c.record(r.wait())
}

// record counts the lines that a watch showed or, for a cut event, saved.
func (c *chaos) record(r result) (last object) {
	c.Logf("exit %d:\n%s%s", r.exit, r.stdout, r.stderr)
	if r.stderr != "" {
		c.Fatal("evt complained")
	}
	var saved, event []string
	// On an overloaded machine the state may not be stored in time, and evt says so.
	unstored := strings.Contains(r.stdout, "or come again")
	for _, last = range r.objects() {
		event = last.Lines
		c.noted = c.noted || strings.Contains(last.Reason, "may be missed")
		if strings.Contains(last.Saved, "/lines-") {
			if saved == nil {
				saved = strings.Split(c.read(last.Saved), "\n")
			}
			// A verdict's other lines are evidence.
			n := last.Omitted + len(slices.DeleteFunc(slices.Clone(last.Lines), func(line string) bool { return !slices.Contains(saved, line) }))
			event, saved = saved[:min(n, len(saved))], saved[min(n, len(saved)):]
		}
		for _, line := range event {
			line = nameOfLine(line)
			evidence := last.Type == "expired" || last.Type == "failed" || last.Type == "done" && last.Status != nil
			if evidence || unstored {
				c.mayRepeat[line]++
			}
			c.seen[line]++
		}
	}
	for _, line := range event {
		if r.exit < 0 {
			c.mayRepeat[nameOfLine(line)]++
		}
	}
	return last
}

// nameOfLine returns L7 for "app.log: L7=7". A line that was put together from two others keeps its = sign.
func nameOfLine(line string) string {
	line = line[strings.LastIndexByte(line, ' ')+1:]
	if name, number, _ := strings.Cut(line, "="); name == "L"+number {
		return name
	}
	return line
}

func (c *chaos) checkAccounts() {
	mayLose := c.ambiguous && c.noted
	for i := 1; i <= c.written; i++ {
		line := fmt.Sprint("L", i)
		if c.seen[line] > 1+c.mayRepeat[line] || c.seen[line] == 0 && !mayLose {
			c.Fatalf("%s came %d times", line, c.seen[line])
		}
		delete(c.seen, line)
	}
	for line := range c.seen {
		if c.seen[line] > c.mayRepeat[line] && strings.HasPrefix(line, "L") && !mayLose {
			c.Errorf("%q was never a line of the log", line)
		}
	}
}

func (c *chaos) tryJob() {
	code, lines := c.random.IntN(2)*7, 5+c.random.IntN(40)
	script := fmt.Sprintf(`for i in $(seq %d); do printf L; [ $((i %% %d)) != 0 ] || sleep 0.01; echo "$i"; done; echo; echo a; echo b; echo c; until [ -e go ]; do sleep 0.01; done; exit %d`,
		lines, 2+c.random.IntN(9), code)
	c.written = lines
	c.run("run", "-d", "--name", "job", "--match", "^L", "--", "sh", "-c", script).is("STARTED", 0)
	c.args = []string{"wait", "job"}
	for range 4 {
		if last := c.oneWatch(c.dawdle); last.Type == "done" || last.Type == "failed" || last.Type == "unknown" {
			c.Fatal("a verdict came while the job ran")
		}
	}
	c.write("go", "")
	if last := c.record(c.run(slices.Concat(c.args, chaosLimits)...)); last.Type != map[int]string{0: "done", 7: "failed"}[code] || *last.Status != code {
		c.Fatal("the verdict is wrong")
	}
}
