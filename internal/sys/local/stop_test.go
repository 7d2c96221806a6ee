package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

// helperScripts are on the PATH of these tests.
var helperScripts = map[string]string{
	// The trainer is a shell under another name, so it is stopped like any program.
	// It saves on TERM, which needs its worker and its output, and counts the TERMs.
	"train": `exec trainer -c '
		trap "terms=\$((terms+1))" TERM
		sleep 60 >/dev/null & worker=$!
		echo $worker >worker
		echo ready
		until [ "$terms" ]; do sleep 0.02; done
		sleep 0.2
		echo saving
		case $(jobs -r) in *sleep*) echo "saved after $terms" >checkpoint; esac
		echo bye'`,
}

func installHelpers(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	for name, script := range helperScripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("/bin/bash", filepath.Join(dir, "trainer")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestStopLetsATrainerSave(t *testing.T) {
	installHelpers(t)
	for name, script := range map[string]string{
		"alone":                 `exec train`,
		"in a script":           `train; echo next step`,
		"in nested scripts":     `sh -c 'train; echo next step'; echo next step`,
		"behind a trap":         `trap 'kill $! 2>/dev/null; wait; exit' TERM; train & wait; echo next step`,
		"piped to tee":          `train | tee log; echo next step`,
		"in a script that tees": `exec > >(tee log) 2>&1; train; echo next step`,
	} {
		t.Run(name, func(t *testing.T) {
			onSystems(t, func(t *testing.T, system proc.System) {
				j := startScript(t, system, script)
				j.awaitText("ready")
				worker := j.processIn("worker")
				j.stopCleanly()
				if got := j.file("checkpoint"); got != "saved after 1\n" {
					t.Errorf("the checkpoint is %q", got)
				}
				if output := j.finish(); !strings.Contains(output, "bye") || strings.Contains(output, "next step") {
					t.Errorf("the output is %q", output)
				}
				if worker.Alive() {
					t.Error("the worker is left")
				}
			})
		})
	}
}

func TestStopWithNoListSignalsTheGroupAfterTheMainProcess(t *testing.T) {
	installHelpers(t)
	j := startScript(t, nothingShown, `exec train`)
	j.awaitText("ready")
	worker := j.processIn("worker")
	j.stopCleanly()
	if got := j.file("checkpoint"); got != "saved after 1\n" || worker.Alive() {
		t.Errorf("the checkpoint is %q, and the worker's life is %v", got, worker.Alive())
	}
}

func TestStopLetsAShellCleanUp(t *testing.T) {
	onSystems(t, func(t *testing.T, system proc.System) {
		j := startScript(t, system, `exec > >(tee log); trap 'sleep 0.1 && echo cleaned; exit' TERM; echo ready; sleep 60`)
		j.awaitText("ready")
		j.stopCleanly()
		if got := j.file("log"); got != "ready\ncleaned\n" {
			t.Errorf("the log is %q", got)
		}
	})
}

func TestStopFindsWhatAnEndedJobLeft(t *testing.T) {
	onSystems(t, func(t *testing.T, system proc.System) {
		j := startScript(t, system, `sleep 60 >/dev/null 2>&1 & echo $! >pid`)
		server := j.processIn("pid")
		j.await(j.exit, "the exit")
		j.stopCleanly()
		if server.Alive() {
			t.Error("the server is left")
		}
	}, nothingShown)
}

func TestStopEndsAPipesReaderThatOutlivesItsWriter(t *testing.T) {
	j := startScript(t, proc.Native(), `sleep 60 | { echo ready; exec sleep 60; }`)
	j.awaitText("ready")
	j.stopCleanly()
}

func TestStopEndsAShellThatReadsItsOwnChild(t *testing.T) {
	j := startScript(t, proc.Native(), `(exec < <(echo ready; exec sleep 60); while read -r line; do echo $line; done); :`)
	j.awaitText("ready")
	j.stopCleanly()
}

func TestStopWakesASuspendedJob(t *testing.T) {
	onSystems(t, func(t *testing.T, system proc.System) {
		j := startScript(t, system, `exec sleep 60`)
		proc.Kill(j.Identity().Pid, unix.SIGSTOP)
		j.until("the job to be suspended", func() bool { return j.Activity().Stopped })
		j.stopCleanly()
	}, nothingShown)
}

func TestAfterTheGraceAllGetTermAndThenKill(t *testing.T) {
	installHelpers(t)
	onSystems(t, func(t *testing.T, system proc.System) {
		j := startScript(t, system, `exec trainer -c 'sleep 60 & trap "" TERM; echo ready; wait; echo worker ended; exec sleep 60'`)
		j.awaitText("ready")
		hurry := make(chan struct{})
		results := make(chan proc.StopResult)
		go func() { results <- j.Stop(proc.Orderly(unix.SIGTERM, 50*time.Millisecond), hurry) }()
		j.awaitText("worker ended")
		close(hurry)
		if result := <-results; result != (proc.StopResult{Killed: true}) {
			t.Errorf("got %+v", result)
		}
	}, nothingShown)
}

func TestKillComesByItself(t *testing.T) {
	j := startScript(t, proc.Native(), `trap "" TERM; echo ready; sleep 60; :`)
	j.awaitText("ready")
	if result := j.Stop(proc.StopPlan{KillDelay: time.Millisecond}, nil); result != (proc.StopResult{Killed: true}) {
		t.Errorf("got %+v", result)
	}
	j.finish()
	if j.status.Signal != unix.SIGKILL {
		t.Errorf("got %v", j.status)
	}
}

func TestInterruptWaitsForThoseWhoHeedIt(t *testing.T) {
	script := `(trap "" USR1; exec sh -c 'echo $$ >deaf; exec sleep 60') &
		(trap 'sleep 0.2; echo saved; exit' USR1; echo ready; while :; do sleep 0.02; done); :`
	j := startScript(t, proc.Native(), script)
	j.awaitText("ready")
	deaf := j.processIn("deaf")
	result := j.Stop(proc.Interrupt(unix.SIGUSR1), nil)
	if result != (proc.StopResult{}) || !strings.Contains(j.finish(), "saved") || deaf.Alive() {
		t.Errorf("got %+v, and the output %q", result, j.output())
	}
}

func TestAnotherMachinesPidIsNeverSignalled(t *testing.T) {
	j := startScript(t, proc.Native(), `exec sleep 60`)
	id := j.Identity()
	id.Machine = "elsewhere"
	id.Started = "another boot/1"
	if result := id.Stop(proc.StopPlan{}); result.Err == nil || !id.Hidden() || !j.Identity().Alive() {
		t.Errorf("got %+v", result)
	}
}

func TestAReusedPidIsNeverSignalled(t *testing.T) {
	j := startScript(t, proc.Native(), `exec sleep 60`)
	id := j.Identity()
	id.Started += "0"
	if result := id.Stop(proc.StopPlan{}); result != (proc.StopResult{}) || !j.Identity().Alive() {
		t.Errorf("got %+v", result)
	}
}

func TestAJobWithNoKeeperIsStoppedByItsIdentity(t *testing.T) {
	j := startScript(t, macOS, `sleep 60 & echo $! >pid; wait`)
	child := j.processIn("pid")
	if result := j.Identity().Stop(patiently); result != (proc.StopResult{}) || child.Alive() || j.Identity().Alive() {
		t.Errorf("got %+v", result)
	}
}

func TestWhatAJobWithNoKeeperLeftIsNamed(t *testing.T) {
	j := startScript(t, macOS, `sleep 60 & echo $! >pid; exec sleep 60`)
	child := j.processIn("pid")
	proc.Kill(j.Identity().Pid, unix.SIGKILL)
	j.await(j.exit, "the exit")
	result := j.Identity().Stop(proc.StopPlan{})
	if result.Err == nil || !strings.Contains(result.Err.Error(), strings.TrimSpace(j.file("pid"))) || !child.Alive() {
		t.Errorf("got %+v", result)
	}
}
