package subject

import (
	"context"
	"time"

	"evt/emit"
	"evt/internal/sys/times"
	"evt/internal/text/kind"
	"evt/internal/text/scan"
	"evt/valve"
)

// Options say what a subject looks for in its lines.
type Options struct {
	Select scan.Options
	// AwaitsVerdict means that only DONE exits 0, and AwaitsSuccess that there
	// is a sign of success to wait for.
	AwaitsVerdict, AwaitsSuccess bool
	Stall                        time.Duration
	// Window is the pause after which a trace is taken to have ended.
	Window time.Duration
	// DoneKey tells one set of done patterns and conditions from another.
	DoneKey kind.Kind
	// OnBlock, if set, is shown each block of new lines.
	OnBlock func(block []byte)
}

// NeedsHistory reports whether an outcome can call for evidence.
func (o *Options) NeedsHistory() bool { return o.AwaitsVerdict || o.Stall > 0 }

// FeedConfig is what stays the same for the life of a Feed.
type FeedConfig struct {
	Options
	// Labelled puts a stream's name before its lines.
	Labelled bool
	// ConditionNote, if set, takes the notes on conditions instead of the Sink.
	ConditionNote func(text string)
	// Checkpoint, if set, does what PendingSource.Checkpoint says. It is called
	// with the lock held, also after Run has returned.
	Checkpoint func(progress *Progress, verdict *emit.Verdict) (store func() error)
}

// A Feed scans the streams of one subject for a Sink, and keeps the time for what
// their lines, or their silence, decide. The subject's reader hands it text through
// WithLock, and the Result of Run says what came of it.
type Feed struct {
	sink Sink
	// locked is guarded by the sink's lock until it has closed. From then on nothing changes it.
	locked *LockedFeed
}

// NewFeed returns a Feed whose lines go to sink.
func NewFeed(sink Sink, config FeedConfig) *Feed {
	return &Feed{sink: sink, locked: newLockedFeed(config, time.Now())}
}

// WithLock runs work with the sink's lock held, and then waits while the next
// event has no room. Once Run has returned it does nothing, and returns false.
// work must not keep the LockedFeed.
func (f *Feed) WithLock(work func(*LockedFeed)) (open bool) {
	blocked := f.sink.WithLock(func(sink LockedSink) {
		open = !f.locked.closed
		if open {
			f.locked.sink = sink
			work(f.locked)
		}
	})
	if blocked > 0 {
		// A subject that had to wait for a slow reader of evt's output was not silent.
		return f.WithLock(func(feed *LockedFeed) { feed.clock.Progress(time.Now()) })
	}
	return open
}

// Run calls read on a goroutine of its own, since a read may block for good. It
// returns when read has, when a line or silence has decided, or when ctx has ended.
func (f *Feed) Run(ctx context.Context, read func(ctx context.Context)) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f.WithLock(func(feed *LockedFeed) { feed.sink.AddSource(pendingFeed{feed}) })
	readEnded := make(chan struct{})
	go func() {
		read(ctx)
		if ctx.Err() == nil {
			close(readEnded)
		}
	}()
	result := Result{Findings: &f.locked.Findings}
	for {
		var next valve.Deadline
		var closed bool
		f.sink.WithLock(func(sink LockedSink) {
			f.locked.sink = sink
			if result.ReadEnded || ctx.Err() != nil {
				f.locked.close()
			}
			next = f.locked.meetDeadlines(time.Now())
			closed = f.locked.closed
		})
		if closed {
			return result
		}
		select {
		case <-next.Alarm(time.Now()):
		case <-f.locked.changed:
		case <-readEnded:
			result.ReadEnded = true
		case <-ctx.Done():
		}
	}
}

// pendingFeed is a Feed as the PendingSource of its Sink.
type pendingFeed struct{ feed *LockedFeed }

// HoldUntil makes an event wait a little for a trace that is still arriving,
// and for a verdict that is about to come.
func (p pendingFeed) HoldUntil(ready time.Time) (until time.Time) {
	f := p.feed
	if f.closed {
		return f.eventsHeldUntil
	}
	if at, ok := f.decisionDue(); ok {
		return at.Add(scan.TraceWait)
	}
	until = f.eventsHeldUntil
	for _, s := range f.holding {
		until = times.Later(until, s.HoldUntil(ready))
	}
	return until
}

func (p pendingFeed) Flush(sink LockedSink) {
	if !p.feed.closed {
		p.feed.sink = sink
		p.feed.flush()
	}
}

func (p pendingFeed) Checkpoint(verdict *emit.Verdict) (store func() error) {
	f := p.feed
	// After Run the subject reads the streams without the lock, so they must not change.
	if !f.closed {
		for _, s := range f.streams {
			s.MarkDelivered()
		}
	}
	if f.config.Checkpoint == nil {
		return nil
	}
	return f.config.Checkpoint(&f.Progress, verdict)
}
