// Package local starts programs on this machine, and reads their output.
package local

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

// A Process is a program on this machine, with all that it starts.
type Process struct {
	child  *Child
	main   proc.Identity
	tree   *proc.Tree
	output *output
	// adopts says that the program's orphans become children of this process.
	adopts bool

	// exited closes once standard error has been copied too.
	exited, outputClosed, childless chan struct{}
	// exitReported belongs to Next.
	exitReported bool

	// mu guards orphans, which is what those that were reaped have used.
	mu      sync.Mutex
	orphans usage
	// earlierKills is the kernel's count of kills for memory at the start.
	earlierKills int
	observer     *proc.Observer
}

var _ proc.Process = (*Process)(nil)

// adopting is held by the Process that owns this process's orphans. In a keeper
// that is the job, which starts first, and never one of its checks.
var adopting sync.Mutex

// Start starts a program. With a subreaper it reaps every child of this
// process from then on, so other commands must be started by Start or StartChild.
func Start(c Command, system proc.System) (*Process, error) {
	defer c.closeFiles()
	if err := c.checkDir(); err != nil {
		return nil, err
	}
	stdout, err := openOutput(c.Terminal && system.Terminals)
	if err != nil {
		return nil, err
	}
	stderr := stdout
	if c.ErrorOutput == nil {
		Widen(stdout.ours)
	} else {
		stderr, err = openOutput(false)
		if err != nil {
			stdout.close()
			return nil, err
		}
	}

	p := &Process{
		output:       stdout,
		adopts:       system.Subreaper && startAdopting(),
		exited:       make(chan struct{}),
		outputClosed: make(chan struct{}),
		childless:    make(chan struct{}),
	}
	p.earlierKills, _ = memoryKills()
	input, _ := c.Input.Stat()
	p.child, err = StartChild(c.prepare(stdout, stderr))
	if err != nil {
		stdout.close()
		stderr.close()
		p.stopAdopting()
		return nil, startError(c.Argv[0], err)
	}
	p.main = proc.Identify(p.child.Pid)
	p.tree = proc.NewTree(p.main, system)
	if p.adopts {
		p.tree.Adopt(isOwnChild)
	}
	p.observer = proc.NewObserver(p.tree, input)
	if !stdout.terminal || !system.TerminalDiscards {
		stdout.closeTheirs()
	}

	var copying sync.WaitGroup
	if c.ErrorOutput != nil {
		stderr.closeTheirs()
		copying.Go(func() { stderr.copyUntil(p.child.exited, c.ErrorOutput) })
	}
	go func() {
		<-p.child.exited
		if c.ErrorOutput != nil {
			stderr.wake()
			copying.Wait()
			stderr.close()
		}
		close(p.exited)
		stdout.wake()
	}()
	go p.awaitDescendants()
	return p, nil
}

func startAdopting() bool {
	if !adopting.TryLock() {
		return false
	}
	if setSubreaper(true) != nil {
		adopting.Unlock()
		return false
	}
	return true
}

func (p *Process) stopAdopting() {
	if p.adopts {
		_ = setSubreaper(false)
		adopting.Unlock()
	}
}

func (p *Process) awaitDescendants() {
	if p.adopts {
		p.awaitOrphans()
	} else {
		<-p.exited
		p.tree.AwaitGone()
	}
	<-p.exited
	p.tree.Forget()
	p.stopAdopting()
	close(p.childless)
	p.output.wake()
}

// awaitOrphans reaps orphans until the job has no processes. The last of those
// is always a child of this process, so there is no need to poll.
func (p *Process) awaitOrphans() {
	reaped := make(chan struct{}, 1)
	noChildren := make(chan struct{})
	go func() {
		defer close(noChildren)
		for {
			orphan, err := reap(anyChild)
			if err != nil {
				return
			}
			p.mu.Lock()
			p.orphans = p.orphans.plus(orphan)
			p.mu.Unlock()
			select {
			case reaped <- struct{}{}:
			default:
			}
		}
	}()
	<-p.child.exited
	for {
		// Most jobs leave nothing, which the reaper finds out sooner than a look at the table would.
		select {
		case <-noChildren:
			return
		case <-time.After(proc.CheckInterval):
		}
		// A check or a named job's keeper is a child too, but not the job's.
		if p.tree.Gone() {
			return
		}
		select {
		case <-noChildren:
		case <-reaped:
		}
	}
}

// Identity names the main process.
func (p *Process) Identity() proc.Identity { return p.main }

// HasTerminal reports that the output is a pseudo-terminal, on which programs do not hold back their lines.
func (p *Process) HasTerminal() bool { return p.output.terminal }

// Childless returns a channel that closes when the program and all that it started are gone.
func (p *Process) Childless() <-chan struct{} { return p.childless }

// Next implements proc.Process.
func (p *Process) Next(buffer []byte) proc.Event {
	for {
		switch {
		case !p.exitReported && isClosed(p.exited):
			if n := p.output.drain(buffer); n > 0 {
				return proc.Event{Kind: proc.WroteOutput, N: n}
			}
			p.exitReported = true
			return proc.Event{Kind: proc.ProgramExited, Status: p.exitStatus()}
		case isClosed(p.outputClosed):
			<-p.exited
			// Only the exit is left to report, or to repeat.
			p.exitReported = false
			continue
		case p.output.theirs != nil && isClosed(p.childless):
			// The terminal was held open so that its last text would not be discarded.
			if n := p.output.drain(buffer); n > 0 {
				return proc.Event{Kind: proc.WroteOutput, N: n}
			}
			p.output.closeTheirs()
		}
		n, open := p.output.read(buffer)
		if n > 0 {
			return proc.Event{Kind: proc.WroteOutput, N: n}
		}
		if !open {
			p.output.close()
			close(p.outputClosed)
			return proc.Event{Kind: proc.OutputClosed}
		}
	}
}

// reaped returns what the job's processes that have ended have used.
func (p *Process) reaped() usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isClosed(p.child.exited) {
		return p.orphans.plus(p.child.usage)
	}
	return p.orphans
}

// companyWait is how long the processes that were killed with the main one may take to be reaped.
const companyWait = 200 * time.Millisecond

func (p *Process) exitStatus() proc.Status {
	status := p.child.status
	if status.Signal == unix.SIGKILL {
		select {
		case <-p.childless:
		case <-time.After(companyWait):
		}
	}
	status.Memory.Peak = p.reaped().peakMemory
	if kills, known := memoryKills(); known {
		status.Memory.Kills = kills - p.earlierKills
		status.Memory.KillsKnown = true
	}
	return status
}

// Activity implements proc.Process.
func (p *Process) Activity() proc.Activity { return p.observer.ActivityWith(p.reaped().cpu) }

// Signal passes a signal to the program and its descendants.
func (p *Process) Signal(signal unix.Signal) { p.tree.Signal(signal) }

// Stop implements proc.Process.
func (p *Process) Stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	return p.confirm(plan.CarryOut(p.tree, p.child.Pid, hurry))
}

// KillGroup ends the program's process group, and spares a daemon that has left
// it, such as ssh's ControlMaster.
func (p *Process) KillGroup() {
	if !isClosed(p.childless) {
		proc.Kill(-p.child.Pid, unix.SIGKILL)
	}
}

// proofPatience is how long the last output of a stopped job may take to be read.
const proofPatience = 3 * time.Second

// confirm looks for a process that the tree cannot have found. With no subreaper,
// a daemon that left the group and lost its parent shows only by holding the output.
func (p *Process) confirm(result proc.StopResult) proc.StopResult {
	if result.Err != nil {
		return result
	}
	proof := p.outputClosed
	if p.adopts {
		proof = p.childless
	}
	select {
	case <-proof:
	case <-time.After(proofPatience):
		result.Err = errors.New("a process that it started has left its process group and still runs, and evt cannot find it here")
	}
	return result
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
