package keeper

import (
	"bufio"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/keeper/judge"
	"evt/internal/keeper/meanwhile"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/local"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/sys/remote"
	"evt/internal/text/rules"
)

const (
	// choreInterval is how often a keeper looks for a stop request, and does its other chores.
	choreInterval = 200 * time.Millisecond
	// sweepBytes is the size from which a log that has ended may put all logs over their budget.
	sweepBytes = 64 << 10
	// readSize is the most output that one read takes.
	readSize = 256 << 10
)

// A process is a proc.Process that can be tied to evt.
type process interface {
	proc.Process
	// Signal takes a signal that the keeper got.
	Signal(signal unix.Signal)
	// Childless closes when all that the job started is gone.
	Childless() <-chan struct{}
}

// A jobKeeper keeps one job. Its main goroutine looks after the processes, while
// output, checks and timers come on others, and all meet in the recorder.
type jobKeeper struct {
	job      *record.Job
	process  process
	recorder *recorder
	// drained closes when the process has no more to say.
	drained chan struct{}
	// stopRequests has what readers have asked for, and stopping says that a stop is under way.
	stopRequests chan proc.StopPlan
	stopping     atomic.Bool
	stopChecks   context.CancelFunc
	sweeping     sync.WaitGroup
}

func keepJob(s *spec, lifeline *bufio.Reader, frames *frameWriter, signals <-chan os.Signal) error {
	writer := record.NewWriter(*s.Job, s.Dir, s.record, s.userLog)
	config, err := judge.Configure(*s.Job)
	if err != nil {
		return err
	}
	config.OthersError = meanwhile.Mark(writer.Job).Error
	config.Checks, err = Checks(writer.Job, s.Job.Rules)
	if err != nil {
		return err
	}
	if s.Job.Link != nil {
		return keepRemoteJob(s, writer, config, lifeline, frames, signals)
	}
	command := local.Command{Argv: s.argv(), Dir: s.Cwd, Input: s.input, Terminal: s.Terminal, TerminfoDir: s.Dir, Inherited: s.inheritedByNumber()}
	program, err := local.Start(command, proc.Native())
	if err != nil {
		return err
	}
	config.MayBuffer = !program.HasTerminal()
	writer.Status.Process = state.Process(program.Identity())
	pid := func() int { return program.Identity().Pid }
	kept := throughScancel(program, s.argv(), &remote.Runner{Link: remote.Here("", nil, nil)}, pid, func() {})
	newJobKeeper(writer, config, kept, frames, freshJudge).keep(s, config.Checks, lifeline, signals)
	return nil
}

// freshJudge prepares nothing, for a job that starts now.
func freshJudge(*judge.Judge, time.Time) {}

// newJobKeeper calls prepare before the judge's first status is stored.
func newJobKeeper(writer *record.Writer, config judge.Config, p process, frames *frameWriter, prepare func(*judge.Judge, time.Time)) *jobKeeper {
	k := &jobKeeper{job: writer.Job, process: p, drained: make(chan struct{}), stopRequests: make(chan proc.StopPlan, 1)}
	k.recorder = startRecorder(writer, config, p, frames, prepare)
	return k
}

// keep returns when the keeper has no more to do.
func (k *jobKeeper) keep(s *spec, checks ready.Checks, lifeline *bufio.Reader, signals <-chan os.Signal) {
	k.recorder.recallStop()
	go k.readOutput()
	var checking context.Context
	checking, k.stopChecks = context.WithCancel(context.Background())
	go k.runChecks(checking, checks)
	go k.doChores()
	go k.passOnSignals(signals)
	k.sweeping.Go(record.SweepOld)

	var orders chan order
	if !s.Detached {
		orders = make(chan order, 1)
		go func() { orders <- readOrder(lifeline) }()
	}
	k.run(orders)
}

func (k *jobKeeper) readOutput() {
	defer close(k.drained)
	buffer := make([]byte, readSize)
	var exited, closed bool
	for !exited || !closed {
		switch event := k.process.Next(buffer); event.Kind {
		case proc.WroteOutput:
			k.recorder.output(buffer[:event.N])
		case proc.ProgramExited:
			exited = true
			k.recorder.exited(event.Status)
		case proc.OutputClosed:
			closed = true
			k.recorder.step((*judge.Judge).OutputClosed)
		case proc.ProgramVanished:
			k.recorder.vanished(event.Err)
			return
		}
	}
}

func (k *jobKeeper) runChecks(ctx context.Context, checks ready.Checks) {
	if len(checks) == 0 {
		return
	}
	tell := func(round ready.Round) (again bool) {
		k.recorder.step(func(j *judge.Judge, now time.Time) {
			j.Checked(round, now)
			again = j.WantsChecks()
			k.recorder.checking = again
		})
		return again
	}
	for {
		select {
		case <-k.recorder.wantsChecks:
			checks.Repeat(ctx, rules.CheckRounds(k.job.Rules), tell)
		case <-ctx.Done():
			return
		}
	}
}

func (k *jobKeeper) doChores() {
	// A stop must be seen even while the recorder is stuck, as on a --log that nobody reads.
	go k.relayStopRequests()
	for range time.Tick(choreInterval) {
		k.recorder.doChores()
	}
}

// run returns when the keeper has no more to do. orders is nil unless the job is tied to evt.
func (k *jobKeeper) run(orders <-chan order) {
	over := k.whenOver()
	kills := k.recorder.kills
	for {
		// A tied keeper waits for its order.
		ends := over
		if orders != nil {
			ends = nil
		}
		select {
		case <-ends:
			k.recorder.allGone()
			k.sweeping.Wait()
			return
		case o := <-orders:
			orders = nil
			if !o.releases() {
				k.stop(o.plan(), o.hurry)
				return
			}
		case plan := <-k.stopRequests:
			if !k.staysAfter(k.stop(plan, nil)) {
				return
			}
		case <-kills:
			kills = nil
			if !k.staysAfter(k.stop(k.killPlan(), nil)) {
				return
			}
		}
	}
}

// whenOver returns a channel that closes when the result is stored, and nothing of the job is left to log or to stop.
func (k *jobKeeper) whenOver() <-chan struct{} {
	over := make(chan struct{})
	go func() {
		<-k.recorder.stored
		if size, _ := k.job.LogEnd(); size >= sweepBytes {
			record.Sweep()
		}
		<-k.drained
		<-k.process.Childless()
		close(over)
	}()
	return over
}
