package proc

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A Local is a program on this machine, with all that it starts.
type Local struct {
	child  *Child
	tree   *tree
	output *output
	// adopts says that the program's orphans become children of this process.
	adopts bool

	// exited closes once standard error has been copied too.
	exited, outputClosed, childless chan struct{}
	// exitReported belongs to Next.
	exitReported bool

	// orphanCPU is the time, in nanoseconds, of the orphans that were reaped.
	orphanCPU atomic.Int64
	observer  Observer
}

var _ Process = (*Local)(nil)

// adopting is held by the Local that owns this process's orphans. In a keeper
// that is the job, which starts first, and never one of its checks.
var adopting sync.Mutex

// StartLocal starts a program. With a subreaper it reaps every child of this
// process from then on, so other commands must be started by StartLocal or StartChild.
func StartLocal(c Command, system System) (*Local, error) {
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

	l := &Local{
		output:       stdout,
		adopts:       system.Subreaper && startAdopting(),
		exited:       make(chan struct{}),
		outputClosed: make(chan struct{}),
		childless:    make(chan struct{}),
	}
	l.observer.input, _ = c.Input.Stat()
	l.child, err = StartChild(c.prepare(stdout, stderr))
	if err != nil {
		stdout.close()
		stderr.close()
		l.stopAdopting()
		return nil, startError(c.Argv[0], err)
	}
	l.tree = newTree(Identify(l.child.Pid), system)
	l.tree.adopts = l.adopts
	l.observer.tree = l.tree
	if !stdout.terminal || !system.TerminalDiscards {
		stdout.closeTheirs()
	}

	var copying sync.WaitGroup
	if c.ErrorOutput != nil {
		stderr.closeTheirs()
		copying.Go(func() { stderr.copyUntil(l.child.exited, c.ErrorOutput) })
	}
	go func() {
		<-l.child.exited
		if c.ErrorOutput != nil {
			stderr.wake()
			copying.Wait()
			stderr.close()
		}
		close(l.exited)
		stdout.wake()
	}()
	go l.awaitDescendants()
	return l, nil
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

func (l *Local) stopAdopting() {
	if l.adopts {
		_ = setSubreaper(false)
		adopting.Unlock()
	}
}

func (l *Local) awaitDescendants() {
	if l.adopts {
		l.awaitOrphans()
	} else {
		<-l.exited
		for began := time.Now(); !l.tree.gone(); {
			time.Sleep(nextPause(began))
		}
	}
	<-l.exited
	l.tree.forget()
	l.stopAdopting()
	close(l.childless)
	l.output.wake()
}

// awaitOrphans reaps orphans until the job has no processes. The last of those
// is always a child of this process, so there is no need to poll.
func (l *Local) awaitOrphans() {
	reaped := make(chan struct{}, 1)
	noChildren := make(chan struct{})
	go func() {
		defer close(noChildren)
		for {
			cpu, err := reap(anyChild)
			if err != nil {
				return
			}
			l.orphanCPU.Add(int64(cpu))
			select {
			case reaped <- struct{}{}:
			default:
			}
		}
	}()
	<-l.child.exited
	for {
		// Most jobs leave nothing, which the reaper finds out sooner than a look at the table would.
		select {
		case <-noChildren:
			return
		case <-time.After(checkInterval):
		}
		// A check or a named job's keeper is a child too, but not the job's.
		if l.tree.gone() {
			return
		}
		select {
		case <-noChildren:
		case <-reaped:
		}
	}
}

// Identity names the main process.
func (l *Local) Identity() Identity { return l.tree.main }

// HasTerminal reports that the output is a pseudo-terminal, on which programs do not hold back their lines.
func (l *Local) HasTerminal() bool { return l.output.terminal }

// Childless returns a channel that closes when the program and all that it started are gone.
func (l *Local) Childless() <-chan struct{} { return l.childless }

// Next implements Process.
func (l *Local) Next(buffer []byte) Event {
	for {
		switch {
		case !l.exitReported && isClosed(l.exited):
			if n := l.output.drain(buffer); n > 0 {
				return Event{Kind: WroteOutput, N: n}
			}
			l.exitReported = true
			return Event{Kind: ProgramExited, Status: l.child.status}
		case isClosed(l.outputClosed):
			<-l.exited
			// Only the exit is left to report, or to repeat.
			l.exitReported = false
			continue
		case l.output.theirs != nil && isClosed(l.childless):
			// The terminal was held open so that its last text would not be discarded.
			if n := l.output.drain(buffer); n > 0 {
				return Event{Kind: WroteOutput, N: n}
			}
			l.output.closeTheirs()
		}
		n, open := l.output.read(buffer)
		if n > 0 {
			return Event{Kind: WroteOutput, N: n}
		}
		if !open {
			l.output.close()
			close(l.outputClosed)
			return Event{Kind: OutputClosed}
		}
	}
}

// Signal passes a signal to the program and its descendants.
func (l *Local) Signal(signal unix.Signal) { _ = l.tree.Send(l.tree.look().toAll(signal)) }

// Stop implements Process.
func (l *Local) Stop(plan StopPlan, hurry <-chan struct{}) StopResult {
	return l.confirm(plan.CarryOut(l.tree, l.child.Pid, hurry))
}

// KillGroup ends the program's process group, and spares a daemon that has left
// it, such as ssh's ControlMaster.
func (l *Local) KillGroup() {
	if !isClosed(l.childless) {
		send(-l.child.Pid, unix.SIGKILL)
	}
}

// proofPatience is how long the last output of a stopped job may take to be read.
const proofPatience = 3 * time.Second

// confirm looks for a process that the tree cannot have found. With no subreaper,
// a daemon that left the group and lost its parent shows only by holding the output.
func (l *Local) confirm(result StopResult) StopResult {
	if result.Err != nil {
		return result
	}
	proof := l.outputClosed
	if l.adopts {
		proof = l.childless
	}
	select {
	case <-proof:
	case <-time.After(proofPatience):
		result.Err = errors.New("a process that it started has left its process group and still runs, and evt cannot find it here")
	}
	return result
}
