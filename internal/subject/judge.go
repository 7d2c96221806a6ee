package subject

import (
	"context"
	"time"

	"evt/emit"
	"evt/internal/scan"
	"evt/valve"
)

func (f *Feed) nextDuty(now time.Time) (next valve.Duty) {
	if at, ok := f.decidesAt(); ok {
		next.Consider(at, f.close)
	} else if f.Stall > 0 && !f.behind {
		next.Consider(f.activeAt.Add(f.Stall), func() {
			f.stalled = true
			f.close()
		})
	}
	return next
}

// decidesAt returns when the deciding line has waited enough for what belongs to it.
func (f *Feed) decidesAt() (at time.Time, ok bool) {
	if len(f.decided) == 0 {
		return at, false
	}
	s := f.decided[0]
	limit := s.decidedAt.Add(traceWait)
	switch {
	case s.Settled():
		return s.decidedAt, true
	case s.Incomplete() || s.Decision() == scan.Failed && !s.InTrace():
		return limit, true
	}
	return valve.Earlier(limit, s.grewAt.Add(f.Window)), true
}

// Decided returns, after Run, the outcome that a line or silence has brought.
func (f *Feed) Decided() (outcome Outcome, ok bool) {
	switch {
	case f.stalled:
		outcome = Says(emit.Stalled, "no output for "+emit.Duration(time.Since(f.activeAt)), f.obstacles...).Showing(f.Cause())
	case len(f.decided) == 0:
		return outcome, false
	case f.decided[0].Decision() == scan.Failed:
		outcome = Says(emit.Failed, "a line matched --failed").Showing(explain(f.decided[:1]))
		outcome.Deciding = f.decided[0].Deciding()
	default:
		outcome = Says(emit.Done, "a line matched --done")
		outcome.Deciding = f.decided[0].Deciding()
	}
	return outcome, true
}

// Standing returns, after Run, how things stand for a watch that ended first.
func (f *Feed) Standing(ctx context.Context) (outcome Outcome) {
	if Expired(ctx) && f.AwaitsVerdict {
		outcome.Details, outcome.Evidence = f.obstacles, f.Last()
	}
	return outcome
}
