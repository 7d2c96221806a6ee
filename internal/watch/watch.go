// Package watch is the life cycle of one watch: it runs its subjects until
// enough of them have an outcome, time is up or a signal comes, and then has
// exactly one verdict printed. It knows no kind of subject.
package watch

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
)

// ReaderGoneExit is the exit code of a program killed by SIGPIPE.
const ReaderGoneExit = 128 + int(unix.SIGPIPE)

// echoTime is how soon after a signal another is the same one: timeout(1) sends
// its signal to the process and then to the group.
const echoTime = 25 * time.Millisecond

// Config says what a watch waits for.
type Config struct {
	Subjects []subject.Subject
	// Need is how many subjects must be done; 0 is all.
	Need int
	// KeepGoing waits for an outcome of each subject, even when one has put DONE out of reach.
	KeepGoing bool
	Timeout   time.Duration
	// AwaitsVerdict means that only DONE exits 0.
	AwaitsVerdict bool
	// Rearm is the advice for a watch that ends before its subjects do, if they give none.
	Rearm string
	// RearmRest, if set, words the advice for the subjects with these indexes, which still run when the others have decided the verdict.
	RearmRest func(running []int) string
	Outbox    outbox.Config

	Signals <-chan os.Signal
	// ReaderGone closes when nobody reads the output, and Wanted when another watch waits for the state.
	ReaderGone, Wanted <-chan struct{}
	// OnPrinted, if set, is called after the last write, before any wait for a process.
	OnPrinted func()
}

// A Result is how a watch ended.
type Result struct {
	Exit int
	// WriteError is why the output, which may be the verdict, was not written.
	WriteError error
}

// A phase only ever gives way to a later one.
type phase uint8

const (
	// watching: lines come in, and events go out as the valves allow.
	watching phase = iota
	// gathering: the subjects have been told to stop, and to say how things stand.
	gathering
	// printing: the verdict is fixed, and the last event is on its way.
	printing
	// closing: the processes that end with the watch are being waited for.
	closing
	over
)

type watch struct {
	Config
	phase phase
	box   *outbox.Outbox

	// outcomes has what each subject said, or nil; awaited counts those whose Watch has yet to return.
	outcomes []*subject.Outcome
	awaited  int
	// endReason is why watching ended, unless the subjects decided that.
	endReason error
	// signal is the first one, or TERM for a takeover.
	signal   unix.Signal
	signalAt time.Time
	result   Result

	// stopSubjects ends the subjects' Watch.
	stopSubjects context.CancelCauseFunc
	// deadlineCtx ends at the timeout or the first signal. No wait is long from then on.
	deadlineCtx  context.Context
	passDeadline context.CancelCauseFunc
	// killCtx ends when the processes that are still ending are to be killed.
	killCtx context.Context
	kill    context.CancelFunc

	reports chan report
	// giveUp fires when subjects that are stuck are no longer waited for.
	giveUp  <-chan time.Time
	printed chan error
	closed  chan struct{}
}

type report struct {
	index   int
	outcome subject.Outcome
	// provisional says that the subject is still being watched.
	provisional bool
}

// outboxStop is the outbox's reason to end a watch.
type outboxStop outbox.Stop

func (outboxStop) Error() string { return "the outbox has stopped" }

var errReaderGone = errors.New("the reader has left")

// Run watches until there is a verdict and it has been printed. All slow work is
// on other goroutines, so this loop always answers the clock and signals.
func Run(config Config) Result {
	w := begin(config)
	var expiry <-chan time.Time
	if w.Timeout > 0 {
		expiry = time.After(w.Timeout)
	}
	for w.phase != over {
		select {
		case r := <-w.reports:
			w.record(r)
		case <-expiry:
			w.passDeadline(subject.ErrExpired)
			w.end(subject.ErrExpired)
		case s := <-w.Signals:
			w.interrupt(subject.Interrupted{Signal: s.(unix.Signal)})
		case <-w.Wanted:
			w.Wanted = nil
			w.interrupt(subject.Interrupted{Signal: unix.SIGTERM, TakenOver: true})
		case <-w.ReaderGone:
			w.ReaderGone = nil
			w.end(errReaderGone)
		case stop := <-w.box.Stopped():
			w.end(outboxStop(stop))
		case <-w.giveUp:
			w.printVerdict()
		case err := <-w.printed:
			w.finishPrinting(err)
		case <-w.closed:
			w.phase = over
		}
	}
	return w.result
}

func begin(config Config) *watch {
	count := len(config.Subjects)
	w := &watch{
		Config:   config,
		box:      outbox.Open(config.Outbox),
		outcomes: make([]*subject.Outcome, count),
		awaited:  count,
		reports:  make(chan report, 2*count),
		printed:  make(chan error),
	}
	if w.Need == 0 {
		w.Need = count
	}
	w.deadlineCtx, w.passDeadline = context.WithCancelCause(context.Background())
	w.killCtx, w.kill = context.WithCancel(context.Background())
	ctx, stop := context.WithCancelCause(context.Background())
	w.stopSubjects = stop
	for i, s := range w.Subjects {
		if p, ok := s.(subject.Provisional); ok && count > 1 {
			p.OnDone(func(outcome subject.Outcome) { w.reports <- report{index: i, outcome: outcome, provisional: true} })
		}
		go func() { w.reports <- report{index: i, outcome: s.Watch(ctx, w.box)} }()
	}
	return w
}

func (w *watch) record(r report) {
	if w.phase > gathering {
		return
	}
	w.outcomes[r.index] = &r.outcome
	if !r.provisional {
		w.awaited--
	}
	// A signal to the whole pipeline ends the input too, and is the real news.
	select {
	case s := <-w.Signals:
		w.interrupt(subject.Interrupted{Signal: s.(unix.Signal)})
	default:
	}
	if w.isDecided() {
		w.end(nil)
	}
	if w.awaited == 0 {
		w.printVerdict()
	}
}

func (w *watch) interrupt(i subject.Interrupted) {
	first := w.signal == 0
	// A second Ctrl-C, or one after the verdict, means "do not wait for the job".
	impatient := first && w.phase == closing || !first && time.Since(w.signalAt) >= echoTime
	if impatient && !i.TakenOver {
		w.kill()
	}
	if first {
		w.signal = i.Signal
		w.signalAt = time.Now()
		w.passDeadline(i)
		w.end(i)
	}
}

// end stops the watching, for a reason or because the subjects have decided.
func (w *watch) end(reason error) {
	if w.phase == watching {
		w.phase = gathering
		w.endReason = reason
		w.box.Close()
		w.stopSubjects(reason)
	}
	if w.phase == gathering && w.giveUp == nil && w.deadlineCtx.Err() != nil {
		w.giveUp = time.After(outbox.Patience)
	}
}

// printVerdict fixes the verdict, has it printed, and lets the subjects end their processes.
func (w *watch) printVerdict() {
	w.phase = printing
	w.giveUp = nil
	last := w.verdict()
	w.result.Exit = last.Exit
	var closers sync.WaitGroup
	signal := w.signal
	echoEnds := w.signalAt.Add(echoTime)
	for _, s := range w.Subjects {
		closers.Go(func() { s.Close(w.killCtx, signal) })
	}
	closed := make(chan struct{})
	unread := errors.Is(w.endReason, errReaderGone)
	w.closed = closed
	go func() {
		// The verdict waits until the echo of a signal is past. So a signal that is sent
		// on seeing the verdict is never taken for that echo, and does kill the job.
		time.Sleep(time.Until(echoEnds))
		err := errReaderGone
		if !unread {
			err = w.box.Finish(w.deadlineCtx, last)
		}
		w.printed <- err
		closers.Wait()
		close(closed)
	}()
}

// finishPrinting takes the result of the last write, which may change the exit code.
func (w *watch) finishPrinting(err error) {
	w.phase = closing
	if w.OnPrinted != nil {
		w.OnPrinted()
	}
	switch {
	case errors.Is(err, errReaderGone), errors.Is(err, unix.EPIPE), errors.Is(err, unix.ECONNRESET):
		w.result.Exit = ReaderGoneExit
	case errors.Is(err, outbox.ErrStuck) && w.signal != 0:
		w.result.Exit = emit.Interrupted.Exit() + int(w.signal)
	case errors.Is(err, outbox.ErrStuck):
		w.result.Exit = emit.Expired.Exit()
	case err != nil:
		w.result = Result{Exit: emit.Unknown.Exit(), WriteError: err}
	}
}
