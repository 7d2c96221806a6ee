package proc

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// A System is what an operating system and its sandbox let evt do. These are
// values so that tests on Linux can take the paths of macOS.
type System struct {
	// Subreaper says that a keeper can adopt the job's orphans.
	Subreaper bool
	// ListsAll and ListsGroup say that it is worth asking for all processes, and
	// for those of one group. A sandbox may still refuse.
	ListsAll, ListsGroup bool
	// ShowsFiles says that evt can see which pipes a process has open.
	ShowsFiles bool
	// Terminals says that it is worth asking for a pseudo-terminal.
	Terminals bool
	// TerminalDiscards says that a pseudo-terminal loses its unread text when its last writer closes it.
	TerminalDiscards bool
}

// A process is a row of the system's process table.
type process struct {
	pid, parent, group int
	// started is unique to this use of the pid, also across reboots.
	started         string
	zombie, stopped bool
	// ignored has bit n-1 set if signal n is ignored.
	ignored uint64
}

func (p process) ignores(signal unix.Signal) bool { return p.ignored>>(signal-1)&1 == 1 }

// A processKey names one use of a pid.
type processKey struct {
	pid     int
	started string
}

func (p process) key() processKey { return processKey{pid: p.pid, started: p.started} }

// list returns all processes, or else those of the group.
func (s System) list(group int) ([]process, error) {
	if s.ListsAll {
		if all, err := allProcesses(); err == nil {
			return all, nil
		}
	}
	if s.ListsGroup {
		return groupProcesses(group)
	}
	return nil, errors.ErrUnsupported
}

// checkInterval is how often processes that should be ending are looked at.
const checkInterval = 20 * time.Millisecond

// waitUntil reports whether done came true before hurry closed or the deadline came.
// It asks less often as time passes, since each look reads the process table.
func waitUntil(done func() bool, hurry <-chan struct{}, deadline <-chan time.Time) bool {
	began := time.Now()
	for !done() {
		pause := min(max(time.Since(began)/20, checkInterval), time.Second)
		select {
		case <-time.After(pause):
		case <-hurry:
			return false
		case <-deadline:
			return false
		}
	}
	return true
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
