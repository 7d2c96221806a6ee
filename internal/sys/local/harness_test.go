package local

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

// patience is how long a test waits for what should happen at once.
const patience = 20 * time.Second

var patiently = proc.Orderly(unix.SIGTERM, time.Hour)

// The systems that a job must be stopped on.
var (
	macOS        = proc.System{ListsAll: true, ListsGroup: true, Terminals: true, TerminalDiscards: true}
	macOSSandbox = proc.System{ListsGroup: true}
	nothingShown = proc.System{}
)

// onSystems runs a test on each system. Only one job in a process can adopt its
// orphans, and it would take those of other tests, so no test here is parallel.
func onSystems(t *testing.T, test func(*testing.T, proc.System), more ...proc.System) {
	t.Run("native", func(t *testing.T) { test(t, proc.Native()) })
	t.Run("macOS", func(t *testing.T) { test(t, macOS) })
	t.Run("macOS sandbox", func(t *testing.T) { test(t, macOSSandbox) })
	for _, system := range more {
		t.Run("nothing shown", func(t *testing.T) { test(t, system) })
	}
}

// A testJob is a Process whose events are collected.
type testJob struct {
	*Process
	t   *testing.T
	dir string

	mu           sync.Mutex
	text         strings.Builder
	beforeExit   string
	status       proc.Status
	exit, closed chan struct{}
}

func startScript(t *testing.T, system proc.System, script string) *testJob {
	t.Helper()
	return startCommand(t, system, Command{Argv: []string{"bash", "-c", script}})
}

func startCommand(t *testing.T, system proc.System, c Command) *testJob {
	t.Helper()
	c.Dir = t.TempDir()
	if system == nothingShown {
		reapLikeInit(t)
	}
	process, err := Start(c, system)
	if err != nil {
		t.Fatal(err)
	}
	j := &testJob{Process: process, t: t, dir: c.Dir, exit: make(chan struct{}), closed: make(chan struct{})}
	go j.collect()
	t.Cleanup(func() {
		proc.StopPlan{}.CarryOut(j.tree, 0, nil)
		j.await(j.Childless(), "the job's processes to go")
	})
	return j
}

// reapLikeInit reaps orphans at once, which a container's first process may never do.
// With no list of processes, a group of zombies cannot be told from a living one.
func reapLikeInit(t *testing.T) {
	keeper, err := Start(Command{Argv: []string{"sleep", "600"}}, proc.Native())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.output.close)
	t.Cleanup(func() {
		proc.StopPlan{}.CarryOut(keeper.tree, 0, nil)
		<-keeper.Childless()
	})
}

func (j *testJob) collect() {
	buffer := make([]byte, 4096)
	for !isClosed(j.exit) || !isClosed(j.closed) {
		event := j.Next(buffer)
		j.mu.Lock()
		switch event.Kind {
		case proc.WroteOutput:
			j.text.Write(buffer[:event.N])
		case proc.ProgramExited:
			j.status = event.Status
			j.beforeExit = j.text.String()
			close(j.exit)
		case proc.OutputClosed:
			close(j.closed)
		}
		j.mu.Unlock()
	}
}

func (j *testJob) output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func (j *testJob) await(event <-chan struct{}, what string) {
	j.t.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		j.t.Fatalf("gave up waiting for %s; the output is %q", what, j.output())
	}
}

func (j *testJob) until(what string, holds func() bool) {
	j.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(proc.CheckInterval) {
		if time.Since(began) > patience {
			j.t.Fatalf("gave up waiting for %s; the output is %q", what, j.output())
		}
	}
}

func (j *testJob) awaitText(text string) {
	j.t.Helper()
	j.until(text, func() bool { return strings.Contains(j.output(), text) })
}

// finish returns the whole output.
func (j *testJob) finish() string {
	j.t.Helper()
	j.await(j.exit, "the exit")
	j.await(j.closed, "the end of the output")
	return j.output()
}

func (j *testJob) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(j.dir, name))
	return string(text)
}

// processIn waits for the job to write a pid to a file. That process ends with the test.
func (j *testJob) processIn(name string) proc.Identity {
	j.t.Helper()
	j.until("a pid in "+name, func() bool { return strings.HasSuffix(j.file(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(j.file(name)))
	if err != nil {
		j.t.Fatal(err)
	}
	id := proc.Identify(pid)
	j.t.Cleanup(func() { killProcess(id) })
	return id
}

func killProcess(id proc.Identity) {
	if id.Alive() {
		proc.Kill(id.Pid, unix.SIGKILL)
	}
}

// stopCleanly fails unless the job ends in good order, long before the grace is over.
func (j *testJob) stopCleanly() {
	j.t.Helper()
	hurry := make(chan struct{})
	timer := time.AfterFunc(patience, func() { close(hurry) })
	defer timer.Stop()
	if result := j.Stop(patiently, hurry); result != (proc.StopResult{}) {
		j.t.Fatalf("the stop gave %+v; the output is %q", result, j.output())
	}
}
