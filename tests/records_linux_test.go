//go:build realtools

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// mount mounts at a new folder of the box, until the test ends.
func (b *box) mount(source, name, kind string, flags uintptr, options string) {
	b.Helper()
	b.needRoot("mounting")
	b.must(os.MkdirAll(b.path(name), 0o700))
	b.must(unix.Mount(source, b.path(name), kind, flags, options))
	b.Cleanup(func() { _ = unix.Unmount(b.path(name), unix.MNT_DETACH) })
}

func TestDiskThatIsFullForAMoment(t *testing.T) {
	b := newBox(t)
	b.mount("tmpfs", "disk", "tmpfs", 0, "size=2m,mode=700")
	b.env = append(b.env, "EVT_DIR="+b.path("disk/evt"))
	chatter := afterFile("full") + "until [ -e free ]; do seq 2000; sleep 0.05; done; "
	b.job(afterFile("full")+"seq 5000; echo FATAL: lost; echo .; "+afterFile("free"), "-d", "--name", "failing", "--failed", "FATAL").wait()
	b.job(chatter+"sleep 0.3; echo after the gap", "-d", "--name", "healthy", "--stall", "3s", "--kill").wait()
	b.job(afterFile("full")+"seq 5000; echo OSError: disk; exit 4", "-d", "--name", "ending").wait()
	b.bash("cat /dev/zero >disk/filler; touch full")

	b.run("wait", "failing").is("FAILED", 1).has("FATAL: lost\n", "no space left on device")
	b.run("wait", "ending").is("FAILED", 1).has("OSError: disk\n", "exit 4")
	b.run("wait", "healthy", "-t", "4").is("EXPIRED", 124)
	b.bash("rm disk/filler; touch free")
	b.run("wait", "healthy").is("DONE", 0).has("after the gap\n", "not saved")
	if log := b.read(b.listed("healthy").Log); !strings.Contains(log, "a gap") || !strings.HasSuffix(log, "after the gap\n") {
		t.Errorf("the log ends in %q", log[max(0, len(log)-200):])
	}
	b.run("wait", "healthy", "--failed", "ERROR").is("UNKNOWN", 3).has("missing")
	b.awaitEnd("failing")
	b.run("wait", "failing").is("FAILED", 1).has("FATAL: lost\n")
}

func TestFailedLineOutlastsTheLogsLimit(t *testing.T) {
	b := newBox(t)
	b.job(`echo FATAL: early; yes "$(printf %0999d 0)" | head -n 420000`, "-d", "--name", "a", "--failed", "FATAL", "--no-pty").wait()
	b.awaitEnd("a")
	b.run("wait", "a").is("FAILED", 1).has("FATAL: early\n")
}

func TestAWaitThatSawAllOfALongLogCanJudgeIt(t *testing.T) {
	b := newBox(t)
	b.serving("a", "echo begun")
	wait := b.start("wait", "a", "--match", "begun", "--failed", "FATAL")
	wait.await("begun")
	b.release("a", `yes "$(printf %0999d 0)" | head -n 280000`)
	wait.wait().is("DONE", 0)
	b.run("wait", "a", "--failed", "FATAL").is("UNKNOWN", 3).has("missing")
}

func TestSystemdTmpfilesSparesARunningJob(t *testing.T) {
	b := newBox(t)
	b.env = append(b.env, "EVT_DIR=", "HOME=/nonexistent/evt", "XDG_STATE_HOME=/dev/null/state")
	b.detach("train")
	decoy := fmt.Sprintf("evt-%d/decoy", os.Getuid())
	b.write(decoy, "")
	b.write("clean.conf", fmt.Sprintf("e %s/evt-%d - - - 1s\n", b.dir, os.Getuid()))
	b.until("the cleaner to delete what is as old as the record", func() bool {
		b.launch(b.command(b.need("systemd-tmpfiles"), "--clean", b.path("clean.conf"))).wait()
		_, err := os.Stat(b.path(decoy))
		return err != nil
	})
	b.job("true", "--name", "train").wait().refused("is running")
	b.release("train", "echo saved")
	b.run("wait", "train").is("DONE", 0).shows("saved\n")
}

func TestReaderThatCannotWriteToTheStateFolder(t *testing.T) {
	b := newBoxWithoutEvtDir(t)
	b.needRoot("a mount namespace")
	sandboxed := func(command string) result {
		script := `mount --bind -o ro "$HOME" "$HOME" && mkdir -p "$TMPDIR/claude-0" && TMPDIR=$TMPDIR/claude-0 ` + command
		return b.inNamespace("--mount-proc", script).wait()
	}
	script := "echo ready; " + afterFile("one") + "echo ERROR one; echo .; " + afterFile("two") + "echo ERROR two; echo .; sleep 600"
	b.job(script, "-d", "--name", "web", "--done", "ready", "--failed", "ERROR").wait()
	sandboxed("evt wait web").is("DONE", 0)
	sandboxed("evt wait web -t 0.3").is("EXPIRED", 124)
	b.run("wait", "web", "-t", "0.3").is("EXPIRED", 124)
	b.write("one", "")
	sandboxed("evt wait web").is("FAILED", 1).has("ERROR one\n")
	// The keeper has seen the reader's position, or this would only be counted.
	b.write("two", "")
	sandboxed("evt wait web").is("FAILED", 1).has("ERROR two\n")
	sandboxed("evt run --name web -- true").refused("is running")
	sandboxed("evt stop web").is("DONE", 0)
	b.awaitNothingLeft()
}

func TestRecordOfAnotherUserIsRefused(t *testing.T) {
	b := newBox(t)
	b.needRoot("giving a file away")
	job := b.detach("a")
	const nobody = 65534
	b.must(os.Chown(b.record("a"), nobody, nobody))
	for _, args := range []string{"wait a", "stop a", "run --name a true"} {
		b.run(strings.Fields(args)...).refused("another user", b.record("a"))
	}
	if !job.Alive() {
		t.Error("the job died")
	}
}

func TestJobsOfAKeeperOfFormat1GoOn(t *testing.T) {
	b := newBoxWithoutEvtDir(t)
	b.buildRelease("fbe5aed")
	old := func(name, script string, flags ...string) {
		args := append(append([]string{"run", "-d", "--name", name}, flags...), "--", "sh", "-c", script)
		b.launch(b.command(b.path("old-evt"), args...)).wait().is("STARTED", 0)
	}
	old("train", afterFile("go")+"echo loss=nan; echo .; "+afterFile("end"), "--failed-if", "loss == nan")
	old("web", "echo ready; sleep 600", "--done", "ready")

	b.job("true", "--name", "train").wait().refused("is running")
	b.launch(b.command(b.path("old-evt"), "wait", "web")).wait().is("DONE", 0)
	b.awaitState("web", "ready")
	standing := b.start("jobs", "--watch")
	b.write("go", "")
	b.write("end", "")
	standing.await("FAILED: train: ")
	b.run("wait", "train").is("FAILED", 1).has("loss=nan\n", "status 0")
	b.run("stop", "web").is("DONE", 0)
	b.awaitState("web", "stopped")
}
