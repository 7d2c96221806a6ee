package proc

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// StopGrace is the time between TERM and KILL when a job is stopped by name,
	// and briefGrace when it ends with its watch.
	StopGrace  = 10 * time.Second
	briefGrace = 2 * time.Second
	// checkInterval is how often processes that should be ending are looked at.
	checkInterval = 20 * time.Millisecond
)

// A family is the descendants of root, and the process group of leader.
type family struct{ root, leader int }

func (f family) members() (members []process) {
	children := map[int][]process{}
	var queue []process
	for _, p := range allProcesses() {
		if p.parent == f.root || p.group == f.leader {
			queue = append(queue, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if queue = append(queue, children[p.pid]...); !p.zombie {
			members = append(members, p)
		}
	}
	return members
}

// pass signals everyone and waits for all who may act on it: a shell dies at
// once while its child is still saving a checkpoint. Those who ignore the signal
// would never end, so they are stopped afterwards.
func (f family) pass(signal unix.Signal, cut <-chan struct{}) {
	var awaited []Identity
	for _, p := range f.members() {
		if p.pid == f.leader || !ignores(p.pid, signal) {
			awaited = append(awaited, Identity{Pid: p.pid, Started: p.started, Seen: true})
		}
	}
	f.signal(signal)
	if waitUntil(func() bool { return !slices.ContainsFunc(awaited, Identity.Alive) }, cut, nil) {
		f.stop(briefGrace, cut)
	}
}

func (f family) stop(grace time.Duration, cut <-chan struct{}) {
	f.signal(unix.SIGTERM)
	waitUntil(func() bool { return len(f.members()) == 0 }, cut, time.After(grace))
}

// kill repeats, to catch processes forked meanwhile. It gives up on those it may not signal.
func (f family) kill() bool {
	return waitUntil(func() bool { return f.signal(unix.SIGKILL) == 0 }, nil, time.After(briefGrace))
}

// signal signals each member once, and wakes any that is stopped. It returns how many there are.
func (f family) signal(signal unix.Signal) int {
	var targets []int
	members := f.members()
	for _, p := range members {
		if p.group != f.leader {
			targets = append(targets, p.pid)
		} else if !slices.Contains(targets, -f.leader) {
			targets = append(targets, -f.leader)
		}
	}
	for _, target := range targets {
		_ = unix.Kill(target, signal)
		_ = unix.Kill(target, unix.SIGCONT)
	}
	return len(members)
}

// Stop ends a job that has lost its keeper, and reports whether it is gone.
func (id Identity) Stop() bool {
	if id.Started == "" || !id.Alive() {
		return !id.Alive()
	}
	f := family{root: id.Pid, leader: id.Pid}
	f.stop(StopGrace, nil)
	return f.kill()
}

func waitUntil(done func() bool, cut <-chan struct{}, deadline <-chan time.Time) bool {
	for !done() {
		select {
		case <-time.After(checkInterval):
		case <-cut:
			return false
		case <-deadline:
			return false
		}
	}
	return true
}
