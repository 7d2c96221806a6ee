package cli

import (
	"sync/atomic"
	"time"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/sys/proc"
	"evt/internal/sys/times"
	"evt/internal/watch/jobs"
	"evt/internal/watch/subject"
	"evt/valve"
)

// verdictSpacing keeps two verdicts out of one batch of a host's, which has room for one.
const verdictSpacing = 600 * time.Millisecond

// watchAll runs one ordinary watch after another, each for the next verdict that nobody waits for.
// Inside a conversation it takes only that conversation's jobs.
func (f *jobsFlags) watchAll(inbox *record.Inbox) (int, error) {
	p, err := defaultPlan(f.outputFlags)
	if err != nil {
		return 0, err
	}
	inbox.Wants = jobs.IsOurs
	// A standing monitor has no reader to keep awake, and no status to show.
	p.hidesStatus = true
	p.Outbox.Heartbeat = 0
	p.Outbox.Seq = new(atomic.Int64)
	p.connect()
	witness := proc.NotifyEnding()
	bucket := valve.NewBucket(p.Outbox.Burst, p.Outbox.Refill)
	for next := (&jobs.Unwatched{Inbox: inbox}); ; {
		p.Subjects = []subject.Subject{next}
		result := p.run()
		next.Release()
		if result.WriteError != nil || result.Exit >= emit.Interrupted.Exit() {
			return result.Exit, nil
		}
		if len(witness) > 0 {
			// A signal that came while a verdict was on its way ends the next watch.
			p.Signals = witness
		}
		now := time.Now()
		bucket.Take(now)
		next = &jobs.Unwatched{Inbox: inbox, NotBefore: times.Later(now.Add(verdictSpacing), bucket.ReadyAt(now))}
	}
}
