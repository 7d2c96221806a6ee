package proc

import (
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// DefaultGrace is the time that a job has to end in good order.
	DefaultGrace = 30 * time.Second
	// killDelay is the time from the TERM that everything left then gets, to KILL.
	killDelay = 10 * time.Second
	// briefGrace is all the time there is for a job that ends with its watch.
	briefGrace = 2 * time.Second
	// killPatience is how long KILL may take. A process that frees much memory is slow to go.
	killPatience = 5 * time.Second
	// drainTime is how long a pipe's reader has to end by itself once its writers have gone.
	drainTime = 2 * time.Second
)

// LongestStop returns how long a stop with this grace can take.
func LongestStop(grace time.Duration) time.Duration { return grace + killDelay + killPatience }

// stop ends the processes in order for the time of grace, then sends TERM to all
// that are left, and KILL after delay.
func (t *tree) stop(grace, delay time.Duration, hurry <-chan struct{}) StopResult {
	first := t.look()
	if first.empty() {
		return StopResult{}
	}
	if waitUntil(newShutdown(t, first).step, hurry, time.After(grace)) {
		return StopResult{}
	}
	if !isClosed(hurry) {
		t.look().signal(unix.SIGTERM)
		if waitUntil(t.gone, hurry, time.After(delay)) {
			return StopResult{}
		}
	}
	return t.kill()
}

func (t *tree) gone() bool { return t.look().empty() }

// kill repeats, to catch processes forked meanwhile. It gives up on those it may not signal.
func (t *tree) kill() StopResult {
	var result StopResult
	var left snapshot
	killRest := func() bool {
		left = t.look()
		if left.empty() {
			return true
		}
		left.signal(unix.SIGKILL)
		result.Killed = true
		return false
	}
	if !waitUntil(killRest, nil, time.After(killPatience)) {
		result.Err = fmt.Errorf("%s is still there after KILL; it may be another user's, or stuck in the kernel", left)
	}
	return result
}

// interrupt signals everyone, as a terminal does at Ctrl-C, and waits for all who
// may act on it: a shell dies at once while its child is still saving a checkpoint.
// Those who ignore the signal would never end, so they are stopped afterwards.
func (t *tree) interrupt(signal unix.Signal, hurry <-chan struct{}) StopResult {
	first := t.look()
	awaited := map[processKey]bool{}
	for _, p := range first.members {
		awaited[p.key()] = p.pid == t.main.Pid || !p.ignores(signal)
	}
	first.signal(signal)
	ended := func() bool {
		now := t.look()
		if !now.listed {
			return now.empty()
		}
		return !slices.ContainsFunc(now.members, func(p process) bool { return awaited[p.key()] })
	}
	waitUntil(ended, hurry, nil)
	return t.stopBriefly(hurry)
}

func (t *tree) stopBriefly(hurry <-chan struct{}) StopResult {
	const inOrder = briefGrace * 3 / 4
	return t.stop(inOrder, briefGrace-inOrder, hurry)
}

// A shutdown sends TERM to one process after another, each when its parent has
// gone, so that a trainer can save a checkpoint while its workers still live.
//
// A shell does not pass TERM on, or does so from a trap, which would deliver it
// twice. So it is paused while its children get TERM, and gets its own afterwards.
type shutdown struct {
	tree *tree
	// daemons had lost their parents before the stop. The main process may need them to the end.
	daemons            map[processKey]bool
	paused, terminated map[processKey]bool
	// lastFed is when a pipe's reader was last seen to have a writer.
	lastFed         map[processKey]time.Time
	groupTerminated bool
}

func newShutdown(t *tree, first snapshot) *shutdown {
	s := &shutdown{
		tree:       t,
		daemons:    map[processKey]bool{},
		paused:     map[processKey]bool{},
		terminated: map[processKey]bool{},
		lastFed:    map[processKey]time.Time{},
	}
	for _, p := range first.members {
		_, hasParent := first.find(p.parent)
		s.daemons[p.key()] = !hasParent && p.pid != t.main.Pid
		if p.stopped {
			p.signal(unix.SIGCONT)
		}
	}
	return s
}

// step sends the signals that are due, and reports whether everything is gone.
func (s *shutdown) step() bool {
	now := s.tree.look()
	if !now.listed {
		s.stepUnlisted(now)
		return now.empty()
	}
	// A shell that is paused in this step may have forked since the look, so its children wait for the next.
	due := slices.DeleteFunc(slices.Clone(now.members), func(p process) bool { return !s.isDue(p, now) })
	for _, p := range due {
		if !s.paused[p.key()] && p.isShell() {
			p.signal(unix.SIGSTOP)
			s.paused[p.key()] = true
		} else {
			s.terminate(p)
		}
	}
	return now.empty()
}

// stepUnlisted knows no children, so the group's turn comes when the main process has gone.
func (s *shutdown) stepUnlisted(now snapshot) {
	main, alive := now.find(s.tree.main.Pid)
	switch {
	case alive && !s.terminated[main.key()]:
		s.terminate(main)
	case !alive && !s.groupTerminated:
		now.signal(unix.SIGTERM)
		s.groupTerminated = true
	}
}

func (s *shutdown) terminate(p process) {
	p.signal(unix.SIGTERM)
	p.signal(unix.SIGCONT)
	s.terminated[p.key()] = true
	delete(s.paused, p.key())
}

func (s *shutdown) isDue(p process, now snapshot) bool {
	parent, hasParent := now.find(p.parent)
	_, mainAlive := now.find(s.tree.main.Pid)
	switch {
	case s.terminated[p.key()]:
		return false
	case s.paused[p.key()]:
		return !s.awaitsChildren(p, now)
	case p.pid == s.tree.main.Pid:
		return true
	case hasParent && !s.paused[parent.key()]:
		return false
	case s.daemons[p.key()] && mainAlive:
		return false
	}
	return !s.isDraining(p, now)
}

// awaitsChildren leaves out a child that cannot end before the shell does: one that
// ignores TERM, and the tee of `exec > >(tee log)`.
func (s *shutdown) awaitsChildren(shell process, now snapshot) bool {
	return slices.ContainsFunc(now.members, func(p process) bool {
		return p.parent == shell.pid && !p.ignores(unix.SIGTERM) && !s.feeds(shell, p)
	})
}

// isDraining reports a pipe's reader that is left to end by itself. If the tee of
// `train | tee log` went first, the trainer would die of its next line.
func (s *shutdown) isDraining(reader process, now snapshot) bool {
	fed := slices.ContainsFunc(now.members, func(p process) bool {
		return s.feeds(p, reader) && !now.descends(p, reader.pid)
	})
	if fed {
		s.lastFed[reader.key()] = time.Now()
	}
	return time.Since(s.lastFed[reader.key()]) < drainTime
}

// feeds reports whether writer can write to the pipe that is reader's standard input.
func (s *shutdown) feeds(writer, reader process) bool {
	if !s.tree.system.ShowsFiles {
		return programName(reader.pid) == "tee" && programName(writer.pid) != "tee"
	}
	input := openFile(reader.pid, 0)
	return input != nil && input.Mode()&fs.ModeNamedPipe != 0 && writesTo(writer.pid, input)
}
