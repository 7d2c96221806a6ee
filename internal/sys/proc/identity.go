// Package proc finds a job's processes, says what they are doing, and stops them
// so that no work is lost and none is left behind. It starts none.
package proc

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// An Identity names one process, not whichever has its pid at the time.
type Identity struct {
	Pid int
	// Started is BOOT/TIME, or empty if the system would not say. On macOS, evt 0.3.0 stored TIME alone.
	Started string
	// Seen is false for a pid that was absent from the start.
	Seen bool
	// Space is the pid namespace in which Pid means it.
	Space string
	// Machine is where it runs, since a home folder can be shared. Empty means here.
	Machine string
}

// machine is a hash, because a machine's own id is meant to stay private.
var machine = sync.OnceValue(func() string {
	sum := sha256.Sum256([]byte("evt " + machineID()))
	return hex.EncodeToString(sum[:8])
})

// Identify looks up whichever process has the pid now.
func Identify(pid int) Identity {
	p, _ := lookUp(pid)
	return Identity{
		Pid:     pid,
		Started: p.Started,
		Seen:    exists(pid) && pid != os.Getpid(),
		Space:   namespace(),
		Machine: machine(),
	}
}

// OnAnotherMachine reports a process that was recorded by another machine.
func (id Identity) OnAnotherMachine() bool {
	// A machine that was renamed since it started the process is still the same one.
	return id.Machine != "" && id.Machine != machine() && !id.startedSinceBoot()
}

// startedSinceBoot reports a start on this machine, since it booted.
func (id Identity) startedSinceBoot() bool {
	return bootID() != "" && strings.HasPrefix(id.Started, bootID()+"/")
}

// startedBeforeBoot is false if that cannot be told.
func (id Identity) startedBeforeBoot() bool {
	boot, _, named := strings.Cut(id.Started, "/")
	return named && boot != "" && bootID() != "" && boot != bootID()
}

// startedAs reports that a process has this one's start, as far as that is known.
func (id Identity) startedAs(m Member) bool { return strings.HasSuffix(m.Started, id.Started) }

// Hidden reports a process of another machine or pid namespace, of which nothing can be known here.
func (id Identity) Hidden() bool {
	return id.OnAnotherMachine() || id.Space != "" && id.Space != namespace()
}

// Alive is false for a zombie and for a pid that was used again, and true for
// another user's process.
func (id Identity) Alive() bool {
	if !id.Seen || id.Hidden() {
		return false
	}
	if p, ok := lookUp(id.Pid); ok {
		return !p.Zombie && id.startedAs(p)
	}
	return exists(id.Pid)
}

// Stop ends a job that has lost its keeper, as Process.Stop does. It signals
// only what is certainly the job's.
func (id Identity) Stop(plan StopPlan) StopResult {
	switch {
	case id.OnAnotherMachine():
		return StopResult{Err: fmt.Errorf("pid %d is on another machine", id.Pid)}
	case !id.Alive() && id.startedBeforeBoot():
		return StopResult{}
	case id.Hidden():
		return StopResult{Err: fmt.Errorf("pid %d is in another sandbox or container", id.Pid)}
	case !id.Alive():
		return StopResult{Err: id.checkGroupGone()}
	case id.Started == "" || id.Pid <= 1:
		return StopResult{Err: fmt.Errorf("pid %d may belong to another program by now", id.Pid)}
	}
	return plan.CarryOut(NewTree(id, Native()), id.Pid, nil)
}

// checkGroupGone looks for what a dead process left in its group. That is not
// signalled, since a later process with the same pid may have left it.
func (id Identity) checkGroupGone() error {
	p, taken := lookUp(id.Pid)
	reused := taken && !id.startedAs(p)
	if !id.Seen || reused {
		return nil
	}
	if left := NewTree(id, Native()).Look(); !left.empty() {
		return fmt.Errorf("its keeper and main process are gone, so evt cannot tell whether %s belongs to it", left)
	}
	return nil
}

func exists(pid int) bool {
	return pid > 0 && !errors.Is(unix.Kill(pid, 0), unix.ESRCH) && !isThread(pid)
}
