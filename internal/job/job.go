package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/proc"
	"evt/internal/state"
)

const (
	statusFile   = "status.json"
	progressFile = "progress.json"
	// stopFile asks the keeper to stop the job.
	stopFile = "stop"
)

// A Job is one run of a program.
type Job struct {
	state.Job
	// dir is empty if no record could be made, which Unrecorded explains.
	dir        string
	Unrecorded error
	watching   *os.File

	// The rest is for the run that started it: the keeper's news, and its last report.
	keeper *proc.Job
	spill  chan []byte
	ended  chan struct{}
	mu     sync.Mutex
	report *state.JobStatus
}

// Ended returns a channel that closes when there is a result, or the keeper has vanished.
func (j *Job) Ended() <-chan struct{} {
	if j.keeper != nil {
		return j.ended
	}
	return j.released(runningLock)
}

// Spill returns the output that follows the log's end once the log has failed.
func (j *Job) Spill() <-chan []byte { return j.spill }

// Running reports that the keeper has yet to write a result.
func (j *Job) Running() bool { return j.dir != "" && j.held(runningLock) }

// Exists reports that the record has not been deleted.
func (j *Job) Exists() bool {
	_, err := os.Stat(j.path(statusFile))
	return err == nil
}

// Status returns what the keeper has said.
func (j *Job) Status() (state.JobStatus, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.report != nil:
		return *j.report, nil
	case j.dir == "":
		return state.JobStatus{Process: state.Process{Pid: j.keeper.Pid}}, nil
	}
	status, err := state.ReadJobStatus(j.path(statusFile))
	if err != nil && j.Running() {
		// It may have been read while it was overwritten.
		return state.ReadJobStatus(j.path(statusFile))
	}
	return status, err
}

// Result words a status that has Ended.
func Result(status state.JobStatus) string {
	exit := proc.Status{Code: status.Code, Signal: unix.Signal(status.Signal)}.String()
	if status.Stopped {
		return "stopped (" + exit + ")"
	}
	return exit
}

// Progress returns how far the job has been reported.
func (j *Job) Progress() (state.JobProgress, error) {
	if j.dir == "" {
		return state.JobProgress{}, nil
	}
	return state.ReadJobProgress(j.path(progressFile))
}

// Advance changes the progress, of which other watches may be doing the same.
func (j *Job) Advance(change func(*state.JobProgress)) error {
	if j.dir == "" {
		return nil
	}
	held, err := lock(j.path(progressLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return err
	}
	defer held.Close()
	progress, err := j.Progress()
	if err != nil {
		return err
	}
	change(&progress)
	return progress.Write(j.path(progressFile))
}

// Attend says, until evt exits, that the job is being watched. Failing to is no reason not to watch.
func (j *Job) Attend() {
	if j.dir != "" && j.watching == nil {
		j.watching, _ = lock(j.path(watchLock), unix.LOCK_SH, lockPatience)
	}
}

// Watched reports that some watch attends the job.
func (j *Job) Watched() bool { return j.held(watchLock) }

// Monopolise keeps new watches waiting until release is called. It fails if there is a watch already.
func (j *Job) Monopolise() (release func(), ok bool) {
	held, err := lock(j.path(watchLock), unix.LOCK_EX, 10*lockRetry)
	return func() { _ = held.Close() }, err == nil
}

// Tied reports that the job ends with the evt that started it, unless it is released.
func (j *Job) Tied() bool { return j.keeper != nil && !j.Named }

// Keeper returns the handle for a job that is Tied.
func (j *Job) Keeper() *proc.Job { return j.keeper }

// Stop ends the job and its descendants, and waits until they are gone or ctx ends.
func (j *Job) Stop(ctx context.Context) error {
	if j.held(keeperLock) {
		if err := os.WriteFile(j.path(stopFile), nil, 0o600); err != nil {
			return err
		}
		select {
		case <-j.released(keeperLock):
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(2 * proc.StopGrace):
			return errors.New("its keeper does not answer; it may be suspended")
		}
	}
	status, err := j.Status()
	if id := proc.Identity(status.Process); err == nil && status.Ended.IsZero() && id.Stop(proc.StopGrace, nil).Err != nil {
		return fmt.Errorf("pid %d cannot be stopped", id.Pid)
	}
	return err
}

// busy says why a new job may not take this one's name.
func (j *Job) busy() error {
	status, err := j.Status()
	switch lost := status.Ended.IsZero(); {
	case j.Running(), err == nil && lost && proc.Identity(status.Process).Alive():
		return fmt.Errorf("%s is running, since %s ago, so nothing was started; wait for it with evt wait %[1]s, or end it with evt stop %[1]s",
			j.Name, emit.Duration(time.Since(j.Started)))
	case err != nil:
		return err
	case status.Stopped:
		return nil
	}
	told := true
	if err := j.Advance(func(p *state.JobProgress) { told, p.Told = p.Told, true }); err != nil || told {
		return err
	}
	result := "its keeper vanished, so its result is UNKNOWN"
	if !status.Ended.IsZero() {
		result = fmt.Sprintf("it ended %s ago with %s", emit.Duration(time.Since(status.Ended)), Result(status))
	}
	return fmt.Errorf("%s has run already, and nobody was told: %s. Nothing was started; see its verdict with evt wait %[1]s, or repeat this command to run it anew",
		j.Name, result)
}
