package proc

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// stopGrace is the time between TERM and KILL.
	stopGrace = 2 * time.Second
	// checkInterval is how often the keeper looks at processes that should be ending.
	checkInterval = 20 * time.Millisecond
)

// pass signals everyone and waits for all who may act on it, however long: a
// shell dies at once while its child is still saving a checkpoint. Those who
// ignore the signal would never end, so they are stopped afterwards.
func (k *keeper) pass(signal unix.Signal, cut <-chan struct{}) {
	members := k.family()
	var awaited []Identity
	for _, p := range members {
		if p.pid == k.pid || !ignores(p.pid, signal) {
			awaited = append(awaited, Identity{Pid: p.pid, Started: p.started, Seen: true})
		}
	}
	k.signalAll(members, signal)
	if waitUntil(func() bool { return !slices.ContainsFunc(awaited, Identity.Alive) }, cut, nil) {
		k.stop(cut)
	}
}

func (k *keeper) stop(cut <-chan struct{}) {
	k.signalAll(k.family(), unix.SIGTERM)
	waitUntil(func() bool { return len(k.family()) == 0 }, cut, time.After(stopGrace))
}

// killAll repeats, to catch processes forked meanwhile. It gives up on those it
// may not signal.
func (k *keeper) killAll() {
	waitUntil(func() bool {
		members := k.family()
		k.signalAll(members, unix.SIGKILL)
		return len(members) == 0
	}, nil, time.After(stopGrace))
}

// signalAll signals each member once, and wakes any that is stopped.
func (k *keeper) signalAll(members []process, signal unix.Signal) {
	var targets []int
	for _, p := range members {
		if p.group != k.pid {
			targets = append(targets, p.pid)
		} else if !slices.Contains(targets, -k.pid) {
			targets = append(targets, -k.pid)
		}
	}
	for _, target := range targets {
		_ = unix.Kill(target, signal)
		_ = unix.Kill(target, unix.SIGCONT)
	}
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
