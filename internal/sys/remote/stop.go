package remote

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"evt/internal/sys/proc"
)

//go:embed stop.sh
var stopScript string

// proofPatience is how long the output of a stopped job may take to close.
const proofPatience = 5 * time.Second

// ErrUnreachable is in the result of a stop that lost the link.
var ErrUnreachable = errors.New("it cannot be reached")

// Stop implements proc.Process.
func (p *Process) Stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	if err := p.reach(p.settle); err != nil {
		return proc.StopResult{Err: err}
	}
	result := plan.CarryOut(p.newFamily(), p.Place().Pid, hurry)
	if result.Err == nil {
		result.Err = p.confirmGone()
	}
	return result
}

// confirmGone looks for a daemon that could not be found, as one whose environment is hidden. It shows only by holding the output.
func (p *Process) confirmGone() error {
	for began := time.Now(); time.Since(began) < proofPatience; time.Sleep(shortestPause) {
		answer, err := p.newFamily().ask("evt_state", []string{p.Place().Folder})
		if seen := parseState(answer); err != nil || seen.closed || seen.over() {
			return err
		}
	}
	return fmt.Errorf("a process that it started still runs on %s and holds its output, and evt cannot find it there", p.Place().Machine)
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
