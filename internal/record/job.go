package record

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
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

	// mu guards migration, which judges a record of evt 0.2.0.
	mu        sync.Mutex
	migration *migration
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

// A Status is how a job stands.
type Status struct {
	state.JobStatus
	// Lost says that the keeper is gone and left no result. End is then the best that is known.
	Lost bool
}

// Status returns what the keeper has stored. Every command reports a job by it.
func (j *Job) Status() (Status, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.dir == "" {
		return Status{}, nil
	}
	stored, err := j.readStatus()
	if err != nil || stored.End != nil {
		return Status{JobStatus: stored}, err
	}
	running := j.Running()
	if !running {
		// It may have ended between the two looks.
		stored, err = j.readStatus()
		if err != nil {
			return Status{}, err
		}
	}
	if stored.Unjudged() {
		stored, err = j.migrate(stored)
		if err != nil {
			return Status{}, err
		}
	}
	if running || stored.End != nil {
		return Status{JobStatus: stored}, nil
	}
	return j.Lose(stored), nil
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
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.migration != nil {
		evidence, ok := j.migration.evidence[verdict.Number]
		return evidence, ok
	}
	if j.dir == "" {
		return evidence, false
	}
	evidence, err := state.ReadEvidence(j.evidencePath(verdict.Number))
	return evidence, err == nil
}

// Exit returns how the program ended, once it has Ended.
func (s Status) Exit() proc.Status { return proc.Status{Code: s.Code, Signal: unix.Signal(s.Signal)} }

// Pid returns the job's process, or 0 if that means nothing here, as from another sandbox.
func (s Status) Pid() int {
	if proc.Identity(s.Process).Hidden() {
		return 0
	}
	return s.Process.Pid
}

// Current returns the verdict that says most about the job now, or nil: its end, else a failure, else the newest.
func (s Status) Current() *state.Verdict {
	if s.End != nil {
		return s.End
	}
	if failure := s.Find(state.Failure); failure != nil {
		return failure
	}
	var newest *state.Verdict
	for i, verdict := range s.Standing {
		// A build that passed says less than a server that does not answer.
		if verdict.Kind == state.Build && (verdict.Word == emit.Pending || verdict.Word == emit.Done && len(s.Obstacles) > 0) {
			continue
		}
		if verdict.Kind != state.Note {
			newest = &s.Standing[i]
		}
	}
	return newest
}

// State is the job's state in a word: running, ready or stopped, or else its Current verdict in lower case.
func (s Status) State() string {
	switch verdict := s.Current(); {
	case s.End == nil && (verdict == nil || verdict.Word == emit.Done) && slices.ContainsFunc(s.Builds, watcher.Build.Awaited):
		return "building"
	case verdict == nil:
		return "running"
	case s.WasStopped():
		return "stopped"
	case verdict.Word == emit.Done && s.End == nil:
		return "ready"
	default:
		return strings.ToLower(string(verdict.Word))
	}
}

// IsSurelyWatcher is false for a job that only prints a watcher's lines, as a test script does that starts a dev server.
func (s Status) IsSurelyWatcher() bool {
	return slices.ContainsFunc(s.Builds, func(b watcher.Build) bool { return !b.Guessed })
}

// Unreported returns the verdicts and the note that stand, and that come after a position, oldest first.
func (s Status) Unreported(position state.JobPosition) (verdicts []state.Verdict) {
	standing := s.Standing
	if s.End != nil {
		standing = []state.Verdict{*s.End}
	}
	for _, verdict := range standing {
		// A failed line that is still getting its trace is about to replace DONE.
		outdated := verdict.Word == emit.Done && s.End == nil && s.Coming == state.Failure
		if !outdated && !verdict.StateOnly && !verdict.IsReported(position) {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

// IsNews reports an end that nobody has been told, and that no stop has asked for.
func (s Status) IsNews(position state.JobPosition) bool {
	if s.End == nil || s.WasStopped() {
		return false
	}
	return !s.End.IsReported(position)
}

// WasStopped reports a job whose result is only that it was stopped.
func (s Status) WasStopped() bool { return s.End != nil && s.End.Kind == state.Exit && s.Stopped }

// DiesWithThisCall reports a job that ends with the sandboxed call that evt is in.
func (j *Job) DiesWithThisCall() bool {
	if !j.Sandboxed {
		return false
	}
	status, _ := j.Status()
	return !proc.Identity(status.Process).Hidden()
}
