package outbox

import (
	"cmp"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"evt/valve"
)

const (
	// bytePeriod is the time within which --max-bytes applies: longer than any
	// host takes to gather one batch.
	bytePeriod = 500 * time.Millisecond
	// maxSpare is the largest buffer that is kept for the next event.
	maxSpare = 2 << 20
)

// An eventWriter writes an event and then stores its progress. Both may block, on
// a slow reader or disk, so they happen without the queue's lock.
type eventWriter struct {
	output io.Writer
	// text and stores are the event in hand.
	text   []byte
	stores []func() error
	// spare is the buffer of an earlier text.
	spare []byte
	// err is why a write failed, after which there is no other.
	err error

	bucket valve.Bucket
	bytes  valve.Quota
	// readyAt is when the valves let the next event out, as far as is known.
	readyAt             time.Time
	printedAt, storedAt time.Time

	// Anyone may read the rest. seq counts the JSON objects so far.
	seq       *atomic.Int64
	writing   atomic.Bool
	startedAt time.Time
}

func newEventWriter(config Config, now time.Time) *eventWriter {
	return &eventWriter{
		output:    config.Output,
		bucket:    valve.NewBucket(config.Burst, config.Refill),
		bytes:     valve.Quota{Limit: config.Bytes, Period: bytePeriod},
		printedAt: now,
		seq:       cmp.Or(config.Seq, new(atomic.Int64)),
		startedAt: now,
	}
}

func (w *eventWriter) nextSeq() int { return int(w.seq.Load()) + 1 }

// take makes text the event in hand. nextSeq is the Seq of the one after it.
func (w *eventWriter) take(text []byte, nextSeq int) {
	w.text = text
	w.seq.Store(int64(nextSeq - 1))
}

func (w *eventWriter) write() error {
	if len(w.text) == 0 || w.err != nil {
		return w.err
	}
	w.writing.Store(true)
	_, w.err = w.output.Write(w.text)
	w.writing.Store(false)

	w.printedAt = time.Now()
	w.bucket.Take(w.printedAt)
	w.bytes.Spend(w.printedAt, len(w.text))
	w.readyAt = w.bucket.ReadyAt(w.printedAt)
	if cap(w.text) <= maxSpare {
		w.spare = w.text
	}
	w.text = nil
	return w.err
}

func (w *eventWriter) store() (err error) {
	if len(w.stores) == 0 {
		return nil
	}
	for _, store := range w.stores {
		err = errors.Join(err, store())
	}
	w.stores = nil
	w.storedAt = time.Now()
	return err
}
