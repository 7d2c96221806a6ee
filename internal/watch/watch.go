// Package watch runs one watch to exactly one verdict. It owns every timer and
// is the only judge.
package watch

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/scan"
	"evt/internal/source"
	"evt/valve"
)

// ReaderGoneExit is the exit code of a program killed by SIGPIPE.
const ReaderGoneExit = 128 + int(unix.SIGPIPE)

// A watch passes through these states:
//
//	watching  facts come in, and events go out as the valves allow
//	decided   a line gave the verdict; its trace may still be coming
//	ending    the verdict is fixed, the source stopped, and the last event waits its turn
//	over      the last event is out, or cannot be
//
// Whoever brings news (the source, the timer, a signal, the writer) takes the
// lock, records it and calls advance, which does all that is due and sets the
// one timer. So a block is scanned on the goroutine that read it, and an idle
// watch never wakes.
type watch struct {
	Config
	world  World
	source source.Source
	rules  *scan.Rules
	format emit.Format

	mu sync.Mutex
	// room wakes a source that waits for a full batch to go out.
	room *sync.Cond
	// now is the time of the news in hand, and next the earliest deadline after it.
	start, now, next time.Time
	timer            *time.Timer
	armedFor         time.Time

	streams []*stream
	poll    poll
	memory  Memory
	// began says that memory is fit to be stored, and unstored that it has changed.
	began, unstored bool
	storedAt        time.Time
	// caughtUp says that silence since memory.ActiveAt is real.
	caughtUp bool

	outbox
	ending
}

// ending is how far a watch has come towards its end.
type ending struct {
	decided   *stream
	decidedAt time.Time
	// status is the job's, once it has exited.
	status *int

	verdict  *emit.Verdict
	evidence []batch.Line
	// quiet leaves the verdict unprinted.
	quiet bool

	// signal is the first one, or TERM for a takeover.
	signal     unix.Signal
	signalAt   time.Time
	takenOver  bool
	readerGone bool
	stopped    bool
	giveUpAt   time.Time

	result Result
	over   chan struct{}
}

// A Result is how a watch ended.
type Result struct {
	Exit int
	// WriteError is why the output, which may be the verdict, was not written.
	WriteError error
}

// Run watches a source until there is a verdict and it has been told.
func Run(config Config, src source.Source, world World) Result {
	w := newWatch(config, src, world)
	if w.memory.Spent != nil {
		w.with(w.refuseSpent)
	} else {
		w.with(func() {})
		go src.Watch(w.report)
	}
	readerGone, wanted := world.ReaderGone, world.Wanted
	for over := w.over; over != nil; {
		select {
		case <-w.timer.C:
			w.with(func() { w.armedFor = time.Time{} })
		case s := <-world.Signals:
			w.with(func() { w.interrupt(s) })
		case <-wanted:
			wanted = nil
			w.with(func() { w.takenOver = w.signal == 0; w.interrupt(unix.SIGTERM) })
		case <-readerGone:
			readerGone = nil
			w.with(func() { w.readerGone = true })
		case <-over:
			over = nil
		}
	}
	if world.Ended != nil {
		world.Ended()
	}
	w.awaitSource()
	return w.result
}

func newWatch(config Config, src source.Source, world World) *watch {
	now := time.Now()
	w := &watch{Config: config, world: world, source: src, rules: scan.NewRules(config.Select), start: now, memory: world.Memory}
	w.format = emit.Format{JSON: w.JSON, Colour: w.Colour, Width: w.Valves.Width, Locate: w.rules.Locate}
	w.room, w.over, w.timer = sync.NewCond(&w.mu), make(chan struct{}), time.NewTimer(time.Hour)
	w.timer.Stop()
	w.outbox = outbox{
		seq: 1, printedAt: now, saver: saver{log: w.Log, limit: w.SaveLimit},
		bucket: valve.NewBucket(w.Valves.Burst, w.Valves.Refill),
		bytes:  valve.Quota{Limit: w.Valves.Bytes, Period: bytePeriod},
		flood:  valve.Quota{Limit: w.Valves.FloodEvents, Period: w.Valves.FloodPeriod},
	}
	w.clearPending()
	if w.memory.ActiveAt.IsZero() || w.memory.ActiveAt.After(now) {
		w.memory.ActiveAt = now
	}
	_, follows := src.(*source.Follow)
	w.caughtUp = !follows && w.Probe == nil
	w.began, w.unstored = w.Probe != nil && w.memory.Spent == nil, true
	return w
}

// with records news under the lock, and acts on it.
func (w *watch) with(record func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now = time.Now()
	record()
	w.advance()
}

// report takes a fact, and holds the source up while there is no room for more.
func (w *watch) report(fact source.Fact) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return false
	}
	w.now = time.Now()
	w.record(fact)
	w.advance()
	for w.pending.Full() && !w.stopped && w.decided == nil {
		w.room.Wait()
		w.memory.ActiveAt = time.Now()
	}
	return !w.stopped
}

func (w *watch) advance() {
	if w.isOver() {
		return
	}
	w.next = time.Time{}
	if w.verdict == nil {
		w.judgeTime()
	}
	w.deliver()
	// A timer that is early does no harm, and moving it for every block would.
	if !w.next.IsZero() && (w.armedFor.IsZero() || w.next.Before(w.armedFor)) {
		w.armedFor = w.next
		w.timer.Reset(time.Until(w.next))
	}
}

// due reports whether a time has come, and if not, asks to be woken then.
func (w *watch) due(at time.Time) bool {
	if !at.After(w.now) {
		return true
	}
	if w.next.IsZero() || at.Before(w.next) {
		w.next = at
	}
	return false
}

func (w *watch) interrupt(s os.Signal) {
	switch {
	case w.signal == 0:
		w.signal, _ = s.(unix.Signal)
		w.signalAt = w.now
	case w.stopped && w.now.Sub(w.signalAt) >= echoTime:
		w.source.Kill()
	}
}

func (w *watch) stopSource() {
	if !w.stopped {
		w.stopped = true
		w.source.Stop(w.signal)
		w.room.Broadcast()
	}
}

func (w *watch) finish(result Result) {
	w.stopSource()
	w.timer.Stop()
	w.result = result
	close(w.over)
}

func (w *watch) isOver() bool {
	select {
	case <-w.over:
		return true
	default:
		return false
	}
}

// awaitSource waits for a job that may be saving its work, until told not to.
func (w *watch) awaitSource() {
	ended := make(chan struct{})
	go func() {
		w.source.Wait()
		close(ended)
	}()
	for {
		select {
		case <-ended:
			return
		case <-w.world.Signals:
			w.source.Kill()
		}
	}
}
