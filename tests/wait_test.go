package tests

import (
	"fmt"
	"strings"
	"testing"
)

// serving starts a gated job that prints some lines first.
func (b *box) serving(name, first string, flags ...string) {
	b.Helper()
	b.job(first+"; "+gated(name), append(flags, "-d", "--name", name)...).wait().is("STARTED", 0)
}

func TestAReadyJobThatFailsAmongOthersFailsTheWait(t *testing.T) {
	for name, c := range map[string]struct {
		runFlags, waitFlags []string
		then                string
	}{
		"by its exit":            {runFlags: []string{"--done", "ready"}, then: "echo boom; exit 1"},
		"by the run's own sign":  {runFlags: []string{"--done", "ready", "--failed", "boom"}, then: "echo boom; " + gated("end")},
		"by the wait's own sign": {runFlags: []string{"--done", "ready"}, waitFlags: []string{"--failed", "boom"}, then: "echo boom; " + gated("end")},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.serving("web", "echo ready", c.runFlags...)
			b.awaitState("web", "ready")
			b.serving("test", "echo begun")
			wait := b.start(append([]string{"wait", "web", "test", "--match", "begun"}, c.waitFlags...)...)
			wait.await("begun")
			b.release("web", c.then)
			wait.wait().is("FAILED", 1).has("web: boom", "test: running")
			b.run("stop", "--all").is("DONE", 0)
		})
	}
}

func TestAReadyJobAmongOthersIsDoneOnce(t *testing.T) {
	b := newBox(t)
	b.serving("web", "echo ready", "--done", "ready")
	b.job("true", "-d", "--name", "test").wait()
	b.run("wait", "web", "test").is("DONE", 0).has("web: done", "test: done")
	b.run("wait", "web", "-t", "0.3").is("EXPIRED", 124)
	b.run("stop", "web").is("DONE", 0)
}

func TestAWaitsFailedLineBeatsAStoredDone(t *testing.T) {
	b := newBox(t)
	b.serving("early", "echo boom; echo ready", "--done", "ready")
	b.serving("late", "echo ready", "--done", "ready")
	b.serving("calm", "echo ready; echo at port 1", "--done", "ready")
	for _, name := range []string{"early", "late", "calm"} {
		b.awaitState(name, "ready")
	}
	b.release("late", "echo boom; "+gated("end"))
	b.awaitLog("late", "boom")
	b.run("wait", "early", "--failed", "boom").is("FAILED", 1).has("boom\n")
	b.run("wait", "late", "--failed", "boom").is("FAILED", 1).has("boom\n")
	b.run("wait", "calm", "--failed", "boom").is("DONE", 0).shows("ready\nat port 1\n")
	b.run("stop", "--all").is("DONE", 0)
}

func TestAServerIsNotDoneOnceItHasPrintedAFailedLine(t *testing.T) {
	b := newBox(t)
	b.serving("web", "echo ready", "--done", "ready", "--failed", "boom")
	b.awaitState("web", "ready")
	b.release("web", "echo boom; "+gated("end"))
	b.until("the keeper to see the line", func() bool { return strings.Contains(b.read(b.recordFile("web", "status.json")), `"failure"`) })
	b.run("wait", "web").is("FAILED", 1)
	b.run("stop", "web").is("DONE", 0)
}

func TestAWaitsConfirmHoldsAgainstAStoredDone(t *testing.T) {
	b := newBox(t)
	b.serving("web", "echo ready", "--done", "ready")
	b.awaitState("web", "ready")
	b.run("wait", "web", "--confirm", "2", "-t", "0.5").is("EXPIRED", 124)
	b.release("web", "echo ready again; "+gated("end"))
	b.run("wait", "web", "--confirm", "2").is("DONE", 0).has("ready again")
	b.run("stop", "web").is("DONE", 0)
}

func TestAWaitsConfirmGoesOnWithTheRunsCount(t *testing.T) {
	b := newBox(t)
	b.job("echo ready; "+gated("web"), "--name", "web", "--done", "ready").wait().is("DONE", 0)
	b.run("wait", "web", "--done", "ready", "--confirm", "3", "-t", "0.5").is("EXPIRED", 124).has("1 of 3")
	b.release("web", "echo ready again; "+gated("end"))
	b.run("wait", "web", "--done", "ready", "--confirm", "2").is("DONE", 0).has("ready again")
}

func TestAnExpiredWaitShowsNoMatchAgain(t *testing.T) {
	b := newBox(t)
	b.serving("j", "echo WARN one; echo calm")
	b.awaitLog("j", "calm")
	b.run("wait", "j", "--match", "WARN", "-t", "1.5").is("EXPIRED", 124).shows("WARN one\ncalm\n")
	b.run("wait", "j", "--match", "WARN", "-t", "0.3").is("EXPIRED", 124).lacks("WARN one")
}

func TestASecondStallShowsOnlyWhatIsNew(t *testing.T) {
	for name, c := range map[string]struct{ run, wait []string }{
		"the run's":  {run: parts("--stall", "0.3")},
		"the wait's": {wait: parts("--stall", "0.3")},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.serving("j", "echo first", c.run...)
			b.awaitLog("j", "first")
			wait := append([]string{"wait", "j"}, c.wait...)
			b.run(wait...).is("STALLED", 4).shows("first\n")
			b.run(wait...).is("STALLED", 4).shows("")
			b.release("j", "echo second; "+gated("end"))
			b.awaitLog("j", "second")
			b.run(wait...).is("STALLED", 4).shows("second\n")
		})
	}
}

func TestATimedWaitOnAStalledJobWaitsThatLong(t *testing.T) {
	b := newBox(t)
	b.serving("j", "true", "--stall", "0.2")
	b.run("wait", "j", "-t", "1m").is("STALLED", 4)
	b.run("wait", "j", "-t", "1.5").is("EXPIRED", 124).has("still stalled")
}

func TestAWaitForManyJobsTakesNoneForGone(t *testing.T) {
	b := newBox(t)
	const count = 40
	for i := range count {
		b.job("exec sleep 600", "-d", "--name", fmt.Sprint("j", i)).wait().is("STARTED", 0)
	}
	b.bash("ulimit -n 85; evt wait -t 1.5").is("EXPIRED", 124)
	// With too few for the work, it says so.
	b.bash("ulimit -n 30; evt wait -t 1.5").lacks("keeper is gone").has("too many open files")
}

func TestAWaitForTheRunsSignsEndsAfterAFailedLine(t *testing.T) {
	b := newBox(t)
	b.serving("web", "echo boom", "--done", "ready", "--failed", "boom")
	b.run("wait", "web").is("FAILED", 1)
	b.release("web", "echo ready; "+gated("end"))
	b.run("wait", "web", "--done", "ready").is("FAILED", 1).has("boom\n")
	b.run("stop", "web").is("DONE", 0)
}

func TestAWaitsContextAppliesToAStoredLine(t *testing.T) {
	b := newBox(t)
	const output = `seq 100; printf '\033[31mboom\033[0m\n  at f\n  at g\n'; seq 201 300`
	b.job(output, "--name", "ended", "--failed", "boom").wait().is("FAILED", 1)
	b.awaitEnd("ended")
	b.run("wait", "ended").is("FAILED", 1).has("  at g\n").lacks("\n201\n", "\n71\n")
	b.run("wait", "ended", "-A", "4", "-B", "30").is("FAILED", 1).has(numbered("%d", 71, 100) + "boom\n  at f\n  at g\n201\n202\n").lacks("\n203\n")
	b.run("wait", "ended", "--no-traces").is("FAILED", 1).has("boom\n").lacks("at f")

	b.serving("running", output+"; printf unfinished", "--failed", "boom")
	b.run("wait", "running", "--no-traces", "-A", "1").is("FAILED", 1).has("boom\n  at f\n").lacks("at g")
	b.run("stop", "running").is("DONE", 0)
}

func TestALastLineWithNoEndIsAMatchOnce(t *testing.T) {
	b := newBox(t)
	b.job("printf note", "-d", "--name", "a", "--match", "note").wait()
	b.run("wait", "a").is("DONE", 0).has("1 event")
	b.run("wait", "a").is("DONE", 0).has("0 events")
}

func TestARunGetsItsVerdictThoughItsRecordIsDeleted(t *testing.T) {
	b := newBox(t)
	b.job(`rm -rf "$EVT_DIR"; sleep 0.3; echo why; exit 3`).wait().is("FAILED", 1).has("why\n", "exit 3")
}

func TestConfirmRunsNoRecordedCommandOutsideItsSandbox(t *testing.T) {
	b := newBox(t)
	b.with("CODEX_SANDBOX=seatbelt").detach("db", "--ready", "false")
	b.run("wait", "db", "--confirm", "2").refused("started in a sandbox")
	b.release("db", "exit 0")
	b.awaitEnd("db")
}

func TestCheckLogsAndReplaceOfAJobBehindALink(t *testing.T) {
	b := newBox(t)
	far := []string{"--name", "far", "--on", "env LINK=local", "--cwd", b.dir, "--ready", "test -s up"}
	b.job("echo first; echo $$ >up; trap 'rm up; exit' TERM; "+gated("far"), far...).wait().is("DONE", 0)
	old := b.processesIn("up", 1)
	b.run("check", "far").is("DONE", 0)
	b.awaitLog("far", "first")
	b.processesIn("far.pid", 1)
	b.job("echo second; echo $$ >up; "+gated("far"), append(far, "--replace")...).wait().is("DONE", 0)
	b.mustBeGone(old...)
	b.awaitLog("far", "second")
	b.release("far", "exit 3")
	b.awaitEnd("far")
	b.run("check", "far").is("FAILED", 1).has("exit 3")
	b.awaitNothingLeft()
}

func TestAWaitForSeveralJobsShowsAnErrorThatOneSurvived(t *testing.T) {
	b := newBox(t)
	b.job(`seq 99; printf 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n'; seq 99`, "-d", "--name", "a").wait()
	b.job("echo calm", "-d", "--name", "b").wait()
	b.run("wait", "a", "b").is("DONE", 0).has("a: KeyError: 1\n").lacks("calm")
}

func TestABareWaitLeavesJobsToTheWaitThatCoversThem(t *testing.T) {
	b := newBox(t)
	b.detach("a")
	b.detach("b")
	b.run("wait", "-d", "--name", "a", "a").refused("another name")
	b.run("wait", "-d", "--name", "both", "a", "b").is("STARTED", 0)
	b.release("a", "exit 3")
	b.run("wait").is("FAILED", 1).has("a: exit 3", "0 of 2 are done")
	b.release("b", "exit 0")
	b.run("wait").is("DONE", 0)
}

func TestARelayedVerdictHasOneTime(t *testing.T) {
	b := newBox(t)
	b.job("true", "--name", "a").wait()
	b.run("wait", "-d", "--name", "again", "a").is("STARTED", 0)
	b.awaitEnd("again")
	if r := b.run("wait", "again").is("DONE", 0); strings.Count(r.stdout, "(ran ") != 1 {
		t.Error(r.stdout)
	}
}

func TestAReadyServersDoneNamesCheck(t *testing.T) {
	b := newBox(t)
	b.job("echo ready; exec sleep 600", "--name", "web", "--done", "ready").wait().is("DONE", 0).has("evt check web").lacks("evt wait")
}
