// Package proc runs jobs so that none is lost or left behind by accident, and
// tells whether a process still lives.
package proc

import (
	"errors"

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
}

// Identify looks up whichever process has the pid now.
func Identify(pid int) Identity {
	p, _ := lookUp(pid)
	return Identity{Pid: pid, Started: p.started, Seen: exists(pid)}
}

// Alive is false for a zombie and for a pid that was used again, and true for
// another user's process.
func (id Identity) Alive() bool {
	if !id.Seen {
		return false
	}
	if p, ok := lookUp(id.Pid); ok {
		return !p.zombie && (id.Started == "" || p.started == id.Started)
	}
	return exists(id.Pid)
}

func exists(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }

// family returns the living descendants of root, and members of group.
func family(root, group int) (members []process) {
	children := map[int][]process{}
	var queue []process
	for _, p := range allProcesses() {
		if p.parent == root || p.group == group {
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
