// Package watch is the life cycle of one watch: it runs its subjects until
// enough of them have an outcome, time is up or a signal comes, and then has
// exactly one verdict told. It knows no kind of subject.
package watch

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/outbox"
	"evt/internal/subject"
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
	Need    int
	Timeout time.Duration
	// AwaitsVerdict means that only DONE exits 0.
	AwaitsVerdict bool
	// Rearm is the advice for a watch that ends before its subjects do, if they give none.
	Rearm  string
	Outbox outbox.Config

	Signals <-chan os.Signal
	// ReaderGone closes when nobody reads the output, and Wanted when another watch waits for the state.
	ReaderGone, Wanted <-chan struct{}
	// Told, if set, is called after the last write, before any wait for a process.
	Told func()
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
	// telling: the verdict is fixed, and the last event is on its way.
	telling
	// closing: the processes that end with the watch are being waited for.
	closing
	over
)

type watch struct {
	Config
	phase phase
	box   *outbox.Outbox

	// outcomes has what each subject said, or nil; awaited counts those that are nil.
	outcomes []*subject.Outcome
	awaited  int
	// ending is why watching ended, unless the subjects decided that.
	ending error
	// signal is the first one, or TERM for a takeover.
	signal   unix.Signal
	signalAt time.Time
	result   Result

	// stopSubjects ends the watching. press bounds every wait from then on, and
	// hurry kills what is still ending.
	stopSubjects, press context.CancelCauseFunc
	pressed, hurried    context.Context
	hurry               context.CancelFunc

	reports chan report
	// impatience fires when subjects that are stuck are no longer waited for.
	impatience <-chan time.Time
	told       chan error
	closed     chan struct{}
}

type report struct {
	index   int
	outcome subject.Outcome
}

// pressure is the outbox's reason to end a watch.
type pressure outbox.Pressure

func (pressure) Error() string { return "the outbox has stopped" }

var errReaderGone = errors.New("the reader has left")

// Run watches until there is a verdict and it has been told. All slow work is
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
			w.press(subject.ErrExpired)
			w.end(subject.ErrExpired)
		case s := <-w.Signals:
			w.interrupt(subject.Interrupted{Signal: s.(unix.Signal)})
		case <-w.Wanted:
			w.Wanted = nil
			w.interrupt(subject.Interrupted{Signal: unix.SIGTERM, TakenOver: true})
		case <-w.ReaderGone:
			w.ReaderGone = nil
			w.end(errReaderGone)
		case p := <-w.box.Pressure():
			w.end(pressure(p))
		case <-w.impatience:
			w.tell()
		case err := <-w.told:
			w.close(err)
		case <-w.closed:
			w.phase = over
		}
	}
	return w.result
}

func begin(config Config) *watch {
	count := len(config.Subjects)
	w := &watch{
		Config: config, box: outbox.Open(config.Outbox), outcomes: make([]*subject.Outcome, count), awaited: count,
		reports: make(chan report, count), told: make(chan error),
	}
	if w.Need == 0 {
		w.Need = count
	}
	w.pressed, w.press = context.WithCancelCause(context.Background())
	w.hurried, w.hurry = context.WithCancel(context.Background())
	ctx, stop := context.WithCancelCause(context.Background())
	w.stopSubjects = stop
	for i, s := range w.Subjects {
		go func() { w.reports <- report{i, s.Watch(ctx, w.box)} }()
	}
	return w
}

func (w *watch) record(r report) {
	if w.phase > gathering {
		return
	}
	w.outcomes[r.index], w.awaited = &r.outcome, w.awaited-1
	// A signal to the whole pipeline ends the input too, and is the real news.
	select {
	case s := <-w.Signals:
		w.interrupt(subject.Interrupted{Signal: s.(unix.Signal)})
	default:
	}
	if quorum(w.outcomes, w.Need) != "" {
		w.end(nil)
	}
	if w.awaited == 0 {
		w.tell()
	}
}

func (w *watch) interrupt(i subject.Interrupted) {
	again := w.signal != 0 && time.Since(w.signalAt) >= echoTime
	if !i.TakenOver && (again || w.signal == 0 && w.phase == closing) {
		w.hurry()
	}
	if w.signal == 0 {
		w.signal, w.signalAt = i.Signal, time.Now()
		w.press(i)
		w.end(i)
	}
}

// end stops the watching, for a reason or because the subjects have decided.
func (w *watch) end(reason error) {
	if w.phase == watching {
		w.phase, w.ending = gathering, reason
		w.box.Close()
		w.stopSubjects(reason)
	}
	if w.phase == gathering && w.impatience == nil && w.pressed.Err() != nil {
		w.impatience = time.After(outbox.Patience)
	}
}

// tell fixes the verdict, has it printed, and lets the subjects end their processes.
func (w *watch) tell() {
	w.phase, w.impatience = telling, nil
	last := w.verdict()
	w.result.Exit = last.Exit
	var closing sync.WaitGroup
	signal, echoEnds := w.signal, w.signalAt.Add(echoTime)
	for _, s := range w.Subjects {
		closing.Go(func() { s.Close(w.hurried, signal) })
	}
	closed, unread := make(chan struct{}), errors.Is(w.ending, errReaderGone)
	w.closed = closed
	go func() {
		// Whoever sees the verdict and signals again means it.
		time.Sleep(time.Until(echoEnds))
		err := errReaderGone
		if !unread {
			err = w.box.Finish(w.pressed, last)
		}
		w.told <- err
		closing.Wait()
		close(closed)
	}()
}

func (w *watch) close(err error) {
	if w.phase = closing; w.Told != nil {
		w.Told()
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
