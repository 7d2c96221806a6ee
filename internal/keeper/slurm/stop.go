package slurm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
	"evt/internal/text/spell"
)

const (
	// cancelPatience is how long a cancelled job may take to leave the queue. Slurm sends KILL after KillWait, by default 30 s.
	cancelPatience = 60 * time.Second
	// persistence is how long a stop goes on trying a link or a controller that fails.
	persistence = 5 * time.Second
)

// Stop signals the job's steps if it has any, waits for the grace, and cancels it. So it is never harsher
// than scancel, which ends all steps as soon as the batch script has gone. It needs Follow to be running.
func (j *Job) Stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	select {
	case <-j.submitted:
	case <-time.After(submitPatience):
		return proc.StopResult{Err: fmt.Errorf("%w, and may have been submitted: sbatch has not answered yet", remote.ErrUnreachable)}
	}
	var signalled bool
	err := j.whileQueued(func() (err error) {
		if plan.Grace > 0 {
			signalled, err = j.signal(plan.Signal)
		}
		return err
	})
	if signalled && err == nil {
		select {
		case <-j.gone:
		case <-hurry:
		case <-time.After(graceOf(plan)):
		}
	}
	if err == nil {
		err = j.whileQueued(func() error { return j.cluster.cancel(j.progress.ID) })
	}
	if err != nil {
		return proc.StopResult{Err: fmt.Errorf("%w, and may still be running as Slurm job %s: %w", remote.ErrUnreachable, j.submission.id, err)}
	}
	// scancel exits 0 whatever it has achieved.
	select {
	case <-j.gone:
		return proc.StopResult{}
	case <-time.After(cancelPatience):
		return proc.StopResult{Err: fmt.Errorf("it was cancelled, but Slurm job %s was not seen to end within %s", j.submission.id, spell.Duration(cancelPatience))}
	}
}

// graceOf bounds that of a Ctrl-C, after which a batch script would go on to its next step.
func graceOf(plan proc.StopPlan) time.Duration {
	if plan.AtOnce {
		return min(plan.Grace, proc.DefaultGrace)
	}
	return plan.Grace
}

// whileQueued acts on a job that is still in the queue. One that has ended unseen keeps its own result.
func (j *Job) whileQueued(act func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Gone() {
		return nil
	}
	defer j.lookSoon()
	j.waitingSince = time.Now()
	err := j.ask()
	for err != nil && time.Since(j.waitingSince) < persistence {
		time.Sleep(remote.RetryPause(time.Since(j.waitingSince)))
		err = j.ask()
	}
	if err != nil || !j.tasks.inQueue() {
		return err
	}
	j.BeforeSignal()
	return act()
}

func (j *Job) lookSoon() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// signal reports whether there was anything to signal.
func (j *Job) signal(signal unix.Signal) (bool, error) {
	id := j.progress.ID
	if !slices.ContainsFunc(j.tasks.listed, task.running) {
		return false, nil
	}
	targets, err := j.cluster.steps(id)
	if len(targets) == 0 && signal != unix.SIGTERM {
		// The cancelling sends TERM, but no other signal.
		targets = []string{"--full", "--state=RUNNING", id}
	}
	if err != nil || len(targets) == 0 {
		return false, err
	}
	if j.progress.IsArray {
		// They would start in the place of those that end.
		if err := j.cluster.cancel("--state=PENDING", id); err != nil {
			return false, err
		}
	}
	return true, j.cluster.signal(signal, targets...)
}

func (c cluster) signal(signal unix.Signal, targets ...string) error {
	return c.cancel(slices.Insert(targets, 0, "--signal="+strings.TrimPrefix(spell.Signal(signal), "SIG"))...)
}
