package watch

import (
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/valve"
)

// outbox is what waits to be printed, and the valves that it must pass.
type outbox struct {
	pending *batch.Batch
	// pendingSince is when the first line of the next event came, and readySince
	// when only its trace still held it back.
	pendingSince, readySince time.Time
	// matched says that more is pending than a deciding line.
	matched   bool
	matchedAt time.Time
	// unshown counts lines that were saved while muted.
	unshown int
	muted   bool
	notes   []string
	// urgent says that a note is worth an event of its own.
	urgent bool

	saver        saver
	bucket       valve.Bucket
	bytes, flood valve.Quota
	// holdUntil is when the byte budget has room for the event as it last was.
	holdUntil time.Time

	seq, events int
	printedAt   time.Time
	// busy covers an event's write and the storing after it; writing only the first.
	busy, writing bool
	verdictSent   bool
	storeFailed   bool
}

func (w *watch) note(text string, urgent bool) {
	if len(w.notes) < maxNotes && !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
	w.urgent = w.urgent || urgent
}

func (w *watch) clearPending() {
	w.pending = batch.New(w.Valves.Limits, w.rules.Locate, w.saver.save)
	w.pendingSince, w.readySince, w.matched = time.Time{}, time.Time{}, false
	w.room.Broadcast()
}

// flushStreams takes the lines that wait for their traces. Those of a probe
// that is still running stay where they are.
func (w *watch) flushStreams() {
	if w.Probe != nil {
		return
	}
	for _, s := range w.streams {
		s.Flush()
	}
}

// deliver sends the next event if its time has come.
func (w *watch) deliver() {
	switch {
	case w.writing && w.verdict != nil:
		w.giveUpOnReader()
	case w.busy:
	case w.verdictSent:
		w.finish(Result{Exit: w.verdict.Exit})
	case w.readerGone:
		w.finish(Result{Exit: ReaderGoneExit})
	case w.verdict != nil:
		w.deliverVerdict()
	case w.decided == nil:
		if w.deliverEvent(); w.verdict != nil {
			w.deliver()
		}
	}
}

func (w *watch) deliverEvent() {
	w.addTimelyNotes()
	if w.muted {
		w.keepMuted()
	}
	hasLines := !w.pendingSince.IsZero()
	if !hasLines && !w.urgent {
		w.checkpoint()
		return
	}
	if hasLines && !w.windowClosed() || !w.due(w.bucket.ReadyAt(w.now)) || !w.due(w.holdUntil) || hasLines && !w.tracesWhole() {
		return
	}
	w.flushStreams()
	switch {
	case w.muted || w.pending.Len() == 0:
		if w.saveOrDrop(); !w.urgent {
			w.checkpoint()
			return
		}
	case w.Valves.Once && w.AwaitsVerdict:
		w.conclude(emit.Pending, "no verdict yet", nil, "re-arm to go on waiting")
		return
	case w.Valves.Once:
		w.conclude(emit.Ended, "--once had its event", nil)
		return
	case w.Valves.FloodEvents > 0 && w.flood.Left(w.now) <= 0:
		if w.judgeFlood(); w.verdict != nil {
			return
		}
	}
	reserve := min(verdictReserve, w.Valves.Bytes/8)
	event := w.compose(nil, w.Valves.Bytes-reserve)
	text := w.format.Render(event)
	if w.holdUntil = w.bytes.ReadyAt(w.now, len(text)+reserve); w.due(w.holdUntil) {
		if w.pending.Len() > 0 {
			w.events++
			w.flood.Spend(w.now, 1)
		}
		w.seal(event, text)
	}
}

func (w *watch) addTimelyNotes() {
	if at, ok := w.memory.Dedupe.Due(); ok && w.due(at) {
		for _, text := range w.memory.Dedupe.Tell() {
			w.note(text, true)
		}
	}
	if w.Valves.Heartbeat > 0 && w.due(w.printedAt.Add(w.Valves.Heartbeat)) && !w.urgent && (w.muted || w.pendingSince.IsZero()) {
		w.note("still watching after "+emit.Duration(w.now.Sub(w.start)), true)
	}
}

func (w *watch) windowClosed() bool {
	return w.pending.Full() || w.due(w.pendingSince.Add(w.Valves.Window))
}

// tracesWhole holds an event a little longer while a trace is still arriving.
func (w *watch) tracesWhole() bool {
	if w.readySince.IsZero() {
		w.readySince = w.now
	}
	limit := w.readySince.Add(traceWait - w.Valves.Window)
	return w.Valves.Window == 0 || w.pending.Full() || w.Probe != nil || !slices.ContainsFunc(w.streams, func(s *stream) bool {
		return s.Incomplete() && !w.due(limit) || s.InTrace() && !w.due(earlier(limit, s.grewAt.Add(w.Valves.Window)))
	})
}

func (w *watch) deliverVerdict() {
	budget := w.Valves.Bytes
	switch {
	case w.signal == 0:
		if !w.due(w.holdUntil) {
			return
		}
	// Whoever sees the verdict and signals again means it.
	case w.Job != nil && !w.due(w.signalAt.Add(echoTime)):
		return
	case budget > 0:
		budget = max(1, w.bytes.Left(w.now))
	}
	verdict := w.verdict
	if w.quiet {
		verdict = nil
	}
	event := w.compose(verdict, budget)
	text := w.format.Render(event)
	if w.holdUntil = w.bytes.ReadyAt(w.now, len(text)); w.signal != 0 || w.due(w.holdUntil) {
		w.verdictSent = true
		w.seal(event, text)
		w.giveUpOnReader()
	}
}

// compose makes the event that would go out now. If that is cut, its lines are saved.
func (w *watch) compose(verdict *emit.Verdict, budget int) emit.Event {
	fit := func() emit.Event {
		event := emit.Event{Seq: w.seq, Time: w.now, Notes: w.notes, Omitted: w.unshown, Verdict: verdict}
		event.Saved, event.SaveError = w.saver.where()
		return w.format.Fit(event, w.pending, w.evidence, budget)
	}
	if !w.pending.Spilled() {
		if event := fit(); !event.Cut {
			return event
		}
	}
	w.pending.Save()
	if notice := w.saver.overflowNotice(); notice != "" {
		w.note(notice, false)
	}
	return fit()
}

// seal sends an event, with the state that holds once it is written.
func (w *watch) seal(event emit.Event, text []byte) {
	w.seq, w.unshown = event.NextSeq(), 0
	w.notes = w.notes[len(event.Notes):]
	w.urgent = w.urgent && len(w.notes) > 0
	w.saver.forgetError()
	w.clearPending()
	w.send(text, w.snapshot())
}
