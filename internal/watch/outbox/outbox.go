// Package outbox turns selected lines into events: it gathers them in a window,
// passes them through the valves, writes them, and then stores the progress that
// they stand for. It may stop and say why, but never gives a verdict.
package outbox

import (
	"time"

	"evt/internal/watch/subject"
)

// An Outbox is the subject.Sink of one watch.
type Outbox struct {
	config Config
	// queueLock holds the queue while nobody has it. Unlike a mutex, a channel can
	// be waited for on the fake time of tests.
	queueLock chan *queue
	// writer belongs to the deliver goroutine until that has closed delivered, and then to Finish.
	writer *eventWriter

	// changed wakes deliver when a deadline may have moved.
	changed            chan struct{}
	stopped            chan Stop
	closing, delivered chan struct{}
}

// A Stop is why an Outbox prints no more events. The zero Stop means that --once has its event.
type Stop struct {
	// Flood is the limit that was passed, if that is the reason.
	Flood string
	// Err is why a write failed.
	Err error
}

// Open starts delivering.
func Open(config Config) *Outbox {
	config.Format.Width = config.Width
	config.Format.Fold = config.Fold
	o := &Outbox{
		config:    config,
		queueLock: make(chan *queue, 1),
		writer:    newEventWriter(config, time.Now()),
		changed:   make(chan struct{}, 1),
		stopped:   make(chan Stop, 1),
		closing:   make(chan struct{}),
		delivered: make(chan struct{}),
	}
	o.unlock(newQueue(config, o.writer))
	go o.deliver()
	return o
}

// Stopped returns a channel that says, once, why events have stopped.
func (o *Outbox) Stopped() <-chan Stop { return o.stopped }

// Close stops the events, and frees any subject that waits for room.
func (o *Outbox) Close() { close(o.closing) }

func (o *Outbox) lock() *queue {
	q := <-o.queueLock
	q.now = time.Now()
	return q
}

func (o *Outbox) unlock(q *queue) { o.queueLock <- q }

// WithLock implements subject.Sink.
func (o *Outbox) WithLock(work func(subject.LockedSink)) (blocked time.Duration) {
	q := o.lock()
	before := q.window.Len()
	work(q)
	var emptied <-chan struct{}
	if q.window.Full() && q.window.Len() > before {
		emptied = q.window.whenEmptied()
		q.changed = true
	}
	// While an event is held for a source, any text may be the end of the trace that it waits for.
	if q.changed || q.heldBySource {
		q.changed = false
		select {
		case o.changed <- struct{}{}:
		default:
		}
	}
	o.unlock(q)
	if emptied == nil {
		return 0
	}
	since := time.Now()
	select {
	case <-emptied:
	case <-o.closing:
	}
	return time.Since(since)
}

// deliver meets each deadline in its time, until the outbox closes or stops. So one
// event is in flight at a time, and an idle watch never wakes.
func (o *Outbox) deliver() {
	defer close(o.delivered)
	for {
		select {
		case <-o.closing:
			return
		default:
		}
		q := o.lock()
		now := q.now
		next := q.nextDeadline()
		if next.Due(now) {
			next.Do()
		}
		stop := q.stop
		o.unlock(q)

		if stop == nil && next.Due(now) {
			stop = o.send()
		}
		if stop != nil {
			o.stopped <- *stop
			return
		}
		if !next.Due(now) {
			select {
			case <-next.Alarm(now):
			case <-o.changed:
			case <-o.closing:
			}
		}
	}
}

// send writes and stores what the writer was handed, if anything.
func (o *Outbox) send() *Stop {
	if err := o.writer.write(); err != nil {
		return &Stop{Err: err}
	}
	if err := o.writer.store(); err != nil {
		q := o.lock()
		q.noteStoreError(err)
		o.unlock(q)
	}
	return nil
}
