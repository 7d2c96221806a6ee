package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

var agreementSeeds = flag.Int("agreement-seeds", 16, "how many random jobs TestEveryCommandAgrees runs")

// agreeing is the conversation in which the jobs are started.
const agreeing = "s"

// A story is a random job with its rules, and the verdicts that they must bring.
type story struct {
	flags []string
	// The job prints first, waits for the file go, prints second and exits with code.
	first, second []string
	code          int
	// stopped says that evt stop ends it instead of the file.
	stopped bool
}

// watchersLines must make no difference to a task.
var watchersLines = [][]string{
	{"Starting compilation in watch mode", "Found 0 errors. Watching"},
	{"Starting compilation in watch mode", "Found 1 error. Watching", "File change detected. Starting"},
	{"[nodemon] starting x", "[nodemon] app crashed"},
	{"> jest --watch", "Ran all test suites"},
}

func randomStory(r *rand.Rand) story {
	var s story
	for _, flags := range [][]string{{"--failed", "FATAL"}, {"--done", "ready"}, {"--kill"}, {"-e", "note"}, {"--exclude", "harmless"}} {
		if r.IntN(2) == 0 {
			s.flags = append(s.flags, flags...)
		}
	}
	lines := func() (lines []string) {
		for range r.IntN(4) {
			lines = append(lines, []string{"calm", "note", "ready", "ready", "FATAL", "FATAL harmless"}[r.IntN(6)])
			if !s.has("--done") {
				lines = append(lines, watchersLines[r.IntN(len(watchersLines))]...)
			}
		}
		return lines
	}
	s.first = lines()
	s.second = lines()
	s.code = []int{0, 0, 0, 3}[r.IntN(4)]
	s.stopped = r.IntN(5) == 0
	return s
}

func (s story) has(flag string) bool { return strings.Contains(strings.Join(s.flags, " "), flag) }

func (s story) script() string {
	echo := func(lines []string) string { return "printf '%s\\n' '" + strings.Join(lines, "' '") + "' .; " }
	return echo(s.first) + "echo >begun; " + afterFile("go") + echo(s.second) + fmt.Sprint("exit ", s.code)
}

// wordFor is what some lines bring by themselves, or "".
func (s story) wordFor(lines []string) (word string) {
	for _, line := range lines {
		switch {
		case s.has("--failed") && (line == "FATAL" || line == "FATAL harmless" && !s.has("--exclude")):
			return "FAILED"
		case s.has("--done") && line == "ready":
			word = "DONE"
		}
	}
	return word
}

// result is the word that the job must end with.
func (s story) result() string {
	early := s.wordFor(s.first)
	all := s.wordFor(append(s.first[:len(s.first):len(s.first)], s.second...))
	switch {
	case early != "" && s.has("--kill"):
		return early
	case s.stopped || all == "FAILED" || s.code != 0:
		return "FAILED"
	case s.has("--done") && all != "DONE":
		return "UNKNOWN"
	}
	return "DONE"
}

// lastWord returns the word of the last verdict in JSON output.
func lastWord(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	var last object
	_ = json.Unmarshal([]byte(lines[len(lines)-1]), &last)
	return strings.ToUpper(last.Type)
}

// disturb starts watches with other rules, and ends them in ways that report no verdict of the job's.
func (b *box) disturb(r *rand.Rand) {
	for range r.IntN(3) {
		flags := []string{"--match calm", "--done never", "--failed never", "--exclude FATAL -i", "--stall 1h"}[r.IntN(5)]
		watch := b.start(strings.Fields("wait j -t 0.05 " + flags)...)
		if r.IntN(2) == 0 {
			watch.signal(syscall.SIGKILL)
		}
		watch.wait()
	}
}

// next returns the word of the job's next verdict, from whichever command is picked to tell it.
func (b *box) next(r *rand.Rand) string {
	switch r.IntN(4) {
	case 0:
		return lastWord(b.run("wait", "j", "--json").stdout)
	case 1:
		return lastWord(b.run("wait", "--json").stdout)
	case 2:
		report := b.startHook("grok", agreeing, endOfTurn).wait().reason()
		return verdictLine.FindStringSubmatch(report.stdout)[1]
	}
	standing := b.start("jobs", "--watch", "--json")
	standing.await(`"job":"j"`)
	word := lastWord(standing.stdout.String())
	standing.signal(syscall.SIGTERM).wait()
	return word
}

func TestEveryCommandAgrees(t *testing.T) {
	t.Parallel()
	for seed := range *agreementSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			b := newBox(t).with(grokID + "=" + agreeing)
			r := rand.New(rand.NewPCG(uint64(seed), 20))
			if seed%4 == 3 {
				b.playWatcher(r)
				return
			}
			s := randomStory(r)
			t.Logf("%+v", s)
			b.playStory(s, r)
			for range 2 {
				b.disturb(r)
				b.agree("wait on the ended job", lastWord(b.run("wait", "j", "--json").stdout), s.result())
				b.agree("jobs on the ended job", b.listedWord(), s.result())
				b.agree("check on the ended job", lastWord(b.run("check", "j", "--json").stdout), s.result())
			}
		})
	}
}

func (b *box) playStory(s story, r *rand.Rand) {
	early := s.wordFor(s.first)
	var run *running
	if r.IntN(2) == 0 {
		run = b.job(s.script(), append(s.flags, "--name", "j", "--json")...)
	} else {
		b.job(s.script(), append(s.flags, "--name", "j", "-d")...).wait().is("STARTED", 0)
	}
	b.awaitFile("begun", "\n")
	if early != "" {
		if run != nil {
			b.agree("run", lastWord(run.wait().stdout), early)
			run = nil
		} else {
			b.agree("the first verdict", b.next(r), early)
		}
		b.agree("jobs", b.listedWord(), early)
		if s.has("--kill") {
			b.awaitEnd("j")
			return
		}
	}
	b.disturb(r)
	if run != nil && r.IntN(2) == 0 {
		run.signal(syscall.SIGKILL).wait()
		run = nil
	}
	if s.stopped {
		b.run("stop", "j").is("DONE", 0)
	} else {
		b.write("go", "")
	}
	b.awaitEnd("j")
	switch {
	case run != nil:
		b.agree("run", lastWord(run.wait().stdout), s.result())
	case !s.stopped:
		b.agree("the last verdict", b.next(r), s.result())
	}
}

// playWatcher has tsc --watch build a few times, and then exit.
func (b *box) playWatcher(r *rand.Rand) {
	b.program("tsc", "exec sh <>builds")
	b.bash("mkfifo builds")
	b.run("run", "-d", "--name", "j", "--", "tsc", "--watch").is("STARTED", 0)
	builds := b.open("builds")
	var word string
	for number := range 1 + r.IntN(3) {
		word = []string{"DONE", "FAILED"}[r.IntN(2)]
		b.put(builds, tscRestart+map[string]string{"DONE": tscPasses, "FAILED": tscFails("x")}[word]+"\n")
		b.until("the build", func() bool { return strings.Contains(b.listed("j").Reason, fmt.Sprint("build ", number+1)) })
		b.agree("jobs", b.listedWord(), word)
		b.run("wait").refused("no job here")
		b.startHook("grok", agreeing, endOfTurn).wait().isSilent()
		b.agree("the build", lastWord(b.run([]string{"wait", "check"}[r.IntN(2)], "j", "--json").stdout), word)
	}
	code := r.IntN(2)
	b.put(builds, fmt.Sprintln("exit", code))
	result := "FAILED"
	if code == 0 {
		result = map[string]string{"DONE": "DONE", "FAILED": "UNKNOWN"}[word]
	}
	b.awaitEnd("j")
	b.agree("the end", b.next(r), result)
	b.agree("jobs", b.listedWord(), result)
}

// listedWord returns the verdict that the job's state in evt jobs stands for.
func (b *box) listedWord() string {
	switch state := b.listed("j").State; state {
	case "ready":
		return "DONE"
	case "stopped":
		return "FAILED"
	default:
		return strings.ToUpper(state)
	}
}

func (b *box) agree(who, got, want string) {
	b.Helper()
	if got != want {
		b.Fatalf("%s: got %s, want %s", who, got, want)
	}
}
