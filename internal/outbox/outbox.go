// Package outbox turns selected lines into events: it gathers them in a window,
// passes them through the valves, writes them, and then stores the progress
// that was sealed with them. It reports pressure, and never gives a verdict.
package outbox

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"evt/batch"
	"evt/internal/subject"
	"evt/valve"
)

const (
	// bytePeriod is the time within which --max-bytes applies: longer than any
	// host takes to gather one batch.
	bytePeriod = 500 * time.Millisecond
	// maxNotes bounds the notes that wait for an event.
	maxNotes = 16
)

// An Outbox is the subject.Sink of one watch.
type Outbox struct {
	config Config
	start  time.Time
	// turn is a lock on all below that a waiter can give up on.
	turn chan struct{}
	// now is the time of the turn in hand.
	now     time.Time
	holders []subject.PendingSource

	window window
	notes  []string
	// urgent says that a note is worth an event of its own.
	urgent bool
	dedupe *dedupe
	saver  saver
	flood  flood
	// unshown counts lines that were saved while muted.
	unshown int
	// advanced says that there is progress to store.
	advanced    bool
	storeFailed bool
	events      int
	// seq counts the objects so far.
	seq *atomic.Int64

	courier courier
	// news wakes the courier. It is sent at the end of a turn that sets changed,
	// and of every turn while an event is being held for a subject.
	news               chan struct{}
	changed, onHold    bool
	pressure           chan Pressure
	closing, delivered chan struct{}
}

// window is the lines of the next event.
type window struct {
	*batch.Batch
	// openedAt is when the first came, or was announced.
	openedAt time.Time
	// taken, if set, is closed when they leave: a subject waits for room.
	taken chan struct{}
}

// Pressure is why an Outbox has stopped printing events.
type Pressure struct {
	// Flood is the limit that was passed, if that is the reason.
	Flood string
	// Err is why a write failed. With neither, --once has its event.
	Err error
}

// Open starts delivering.
func Open(config Config) *Outbox {
	now := time.Now()
	config.Format.Width, config.Format.Fold = config.Width, config.Fold
	o := &Outbox{
		config: config, start: now, turn: make(chan struct{}, 1),
		saver: saver{log: config.Log, logFailed: config.LogFailed, limit: config.SaveLimit},
		flood: flood{quota: valve.Quota{Limit: config.FloodEvents, Period: config.FloodPeriod}},
		courier: courier{
			output: config.Output, printedAt: now,
			bucket: valve.NewBucket(config.Burst, config.Refill), bytes: valve.Quota{Limit: config.Bytes, Period: bytePeriod},
		},
		news: make(chan struct{}, 1), pressure: make(chan Pressure, 1), closing: make(chan struct{}), delivered: make(chan struct{}),
	}
	if config.Dedupe != nil {
		o.dedupe = &dedupe{Dedupe: config.Dedupe}
	}
	o.seq = cmp.Or(config.Seq, new(atomic.Int64))
	o.window.Batch = batch.New(config.Limits, config.Format.Locate, o.saver.save)
	go o.deliver()
	return o
}

// Pressure returns a channel that says, once, why events have stopped.
func (o *Outbox) Pressure() <-chan Pressure { return o.pressure }

func (o *Outbox) takeTurn() {
	o.turn <- struct{}{}
	o.now = time.Now()
}

func (o *Outbox) endTurn() { <-o.turn }

// WithLock implements subject.Sink.
func (o *Outbox) WithLock(work func(subject.LockedSink)) (heldUp time.Duration) {
	o.takeTurn()
	before := o.window.Len()
	work(locked{o})
	var room chan struct{}
	if o.window.Full() && o.window.Len() > before {
		if o.window.taken == nil {
			o.window.taken = make(chan struct{})
		}
		room, o.changed = o.window.taken, true
	}
	if o.changed || o.onHold {
		o.changed = false
		select {
		case o.news <- struct{}{}:
		default:
		}
	}
	o.endTurn()
	if room == nil {
		return 0
	}
	since := time.Now()
	select {
	case <-room:
	case <-o.closing:
	}
	return time.Since(since)
}

// locked is the subject.LockedSink of an Outbox.
type locked struct{ *Outbox }

func (o locked) Add(group []batch.Line) {
	if o.dedupe != nil && o.dedupe.repeats(group, o.now) {
		o.changed = o.changed || o.dedupe.Since.Equal(o.now)
		return
	}
	for i := range group {
		o.window.Add(group[i])
	}
	o.flood.match(o.now)
	o.ExpectLines()
}

func (o locked) ExpectLines() {
	if o.window.openedAt.IsZero() {
		o.window.openedAt, o.changed = o.now, true
	}
}

func (o locked) Note(text string, urgent bool) { o.note(text, urgent) }

func (o *Outbox) note(text string, urgent bool) {
	if len(o.notes) < maxNotes && !slices.Contains(o.notes, text) {
		o.notes = append(o.notes, text)
	}
	o.urgent, o.changed = o.urgent || urgent, true
}

func (o locked) RequestCheckpoint() { o.advanced, o.changed = true, o.changed || !o.advanced }

func (o locked) AddSource(holder subject.PendingSource) {
	o.holders, o.changed = append(o.holders, holder), true
}

func (o *Outbox) clearWindow() {
	if o.window.taken != nil {
		close(o.window.taken)
	}
	o.window.Reset()
	o.window = window{Batch: o.window.Batch}
}
