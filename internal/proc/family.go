package proc

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// StopGrace is the time between TERM and KILL when a job is stopped by name.
const StopGrace = 10 * time.Second

func adoptOrphans() { _ = setSubreaper(true) }

// A family is the descendants of root, and the process group of leader.
type family struct{ root, leader int }

func (f family) members() (members []process) {
	children := map[int][]process{}
	var queue []process
	all, _ := allProcesses()
	for _, p := range all {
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
		if p.pid == f.leader || !p.ignores(signal) {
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
