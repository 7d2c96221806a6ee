package keeper

import (
	"errors"
	"fmt"
	"time"

	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
)

// Stop implements proc.Process, and also waits for the last output. A job that cannot be reached is given up, which frees its name.
func (p *remoteProcess) Stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	result := p.Process.Stop(plan, hurry)
	for errors.Is(result.Err, remote.ErrUnreachable) && p.killsForVerdict() {
		time.Sleep(time.Second)
		result = p.Process.Stop(plan, hurry)
	}
	if errors.Is(result.Err, remote.ErrUnreachable) {
		p.keeper.recorder.vanished(fmt.Errorf("it was to be stopped, but %w", result.Err))
	}
	if result.Err != nil {
		return result
	}
	p.lookAgain()
	select {
	case <-p.cleared:
	case <-time.After(copyPatience):
	}
	return result
}

// killsForVerdict reports a stop by the run's --kill, which nobody waits for, and so can wait for the link.
func (p *remoteProcess) killsForVerdict() bool {
	_, requested := p.keeper.job.StopRequest()
	select {
	case <-p.keeper.recorder.kills:
		return !requested
	default:
		return false
	}
}
