package outbox

import (
	"slices"
	"time"

	"evt/batch"
	"evt/internal/watch/subject"
	"evt/valve"
)

// maxNotes bounds the notes that wait for an event.
const maxNotes = 16

// A queue is all that waits for the next event. It is the subject.LockedSink of an
// Outbox, and is only to be had by taking its lock.
type queue struct {
	config Config
	// writer is handed each event. Only its owner calls the methods that use it.
	writer *eventWriter
	// now is when the lock was taken.
	now     time.Time
	sources []subject.PendingSource

	window window
	notes  []string
	// urgent says that a note is worth an event of its own.
	urgent bool
	dedupe *dedupe
	saver  saver
	flood  flood
	// mutedLines counts the lines that were saved while muted, since the last event.
	mutedLines int
	// events counts those that had lines.
	events int

	wantsCheckpoint bool
	notedStoreError bool
	// changed says that the next deadline may have moved.
	changed bool
	// heldBySource says that an event is ready but for a source's HoldUntil.
	heldBySource bool
	// stop is set once there are to be no more events.
	stop *Stop
}

// window is the lines of the next event.
type window struct {
	*batch.Batch
	// openedAt is when the first came, or was announced.
	openedAt time.Time
	// emptied, if set, is closed when they leave: a subject waits for room.
	emptied chan struct{}
}

func (w *window) isOpen() bool { return !w.openedAt.IsZero() }

func (w *window) whenEmptied() <-chan struct{} {
	if w.emptied == nil {
		w.emptied = make(chan struct{})
	}
	return w.emptied
}

func (w *window) empty() {
	if w.emptied != nil {
		close(w.emptied)
	}
	w.Reset()
	*w = window{Batch: w.Batch}
}

func newQueue(config Config, writer *eventWriter) *queue {
	q := &queue{
		config: config,
		writer: writer,
		saver:  saver{log: config.Log, logFailed: config.LogFailed, limit: config.SaveLimit},
		flood:  flood{quota: valve.Quota{Limit: config.FloodEvents, Period: config.FloodPeriod}},
	}
	if config.Dedupe != nil {
		q.dedupe = &dedupe{Dedupe: config.Dedupe}
	}
	q.window.Batch = batch.New(config.Limits, config.Format.Locate, q.saver.save)
	return q
}

func (q *queue) Add(group []batch.Line) {
	if q.dedupes(group[0].Source) && q.dedupe.repeats(group, q.now) {
		// The first repeat starts the wait for the counts.
		if q.dedupe.Since.Equal(q.now) {
			q.changed = true
		}
		return
	}
	for i := range group {
		q.window.Add(group[i])
	}
	q.flood.match(q.now)
	q.ExpectLines()
}

func (q *queue) ExpectLines() {
	if !q.window.isOpen() {
		q.window.openedAt = q.now
		q.changed = true
	}
}

func (q *queue) Note(text string, urgent bool) {
	if len(q.notes) < maxNotes && !slices.Contains(q.notes, text) {
		q.notes = append(q.notes, text)
	}
	q.urgent = q.urgent || urgent
	q.changed = true
}

func (q *queue) RequestCheckpoint() {
	if !q.wantsCheckpoint {
		q.wantsCheckpoint = true
		q.changed = true
	}
}

func (q *queue) AddSource(source subject.PendingSource) {
	q.sources = append(q.sources, source)
	q.changed = true
}

func (q *queue) noteStoreError(err error) {
	if !q.notedStoreError {
		q.notedStoreError = true
		q.Note("the state was not saved, so a re-arm may repeat lines: "+err.Error(), true)
	}
}

func (q *queue) dedupes(source string) bool {
	only := q.config.DedupeOnly
	return q.dedupe != nil && (len(only) == 0 || slices.Contains(only, source))
}
