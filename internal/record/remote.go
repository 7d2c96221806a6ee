package record

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/agent/host"
	"evt/internal/record/spool"
	"evt/internal/record/state"
)

// resumeLock is held while a new keeper is started.
const resumeLock = "resume.lock"

// MayRunLink says why this evt must not run the recorded link, if it must not.
func (j *Job) MayRunLink() error { return j.mayRunRecorded("link", j.Link.InSandbox) }

// MayRunChecks says the same of the recorded --ready commands.
func (j *Job) MayRunChecks() error { return j.mayRunRecorded("--ready command", j.InSandbox) }

// mayRunRecorded sees to it that a program in a sandbox, which can write records, gains nothing by that.
func (j *Job) mayRunRecorded(what string, fromSandbox bool) error {
	if j.dir == "" {
		// With no record, it comes from the command line.
		return nil
	}
	if fromSandbox && !host.InSandbox() {
		return fmt.Errorf("it was started in a sandbox, and evt does not run its %s outside one", what)
	}
	home, err := spool.OwnHome()
	if err != nil {
		return err
	}
	if theirs := filepath.Dir(filepath.Dir(j.dir)); theirs != home.Path {
		return fmt.Errorf("its record is in %s, and only an evt that writes its records there runs its %s", theirs, what)
	}
	return nil
}

func (j *Job) ranInSamePlace(other *Job) bool {
	if j.Link != nil && other.Link != nil {
		return j.Link.On == other.Link.On && j.Cwd == other.Cwd
	}
	return j.Link == other.Link && j.Folder == other.Folder && j.Cwd == other.Cwd
}

// AwaitsKeeper reports a job on another machine that may well be running, though its keeper is gone.
func (s Status) AwaitsKeeper() bool { return s.Lost && s.Remote != nil }

func (j *Job) awaitsKeeper() bool {
	stored, err := j.readStatus()
	return err == nil && stored.Remote != nil && stored.End == nil
}

// HasPlace reports that a keeper has stored where the job is on another machine, and so may have started it.
func (j *Job) HasPlace() bool {
	stored, err := j.readStatus()
	return err == nil && stored.Remote != nil
}

// needsKeeper is also true of a job that has ended, until nothing of it is left there.
func (j *Job) needsKeeper() bool {
	stored, err := j.readStatus()
	return err == nil && stored.Remote != nil && !stored.Remote.Cleared && !j.Kept()
}

// Resume calls start with the files for a new keeper, if the job is on another machine and needs one.
func (j *Job) Resume(start func(files Files, userLog *os.File) error) {
	if j.Link == nil || j.dir == "" {
		return
	}
	// Whoever comes second waits until the new keeper has brought the status up to date.
	if held, err := lock(j.path(resumeLock), unix.LOCK_EX, lockPatience); err == nil {
		defer held.Close()
	}
	if j.needsKeeper() {
		j.resumeError = j.resume(start)
	}
}

func (j *Job) resume(start func(files Files, userLog *os.File) error) error {
	if err := j.MayRunLink(); err != nil {
		return err
	}
	files, err := j.OpenFiles()
	if err != nil {
		return err
	}
	defer files.close()
	var userLog *os.File
	if info, err := os.Stat(j.Log); err == nil && info.Mode().IsRegular() {
		// The record's own log is whole without it.
		userLog, _ = os.OpenFile(j.Log, os.O_WRONLY|os.O_APPEND, 0)
		defer userLog.Close()
	}
	return start(files, userLog)
}

// loseRemote words the end of a job that AwaitsKeeper.
func (j *Job) loseRemote(end *state.Verdict, place *state.Remote) {
	if end.Word == emit.Unknown {
		end.Reason = "its keeper on this machine is gone, but it may well be running on " + place.Machine
		end.Unsure = true
	}
	if end.Word == emit.Unknown && place.Slurm != nil {
		end.Reason = "its keeper on this machine is gone, but Slurm may well have the job"
	}
	if j.resumeError != nil {
		end.Details = append(end.Details, "a new keeper was not started: "+j.resumeError.Error())
	} else {
		end.Details = append(end.Details, "evt wait "+j.Handle()+" starts a new keeper")
	}
}

// Received counts all output, logged or not.
func (w *Writer) Received() int64 { return w.received }

// Resume takes over the status that an earlier keeper has left.
func (w *Writer) Resume() error {
	status, err := w.Job.readStatus()
	if err != nil {
		return err
	}
	w.Status = beforeFailedStop(status)
	w.received = w.LogSize() + status.Remote.Skew
	if status.Gaps != nil && status.Gaps.Open {
		w.lost = max(1, status.Remote.Skew)
	}
	return nil
}
