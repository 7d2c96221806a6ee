package keeper

import (
	"sync"
	"time"

	"evt/internal/keeper/slurm"
	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
)

// An srunProcess is a job whose program is srun, here or behind a link. Its tasks get a stop's signal through scancel.
type srunProcess struct {
	process
	command      []string
	runner       *remote.Runner
	pid          func() int
	beforeSignal func()
	// exited closes with srun's exit.
	exited chan struct{}
	// signalling guards the runner, since a second stop may overtake the first.
	signalling sync.Mutex
}

// throughScancel returns p as it is, unless its command is srun.
func throughScancel(p process, command []string, runner *remote.Runner, pid func() int, beforeSignal func()) process {
	if !slurm.RunsStep(command) {
		return p
	}
	return &srunProcess{process: p, command: command, runner: runner, pid: pid, beforeSignal: beforeSignal, exited: make(chan struct{})}
}

// Next implements proc.Process.
func (p *srunProcess) Next(buffer []byte) proc.Event {
	event := p.process.Next(buffer)
	if event.Kind == proc.ProgramExited || event.Kind == proc.ProgramVanished {
		close(p.exited)
	}
	return event
}

// Stop implements proc.Process.
func (p *srunProcess) Stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	if plan.Grace == 0 || !p.signalTasks(plan) {
		return p.process.Stop(plan, hurry)
	}
	select {
	case <-p.exited:
	case <-hurry:
	case <-time.After(plan.Grace):
		plan.Grace = 0
	}
	return p.process.Stop(plan, hurry)
}

func (p *srunProcess) signalTasks(plan proc.StopPlan) bool {
	select {
	case <-p.exited:
		return false
	default:
	}
	p.signalling.Lock()
	defer p.signalling.Unlock()
	defer p.runner.Close()
	return slurm.SignalStep(p.runner, p.command, p.pid(), plan.Signal, p.beforeSignal)
}
