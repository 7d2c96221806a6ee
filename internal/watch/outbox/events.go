package outbox

import (
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/sys/times"
	"evt/internal/text/spell"
	"evt/valve"
)

const (
	// verdictReserve is the most of the byte budget that other events leave
	// free, for the verdict that a signal calls for at once.
	verdictReserve = 320
	// checkpointInterval spaces the storing of progress that brought no event.
	checkpointInterval = time.Second
)

// nextDeadline returns what the queue does next, if nothing more comes in.
func (q *queue) nextDeadline() (next valve.Deadline) {
	hasLines := q.window.isOpen()
	showsLines := hasLines && !q.flood.muted
	if at, ok := q.dedupe.due(); ok {
		next.Consider(at, q.noteRepeats)
	}
	if q.config.Heartbeat > 0 && !q.urgent && !showsLines {
		next.Consider(q.writer.printedAt.Add(q.config.Heartbeat), q.noteHeartbeat)
	}
	switch {
	case q.flood.muted && hasLines:
		next.Consider(q.windowClosesAt(), q.saveMutedLines)
	case q.flood.muted:
		next.Consider(q.flood.unmuteAt(), func() { q.flood.muted = false })
	}
	q.heldBySource = false
	switch {
	case q.urgent || showsLines:
		next.Consider(q.eventDueAt(), q.cutEvent)
	case q.wantsCheckpoint && !hasLines && len(q.notes) == 0 && len(q.sources) > 0:
		// Progress is never stored ahead of a line or note that is still to be printed.
		// A request that comes before AddSource, as follow's does, waits for it.
		next.Consider(q.writer.storedAt.Add(checkpointInterval), func() { q.checkpoint(nil) })
	}
	return next
}

func (q *queue) noteRepeats() {
	for _, text := range q.dedupe.takeCounts() {
		q.Note(text, true)
	}
}

func (q *queue) noteHeartbeat() {
	q.Note("still watching after "+spell.Duration(q.now.Sub(q.writer.startedAt)), true)
}

func (q *queue) windowClosesAt() time.Time {
	if q.window.Full() {
		return q.window.openedAt
	}
	return q.window.openedAt.Add(q.config.Window)
}

func (q *queue) eventDueAt() time.Time {
	ready := q.writer.readyAt
	if !q.window.isOpen() {
		return ready
	}
	ready = times.Later(ready, q.windowClosesAt())
	if q.config.HoldsBursts && !q.urgent {
		ready = times.Later(ready, q.flood.burstEndsAt(q.window.openedAt))
	}
	due := ready
	if !q.window.Full() {
		for _, source := range q.sources {
			due = times.Later(due, source.HoldUntil(ready))
		}
	}
	q.heldBySource = due.After(ready)
	return due
}

func (q *queue) flushSources() {
	for _, source := range q.sources {
		source.Flush(q)
	}
}

// cutEvent hands the writer the next event, unless a valve mutes, stops or delays it.
func (q *queue) cutEvent() {
	q.flushSources()
	q.applyFloodRules()
	if q.stop != nil || q.window.Len() == 0 && !q.urgent {
		return
	}
	reserve := min(verdictReserve, q.config.Bytes/8)
	event := q.compose(nil, nil, q.config.Bytes-reserve)
	text := q.config.Format.Append(q.writer.spare[:0], event)
	if roomAt := q.writer.bytes.ReadyAt(q.now, len(text)+reserve); roomAt.After(q.now) {
		q.writer.readyAt = roomAt
		return
	}
	if q.window.Len() > 0 {
		q.events++
		q.flood.countEvent(q.now)
	}
	// Notes that did not fit wait for the next event.
	q.notes = q.notes[len(event.Notes):]
	q.urgent = q.urgent && len(q.notes) > 0
	q.mutedLines = 0
	q.saver.forgetError()
	q.window.empty()
	q.writer.take(text, event.NextSeq())
	q.checkpoint(nil)
}

// applyFloodRules decides what becomes of the window's lines, if they are not simply printed.
func (q *queue) applyFloodRules() {
	switch {
	case q.flood.muted || q.window.Len() == 0:
		q.saveMutedLines()
	case q.config.Once:
		q.stop = &Stop{}
	case q.flood.passed(q.now) && !q.config.Mutes:
		q.stop = &Stop{Flood: q.flood.limit()}
	case q.flood.passed(q.now):
		q.mute("too many events, " + q.flood.limit())
		q.saveMutedLines()
	case q.config.HoldsBursts && q.flood.endless(q.window.openedAt, q.now):
		// This event still shows what the flood is made of.
		q.mute("the matches do not pause")
	}
}

func (q *queue) mute(why string) {
	q.flood.muted = true
	q.Note("muted: "+why+"; matches are saved until a minute passes without one", true)
}

// saveMutedLines saves and counts the window's lines instead of printing them.
func (q *queue) saveMutedLines() {
	q.flushSources()
	q.window.Save()
	q.mutedLines += q.window.Len()
	q.window.empty()
}

// checkpoint hands the writer the progress that holds once its text is written.
func (q *queue) checkpoint(verdict *emit.Verdict) {
	q.wantsCheckpoint = false
	for _, source := range q.sources {
		if store := source.Checkpoint(verdict); store != nil {
			q.writer.stores = append(q.writer.stores, store)
		}
	}
}

// compose makes the event that would go out now. If that is cut, its lines are saved.
func (q *queue) compose(verdict *emit.Verdict, evidence []batch.Line, budget int) emit.Event {
	fit := func() emit.Event {
		event := emit.Event{Seq: q.writer.nextSeq(), Time: q.now, Notes: q.notes, Omitted: q.mutedLines, Verdict: verdict}
		event.Saved, event.SaveError = q.saver.where()
		return q.config.Format.Fit(event, q.window.Batch, evidence, budget)
	}
	if !q.window.Spilled() {
		if event := fit(); !event.Cut {
			return event
		}
	}
	q.window.Save()
	if notice := q.saver.overflowNotice(); notice != "" {
		q.Note(notice, false)
	}
	// The path of the saved lines takes room too.
	return fit()
}
