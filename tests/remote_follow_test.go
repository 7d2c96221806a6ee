package tests

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// followFar starts a watch through a link, and waits until it would miss no line.
func (b *box) followFar(link string, args ...string) *running {
	b.Helper()
	before := b.read("far.evt")
	watch := b.start(slices.Concat([]string{"follow", "--on", link, "--state", "far.evt"}, args)...)
	b.until("the starting point", func() bool { return b.read("far.evt") != before || !watch.alive() })
	return watch
}

func TestFarFollowJudgesAsLocalFollowDoes(t *testing.T) {
	const crash = "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\nRuntimeError: CUDA out of memory\n"
	for name, c := range map[string]struct {
		flags, last, doneFile, word string
		exit                        int
		shows                       string
	}{
		"done line with no end": {flags: "--done finished", last: "finished", word: "DONE", shows: "finished"},
		"crash":                 {flags: "--done finished", last: crash, word: "FAILED", exit: 1, shows: "CUDA out of memory"},
		"silent death":          {flags: "--done finished", word: "FAILED", exit: 1, shows: "no error message"},
		"no sign":               {last: crash, word: "UNKNOWN", exit: 3, shows: "ends in a crash report"},
		"line begun before":     {flags: "--failed-if loss==nan", last: "nan\n", word: "FAILED", exit: 1, shows: "loss=nan"},
		"marker":                {flags: "--done-file a.done", doneFile: "a.done", word: "DONE", shows: "a.done"},
		"no marker":             {flags: "--done-file a.done", word: "FAILED", exit: 1, shows: "a.done does not exist"},
		"marker after a crash":  {flags: "--done-file a.done", doneFile: "a.done", last: "\n" + crash, word: "UNKNOWN", exit: 3, shows: "crash"},
		"document":              {flags: "--done-file a.json", doneFile: "a.json {}", word: "DONE", shows: "a.json"},
		"half a document":       {flags: "--done-file a.json", doneFile: "a.json {", word: "FAILED", exit: 1, shows: "not whole JSON"},
		"table":                 {flags: "--done-file a.csv", doneFile: "a.csv 1,2", word: "UNKNOWN", exit: 3, shows: "cannot tell"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			worker := b.worker()
			b.write("it's work/a.log", "step 1\nloss=")
			watch := b.followFar(nearby, append(strings.Fields(c.flags), "--cwd", "it's work", "a.log", "--pid", worker.pid())...)
			if strings.HasPrefix(c.last, "Traceback") {
				b.append("it's work/a.log", "1\n")
			}
			b.append("it's work/a.log", c.last)
			if file, text, _ := strings.Cut(c.doneFile, " "); file != "" {
				b.write("it's work/"+file, text)
			}
			worker.kill()
			watch.wait().is(c.word, c.exit).has(c.shows)
			b.awaitNothingLeftThere()
		})
	}
}

func TestFarFollowSaysWhatItCannotFollow(t *testing.T) {
	b := newBox(t)
	b.write("folder/a.log", "")
	b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
	follow := func(args ...string) result { return b.run(append([]string{"follow", "--on", nearby}, args...)...) }
	follow("trian.log").is("UNKNOWN", 3).has(b.path("trian.log"), "no such file")
	follow("folder").is("UNKNOWN", 3).has("not a regular file")
	follow("pipe").is("UNKNOWN", 3).has("not a regular file")
	follow("a.log", "--cwd", "wrok").is("UNKNOWN", 3).has("no such folder")
	follow("folder/a.log", "--pid", b.deadPid()).is("UNKNOWN", 3).has("not found")
	follow("*.log").refused("no pattern")
	follow("a.log.gz").refused("compressed")
	follow("a", "b", "--done", "x", "--need", "all").refused("no --need")
	follow("--done-file", "a.done").refused("--pid")
	b.run("follow", "--cwd", "folder", "a.log").refused("--on")
	b.run("follow", "--on", "false x", "a.log").is("UNKNOWN", 3).has("the link ended")
}

func TestFarFollowTakesOldLinesOnlyIfTold(t *testing.T) {
	b := newBox(t)
	b.write(".home/a.log", "listening\n"+numbered("request %d", 1, 40_000)+"FATAL\n")
	follow := func(args ...string) result {
		return b.run(append([]string{"follow", "--on", nearby, "~/a.log", "--done", "listening"}, args...)...)
	}
	follow().is("UNKNOWN", 3).has("listening\n", "before the watch began")
	follow("--from", "start").is("DONE", 0)
	follow("--from", "start", "--failed", "FATAL").is("FAILED", 1).has("after the last done line")
	follow("--from", "end", "--failed", "FATAL", "--stall", "300ms").is("STALLED", 4).has("buffering").lacks("FATAL")
}

func TestFarFollowNotesEachKindOfRotationAsAGap(t *testing.T) {
	for name, rotate := range map[string]func(*box){
		"renamed":               func(b *box) { b.write("new", "step 1\nfinished\n"); b.rename("new", "a.log") },
		"truncated":             func(b *box) { b.write("a.log", "finished\n") },
		"truncated and regrown": func(b *box) { b.write("a.log", numbered("other %d", 1, 9)+"finished\n") },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.write("a.log", numbered("step %d", 1, 3))
			flags := []string{"a.log", "--done", "finished", "--failed", "FATAL"}
			b.followFar(nearby, flags...).stop()
			rotate(b)
			b.followFar(nearby, flags...).wait().is("UNKNOWN", 3).has("rotated or truncated", "finished\n", "a failed one among them")
		})
	}
}

func TestFarFollowGoesOnFromItsState(t *testing.T) {
	b := newBox(t)
	b.write("a.log", "ERROR old\n")
	b.write("b.log", "")
	flags := []string{"a.log", "b.log", "--match", "ERROR", "--once"}
	watch := b.followFar(nearby, flags...)
	b.append("a.log", "ERROR one\nERR")
	watch.wait().has("a.log: ERROR one").lacks("old")
	b.append("a.log", "OR two\n")
	b.followFar(nearby, flags...).wait().has("a.log: ERROR two").lacks("one")
	b.run("follow", "--on", "env FAR=2", "--state", "far.evt", "a.log", "b.log").refused("other sources")
}

func TestFarFollowOfALinkThatStaysLost(t *testing.T) {
	b := newBox(t)
	b.write("a.log", "")
	watch := b.followFar(b.breakable(), "a.log", "--done", "x", "--grace", "300ms")
	b.cutLinks()
	watch.wait().is("UNKNOWN", 3).has("no link", "no route to far")
}

func TestFarFollowDoesNotTakeAnotherMachinesPidForADeath(t *testing.T) {
	b := newBox(t)
	b.write("a.log", "")
	b.write("machine", "login1\n")
	b.program("uname", "cat machine")
	worker := b.worker()
	watch := b.followFar(b.breakable(), "a.log", "--done", "x", "--pid", worker.pid(), "--grace", "3s")
	b.write("machine", "login2\n")
	b.cutLinks()
	worker.kill()
	b.must(os.Remove(b.path("down")))
	watch.wait().is("UNKNOWN", 3).has("now leads to login2")
}

func TestFarWorkersAreOneWait(t *testing.T) {
	b := newBox(t)
	workers := map[string]*running{"a": b.worker(), "b": b.worker()}
	for name, worker := range workers {
		b.write("work/"+name+".log", "step 1\n")
		b.run("follow", "-d", "--name", name, "--on", nearby, "--cwd", "work", name+".log",
			"--pid", worker.pid(), "--done-file", name+".done", "--from", "start").is("STARTED", 0)
	}
	b.write("work/a.done", "")
	workers["a"].kill()
	b.run("wait", "a").is("DONE", 0)
	b.append("work/b.log", "RuntimeError: CUDA out of memory\n")
	workers["b"].kill()
	b.run("wait", "a", "b").is("FAILED", 1).has("CUDA out of memory", "b.done does not exist")
}
