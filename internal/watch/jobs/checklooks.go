package jobs

import (
	"context"
	"path/filepath"
	"time"

	"evt/internal/keeper/judge"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/edits"
	"evt/internal/sys/proc"
	"evt/internal/sys/times"
)

// projectEdits are those in a job's folder since its start.
type projectEdits struct {
	root   string
	all    []edits.Edit
	census edits.Census
	// blind, unless it is empty, says why they are not known.
	blind string
}

func (e *projectEdits) allBefore(at time.Time) bool { return len(e.all) == 0 || e.all[0].At.Before(at) }

// findEdits looks once, since an edit that comes later is not what was asked about.
func (a *asker) findEdits(ctx context.Context) *projectEdits {
	if a.edits != nil {
		return a.edits
	}
	j := a.Job
	a.edits = &projectEdits{root: j.Cwd}
	if j.Link != nil {
		a.edits.blind = "evt cannot see edits on another machine"
		return a.edits
	}
	a.edits.root = j.WorkFolder()
	// A record is in its project's folder, and that in the home of all records.
	home := filepath.Dir(filepath.Dir(j.Dir()))
	search := edits.Search{Root: a.edits.root, Since: j.Started, Skip: []string{home, j.Log}, Before: edits.Census(a.last.Census)}
	var err error
	a.edits.all, a.edits.census, err = search.Find(ctx)
	if err != nil {
		a.edits.blind = "evt could not look for edits: " + err.Error()
	}
	return a.edits
}

// remember leaves for the next check what this one has seen. If the disk refuses, that one only takes longer.
func (a *asker) remember(server state.ServerMemory) {
	_ = a.Job.SaveLastCheck(state.LastCheck{Asked: a.began, Answered: time.Now(), Census: state.Census(a.edits.census), Server: server})
}

// A job is busy once it has used more than one part in proc.BusyShare of a core within workSpan.
const (
	workSpan     = 400 * time.Millisecond
	workInterval = 100 * time.Millisecond
)

// A cpuLook follows a job's use of the CPU more closely than its keeper does.
type cpuLook struct {
	// used is what the job had used at since.
	used                  time.Duration
	since, lookedAt, busy time.Time
}

// busyAt returns when the job was last seen at work.
func (c *cpuLook) busyAt(status record.Status) time.Time {
	if now := time.Now(); now.Sub(c.lookedAt) >= workInterval {
		used := proc.Identity(status.Process).CPU()
		works := !c.since.IsZero() && (used-c.used).Abs() >= workSpan/proc.BusyShare
		if works {
			c.busy = now
		}
		if works || now.Sub(c.since) >= workSpan {
			c.used = used
			c.since = now
		}
		c.lookedAt = now
	}
	return times.Later(c.busy, status.BusyAt)
}

// doing says what STALLED would say of a job, if that can be seen.
func doing(job proc.Identity) []string {
	observer := proc.Observe(job)
	before := observer.Activity()
	if !before.Known {
		return nil
	}
	time.Sleep(workSpan / 2)
	now := observer.Activity()
	if !now.Known {
		return nil
	}
	return []string{judge.Doing(now, now.CPU-before.CPU >= workSpan/proc.BusyShare)}
}
