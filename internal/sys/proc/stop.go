package proc

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// DefaultGrace is the time that a job has to end in good order.
	DefaultGrace = 30 * time.Second
	// KillDelay is the time from the TERM that everything left then gets, to KILL.
	KillDelay = 10 * time.Second
	// BriefGrace is the grace of a job that ends with its watch.
	BriefGrace = 1500 * time.Millisecond
	// BriefKillDelay is the KillDelay of such a job.
	BriefKillDelay = 500 * time.Millisecond
	// KillPatience is how long KILL may take. A process that frees much memory is slow to go.
	KillPatience = 5 * time.Second
)

// LongestStop returns how long a stop with this grace can take.
func LongestStop(grace time.Duration) time.Duration { return grace + KillDelay + KillPatience }

// stop ends the processes in order for the time of grace, then sends TERM to all
// that are left, and KILL after delay.
func (t *tree) stop(grace, delay time.Duration, hurry <-chan struct{}) StopResult {
	if isClosed(hurry) {
		return t.kill()
	}
	orderly := shutdown{tree: t, order: NewOrder(t.main.Pid)}
	if grace > 0 && waitUntil(orderly.step, hurry, time.After(grace)) {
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
	if !waitUntil(killRest, nil, time.After(KillPatience)) {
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
	return t.stop(BriefGrace, BriefKillDelay, hurry)
}

// A shutdown carries out an Order on this machine.
type shutdown struct {
	tree  *tree
	order *Order
	// These two are for a system that lists no processes.
	mainTerminated, groupTerminated bool
}

// step sends the signals that are due, and reports whether everything is gone.
func (s *shutdown) step() bool {
	now := s.tree.look()
	if !now.listed {
		s.stepUnlisted(now)
		return now.empty()
	}
	var members []Member
	for _, p := range now.members {
		members = append(members, Member{
			Pid:         p.pid,
			Parent:      p.parent,
			Started:     p.started,
			Name:        programName(p.pid),
			Stopped:     p.stopped,
			IgnoresTerm: p.ignores(unix.SIGTERM),
		})
	}
	feeds := FeedsTee
	if s.tree.system.ShowsFiles {
		feeds = newPipeFinder().feeds
	}
	for _, due := range s.order.Step(members, feeds) {
		signalProcess(due.Pid, due.Signal)
	}
	return now.empty()
}

// stepUnlisted knows no children, so the group's turn comes when the main process has gone.
func (s *shutdown) stepUnlisted(now snapshot) {
	main := s.tree.main.Pid
	alive := slices.ContainsFunc(now.members, func(p process) bool { return p.pid == main })
	switch {
	case alive && !s.mainTerminated:
		signalProcess(main, unix.SIGTERM)
		signalProcess(main, unix.SIGCONT)
		s.mainTerminated = true
	case !alive && !s.groupTerminated:
		now.signal(unix.SIGTERM)
		s.groupTerminated = true
	}
}

// A pipeFinder remembers, for one step, which pipes each process has open.
type pipeFinder struct {
	inputs  map[int]string
	outputs map[int][]string
}

func newPipeFinder() pipeFinder {
	return pipeFinder{inputs: map[int]string{}, outputs: map[int][]string{}}
}

func (f pipeFinder) feeds(writer, reader Member) bool {
	if _, known := f.inputs[reader.Pid]; !known {
		f.inputs[reader.Pid] = inputPipe(reader.Pid)
	}
	input := f.inputs[reader.Pid]
	if input == "" {
		return false
	}
	if _, known := f.outputs[writer.Pid]; !known {
		f.outputs[writer.Pid] = writtenFiles(writer.Pid)
	}
	return slices.Contains(f.outputs[writer.Pid], input)
}
