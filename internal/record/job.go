package record

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/secret"
)

// The documents in a run's folder.
const (
	jobFile        = "job.json"
	statusFile     = "status.json"
	positionFile   = "progress.json"
	evidenceFormat = "evidence-%d.json"
)

// A Job is one run of a program.
type Job struct {
	state.Run
	// dir is empty if no record could be made, which Unrecorded explains.
	dir        string
	Unrecorded error
	// byID says that it was found by its id, so its name may mean another job here.
	byID bool
	// resumeError is why Resume did not start a keeper.
	resumeError error
	// watchLock is held from LockShared until evt exits.
	watchLock *os.File
	// learned counts the secrets of its status that this evt knows.
	learned atomic.Int64
	// result is that of a record of evt 0.2.0 to which it could not be written.
	result atomic.Pointer[oldResult]
}

func (j *Job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *Job) evidencePath(number int) string { return j.path(fmt.Sprintf(evidenceFormat, number)) }

// Handle returns what names the job in a command that evt suggests.
func (j *Job) Handle() string {
	if j.byID {
		return j.ID
	}
	return j.Name
}

// Dir returns the run's folder, or "" if it has none.
func (j *Job) Dir() string { return j.dir }

// StatusPath returns the file that changes with each verdict, or "".
func (j *Job) StatusPath() string {
	if j.dir == "" {
		return ""
	}
	return j.path(statusFile)
}

// Running reports that the keeper has yet to write a result.
func (j *Job) Running() bool { return j.dir != "" && j.held(runningLock) }

// Ended returns a channel that closes when there is a result, or the keeper has vanished.
// It costs a thread until then, so it is for a watch that lasts no longer than evt.
func (j *Job) Ended() <-chan struct{} { return j.released(runningLock) }

// Status returns what the keeper has stored. Every command reports a job by it.
func (j *Job) Status() (Status, error) {
	if j.dir == "" {
		return Status{}, nil
	}
	stored, err := j.readWhole()
	if err != nil || stored.End != nil {
		return Status{JobStatus: stored}, err
	}
	running, err := j.blocked(runningLock, unix.LOCK_SH)
	if err != nil || running {
		return Status{JobStatus: stored}, err
	}
	// It may have ended between the two looks.
	stored, err = j.readWhole()
	if err != nil || stored.End != nil {
		return Status{JobStatus: stored}, err
	}
	return j.Lose(stored), nil
}

// readWhole fills in what the keepers of older releases do not store.
func (j *Job) readWhole() (state.JobStatus, error) {
	stored, err := j.readStatus()
	if err == nil && stored.Unjudged() {
		stored, err = j.completeOld(stored)
	}
	if stored.Role == "" {
		stored.Role = j.FirstRole()
	}
	j.learnSecrets(stored.Secrets)
	return stored, err
}

// learnSecrets has this evt mask the job's secrets in whatever it picks from the log.
func (j *Job) learnSecrets(spans []secret.Span) {
	count := int64(len(spans))
	for _, span := range spans[min(j.learned.Load(), count):] {
		if span.Offset >= j.OldestKept() {
			log := j.OpenLog(span.Offset, -1)
			span.Learn(log)
			log.Close()
		}
	}
	j.learned.Store(count)
}

// readStatus tries again, since the keeper may be overwriting the file.
func (j *Job) readStatus() (status state.JobStatus, err error) {
	const tries = 4
	for try := range tries {
		time.Sleep(time.Duration(try) * time.Millisecond)
		status, err = state.ReadJobStatus(j.path(statusFile))
		if err == nil {
			break
		}
	}
	return status, err
}

// Lose completes the last status of a job whose keeper is gone.
func (j *Job) Lose(stored state.JobStatus) Status {
	size, _ := j.LogEnd()
	end := state.Verdict{Kind: state.Exit, Word: emit.Unknown, Reason: "lost sight of the job: its keeper is gone, and left no result"}
	if failure := stored.Find(state.Failure); failure != nil {
		end = state.Verdict{Kind: failure.Kind, Word: failure.Word, Reason: failure.Reason, Line: failure.Line}
		end.Details = []string{"its keeper has gone since"}
	}
	end.Number = stored.Count + 1
	end.At = stored.OutputAt
	end.LogSize = size
	machine, _ := os.Hostname()
	switch id := proc.Identity(stored.Process); {
	case stored.Remote != nil:
		j.loseRemote(&end, stored.Remote)
	case id.Alive():
		end.Details = append(end.Details, fmt.Sprintf("pid %d is still there, with nothing to take its output; evt stop %s ends it", id.Pid, j.Name))
	case j.Sandboxed:
		end.Details = append(end.Details, "it ran in a sandbox, whose processes die with their call")
	case j.Machine != "" && j.Machine != machine:
		end.Details = append(end.Details, "it was started on "+j.Machine+", and may still run there")
	}
	stored.End = &end
	stored.Standing = nil
	return Status{JobStatus: stored, Lost: true}
}

// Evidence returns the lines of a verdict. ok is false if they were not stored, as on a full disk.
func (j *Job) Evidence(verdict *state.Verdict) (evidence state.Evidence, ok bool) {
	if result := j.result.Load(); result != nil {
		return result.evidence, true
	}
	if j.dir == "" {
		return evidence, false
	}
	evidence, err := state.ReadEvidence(j.evidencePath(verdict.Number))
	return evidence, err == nil
}

// DiesWithThisCall reports a job that ends with the sandboxed call that evt is in.
func (j *Job) DiesWithThisCall() bool {
	if !j.Sandboxed {
		return false
	}
	status, _ := j.Status()
	return !proc.Identity(status.Process).Hidden()
}
