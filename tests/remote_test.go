package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"evt/internal/sys/proc"
)

// nearby is a link that stays on this machine.
const nearby = "env FAR=1"

func TestPollRunsItsProbeThroughALink(t *testing.T) {
	b := newBox(t)
	b.write("work/state", "ready\n")
	b.run("poll", "--on", nearby, "--cwd", "work", "--done", "^1 ready", "--", "sh", "-c", `echo $FAR $(cat state)`).is("DONE", 0)
	b.run("poll", "--on", nearby, "--failed", "broken", "--", "sh", "-c", "echo broken; exit 255").is("FAILED", 1)
	b.run("poll", "--on", nearby, "--done", "x", "--", "sqeueu").is("UNKNOWN", 3).has("sqeueu: no such program")
	b.run("poll", "--on", "true -i", "--done", "x", "--", "true").is("UNKNOWN", 3).has("standard input")
	b.run("poll", "--on=-oProxyCommand=x", "--done", "x", "--", "true").refused("cannot start with -")
	b.run("poll", "--on", "", "--done", "x", "--", "true").refused("--on is empty")
}

func TestProbeThatTimesOutIsKilledOnTheFarSide(t *testing.T) {
	b := newBox(t)
	b.run("poll", "--on", nearby, "--probe-timeout", "200ms", "--grace", "1ms", "--every", "1ms", "--done", "x", "--", "sleep", "600").
		is("UNKNOWN", 3).has("timed out after 200ms")
	b.awaitNothingLeft()
}

// keepers returns the box's keepers.
func (b *box) keepers() (ids []proc.Identity) {
	for _, pid := range b.leftovers() {
		if strings.HasPrefix(b.read(fmt.Sprintf("/proc/%d/cmdline", pid)), proc.KeeperName) {
			ids = append(ids, proc.Identify(pid))
		}
	}
	return ids
}

// endKeepers is what a shutdown or a crash of this machine does to remote jobs.
func (b *box) endKeepers(signal syscall.Signal) {
	b.Helper()
	keepers := b.keepers()
	for _, keeper := range keepers {
		_ = syscall.Kill(keeper.Pid, signal)
	}
	b.awaitGone(keepers)
}

// farFolders returns the folders of remote jobs, on a far side whose TMPDIR is the box.
func (b *box) farFolders() []string {
	folders, _ := filepath.Glob(b.path("evt-????????????????"))
	return folders
}

func (b *box) awaitNothingLeftThere() {
	b.Helper()
	b.awaitNothingLeft()
	if folders := b.farFolders(); len(folders) > 0 {
		b.Errorf("left behind: %v", folders)
	}
}

// breakable returns a link that stays on this machine, and fails while the file "down" exists.
func (b *box) breakable() string {
	b.needLinux()
	b.program("link", `if [ -e down ]; then echo no route to far >&2; exit 255; fi; echo $$ >>links; exec "$@"`)
	return "link env"
}

func (b *box) cutLinks() {
	b.write("down", "")
	for _, link := range b.processesIn("links", 1) {
		if link.Alive() {
			_ = syscall.Kill(link.Pid, syscall.SIGKILL)
		}
	}
	b.write("links", "")
}

func (b *box) mendLinks() { b.must(os.Remove(b.path("down"))) }

const untilGo = "until [ -e go ]; do sleep .05; done"

// startFar starts the job "far", and returns its process.
func (b *box) startFar(link, script string, flags ...string) []proc.Identity {
	b.Helper()
	args := slices.Concat([]string{"run", "-d", "--name", "far", "--on", link}, flags, []string{"--", "sh", "-c", "echo $$ >pid; " + script})
	b.run(args...).is("STARTED", 0)
	return b.processesIn("pid", 1)
}

func TestCwdNamesALocalFolder(t *testing.T) {
	b := newBox(t)
	b.write("it's work/state", "ready\n")
	b.run("run", "--cwd", "it's work", "--", "cat", "state").is("DONE", 0).shows("ready\n")
	b.run("poll", "--cwd", "it's work", "--done", "ready", "--", "cat", "state").is("DONE", 0)
	b.run("run", "--cwd", "it's work", "--ready", "test -e up", "--kill", "--", "sh", "-c", "touch up; sleep 600").is("DONE", 0)
	b.run("run", "--cwd", "wrok", "--", "true").is("UNKNOWN", 3).has("wrok")
}

func TestRemoteJobRefusesWhatCannotWork(t *testing.T) {
	b := newBox(t)
	b.run("run", "--on=-oProxyCommand=x", "--", "true").refused("cannot start with -")
	b.filter("echo script", "run", "--on", nearby, "--", "sh", "-s").refused("no standard input")
	b.run("run", "--grace", "1m", "--", "true").refused("--on")
	b.run("run", "--on", nearby, "--port", "3000", "--", "true").refused("--ready")
	b.run("run", "--on", nearby, "--http", "http://127.0.0.1:3000/", "--", "true").refused("--ready")
	b.run("run", "--on", nearby, "--name", "a", "--cwd", "wrok", "--", "true").is("UNKNOWN", 3).has("no such folder")
	b.run("run", "--on", nearby, "--name", "a", "--", "pyhton").is("UNKNOWN", 3).has("pyhton: no such program")
	b.run("run", "--on", "dokcer exec", "--name", "a", "--", "true").is("UNKNOWN", 3).has("cannot run dokcer")
	b.run("run", "--on", nearby, "--name", "a", "--", "true").is("DONE", 0)
	b.run("wait", "a", "--port", "3000").refused("--ready")
}

func TestRemoteJobThatCannotBeRecordedIsNotStarted(t *testing.T) {
	b := newBox(t)
	b.write("file", "")
	b.env = append(b.env, "EVT_DIR="+b.path("file/records"))
	b.run("run", "--on", nearby, "--", "touch", "ran").is("UNKNOWN", 3).has("unrecorded")
	b.awaitNothingLeftThere()
	if _, err := os.Stat(b.path("ran")); err == nil {
		t.Error("it ran")
	}
}

func TestReadyRunsBehindTheLink(t *testing.T) {
	b := newBox(t)
	b.write("work/.keep", "")
	b.run("run", "--on", nearby, "--cwd", "work", "--name", "db", "--ready", `test -e "up$FAR"`, "--", "sh", "-c", "touch up1; sleep 600").is("DONE", 0)
	b.run("wait", "db", "--ready", `test -e "./up$FAR"`).is("DONE", 0)
	b.run("stop", "db").is("DONE", 0)
	b.awaitNothingLeftThere()
}

func TestSignalToAnUnnamedRunReachesTheRemoteJob(t *testing.T) {
	b := newBox(t)
	run := b.start("run", "--on", nearby, "--", "sh", "-c", "trap 'touch saved; exit' TERM; echo $$ >pid; sleep 600 & wait")
	job := b.processesIn("pid", 1)
	run.stop()
	b.awaitGone(job)
	if _, err := os.Stat(b.path("saved")); err != nil {
		t.Error(err)
	}
	b.awaitNothingLeftThere()
}

func TestLostLinkIsToldOnceAndTheTrueVerdictFollows(t *testing.T) {
	b := newBox(t)
	job := b.startFar(b.breakable(), "echo one; "+untilGo+"; echo two", "--grace", "100ms")
	b.cutLinks()
	b.run("wait", "far").is("UNKNOWN", 3).has("no route to far", "evt wait far")
	b.write("go", "")
	b.awaitGone(job)
	b.run("wait", "far", "-t", "300ms", "--stall", "50ms").is("EXPIRED", 124).has("no route to far")
	b.mendLinks()
	b.run("wait", "far").is("DONE", 0).shows("one\ntwo\n")
	b.awaitNothingLeftThere()
}

func TestRemoteJobOutlivesAShutdownAndKeepsItsName(t *testing.T) {
	b := newBox(t)
	job := b.startFar(b.breakable(), "echo one; "+untilGo+"; echo loss=nan", "--failed-if", "loss == nan", "--log", "copy")
	b.awaitFile("copy", "one")
	watch := b.start("wait", "far", "--match", "one")
	watch.await("one")
	b.endKeepers(syscall.SIGTERM)
	watch.wait().is("UNKNOWN", 3).has("may well be running", "evt wait far")
	b.run("run", "--name", "far", "--", "true").refused("far is running")
	if b.run("jobs").has("unknown"); len(b.keepers()) > 0 {
		t.Error("evt jobs has run the link")
	}
	b.write("go", "")
	b.awaitGone(job)
	b.run("wait", "far").is("FAILED", 1).has("loss=nan")
	b.awaitNothingLeftThere()
	if got := b.read("copy"); got != "one\nloss=nan\n" {
		t.Errorf("got %q", got)
	}
}

func TestServerThatDiedWithoutAKeeperIsNotReady(t *testing.T) {
	b := newBox(t)
	job := b.startFar(b.breakable(), untilGo+"; exit 9", "--ready", "test -e pid")
	b.awaitState("far", "ready")
	b.endKeepers(syscall.SIGKILL)
	b.write("go", "")
	b.awaitGone(job)
	b.until("the end of its output", func() bool { return len(b.leftovers()) == 0 })
	b.run("wait", "far").is("FAILED", 1).has("exit 9")
}

func TestCheckAndLogsStartANewKeeper(t *testing.T) {
	b := newBox(t)
	b.startFar(b.breakable(), untilGo+"; echo step 2; sleep 600")
	b.endKeepers(syscall.SIGKILL)
	b.run("check", "far").is("PENDING", 6)
	b.endKeepers(syscall.SIGKILL)
	b.write("go", "")
	b.awaitFile(filepath.Join(b.farFolders()[0], "output"), "step 2")
	b.run("logs", "far").shows("step 2\n")
	b.endKeepers(syscall.SIGKILL)
	b.run("stop", "--all").is("DONE", 0).has("far is stopped")
	b.awaitNothingLeftThere()
}

func TestListingOfARemoteJobHasNoPasswordAndNoMadeUpStatus(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.startFar("env DB_PASSWORD=hunter2", "sleep 600")
	b.endKeepers(syscall.SIGKILL)
	b.must(os.RemoveAll(b.farFolders()[0]))
	b.run("wait", "far").is("UNKNOWN", 3).has("is gone")
	b.run("jobs", "--json").has(`"on":"env DB_PASSWORD=`).lacks("hunter2", `"status"`)
}

func TestStopLeavesAResultThatCameUnseen(t *testing.T) {
	b := newBox(t)
	job := b.startFar(b.breakable(), untilGo)
	b.endKeepers(syscall.SIGKILL)
	b.write("go", "")
	b.awaitGone(job)
	b.run("stop", "far").is("DONE", 0)
	b.run("wait", "far").is("DONE", 0).has("exit 0")
}

func TestStopEndsWhatARemoteJobHasLeft(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.run("run", "--on", nearby, "--name", "far", "--", "sh", "-c", "sleep 600 >/dev/null 2>&1 &").is("DONE", 0).has("1 process")
	b.run("stop", "far").is("DONE", 0)
	b.awaitNothingLeftThere()
}

func TestRecordedLinkIsNotRunFromAnotherHome(t *testing.T) {
	b := newBox(t)
	b.startFar(b.breakable(), untilGo)
	b.endKeepers(syscall.SIGKILL)
	links := b.read("links")
	// The record is now in a temporary folder, where this evt looks but does not write.
	b.env = append(b.env, "EVT_DIR=")
	b.run("wait", "far", "--ready", "true").is("UNKNOWN", 3).has("a new keeper was not started", "only an evt that writes its records there")
	b.run("stop", "far").is("UNKNOWN", 3)
	if b.read("links") != links {
		t.Error("the link was run")
	}
}

func TestLinkRecordedInASandboxIsNotRunOutside(t *testing.T) {
	b := newBox(t)
	outside := b.env
	b.env = append(slices.Clone(outside), "CODEX_SANDBOX=seatbelt")
	b.startFar(b.breakable(), untilGo)
	b.endKeepers(syscall.SIGKILL)
	b.write("go", "")
	inside := b.env
	b.env = outside
	b.run("wait", "far").is("UNKNOWN", 3).has("started in a sandbox")
	b.env = inside
	b.run("wait", "far").is("DONE", 0)
}
