package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/proc"
)

// ErrUnreachable is in the result of a stop that lost the link.
var ErrUnreachable = errors.New("it cannot be reached")

// Stop implements proc.Process.
func (j *Job) Stop(grace time.Duration, hurry <-chan struct{}) proc.StopResult {
	return j.stop(grace, j.killDelay, hurry)
}

// StopBriefly is Stop for a job that ends with its watch.
func (j *Job) StopBriefly(hurry <-chan struct{}) proc.StopResult {
	return j.stop(proc.BriefGrace, proc.BriefKillDelay, hurry)
}

// Kill ends the job at once.
func (j *Job) Kill() proc.StopResult { return j.stop(0, 0, nil) }

// Interrupt signals all of the job, as a terminal does at Ctrl-C, and waits for
// all who may act on that. Those who ignore the signal are stopped afterwards.
func (j *Job) Interrupt(signal unix.Signal, hurry <-chan struct{}) proc.StopResult {
	f := j.newFamily()
	if err := f.refresh(); err != nil {
		return f.result(false, err)
	}
	awaited := slices.DeleteFunc(slices.Clone(f.members), func(p process) bool { return p.ignores(signal) && p.pid != j.Place().Pid })
	isAwaited := func(p process) bool { return slices.ContainsFunc(awaited, p.sameAs) }
	err := f.carryOut(hurry, phase{
		limit:  math.MaxInt64,
		due:    once(f.toAll(signal)),
		awaits: isAwaited,
	})
	if err != nil {
		return f.result(false, err)
	}
	return j.StopBriefly(hurry)
}

// stop ends the processes in order for the time of grace, then sends TERM to all that are left, and KILL after delay.
func (j *Job) stop(grace, delay time.Duration, hurry <-chan struct{}) proc.StopResult {
	f := j.newFamily()
	if err := j.insist(j.settle); err != nil {
		return f.result(false, err)
	}
	if err := f.refresh(); err != nil {
		return f.result(false, err)
	}
	order := proc.NewOrder(j.Place().Pid)
	inOrder := func() []proc.Delivery { return f.inOrder(order) }
	if err := f.carryOut(hurry, phase{limit: grace, due: inOrder, awaits: anyProcess}); err != nil {
		return f.result(false, err)
	}
	err := f.carryOut(hurry, phase{limit: delay, due: once(f.toAll(unix.SIGTERM)), awaits: anyProcess})
	if err != nil || len(f.members) == 0 {
		return f.result(false, err)
	}
	kill := func() []proc.Delivery { return f.toAll(unix.SIGKILL) }
	return f.result(true, f.carryOut(nil, phase{limit: proc.KillPatience, due: kill, awaits: anyProcess}))
}

func (f *family) result(killed bool, linkError error) proc.StopResult {
	result := proc.StopResult{Killed: killed}
	place := f.job.Place()
	switch {
	case linkError != nil:
		result.Err = fmt.Errorf("%w, and may still be running as %s: %w", ErrUnreachable, place, linkError)
	case len(f.members) > 0:
		result.Err = fmt.Errorf("pid %d on %s is still there after KILL; it may be another user's, or stuck in the kernel", f.members[0].pid, place.Machine)
	}
	return result
}

// A phase of a stop sends what is due after each look, until no process that it awaits is left, or its time is over.
type phase struct {
	limit  time.Duration
	due    func() []proc.Delivery
	awaits func(process) bool
}

func anyProcess(process) bool { return true }

func once(deliveries []proc.Delivery) func() []proc.Delivery {
	return func() []proc.Delivery {
		due := deliveries
		deliveries = nil
		return due
	}
}

// carryOut also ends when hurry closes.
func (f *family) carryOut(hurry <-chan struct{}, p phase) error {
	began := time.Now()
	for slices.ContainsFunc(f.members, p.awaits) && time.Since(began) < p.limit {
		select {
		case <-hurry:
			return nil
		default:
		}
		if err := f.send(p.due()); err != nil {
			return err
		}
		// Each look reads the far side's whole table, so they grow rarer.
		time.Sleep(min(max(time.Since(began)/10, 20*time.Millisecond), longestPause))
		if err := f.refresh(); err != nil {
			return err
		}
	}
	return nil
}

// settle makes sure that the job has started or never will, so that no start comes after a stop.
func (j *Job) settle(ctx context.Context, s *session) error {
	if j.place.Pid != 0 {
		return nil
	}
	if _, err := s.ask(ctx, "evt_cancel", j.place.Folder); err != nil {
		return err
	}
	return j.awaitStart(ctx, s)
}

// Signal implements proc.Process. It does nothing while the link is lost.
func (j *Job) Signal(signal unix.Signal) {
	f := j.newFamily()
	if f.refresh() == nil {
		_ = f.send(f.toAll(signal))
	}
}
