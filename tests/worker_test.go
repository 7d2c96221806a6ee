package tests

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (b *box) worker() *running { b.Helper(); return b.launch(b.command("sleep", "600")) }

func (r *running) kill() { r.b.Helper(); r.signal(syscall.SIGKILL).wait() }

func (b *box) deadPid() string {
	b.Helper()
	w := b.worker()
	w.kill()
	return w.pid()
}

func TestSilentDeathIsFailedOnlyIfSuccessWasAwaited(t *testing.T) {
	for verdict, flags := range map[string][]string{"FAILED": {"--done", "finished"}, "UNKNOWN": {"--failed", "never"}} {
		t.Run(verdict, func(t *testing.T) {
			b := newBox(t)
			first, second := b.worker(), b.worker()
			b.write("train.log", "MemoryError: no room\n"+numbered("step %d", 1, 500))
			r := b.follow(append(flags, "train.log", "--pid", first.pid(), "--pid", second.pid(), "-e", "alone")...)
			first.kill()
			b.append("train.log", "alone\n")
			r.await("alone\n")
			b.append("train.log", "step 501 of")
			second.kill()
			r.wait().is(verdict, map[string]int{"FAILED": 1, "UNKNOWN": 3}[verdict]).has("MemoryError: no room\n", "step 501 of\n")
		})
	}
}

func TestLastWordsBeatTheDeath(t *testing.T) {
	b := newBox(t)
	w := b.worker()
	r := b.follow("train.log", "--pid", w.pid(), "--done", "finished")
	r.frozen(func() { b.write("train.log", "finished"); w.kill() })
	r.wait().is("DONE", 0)
}

func TestZombieIsDead(t *testing.T) {
	b := newBox(t)
	zombie := b.command("sleep", "600")
	b.must(zombie.Start())
	defer zombie.Wait() //nolint:errcheck // It was killed.
	r := b.follow("--pid", strconv.Itoa(zombie.Process.Pid), "--done-file", "final.json")
	b.must(zombie.Process.Kill())
	r.wait().is("FAILED", 1).has("final.json does not exist")
}

func TestAnotherUsersProcessIsAlive(t *testing.T) {
	newBox(t).asNobody("follow", "--pid", "1", "--done-file", "final.json", "-t", "0.3").wait().is("EXPIRED", 124)
}

func TestPidAbsentAtTheStartIsUnknownUnlessTheFilesDecide(t *testing.T) {
	b := newBox(t)
	args := []string{"follow", "--pid", b.deadPid(), "--done-file", "final.json", "--from", "start"}
	b.run(args...).is("UNKNOWN", 3).has("sandbox")
	b.write("final.json", "\ufeff{\"loss\": NaN, \"best\": -Infinity}\r\n")
	b.run(args...).is("DONE", 0)
}

func TestReusedPidIsNotTheJob(t *testing.T) {
	b := newBox(t)
	args := []string{"--pid", b.worker().pid(), "--done-file", "final.json"}
	b.follow(args...).stop()
	b.write("s.evt", strings.Replace(b.read("s.evt"), `"started":"`, `"started":"earlier`, 1))
	b.follow(args...).wait().is("FAILED", 1)
}

func TestHalfWrittenDoneFile(t *testing.T) {
	b := newBox(t)
	w := b.worker()
	args := []string{"--pid", w.pid(), "--done-file", "out/final.json"}
	r := b.follow(append(args, "-t", "2s")...)
	b.write("out/final.json", `{"loss":`)
	r.wait().is("EXPIRED", 124)
	before := b.read("s.evt")
	b.append("out/final.json", "1}")
	b.follow(args...).wait().is("DONE", 0)

	b.write("s.evt", before)
	b.write("out/final.json", `{"loss":`)
	w.kill()
	b.follow(args...).wait().is("FAILED", 1).has("not complete JSON")
}

func TestOldDoneFileIsAmbiguous(t *testing.T) {
	b := newBox(t)
	b.write("result", "earlier run")
	b.follow("--done-file", "result").wait().is("UNKNOWN", 3).has("result", " ago", "--from start", "--from end")
	b.follow("--done-file", "result", "--from", "end", "-t", "1.5s").wait().is("EXPIRED", 124)
	b.follow("--done-file", "result", "--from", "start", "-t", "1.5s").wait().is("EXPIRED", 124)
	b.write("result", "this run")
	b.follow("--done-file", "result").wait().is("DONE", 0)
}

func TestOldVerdictLineIsAmbiguous(t *testing.T) {
	b := newBox(t)
	b.write("job.log", "finished early\n"+numbered("step %d", 1, 900000))
	args := []string{"job.log", "--done", "finished"}
	b.follow(args...).wait().is("UNKNOWN", 3).shows("finished early\n").has(" ago", "--from start", "--from end")
	b.follow(append(args, "--from", "start")...).wait().is("DONE", 0).shows("finished early\n")
	b.must(os.Remove(b.path("s.evt")))
	r := b.follow(append(args, "--from", "end")...)
	b.append("job.log", "finished now\n")
	r.wait().is("DONE", 0).shows("finished now\n")
}

func TestFromEndKeepsAnEarlierRunOutOfTheCause(t *testing.T) {
	b := newBox(t)
	w := b.worker()
	b.write("job.log", "ValueError: earlier run\n")
	args := []string{"job.log", "--from", "end", "--pid", w.pid(), "--done", "finished", "-e", "Error"}
	r := b.follow(args...)
	b.append("job.log", "KeyError: this run\n")
	r.await("KeyError")
	r.stop()
	w.kill()
	b.follow(args...).wait().is("FAILED", 1).shows("KeyError: this run\n")
}
