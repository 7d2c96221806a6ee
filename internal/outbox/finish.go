package outbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/subject"
)

// Patience is how long a disk, a reader or a subject may hold up a watch whose
// time is up, or that got a signal.
const Patience = time.Second

// ErrStuck says that the reader has stopped reading.
var ErrStuck = errors.New("the output is not being read")

// A Last is the event that ends a watch.
type Last struct {
	subject.Outcome
	Notes []string
}

// Close stops the events, and frees any subject that waits for room.
func (o *Outbox) Close() { close(o.closing) }

// Finish prints the last event after Close, and stores the progress. Once
// pressed has ended it waits for nothing longer than Patience, and after a
// signal not for the byte budget either.
func (o *Outbox) Finish(pressed context.Context, last Last) error {
	// Whoever takes this prints the verdict, so it is never printed twice.
	var claim sync.Mutex
	written, stored := make(chan error, 1), make(chan error)
	go func() {
		defer close(stored)
		<-o.delivered
		if o.sealLast(pressed, last); claim.TryLock() {
			err := o.courier.write()
			if written <- err; err == nil {
				// Nobody is left to tell of a failure.
				_ = o.courier.store()
			}
		}
	}()
	ok, err := await(pressed, written)
	switch {
	case ok:
		_, _ = await(pressed, stored)
		return err
	case o.courier.writing.Load() || !claim.TryLock():
		return ErrStuck
	}
	go func() { written <- o.writeBare(last) }()
	if ok, err = await(pressed, written); !ok {
		return ErrStuck
	}
	return err
}

// await receives, but for no longer than Patience once pressed has ended.
func await(pressed context.Context, result <-chan error) (ok bool, err error) {
	select {
	case err = <-result:
		return true, err
	case <-pressed.Done():
	}
	select {
	case err = <-result:
		return true, err
	case <-time.After(Patience):
		return false, nil
	}
}

// sealLast hands the courier the last event, once the byte budget has room for it.
func (o *Outbox) sealLast(pressed context.Context, last Last) {
	o.takeTurn()
	defer o.endTurn()
	o.flushHolders()
	if o.flood.muted {
		o.saveUnshown()
	}
	if o.window.Len() > 0 {
		o.events++
	}
	for _, line := range last.Deciding {
		o.window.Add(line)
	}
	o.notes = slices.Concat(last.Notes, o.dedupe.tell(), o.notes)
	shown := o.timed(last)
	if o.config.CountsEvents && shown != nil {
		shown.Took += ", " + emit.Count(o.events, "event")
	}
	event := o.compose(shown, last.Evidence, o.config.Bytes)
	text := o.config.Format.Render(event)
	if wait := time.Until(o.courier.bytes.ReadyAt(o.now, len(text))); wait > 0 {
		if subject.Expired(pressed) {
			time.Sleep(wait)
		} else if !subject.Sleep(pressed, wait) && subject.Signal(pressed) != 0 {
			text = o.config.Format.Render(o.compose(shown, last.Evidence, max(1, o.courier.bytes.Left(time.Now()))))
		}
	}
	o.seq.Store(int64(event.NextSeq() - 1))
	o.courier.text = text
	o.seal(&last.Verdict)
}

// timed returns the verdict as it is to be shown, if it is.
func (o *Outbox) timed(last Last) *emit.Verdict {
	if last.Quiet {
		return nil
	}
	if last.Took == "" {
		last.Took = "after " + emit.Duration(time.Since(o.start))
	}
	return &last.Verdict
}

// writeBare prints the verdict alone, touching nothing that a stuck turn or store has.
func (o *Outbox) writeBare(last Last) error {
	format := o.config.Format
	format.Locate = func([]byte) (from, to int) { return 0, 0 }
	event := emit.Event{
		Seq: int(o.seq.Load()) + 1, Time: time.Now(), Verdict: o.timed(last),
		Notes: []string{"a disk or a search is stuck, so lines may be missed or come again"},
	}
	none := batch.New(o.config.Limits, format.Locate, nil)
	_, err := o.config.Output.Write(format.Render(format.Fit(event, none, last.Evidence, o.config.Bytes)))
	return err
}
