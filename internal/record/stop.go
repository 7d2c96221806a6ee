package record

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
)

// stopFile asks the keeper to stop the job. It holds the grace period and any signal other than TERM, as in "30s INT".
const stopFile = "stop"

const (
	// keeperPatience is how much longer than its longest a keeper may take over a stop. A link or a scheduler is slow.
	keeperPatience = 70 * time.Second
	// refusalInterval is how often a stop looks whether the keeper has given up.
	refusalInterval = 500 * time.Millisecond
)

// A StopReport says what a stop found.
type StopReport struct {
	// Found says that there were processes to end, and Killed that one of them needed KILL.
	Found, Killed bool
}

// Stop is StopWith TERM.
func (j *Job) Stop(ctx context.Context, grace time.Duration) (StopReport, error) {
	return j.StopWith(ctx, unix.SIGTERM, grace)
}

// StopWith ends the job and its descendants, and waits until they are gone or ctx ends.
// It fails unless they were all seen to be gone.
func (j *Job) StopWith(ctx context.Context, signal unix.Signal, grace time.Duration) (StopReport, error) {
	kept := j.Kept()
	if kept {
		// This keeps a hook from taking the end for news before it is marked.
		j.LockShared()
		if err := j.requestStop(signal, grace); err != nil {
			return StopReport{}, err
		}
		if err := j.awaitKeeper(ctx, grace); err != nil {
			return StopReport{}, err
		}
	}
	status, err := j.Status()
	if err != nil {
		return StopReport{}, err
	}
	// Whoever asked for the stop needs no news of it. Its error tells of a job that has vanished.
	vanished := status.StopError != "" && status.End != nil && status.End.Kind == state.Vanished
	if status.WasStopped() || vanished {
		_ = j.MarkReported(status.End)
	}
	switch {
	case status.AwaitsKeeper():
		return StopReport{}, errors.New(strings.Join(slices.Insert(status.End.Details, 0, "it has no keeper on this machine"), "; "))
	case status.Lost:
		return j.stopWithoutKeeper(proc.Identity(status.Process), proc.Orderly(signal, grace))
	case status.StopError != "":
		return StopReport{}, errors.New(status.StopError)
	case status.Remote.InDoubt():
		return StopReport{}, errors.New("sbatch gave no job id, so evt cannot cancel what it may have submitted; look at squeue")
	case kept:
		return StopReport{Found: status.StopFound, Killed: status.StopKilled}, nil
	}
	return StopReport{}, nil
}

// awaitKeeper waits until the keeper has exited, or has given up and dropped the request.
func (j *Job) awaitKeeper(ctx context.Context, grace time.Duration) error {
	exited := j.released(keeperLock)
	patience := time.After(proc.LongestStop(grace) + keeperPatience)
	for {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-patience:
			return errors.New("its keeper does not answer; it may be suspended")
		case <-time.After(refusalInterval):
		}
		if _, stands := j.StopRequest(); stands {
			continue
		}
		status, err := j.Status()
		if err != nil || status.StopError != "" {
			return err
		}
	}
}

func (j *Job) stopWithoutKeeper(main proc.Identity, plan proc.StopPlan) (StopReport, error) {
	if j.Sandboxed && main.Hidden() && !main.OnAnotherMachine() {
		// The sandbox has ended, and all its processes with it.
		return StopReport{}, nil
	}
	found := main.Alive()
	result := main.Stop(plan)
	return StopReport{Found: found, Killed: result.Killed}, result.Err
}

// beforeFailedStop gives a new keeper the status to go on from. The end that a stop stores
// when it cannot reach a remote job only frees the name, and the job's true end is yet to be found.
func beforeFailedStop(status state.JobStatus) state.JobStatus {
	if status.StopError != "" && status.End != nil && status.End.NoStatus {
		status.End = nil
		status.Ended = time.Time{}
	}
	status.StopError = ""
	return status
}

// HasProcesses reports a job of which something may still run.
func (j *Job) HasProcesses() bool {
	if j.Kept() {
		return true
	}
	status, err := j.Status()
	if err != nil || !status.Lost {
		return false
	}
	return status.AwaitsKeeper() || proc.Identity(status.Process).Alive()
}

// RunsWithProcesses returns the project's runs of which something may still run, whether or not a name still leads to them.
func (p Project) RunsWithProcesses() (runs []*Job, err error) {
	folders, refusal := p.Scope().folders()
	for _, folder := range folders {
		for _, id := range runsIn(folder) {
			if j, err := readRun(folder, id); err == nil && j.HasProcesses() {
				runs = append(runs, j)
			}
		}
	}
	return runs, refusal
}

// A StopRequest is a reader's wish that the keeper stop the job.
type StopRequest struct {
	Plan proc.StopPlan
	// made tells one request from the next.
	made int64
}

// requestStop asks the keeper to stop the job, and does not wait.
func (j *Job) requestStop(signal unix.Signal, grace time.Duration) error {
	text := grace.String()
	if signal != unix.SIGTERM {
		text += " " + proc.SignalWord(signal)
	}
	return j.writeAsReader(func(dir string) error {
		// The keeper must not find the file before its text.
		draft, err := os.CreateTemp(dir, stopFile+"-*")
		if err != nil {
			return err
		}
		_, err = draft.WriteString(text + "\n")
		_ = draft.Close()
		// On a full disk the request stands all the same, unless TERM is not what was asked for.
		if err != nil && signal != unix.SIGTERM {
			_ = os.Remove(draft.Name())
			return err
		}
		return os.Rename(draft.Name(), filepath.Join(dir, stopFile))
	})
}

// StopRequest returns the latest request, if a reader has made one.
func (j *Job) StopRequest() (latest StopRequest, ok bool) {
	if j.dir == "" {
		return latest, false
	}
	for _, path := range j.readerFiles(stopFile) {
		info, err := os.Lstat(path)
		if err != nil || ok && info.ModTime().UnixNano() < latest.made {
			continue
		}
		text, _ := os.ReadFile(path)
		latest = StopRequest{Plan: parseStopPlan(string(text)), made: info.ModTime().UnixNano()}
		ok = true
	}
	return latest, ok
}

func parseStopPlan(text string) proc.StopPlan {
	graceText, signalText, _ := strings.Cut(strings.TrimSpace(text), " ")
	grace, err := time.ParseDuration(graceText)
	if err != nil {
		grace = proc.DefaultGrace
	}
	signal, err := proc.ParseStopSignal(signalText)
	if err != nil {
		signal = unix.SIGTERM
	}
	return proc.Orderly(signal, grace)
}

// DropStopRequests is for a keeper that could not stop everything, and has stored why.
func (j *Job) DropStopRequests() {
	if j.dir == "" {
		return
	}
	for _, path := range j.readerFiles(stopFile) {
		// A reader whose request stays gives up by itself.
		_ = os.Remove(path)
	}
}
