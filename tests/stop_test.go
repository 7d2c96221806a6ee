package tests

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	agenthost "evt/internal/agent/host"
	"evt/internal/sys/proc"
)

func (b *box) mustBeGone(ids ...proc.Identity) {
	b.Helper()
	for _, id := range ids {
		if id.Alive() {
			b.Errorf("pid %d is left", id.Pid)
		}
	}
}

func (b *box) mustBeAlive(id proc.Identity) {
	b.Helper()
	if !id.Alive() {
		b.Errorf("pid %d was stopped", id.Pid)
	}
}

// onlyJob returns the id of the box's only job.
func (b *box) onlyJob() string {
	b.Helper()
	return filepath.Base(filepath.Dir(b.recordFile("*", "status.json")))
}

func TestStopGoesOnPastAnUnknownName(t *testing.T) {
	b := newBox(t)
	db := b.detach("db")
	b.run("stop", "api", "db").refused("no job api", "db is stopped")
	b.mustBeGone(db)
	b.run("stop", "api").refused("no job api")
}

func TestStopTakesAJobNamedTwiceOnce(t *testing.T) {
	b := newBox(t)
	b.detach("db")
	if got := b.run("stop", "db", "db").is("DONE", 0); strings.Count(got.stdout, "db") != 1 {
		t.Errorf("got %q", got.stdout)
	}
}

func TestStopRefusesWhatItCannotDo(t *testing.T) {
	b := newBox(t)
	db := b.detach("db")
	b.run("stop").refused("name the jobs", "--all")
	b.run("stop", "--all", "db").refused("--all")
	b.run("stop", "--grace", "soon", "db").refused("--grace")
	b.mustBeAlive(db)
}

func TestStopAllIsForThisProject(t *testing.T) {
	b := newBox(t)
	b.run("stop", "--all").is("DONE", 0).has("no job")
	b.job("true", "--name", "built").wait().is("DONE", 0)
	b.awaitNothingLeft()
	api := b.detach("api")
	db := b.detach("db")
	b.job("sleep 600 >/dev/null 2>&1 & echo $! >left", "--name", "launcher").wait().is("DONE", 0)
	left := b.processesIn("left", 1)[0]
	b.job("sleep 600 >/dev/null 2>&1 & echo $! >shared").wait().is("DONE", 0)
	shared := b.processesIn("shared", 1)[0]
	b.bash(`mkdir other; cd other; evt run -d --name db -- sh -c 'echo $$ >pid; exec sleep 600'`).is("STARTED", 0)
	other := b.processesIn("other/pid", 1)[0]

	b.run("stop", "--all").is("DONE", 0).has("api is stopped", "db is stopped", "1 ended, unnamed job").lacks("built")
	b.mustBeGone(api, db, left)
	b.mustBeAlive(other)
	b.mustBeAlive(shared)
}

func TestWhatAJobLeftIsMentionedAndStopped(t *testing.T) {
	b := newBox(t)
	b.job("nohup sleep 600 & echo $! >pid", "--name", "b").wait().is("DONE", 0).has("still runs")
	left := b.processesIn("pid", 1)
	b.run("stop", "b").is("DONE", 0).has("exit 0", "left running is stopped").lacks("already")
	b.mustBeGone(left...)
	b.run("stop", "b").is("DONE", 0).has("had ended already (done, exit 0)")
	b.run("wait", "b").is("DONE", 0)
}

func TestStopEndsWhatAnEarlierRunOfTheNameLeft(t *testing.T) {
	b := newBox(t)
	for range 2 {
		b.job("sleep 600 >/dev/null 2>&1 & echo $! >>pids", "--name", "b").wait().is("DONE", 0)
	}
	left := b.processesIn("pids", 2)
	latest := b.detach("b")
	b.run("stop", "b").is("DONE", 0).has("b is stopped", "2 earlier runs")
	b.mustBeGone(append(left, latest)...)
}

func TestStopEndsAnUnnamedJobsDaemon(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.job(`setsid sh -c 'echo $$ >pid; exec sleep 600' >/dev/null 2>&1 &`).wait().is("DONE", 0).has("still run")
	daemon := b.processesIn("pid", 1)
	b.run("stop", b.onlyJob()).is("DONE", 0).has("left running is stopped")
	b.mustBeGone(daemon...)
}

func TestANamedJobOutlivesTheJobThatStartedIt(t *testing.T) {
	b := newBox(t)
	b.write("inner.sh", "echo $$ >inner; exec sleep 600")
	b.job("evt run -d --name inner -- sh inner.sh; echo $$ >outer; sleep 600", "-d", "--name", "outer").wait().is("STARTED", 0)
	outer := b.processesIn("outer", 1)
	inner := b.processesIn("inner", 1)[0]
	b.run("stop", "outer").is("DONE", 0)
	b.mustBeGone(outer...)
	b.mustBeAlive(inner)
	b.run("stop", "inner").is("DONE", 0).has("inner is stopped")

	b.job("evt run -d --name inner -- sleep 600 >/dev/null").wait().is("DONE", 0).lacks("still run")
}

func TestAnUnnamedJobEndsWithTheJobThatStartedIt(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.write("inner.sh", "echo $$ >inner; echo ready; exec sleep 600")
	b.job("evt run --done ready -- sh inner.sh; echo $$ >outer; sleep 600", "-d", "--name", "outer").wait().is("STARTED", 0)
	b.processesIn("outer", 1)
	inner := b.processesIn("inner", 1)
	b.run("stop", "outer").is("DONE", 0)
	b.mustBeGone(inner...)
}

func TestGraceEndsTheWaitForAParent(t *testing.T) {
	b := newBox(t)
	// Under this name the shell is not paused, so it is a parent that catches TERM and waits for its child.
	b.bash("ln -s /bin/bash parent")
	script := `trap : TERM; sleep 600 & echo $! >pid; until wait; do [ "$(jobs -r)" ] || break; done`
	b.run("run", "-d", "--name", "p", "--", "./parent", "-c", script).is("STARTED", 0)
	child := b.processesIn("pid", 1)
	b.run("stop", "--grace", "0.1", "p").is("DONE", 0).has("p is stopped").lacks("KILL")
	b.mustBeGone(child...)
}

func TestASecondStopMayShortenTheGrace(t *testing.T) {
	b := newBox(t)
	b.bash("ln -s /bin/bash parent")
	script := `trap 'echo got >term' TERM; sleep 600 & echo $! >pid; until wait; do [ "$(jobs -r)" ] || break; done`
	b.run("run", "-d", "--name", "p", "--", "./parent", "-c", script).is("STARTED", 0)
	b.processesIn("pid", 1)
	first := b.start("stop", "--grace", "1h", "p")
	b.awaitFile("term", "got")
	b.run("stop", "--grace", "0", "p").is("DONE", 0)
	first.wait().is("DONE", 0)
}

func TestAnInterruptedStopGoesOn(t *testing.T) {
	b := newBox(t)
	b.job(saver, "-d", "--name", "train", "--log", "job.log").wait().is("STARTED", 0)
	job := b.processesIn("pids", 1)
	stop := b.start("stop", "train")
	b.awaitFile("job.log", "saving")
	stop.signal(syscall.SIGTERM).wait().is("INTERRUPTED", 143).has("still being stopped")
	b.write("go", "")
	b.awaitGone(job)
	b.awaitFile("job.log", "saved")
}

func TestKillSaysThatKillWasNeeded(t *testing.T) {
	b := newBox(t)
	b.job(`trap "" TERM; echo $$ >pid; echo FATAL; exec sleep 600`, "--failed", "FATAL", "--kill").wait().is("FAILED", 1)
	b.mustBeGone(b.processesIn("pid", 1)...)
	b.run("wait", b.onlyJob()).is("FAILED", 1).has("FATAL", "KILL was needed")
}

func TestStopAllInAConversationSparesTheJobsOfOthers(t *testing.T) {
	b := newBox(t)
	others := b.detach("others")
	b.env = append(b.env, agenthost.All[0].Variable+"=ours")
	ours := b.detach("ours")
	b.run("stop", "--all").is("DONE", 0).has("ours is stopped", "left alone: 1 job")
	b.mustBeGone(ours)
	b.mustBeAlive(others)
}
