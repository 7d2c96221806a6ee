// Package proc runs jobs so that none is lost or left behind by accident, and
// tells whether a process still lives.
package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// process is a row of the system's process table.
type process struct {
	pid, parent, group int
	// started is unique to this use of the pid, also across reboots.
	started string
	zombie  bool
}

// An Identity names one process, not whichever has its pid at the time.
type Identity struct {
	Pid int
	// Started is empty if the system would not say.
	Started string
	// Seen is false for a pid that was absent from the start.
	Seen bool
	// Space is the pid namespace in which Pid means it.
	Space string
}

// Identify looks up whichever process has the pid now.
func Identify(pid int) Identity {
	p, _ := lookUp(pid)
	return Identity{Pid: pid, Started: p.started, Seen: exists(pid) && pid != os.Getpid(), Space: space()}
}

// Hidden reports a process of another pid namespace, of which nothing can be known here.
func (id Identity) Hidden() bool { return id.Space != "" && id.Space != space() }

// Alive is false for a zombie and for a pid that was used again, and true for
// another user's process.
func (id Identity) Alive() bool {
	if !id.Seen || id.Hidden() {
		return false
	}
	if p, ok := lookUp(id.Pid); ok {
		return !p.zombie && (id.Started == "" || p.started == id.Started)
	}
	return exists(id.Pid)
}

func exists(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) && !isThread(pid) }
