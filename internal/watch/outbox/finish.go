package outbox

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/text/progress"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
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

// Finish prints the last event after Close, and stores the progress. Once
// deadlineCtx has ended it waits for nothing longer than Patience, and after a
// signal not for the byte budget either.
func (o *Outbox) Finish(deadlineCtx context.Context, last Last) error {
	// If a dead disk holds up the full event, a bare verdict is printed instead. The
	// disk may yet come back, so whoever sets this first is the only one to print.
	var printing atomic.Bool
	written := make(chan error, 1)
	stored := make(chan error)
	go func() {
		defer close(stored)
		<-o.delivered
		q := o.lock()
		q.cutLastEvent(deadlineCtx, last)
		o.unlock(q)
		if printing.Swap(true) {
			return
		}
		err := o.writer.write()
		written <- err
		if err == nil {
			// Nobody is left to tell of a failure.
			_ = o.writer.store()
		}
	}()
	if ok, err := await(deadlineCtx, written); ok {
		_, _ = await(deadlineCtx, stored)
		return err
	}
	if o.writer.writing.Load() || printing.Swap(true) {
		return ErrStuck
	}
	go func() { written <- o.writeBareVerdict(last) }()
	if ok, err := await(deadlineCtx, written); ok {
		return err
	}
	return ErrStuck
}

// await receives, but for no longer than Patience once deadlineCtx has ended.
func await(deadlineCtx context.Context, result <-chan error) (ok bool, err error) {
	select {
	case err = <-result:
		return true, err
	case <-deadlineCtx.Done():
	}
	select {
	case err = <-result:
		return true, err
	case <-time.After(Patience):
		return false, nil
	}
}

// cutLastEvent hands the writer the last event, once the byte budget has room for it.
func (q *queue) cutLastEvent(deadlineCtx context.Context, last Last) {
	q.flushSources()
	if q.flood.muted {
		q.saveMutedLines()
	}
	if q.window.Len() > 0 {
		q.events++
	}
	for _, line := range last.shownDeciding() {
		q.window.Add(line)
	}
	named := namedTotals
	if len(last.Evidence) > 0 {
		// The cause needs the room more.
		named = namedTallies
	}
	q.notes = slices.Concat(last.Notes, q.dedupe.takeTotals(named), q.notes)
	verdict := last.shownVerdict(q.writer.startedAt)
	if q.config.CountsEvents && verdict != nil {
		verdict.Took += ", " + spell.Count(q.events, "event")
	}
	event := q.compose(verdict, last.Evidence, q.config.Bytes)
	text := q.config.Format.Render(event)
	if !awaitRoom(deadlineCtx, q.writer.bytes.ReadyAt(q.now, len(text))) {
		// KILL may follow the signal at any moment, so the event shrinks to the room that there is.
		room := max(1, q.writer.bytes.Left(time.Now()))
		text = q.config.Format.Render(q.compose(verdict, last.Evidence, room))
	}
	q.writer.take(text, event.NextSeq())
	q.checkpoint(&last.Verdict)
}

// awaitRoom waits until roomAt, which is within bytePeriod. It returns false if a signal cuts that short.
func awaitRoom(deadlineCtx context.Context, roomAt time.Time) bool {
	if time.Until(roomAt) <= 0 || subject.Sleep(deadlineCtx, time.Until(roomAt)) {
		return true
	}
	if subject.Signal(deadlineCtx) != 0 {
		return false
	}
	time.Sleep(time.Until(roomAt))
	return true
}

// shownDeciding returns the deciding lines without secrets or a bar's fill, unless the user asked for them.
func (l Last) shownDeciding() []batch.Line {
	if l.HasMatches {
		return l.Deciding
	}
	lines := batch.Masked(l.Deciding)
	for i := range lines {
		lines[i].Text = progress.WithoutFill(lines[i].Text)
	}
	return lines
}

// shownVerdict returns a copy of the verdict with the time that it took, or nil if it is not to be shown.
func (l Last) shownVerdict(startedAt time.Time) *emit.Verdict {
	if l.Quiet {
		return nil
	}
	verdict := l.Verdict
	if verdict.Took == "" && !l.Untimed {
		verdict.Took = "after " + spell.Duration(time.Since(startedAt))
	}
	return &verdict
}

// writeBareVerdict prints the verdict with its evidence alone, without the queue,
// which whoever is stuck may have.
func (o *Outbox) writeBareVerdict(last Last) error {
	format := o.config.Format
	// The Locator has caches, which may be in use too.
	format.Locate = batch.LocateNothing
	event := emit.Event{
		Seq:     o.writer.nextSeq(),
		Time:    time.Now(),
		Notes:   []string{"a disk or a search is stuck, so lines may be missed or come again"},
		Verdict: last.shownVerdict(o.writer.startedAt),
	}
	noLines := batch.New(o.config.Limits, format.Locate, nil)
	event = format.Fit(event, noLines, last.Evidence, o.config.Bytes)
	_, err := o.config.Output.Write(format.Render(event))
	return err
}
