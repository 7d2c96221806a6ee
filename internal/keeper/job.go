package keeper

import (
	"bufio"
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/job"
	"evt/internal/judge"
	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/ready"
	"evt/internal/rules"
	"evt/internal/state"
)

const (
	// choreInterval is how often a keeper looks for a stop request, and does its other chores.
	choreInterval = 200 * time.Millisecond
	// lastWordsTime is how long a stopped job's result is waited for. A log on a stuck disk must not hold the keeper.
	lastWordsTime = 3 * time.Second
	// sweepBytes is the size from which a log that has ended may put all logs over their budget.
	sweepBytes = 64 << 10
)

// A process is a proc.Process that can be tied to evt.
type process interface {
	proc.Process
	// StopBriefly, Interrupt and Kill are for a job that ends with its watch.
	StopBriefly(hurry <-chan struct{}) proc.StopResult
	Interrupt(signal unix.Signal, hurry <-chan struct{}) proc.StopResult
	Kill() proc.StopResult
	// Childless closes when all that the job started is gone.
	Childless() <-chan struct{}
}

// A jobKeeper keeps one job. Its main goroutine looks after the processes, while
// output, checks and timers come on others, and all meet in the recorder.
type jobKeeper struct {
	job      *job.Job
	process  process
	recorder *recorder
	// drained closes when the process has no more to say.
	drained chan struct{}
	// stopRequests has the grace period that a reader has asked for.
	stopRequests chan time.Duration
	stopChecks   context.CancelFunc
	sweeping     sync.WaitGroup
}

func keepJob(s *spec, lifeline *bufio.Reader, frames *frameWriter, signals <-chan os.Signal) error {
	writer := job.NewWriter(*s.Job, s.Dir, s.record, s.userLog)
	config, err := writer.Job.JudgeConfig()
	if err != nil {
		return err
	}
	if s.Job.Link != nil {
		return keepRemoteJob(s, writer, config, lifeline, frames, signals)
	}
	command := proc.Command{Argv: s.argv(), Dir: s.Cwd, Input: s.input, Terminal: s.Terminal, TerminfoDir: s.Dir, Inherited: s.inheritedByNumber()}
	local, err := proc.StartLocal(command, proc.Native())
	if err != nil {
		return err
	}
	config.MayBuffer = !local.HasTerminal()
	writer.Status.Process = state.Process(local.Identity())
	newJobKeeper(writer, config, local, frames, freshJudge).keep(s, config.Checks, lifeline, signals)
	return nil
}

// freshJudge prepares nothing, for a job that starts now.
func freshJudge(*judge.Judge, time.Time) {}

// newJobKeeper calls prepare before the judge's first status is stored.
func newJobKeeper(writer *job.Writer, config judge.Config, p process, frames *frameWriter, prepare func(*judge.Judge, time.Time)) *jobKeeper {
	k := &jobKeeper{job: writer.Job, process: p, drained: make(chan struct{}), stopRequests: make(chan time.Duration, 1)}
	k.recorder = startRecorder(writer, config, p, frames, prepare)
	return k
}

// keep returns when the keeper has no more to do.
func (k *jobKeeper) keep(s *spec, checks ready.Checks, lifeline *bufio.Reader, signals <-chan os.Signal) {
	go k.readOutput()
	var checking context.Context
	checking, k.stopChecks = context.WithCancel(context.Background())
	go k.runChecks(checking, checks)
	go k.doChores()
	k.sweeping.Go(job.SweepOld)

	var orders chan order
	if !s.Detached {
		orders = make(chan order, 1)
		go func() { orders <- readOrder(lifeline) }()
	}
	k.run(orders, signals)
}

func (k *jobKeeper) readOutput() {
	defer close(k.drained)
	buffer := make([]byte, line.BlockSize)
	exited, closed := false, false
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
	checks.Repeat(ctx, rules.CheckRounds(k.job.Rules), func(round ready.Round) (again bool) {
		k.recorder.step(func(j *judge.Judge, now time.Time) {
			j.Checked(round, now)
			again = j.WantsChecks()
		})
		return again
	})
}

func (k *jobKeeper) doChores() {
	// A stop must be seen even while the recorder is stuck, as on a --log that nobody reads.
	go k.awaitStopRequest()
	for range time.Tick(choreInterval) {
		k.recorder.doChores()
	}
}

func (k *jobKeeper) awaitStopRequest() {
	for range time.Tick(choreInterval) {
		if grace, ok := k.job.StopRequest(); ok {
			k.stopRequests <- grace
			return
		}
	}
}

// run returns when the keeper has no more to do. orders is nil unless the job is
// tied to evt. Once it is not, the keeper stands in for evt, and so passes signals on.
func (k *jobKeeper) run(orders <-chan order, signals <-chan os.Signal) {
	over := k.whenOver()
	for {
		// A tied keeper waits for its order, and leaves signals to evt, which gets them too.
		ends := over
		if orders != nil {
			ends = nil
		}
		select {
		case <-ends:
			k.sweeping.Wait()
			return
		case s := <-signals:
			if orders == nil {
				k.process.Signal(s.(unix.Signal))
			}
		case o := <-orders:
			orders = nil
			if !o.releases() {
				k.stop(o.code == orderStop, func() proc.StopResult { return o.carryOut(k.process) })
				return
			}
		case grace := <-k.stopRequests:
			k.stop(true, func() proc.StopResult { return k.process.Stop(grace, nil) })
			return
		case <-k.recorder.kills:
			k.stop(true, k.stopForVerdict)
			return
		}
	}
}

func (k *jobKeeper) stopForVerdict() proc.StopResult {
	if k.job.Named {
		return k.process.Stop(proc.DefaultGrace, nil)
	}
	return k.process.StopBriefly(nil)
}

// whenOver returns a channel that closes when the result is stored, and nothing of the job is left to log or to stop.
func (k *jobKeeper) whenOver() <-chan struct{} {
	over := make(chan struct{})
	go func() {
		<-k.recorder.stored
		if size, _ := k.job.LogEnd(); size >= sweepBytes {
			job.Sweep()
		}
		<-k.drained
		<-k.process.Childless()
		close(over)
	}()
	return over
}

// stop has end stop the processes, and waits for the result to be stored. asked
// says that the job counts as stopped; after a signal to evt, its exit speaks for itself.
func (k *jobKeeper) stop(asked bool, end func() proc.StopResult) {
	if asked {
		k.recorder.stopAsked.Store(true)
	}
	k.stopChecks()
	result := end()
	recorded := make(chan struct{})
	go func() {
		k.recorder.stopped(result)
		<-k.recorder.stored
		close(recorded)
	}()
	select {
	case <-recorded:
	case <-time.After(lastWordsTime):
	}
}
