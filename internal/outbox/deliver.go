package outbox

import (
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/subject"
	"evt/valve"
)

const (
	// verdictReserve is the most of the byte budget that other events leave
	// free, for the verdict that a signal calls for at once.
	verdictReserve = 320
	// checkpointInterval spaces the storing of progress that brought no event.
	checkpointInterval = time.Second
)

// deliver does each duty in its time, until the outbox closes or is under
// pressure. So one event is in flight at a time, and an idle watch never wakes.
func (o *Outbox) deliver() {
	defer close(o.delivered)
	for !o.courier.stopped {
		select {
		case <-o.closing:
			return
		default:
		}
		o.takeTurn()
		now, duty := o.now, o.nextDuty()
		if duty.Due(now) {
			duty.Do()
		}
		o.endTurn()
		if duty.Due(now) {
			o.dispatch()
			continue
		}
		select {
		case <-duty.Alarm(now):
		case <-o.news:
		case <-o.closing:
		}
	}
}

// dispatch sends what the last duty sealed, if anything.
func (o *Outbox) dispatch() {
	if err := o.courier.write(); err != nil {
		o.press(Pressure{Err: err})
		return
	}
	if err := o.courier.store(); err != nil && !o.storeFailed {
		o.storeFailed = true
		o.WithLock(func(sink subject.LockedSink) {
			sink.Note("the state was not saved, so a re-arm may repeat lines: "+err.Error(), true)
		})
	}
}

func (o *Outbox) press(pressure Pressure) {
	o.courier.stopped = true
	o.pressure <- pressure
}

func (o *Outbox) nextDuty() (next valve.Deadline) {
	hasLines := !o.window.openedAt.IsZero()
	if at, ok := o.dedupe.due(); ok {
		next.Consider(at, o.noteRepeats)
	}
	if o.config.Heartbeat > 0 && !o.urgent && (o.flood.muted || !hasLines) {
		next.Consider(o.courier.printedAt.Add(o.config.Heartbeat), o.noteHeartbeat)
	}
	switch {
	case o.flood.muted && hasLines:
		next.Consider(o.windowClosesAt(), o.saveUnshown)
	case o.flood.muted:
		next.Consider(o.flood.unmuteAt(), func() { o.flood.muted = false })
	}
	o.onHold = false
	switch {
	case o.urgent || hasLines && !o.flood.muted:
		next.Consider(o.eventDueAt(), o.sealEvent)
	case o.advanced && !hasLines && len(o.notes) == 0 && len(o.holders) > 0:
		// A subject may advance before it attaches, and that must not be forgotten.
		next.Consider(o.courier.storedAt.Add(checkpointInterval), func() { o.seal(nil) })
	}
	return next
}

func (o *Outbox) noteRepeats() {
	for _, text := range o.dedupe.tell() {
		o.note(text, true)
	}
}

func (o *Outbox) noteHeartbeat() {
	o.note("still watching after "+emit.Duration(o.now.Sub(o.start)), true)
}

func (o *Outbox) windowClosesAt() time.Time {
	if o.window.Full() {
		return o.window.openedAt
	}
	return o.window.openedAt.Add(o.config.Window)
}

func (o *Outbox) eventDueAt() time.Time {
	ready := o.courier.readyAt
	if o.window.openedAt.IsZero() {
		return ready
	}
	ready = valve.Later(ready, o.windowClosesAt())
	if o.config.HoldsBursts && !o.urgent {
		ready = valve.Later(ready, o.flood.burstEndsAt(o.window.openedAt))
	}
	due := ready
	if !o.window.Full() {
		for _, holder := range o.holders {
			due = valve.Later(due, holder.HoldUntil(ready))
		}
	}
	o.onHold = due.After(ready)
	return due
}

func (o *Outbox) flushHolders() {
	for _, holder := range o.holders {
		holder.Flush(locked{o})
	}
}

// sealEvent hands the courier the next event, unless a valve has it otherwise.
func (o *Outbox) sealEvent() {
	o.flushHolders()
	switch {
	case o.flood.muted || o.window.Len() == 0:
		o.saveUnshown()
	case o.config.Once:
		o.press(Pressure{})
		return
	case o.flood.passed(o.now) && !o.config.Mutes:
		o.press(Pressure{Flood: o.flood.limit()})
		return
	case o.flood.passed(o.now):
		o.mute("too many events, " + o.flood.limit())
		o.saveUnshown()
	case o.config.HoldsBursts && o.flood.endless(o.window.openedAt, o.now):
		// This event still shows what the flood is made of.
		o.mute("the matches do not pause")
	}
	if o.window.Len() == 0 && !o.urgent {
		return
	}
	reserve := min(verdictReserve, o.config.Bytes/8)
	event := o.compose(nil, nil, o.config.Bytes-reserve)
	text := o.config.Format.Append(o.courier.spare[:0], event)
	if roomAt := o.courier.bytes.ReadyAt(o.now, len(text)+reserve); roomAt.After(o.now) {
		o.courier.readyAt = roomAt
		return
	}
	if o.window.Len() > 0 {
		o.events++
		o.flood.quota.Spend(o.now, 1)
		o.flood.streak++
	}
	o.seq.Store(int64(event.NextSeq() - 1))
	o.notes, o.unshown = o.notes[len(event.Notes):], 0
	o.urgent = o.urgent && len(o.notes) > 0
	o.saver.forgetError()
	o.clearWindow()
	o.courier.text = text
	o.seal(nil)
}

// seal takes the progress that holds once the courier's text is written.
func (o *Outbox) seal(verdict *emit.Verdict) {
	o.advanced = false
	for _, holder := range o.holders {
		if store := holder.Checkpoint(verdict); store != nil {
			o.courier.stores = append(o.courier.stores, store)
		}
	}
}

// compose makes the event that would go out now. If that is cut, its lines are saved.
func (o *Outbox) compose(verdict *emit.Verdict, evidence []batch.Line, budget int) emit.Event {
	fit := func() emit.Event {
		event := emit.Event{Seq: int(o.seq.Load()) + 1, Time: o.now, Notes: o.notes, Omitted: o.unshown, Verdict: verdict}
		event.Saved, event.SaveError = o.saver.where()
		return o.config.Format.Fit(event, o.window.Batch, evidence, budget)
	}
	if !o.window.Spilled() {
		if event := fit(); !event.Cut {
			return event
		}
	}
	o.window.Save()
	if notice := o.saver.overflowNotice(); notice != "" {
		o.note(notice, false)
	}
	return fit()
}
