package proc

import (
	"errors"
	"time"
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

// list returns all processes, or else those of the group.
func (s System) list(group int) ([]Member, error) {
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

// CheckInterval is how often processes that should be ending are looked at.
const CheckInterval = 20 * time.Millisecond

// BusyShare says that a job is idle if it uses less than one part in so many of a core. A reloader that polls its files is.
const BusyShare = 20

// nextPause is how long to wait for the next look. That grows, since each reads the process table.
func nextPause(began time.Time) time.Duration {
	return min(max(time.Since(began)/20, CheckInterval), time.Second)
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
