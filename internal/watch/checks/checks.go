// Package checks watches the readiness checks of a server that someone else starts.
package checks

import (
	"context"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/sys/ready"
	"evt/internal/watch/subject"
)

// A Subject is a server that someone else starts.
type Subject struct {
	subject.Passive
	Checks  ready.Checks
	Confirm int
}

// Watch checks until all hold.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	last := ready.Round{Obstacles: s.Checks.Unanswered()}
	var refusedSince time.Time
	noted := false
	s.Checks.Repeat(ctx, s.Confirm, func(round ready.Round) bool {
		if !last.Refused {
			refusedSince = time.Now()
		}
		last = round
		// A 404 may be what is being waited out, as during a deploy, so it ends nothing.
		if round.Refused && !noted && time.Since(refusedSince) >= ready.RefusalTime {
			noted = true
			note := "still waiting, but this may never change: " + strings.Join(round.Obstacles, "; ") + "; " + ready.RefusalAdvice
			sink.WithLock(func(sink subject.LockedSink) { sink.Note(note, true) })
		}
		return !round.Holds() && !round.Denied
	})
	switch {
	case last.Holds():
		return subject.Says(emit.Done, last.Signs)
	case last.Denied:
		return subject.Says(emit.Unknown, ready.DeniedReason, last.Obstacles...)
	}
	return subject.Outcome{Verdict: emit.Verdict{Details: last.Obstacles}}
}
