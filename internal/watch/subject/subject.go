// Package subject says what a thing to watch is, and holds what all kinds of
// them share: the reading of streams into selected lines and a line's verdict.
package subject

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/text/spell"
)

// A Subject is one thing to watch.
type Subject interface {
	// Watch hands lines to sink until there is an outcome. If ctx ends first, the
	// outcome has no Word, and says how things stand.
	Watch(ctx context.Context, sink Sink) Outcome
	// Close ends the processes that end with the watch, and waits for them. signal
	// is the one that ended the watch, or 0. When killCtx ends, they are killed.
	Close(killCtx context.Context, signal unix.Signal)
}

// A Provisional is a Subject that may fail after it was done, as a server does.
// Among several subjects it is watched until the whole watch ends.
type Provisional interface {
	// OnDone is called before Watch, which then calls tell once, instead of returning, if it is done for now.
	OnDone(tell func(Outcome))
}

// An Outcome is what became of one subject.
type Outcome struct {
	// Name tells the subject from others in the same watch.
	Name string
	// Verdict is the watch's, if this is its only subject. It needs no Exit.
	emit.Verdict
	// At is when it came about, if that may be long ago.
	At time.Time
	// Deciding is the line that decided, with its trace and context.
	Deciding []batch.Line
	// HasMatches says that Deciding also has lines that the user asked for, which are not masked.
	HasMatches bool
	// Evidence is further lines that explain it, the most telling first.
	Evidence []batch.Line
	// Stopping says that --kill ends the subject's job with the watch.
	Stopping bool
	// Untimed leaves out how long the watch took, beside a reason that has a time of its own.
	Untimed bool
	// Quiet leaves the verdict unprinted.
	Quiet bool
	// MayBeSignal says that a signal which evt gets too would bring the same outcome.
	MayBeSignal bool
}

// Says returns an outcome that has no lines.
func Says(word emit.Word, reason string, details ...string) Outcome {
	return Outcome{Verdict: emit.Verdict{Word: word, Reason: reason, Details: details}}
}

// Showing returns the outcome with evidence.
func (o Outcome) Showing(evidence []batch.Line) Outcome {
	o.Evidence = evidence
	return o
}

// A Sink takes the lines of subjects. Events are cut while nobody holds its lock, so
// what a subject does in one WithLock is printed and stored together or not at all.
type Sink interface {
	// WithLock runs work, which must not keep the LockedSink. It then blocks while
	// the next event has no room for more lines, and returns for how long.
	WithLock(work func(LockedSink)) (blocked time.Duration)
}

// A LockedSink is a Sink whose lock is held.
type LockedSink interface {
	// Add takes a selected line with its trace and context. Their text is borrowed.
	Add(group []batch.Line)
	// ExpectLines says that a PendingSource has lines for the next event.
	ExpectLines()
	// Note adds to the next event; if urgent, it is worth an event of its own.
	Note(text string, urgent bool)
	// RequestCheckpoint says that there is progress to store, even if no event follows.
	RequestCheckpoint()
	// AddSource has a source asked before each event from now on.
	AddSource(PendingSource)
}

// A PendingSource has lines that are not ready yet, or progress to store. The Sink
// calls it with the lock held.
type PendingSource interface {
	// HoldUntil is how long an event that is ready at that time should wait.
	HoldUntil(ready time.Time) time.Time
	// Flush adds the lines that were waiting for their trace to end.
	Flush(LockedSink)
	// Checkpoint returns what stores the progress as it is now, or nil. That is run
	// once the event is written, without the lock. verdict is nil unless it is the last event.
	Checkpoint(verdict *emit.Verdict) (store func() error)
}

// ErrExpired is the cause of a context that ended with the watch's time.
var ErrExpired = errors.New("time is up")

// Interrupted is the cause of a context that a signal ended.
type Interrupted struct {
	Signal unix.Signal
	// TakenOver says that another watch asked for the state.
	TakenOver bool
}

func (i Interrupted) Error() string {
	if i.TakenOver {
		return "another watch took over the state"
	}
	return "got " + spell.Signal(i.Signal)
}

// Expired reports whether ctx ended with the watch's time.
func Expired(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrExpired) }

// Signal returns the signal that ended ctx, or 0.
func Signal(ctx context.Context) unix.Signal {
	var interrupted Interrupted
	errors.As(context.Cause(ctx), &interrupted)
	return interrupted.Signal
}

// Sleep waits, and reports whether ctx is still live.
func Sleep(ctx context.Context, pause time.Duration) bool {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Passive completes a Subject that starts no process.
type Passive struct{}

// Close does nothing.
func (Passive) Close(context.Context, unix.Signal) {}

// Settled is a subject whose outcome is known before the watch begins.
type Settled struct {
	Passive
	Outcome Outcome
}

// Watch returns the outcome.
func (s Settled) Watch(context.Context, Sink) Outcome { return s.Outcome }
