package record

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"evt/internal/record/spool"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
)

// portsLock, in a home, is held from the look at a job's ports until its record is written.
const portsLock = "ports.lock"

// LockPorts keeps two runs that start at once from both finding a port unclaimed.
// Without a home there is no record by which to claim one, and so nothing to lock.
func LockPorts() (unlock func()) {
	home, err := spool.OwnHome()
	if err != nil {
		return func() {}
	}
	file, err := lock(filepath.Join(home.Path, portsLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return func() {}
	}
	return func() { _ = file.Close() }
}

// A PortClaim is a running job that checks a port of this machine.
type PortClaim struct {
	Job  *Job
	Port string
	// Opening says that the job is still waiting for its checks to hold.
	Opening bool
}

// FindPortClaim returns a running job, of any project, that checks one of the
// same ports, or nil. One that is still Opening comes first.
func FindPortClaim(checks ready.Checks) *PortClaim {
	// Jobs that cannot be listed must not keep a new one from starting.
	entries, _ := Everywhere.List()
	var found *PortClaim
	for _, entry := range entries {
		if entry.Err != nil {
			continue
		}
		claim := entry.Job.claimOn(checks)
		if claim != nil && (found == nil || claim.Opening) {
			found = claim
		}
	}
	return found
}

func (j *Job) claimOn(wanted ready.Checks) *PortClaim {
	own, _ := rules.Checks(j.Rules)
	i := slices.IndexFunc(own, func(check ready.Check) bool {
		return slices.ContainsFunc(wanted, check.SamePort) && check.IsLocal(context.Background())
	})
	// A job that is evt itself may be the very one that starts the new job.
	if i < 0 || j.PassesVerdict || !j.Running() {
		return nil
	}
	if machine, _ := os.Hostname(); j.Machine != "" && j.Machine != machine {
		return nil
	}
	status, err := j.Status()
	if err != nil || status.End != nil {
		return nil
	}
	return &PortClaim{Job: j, Port: own[i].Port, Opening: !status.WasReady && status.Find(state.Failure) == nil}
}
