package remote

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"evt/internal/sys/proc"
)

//go:embed stop.sh
var stopScript string

// ErrUnreachable is in the result of a stop that lost the link.
var ErrUnreachable = errors.New("it cannot be reached")

// Stop implements proc.Process.
func (p *Process) Stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	if err := p.reach(p.settle); err != nil {
		return proc.StopResult{Err: err}
	}
	return plan.CarryOut(p.newFamily(), p.Place().Pid, hurry)
}

// reach is insist for a stop, whose error must say what may be left.
func (p *Process) reach(work func(context.Context, *session) error) error {
	if err := p.insist(work); err != nil {
		return fmt.Errorf("%w, and may still be running as %s: %w", ErrUnreachable, p.Place(), err)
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
