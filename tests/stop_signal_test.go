package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"evt/internal/sys/proc"
)

// savesOn is a script that exits 0 on a signal. It leaves its pid and its parent's.
func savesOn(signal, saving string) string {
	return fmt.Sprintf(`trap '%s; echo saved >>checkpoint; exit 0' %s; echo $PPID >keeper; echo $$ >pid; while :; do sleep 0.02; done`, saving, signal)
}

func (b *box) mustHaveSaved() {
	b.Helper()
	if got := b.read("checkpoint"); got != "saved\n" {
		b.Errorf("the checkpoint is %q", got)
	}
}

func TestAJobThatASignalEndsIsNeverDone(t *testing.T) {
	const toKeeper, toEvt, toJob = 1, 2, 4
	for name, c := range map[string]struct {
		signal syscall.Signal
		to     int
		flags  []string
	}{
		"TERM to a named job's keeper":    {syscall.SIGTERM, toKeeper, []string{"--name", "train"}},
		"TERM to an unnamed job's keeper": {syscall.SIGTERM, toKeeper, nil},
		"Ctrl-C":                          {syscall.SIGINT, toEvt, nil},
		"timeout":                         {syscall.SIGTERM, toEvt, nil},
		"pkill evt":                       {syscall.SIGTERM, toKeeper | toEvt, nil},
		"a shutdown":                      {syscall.SIGTERM, toKeeper | toEvt | toJob, nil},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			run := b.job(savesOn("INT TERM", `trap "" INT TERM; sleep 0.5`), c.flags...)
			job := b.processesIn("pid", 1)[0]
			keeper := b.processesIn("keeper", 1)[0]
			for _, to := range []struct{ bit, pid int }{{toKeeper, keeper.Pid}, {toEvt, run.cmd.Process.Pid}, {toJob, job.Pid}} {
				if c.to&to.bit != 0 {
					b.must(syscall.Kill(to.pid, c.signal))
				}
			}
			run.wait().lacks("DONE")
			b.run("wait", b.onlyJob()).is("FAILED", 1).has("stopped (exit 0)")
			b.mustHaveSaved()
		})
	}
}

func TestASignalledJobHasTheTimeOfAStop(t *testing.T) {
	b := newBox(t)
	run := b.job(savesOn("TERM", "sleep 12"))
	b.processesIn("pid", 1)
	run.stop()
	b.mustHaveSaved()
}

func TestStopWithAnotherSignal(t *testing.T) {
	for name, command := range map[string][]string{
		"alone":             {"sh", "train"},
		"in a loop of bash": {"bash", "-c", "sleep 600 & for seed in 1 2; do echo $seed >>seeds; sh train; done"},
	} {
		for place, flags := range map[string][]string{"here": nil, "behind a link": {"--on", "env FAR=1"}} {
			t.Run(name+", "+place, func(t *testing.T) {
				b := newBox(t)
				b.write("train", savesOn("INT", "true"))
				b.run(append(append([]string{"run", "-d", "--name", "t"}, flags...), append([]string{"--"}, command...)...)...).is("STARTED", 0)
				b.processesIn("pid", 1)
				b.run("stop", "--signal", "INT", "--grace", "1h", "t").is("DONE", 0).lacks("was needed")
				b.mustHaveSaved()
				b.run("wait", "t").is("FAILED", 1).has("stopped")
				if strings.Contains(b.read("seeds"), "2") {
					t.Error("the loop went on")
				}
				b.awaitNothingLeftThere()
			})
		}
	}
}

func TestStopRefusesABadSignal(t *testing.T) {
	b := newBox(t)
	db := b.detach("db")
	b.run("stop", "--signal", "STOP", "db").refused("--signal", `"STOP"`, "TERM, INT")
	b.run("stop", "--signal", "db").refused("name the jobs")
	b.run("stop", "--signal", "INT", "--grace", "0", "db").refused("--grace 1s")
	b.mustBeAlive(db)
}

func TestASlowStopSaysSoAndTakesAnotherSignal(t *testing.T) {
	for signal, checkpoint := range map[string]string{"INT": "saved\n", "KILL": ""} {
		t.Run(signal, func(t *testing.T) {
			b := newBox(t)
			b.job(`trap "" TERM; `+savesOn("INT", "true"), "-d", "--name", "deaf").wait().is("STARTED", 0)
			job := b.processesIn("pid", 1)
			first := b.start("stop", "--grace", "1h", "deaf")
			first.await("still waiting for deaf to end; what is left is killed in 1h, or sooner after a stop with a shorter --grace")
			b.run("stop", "--signal", signal, "deaf").is("DONE", 0).lacks("was needed")
			first.wait().is("DONE", 0)
			b.mustBeGone(job...)
			if got := b.read("checkpoint"); got != checkpoint {
				t.Errorf("the checkpoint is %q", got)
			}
		})
	}
}

func TestPsNamesTheKeeper(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.job("cat /proc/$PPID/comm").wait().is("DONE", 0).shows(proc.KeeperName + "\n")
	b.job("cat /proc/$PPID/comm", "--name", "a").wait().is("DONE", 0).shows(proc.KeeperName + "\n")
}
