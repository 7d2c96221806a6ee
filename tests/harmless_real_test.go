//go:build realtools

package tests

import "testing"

func TestAScriptThatUsesItsTerminalPasses(t *testing.T) {
	const script = `set -e; [ -t 1 ]; tput bold; tput setaf 2; tput cup 1 1; clear; echo "ok $TERM ${CI-no CI}"; tput sgr0`
	b := newBox(t)
	b.need("tput")
	b.run("run", "--stall", "10m", "--", "bash", "-c", script).is("DONE", 0).shows("ok dumb no CI\n")
	b.run("run", "-d", "--name", "t", "--failed", "FATAL", "--", "bash", "-c", script).is("STARTED", 0)
	b.run("wait", "t").is("DONE", 0)
}

func TestALockIsHeldAsLongAsTheJobHoldsIt(t *testing.T) {
	b := newBox(t)
	b.need("flock")
	b.write("job", gated("a"))
	b.bash(`exec 9>lock; flock 9; evt run -d --name a -- sh job`).is("STARTED", 0)
	b.processesIn("a.pid", 1)
	locked := func() bool { return b.bash("flock -n lock true").exit != 0 }
	if !locked() {
		t.Error("the job has lost the lock")
	}
	b.release("a", "exec sleep 600 9>&-")
	b.until("the lock to be free", func() bool { return !locked() })
}

func TestMakesJobserverReachesTheJob(t *testing.T) {
	b := newBox(t)
	// Each target waits for the other, so they pass only if they run at once.
	b.write("Makefile", "all:\n\t+evt run -t 30 -- $(MAKE) a b\n"+
		"a:\n\ttouch a.on; until [ -e b.on ]; do sleep 0.02; done\n"+
		"b:\n\ttouch b.on; until [ -e a.on ]; do sleep 0.02; done\n")
	b.bash(b.need("make")+" -s -j3").is("DONE", 0).lacks("jobserver")
}
