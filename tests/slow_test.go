//go:build realtools

package tests

import (
	"strings"
	"testing"
)

// These tests sit out a real timer, or write hundreds of megabytes.

func TestLateFileIsReadFromItsStartAfterOneNote(t *testing.T) {
	b := newBox(t)
	r := b.follow("new/app.log")
	r.await("(… new/app.log does not exist")
	b.write("new/app.log", "first\n")
	r.await("first\n")
	if got := r.stop().shows("first\n"); strings.Count(got.stdout, "(…") != 1 {
		t.Errorf("got %s", got.stdout)
	}
}

func TestOutputPastTheLogsLimit(t *testing.T) {
	b := newBox(t)
	const big = `echo first; yes "$(printf %0999d 0)" | head -n 140000; echo middle; yes "$(printf %0999d 0)" | head -n 270000; echo last`
	b.job(big, "-e", "^[a-z]", "--no-pty", "--name", "a").wait().is("DONE", 0).has("first\n", "middle\n", "last\n", "evt logs a").lacks("missed")
	b.job(big, "-d", "--name", "b").wait()
	b.awaitState("b", "done")
	b.run("wait", "b", "-e", "^[a-z]").is("DONE", 0).has("last\n", "no longer kept").lacks("first")
}

func TestJobThatOutlastsASignalIsKilledWhereNobodyCanSignalAgain(t *testing.T) {
	b := newBox(t)
	r := b.job("trap : TERM; echo $$ >pids; while :; do sleep 0.1; done")
	if job := b.processesIn("pids", 1)[0]; r.stop().exit != 143 || job.Alive() {
		t.Error("the job is still there")
	}
}

func TestStopLeavesNoDescendant(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.job(`trap 'exit 0' TERM; `+tree, "-d", "--name", "web").wait()
	family, r := b.processesIn("pids", 5), b.start("wait", "web")
	b.run("stop", "web").is("DONE", 0)
	for _, id := range family {
		if id.Alive() {
			t.Errorf("pid %d outlived the stop", id.Pid)
		}
	}
	r.wait().is("FAILED", 1).has("stopped")
	b.run("stop", "web").is("DONE", 0).has("had ended")

	b.job("setsid sleep 600 >&- 2>&- & echo $! >daemon", "--name", "web").wait().is("DONE", 0)
	if daemon := b.processesIn("daemon", 1)[0]; b.run("stop", "web").exit != 0 || daemon.Alive() {
		t.Error("the daemon outlived the stop")
	}
}
