package tests

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

// afterFile is a piece of script that waits for a file.
func afterFile(name string) string {
	return fmt.Sprintf("until [ -e %s ]; do sleep 0.01; done; ", name)
}

func TestNothingGivenToWaitHidesAFailedLine(t *testing.T) {
	b := newBox(t)
	b.run("run", "-d", "--name", "t", "--failed-if", "loss == nan", "--", "echo", "loss=nan").is("STARTED", 0)
	for _, flags := range []string{"--match epoch", "--done loss", "--exclude loss", "--stall 1h", ""} {
		b.run(strings.Fields("wait t "+flags)...).is("FAILED", 1).has("loss=nan\n")
	}
	b.awaitState("t", "failed")
}

func TestFailedLineHoldsAgainstALaterDoneLineOfAWait(t *testing.T) {
	b := newBox(t)
	b.job("echo FATAL; echo next; "+afterFile("go")+"echo finished; sleep 600", "--name", "t", "--failed", "FATAL").wait().is("FAILED", 1).has("goes on")
	b.run("wait", "t", "-t", "0.3").is("EXPIRED", 124)
	b.write("go", "")
	b.run("wait", "t", "--done", "finished").is("FAILED", 1).has("FATAL\n")
}

func TestSignsGivenToWaitHoldForThatWatchOnly(t *testing.T) {
	b := newBox(t)
	b.job("echo WARN a; echo halfway; "+afterFile("go"), "-d", "--name", "t").wait()
	b.run("wait", "t", "--done", "halfway").is("DONE", 0).has("goes on")
	b.run("wait", "t", "--done", "halfway", "-t", "1.5").is("EXPIRED", 124)
	b.run("wait", "t", "--stall", "0.2").is("STALLED", 4)
	if row := b.listed("t"); row.State != "running" {
		t.Errorf("got %+v", row)
	}
	b.write("go", "")
	b.awaitState("t", "done")
	for range 2 {
		b.run("wait", "t", "--failed", "WARN").is("FAILED", 1).has("WARN a\n")
		b.run("wait", "t", "--done", "halfway").is("DONE", 0)
		b.run("wait", "t", "--done", "never").is("UNKNOWN", 3)
		b.run("wait", "t").is("DONE", 0)
	}
}

func TestWaitThatRepeatsTheRunsSignsReportsItsVerdict(t *testing.T) {
	b := newBox(t)
	b.job("echo ready; sleep 600", "-d", "--name", "web", "--done", "ready").wait()
	b.run("wait", "web", "--done", "ready").is("DONE", 0)
	b.run("wait", "web", "-t", "0.3").is("EXPIRED", 124)
	b.awaitState("web", "ready")
}

func TestAnotherServerDoesNotChangeAnEndedJobsVerdict(t *testing.T) {
	b := newBox(t)
	port := b.freePort()
	b.run("run", "--name", "web", "--port", port, "--", "true").is("UNKNOWN", 3)
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	b.must(err)
	defer listener.Close()
	b.run("wait", "web").is("UNKNOWN", 3).has("before it was ready")
	b.awaitState("web", "unknown")
}

func TestOutputJustAfterTheExitCounts(t *testing.T) {
	b := newBox(t)
	// The logger writes once the script is gone.
	script := `script=$$; exec > >(while kill -0 $script 2>&-; do :; done; read -r line; echo "$line"); echo FATAL`
	b.run("run", "--failed", "FATAL", "--", "bash", "-c", script).is("FAILED", 1).has("FATAL\n")
}

func TestKillWorksWithNobodyWatching(t *testing.T) {
	b := newBox(t)
	flags := []string{"--failed-if", "loss > 10", "--kill"}
	detached := b.detach("d", flags...)
	watch := b.job(gated("k"), append(flags, "--name", "k")...)
	abandoned := b.processesIn("k.pid", 1)[0]
	watch.stop()
	for _, name := range []string{"d", "k"} {
		b.release(name, "echo loss=99; sleep 600")
		b.awaitEnd(name)
		b.run("wait", name).is("FAILED", 1).has("loss=99\n", "--failed-if", "--kill")
		if row := b.listed(name); row.State != "failed" || !strings.Contains(row.Reason, "loss=99") {
			t.Errorf("got %+v", row)
		}
	}
	if detached.Alive() || abandoned.Alive() {
		t.Error("a job still runs")
	}
}

func TestVerdictThatKilledIsToldOnce(t *testing.T) {
	b := newBox(t)
	b.job("echo ready; sleep 600", "--name", "a", "--done", "ready", "--kill").wait().is("DONE", 0)
	b.awaitState("a", "done")
	b.job("true", "--name", "a").wait().is("DONE", 0)
}

func TestStallStandsUntilThereIsProgress(t *testing.T) {
	b := newBox(t)
	b.detach("w", "--stall", "1s")
	b.awaitState("w", "stalled")
	b.run("wait", "w").is("STALLED", 4)
	b.run("wait", "w").is("STALLED", 4)
	b.release("w", "until [ -e end ]; do echo tick; sleep 0.05; done")
	b.awaitState("w", "running")
	b.write("end", "")
	b.awaitEnd("w")
	b.run("wait", "w").is("DONE", 0)
}

func TestServersNextFailureIsNewsOnceTheLastIsReported(t *testing.T) {
	b := newBox(t)
	script := "echo ready; " + afterFile("one") + "echo ERROR one; echo ERROR again; echo .; " + afterFile("two") + "echo ERROR two; echo .; sleep 600"
	b.job(script, "--name", "web", "--done", "ready", "--failed", "ERROR").wait().is("DONE", 0)
	b.write("one", "")
	b.run("wait", "web").is("FAILED", 1).has("ERROR one\n", "1 more failed line")
	b.write("two", "")
	b.run("wait", "web").is("FAILED", 1).has("ERROR two\n")
}

func TestVerdictOfEvtAsAJobPassesThrough(t *testing.T) {
	b := newBox(t)
	b.run("run", "--", "evt", "run", "--done", "x", "--", "echo", "why").is("UNKNOWN", 3).has("why\n", "without a --done line").lacks("exit 3")
}

func TestLogThatIsRefusedHidesNoFailedLine(t *testing.T) {
	b := newBox(t)
	b.bash("ulimit -f 16; evt run -d --name t --failed FATAL -- sh -c 'seq 20000; echo FATAL: late'").is("STARTED", 0)
	b.run("wait", "t").is("FAILED", 1).has("FATAL: late\n", "not saved")
	b.bash("ulimit -f 16; evt run -d --name u -- sh -c 'seq 20000; echo FATAL: late'").is("STARTED", 0)
	b.run("wait", "u", "--failed", "FATAL").is("UNKNOWN", 3).has("missing")
	b.run("wait", "u").is("DONE", 0).has("not saved")
}

func TestEachJobOfAWaitKeepsItsOwnDedupe(t *testing.T) {
	b := newBox(t)
	b.job("echo ERROR 1; echo ERROR 2", "-d", "--name", "p", "-e", "ERROR").wait()
	b.job("echo ERROR 1; echo ERROR 2", "-d", "--name", "q", "-e", "ERROR", "--dedupe").wait()
	b.run("wait", "p", "q").is("DONE", 0).has("p: ERROR 1\n", "p: ERROR 2\n", "q: ERROR 1\n", "2 in all like: ERROR 2").lacks("q: ERROR 2")
}

func TestWaitsExcludeKeepsItsOwnCase(t *testing.T) {
	b := newBox(t)
	b.job("echo ERROR NOISE; echo ERROR real; echo error lower; seq 100", "-d", "--name", "j", "-e", "ERROR").wait()
	b.run("wait", "j", "--exclude", "noise", "-i").is("DONE", 0).has("ERROR real\n").lacks("NOISE", "lower")
	b.job("echo ERROR NOISE; false", "--name", "k").wait().is("FAILED", 1).has("NOISE")
	b.run("wait", "k", "--exclude", "noise", "-i").is("FAILED", 1).lacks("NOISE")
}

func TestStandingWatchHoldsNothingForAVerdict(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	standing := b.start("jobs", "--watch")
	descriptors := func() int {
		entries, _ := os.ReadDir("/proc/" + standing.pid() + "/fd")
		return len(entries)
	}
	b.job("echo ready; for i in 1 2 3; do "+afterFile("go$i")+"echo ERROR $i; echo .; done; sleep 600", "-d", "--name", "web", "--done", "ready", "--failed", "ERROR").wait()
	standing.await("DONE: web")
	b.until("the verdict to be marked", func() bool {
		return b.read(strings.Replace(b.listed("web").Log, "output.log", "progress.json", 1)) != ""
	})
	before := descriptors()
	for i := 1; i <= 3; i++ {
		b.write(fmt.Sprint("go", i), "")
		standing.await(fmt.Sprintf("ERROR %d\n", i))
		b.until("the verdict to be marked", func() bool {
			return strings.Contains(b.read(b.recordFile("web", "progress.json")), fmt.Sprintf(`"verdict":%d,`, i+1))
		})
	}
	b.until("the descriptors to be as before", func() bool { return descriptors() <= before })
	standing.signal(syscall.SIGTERM).wait()
}

func TestStandingWatchEndsWhenItCannotPrint(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.job("false", "-d", "--name", "a").wait()
	if r := b.shell("evt jobs --watch >/dev/full").wait(); r.exit != 3 || !strings.Contains(r.stderr, "no space left") {
		t.Errorf("exit %d, %q", r.exit, r.stderr)
	}
	b.job("true", "--name", "a").wait().has("its last run was FAILED")
}
