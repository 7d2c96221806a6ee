package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

// ErrUnreachable is in the result of a stop that lost the link.
var ErrUnreachable = errors.New("it cannot be reached")

// Stop implements proc.Process.
func (p *Process) Stop(grace time.Duration, hurry <-chan struct{}) proc.StopResult {
	return p.stop(grace, p.killDelay, hurry)
}

// StopBriefly is Stop for a job that ends with its watch.
func (p *Process) StopBriefly(hurry <-chan struct{}) proc.StopResult {
	return p.stop(proc.BriefGrace, proc.BriefKillDelay, hurry)
}

// Kill ends the job at once.
func (p *Process) Kill() proc.StopResult { return p.stop(0, 0, nil) }

// Interrupt signals all of the job, as a terminal does at Ctrl-C, and waits for
// all who may act on that. Those who ignore the signal are stopped afterwards.
func (p *Process) Interrupt(signal unix.Signal, hurry <-chan struct{}) proc.StopResult {
	f := p.newFamily()
	if err := f.refresh(); err != nil {
		return f.result(false, err)
	}
	awaited := slices.DeleteFunc(slices.Clone(f.members), func(member process) bool { return member.ignores(signal) && member.pid != p.Place().Pid })
	isAwaited := func(member process) bool { return slices.ContainsFunc(awaited, member.sameAs) }
	err := f.carryOut(hurry, phase{
		limit:  math.MaxInt64,
		due:    once(f.toAll(signal)),
		awaits: isAwaited,
	})
	if err != nil {
		return f.result(false, err)
	}
	return p.StopBriefly(hurry)
}

// stop ends the processes in order for the time of grace, then sends TERM to all that are left, and KILL after delay.
func (p *Process) stop(grace, delay time.Duration, hurry <-chan struct{}) proc.StopResult {
	f := p.newFamily()
	if err := p.insist(p.settle); err != nil {
		return f.result(false, err)
	}
	if err := f.refresh(); err != nil {
		return f.result(false, err)
	}
	order := proc.NewOrder(p.Place().Pid)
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
func (p *Process) settle(ctx context.Context, s *session) error {
	if p.place.Pid != 0 {
		return nil
	}
	if _, err := s.ask(ctx, "evt_cancel", p.place.Folder); err != nil {
		return err
	}
	return p.awaitStart(ctx, s)
}

// Signal implements proc.Process. It does nothing while the link is lost.
func (p *Process) Signal(signal unix.Signal) {
	f := p.newFamily()
	if f.refresh() == nil {
		_ = f.send(f.toAll(signal))
	}
}
