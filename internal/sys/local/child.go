package local

import (
	"errors"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

// A Child is a process that evt itself started.
type Child struct {
	Pid    int
	exited chan struct{}
	status proc.Status
	cpu    time.Duration
}

// children holds those that have not been reaped, by pid. Any other child of a
// keeper is an orphan of its job.
var children = struct {
	sync.Mutex
	byPid map[int]*Child
}{byPid: map[int]*Child{}}

// StartChild starts a command that is no part of a job, such as a check. A keeper
// must start every command so: it reaps all of its children, and cmd.Wait would
// find nothing. The command's streams must be files or nil.
func StartChild(cmd *exec.Cmd) (*Child, error) {
	children.Lock()
	defer children.Unlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	child := &Child{Pid: cmd.Process.Pid, exited: make(chan struct{})}
	children.byPid[child.Pid] = child
	_ = cmd.Process.Release()
	go func() {
		// This fails if the reaper of orphans came first, which then has the status.
		_, _ = reap(child.Pid)
	}()
	return child, nil
}

// Exited returns a channel that closes when the child has ended.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// Wait waits for the child's end.
func (c *Child) Wait() proc.Status {
	<-c.exited
	return c.status
}

func isOwnChild(pid int) bool {
	children.Lock()
	defer children.Unlock()
	return children.byPid[pid] != nil
}

// anyChild makes reap take whichever child ends next.
const anyChild = -1

// reap waits for a child to end. If that was an orphan, it returns the CPU time that it used.
func reap(wanted int) (orphanCPU time.Duration, err error) {
	var status unix.WaitStatus
	var usage unix.Rusage
	pid, err := unix.Wait4(wanted, &status, 0, &usage)
	for errors.Is(err, unix.EINTR) {
		pid, err = unix.Wait4(wanted, &status, 0, &usage)
	}
	if err != nil {
		return 0, err
	}
	cpu := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())

	children.Lock()
	defer children.Unlock()
	child := children.byPid[pid]
	if child == nil {
		return cpu, nil
	}
	delete(children.byPid, pid)
	child.status = proc.StatusOf(status)
	child.cpu = cpu
	close(child.exited)
	return 0, nil
}
