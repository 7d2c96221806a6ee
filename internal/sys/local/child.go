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
	usage  usage
}

// A usage is what a process has used, with the children that it has reaped.
type usage struct {
	cpu        time.Duration
	peakMemory int64
}

func (u usage) plus(other usage) usage {
	return usage{cpu: u.cpu + other.cpu, peakMemory: max(u.peakMemory, other.peakMemory)}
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

// reap waits for a child to end. If that was an orphan, it returns what it used.
func reap(wanted int) (orphan usage, err error) {
	var status unix.WaitStatus
	var raw unix.Rusage
	pid, err := unix.Wait4(wanted, &status, 0, &raw)
	for errors.Is(err, unix.EINTR) {
		pid, err = unix.Wait4(wanted, &status, 0, &raw)
	}
	if err != nil {
		return usage{}, err
	}
	used := usage{
		cpu:        time.Duration(raw.Utime.Nano() + raw.Stime.Nano()),
		peakMemory: int64(raw.Maxrss) * maxrssUnit, //nolint:unconvert // It has 32 bits on some systems.
	}

	children.Lock()
	defer children.Unlock()
	child := children.byPid[pid]
	if child == nil {
		return used, nil
	}
	delete(children.byPid, pid)
	child.status = proc.StatusOf(status)
	child.usage = used
	close(child.exited)
	return usage{}, nil
}
