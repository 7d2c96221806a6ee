package subject

import (
	"context"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/text/spell"
)

// A Result is what came of a Feed's Run. It needs no lock, since the Feed takes no more text.
type Result struct {
	*Findings
	// ReadEnded says that the read function has returned, so what it wrote may be read.
	ReadEnded bool
}

// Decided returns the outcome that a line or silence has brought, if there is
// one. A done line that is held brings none.
func (r Result) Decided() (outcome Outcome, ok bool) {
	_, deciding := r.decisionDue()
	switch {
	case r.failed != nil:
		outcome = Says(emit.Failed, r.failed.Reason(), r.MissingFields()...).Showing(r.failed.Explain().Lines)
		outcome.Deciding = r.failed.Deciding()
		return outcome, true
	case r.stalled:
		reason := "no progress for " + spell.Duration(r.clock.Silence(time.Now()))
		return Says(emit.Stalled, reason, r.Obstacles()...).Showing(r.Cause()), true
	case !deciding:
		return Outcome{}, false
	}
	return r.doneOutcome(), true
}

func (r Result) doneOutcome() Outcome {
	outcome := Says(emit.Done, r.done[0].Reason(), r.MissingFields()...)
	if r.need > 1 {
		outcome.Reason = spell.Count(len(r.done), "file") + " had their done line"
	}
	outcome.Deciding = r.doneLines()
	for _, s := range r.done {
		if r.config.Select.ReadsOn {
			// The reading went on, so the done line was not set aside as Deciding.
			evidence := s.Success()
			outcome.Evidence = append(outcome.Evidence, evidence[:min(1, len(evidence))]...)
		}
	}
	return outcome
}

// Undecided returns how things stand for a watch whose ctx ended before there was an outcome.
func (r Result) Undecided(ctx context.Context) (outcome Outcome) {
	if Expired(ctx) {
		outcome.Details = r.Obstacles()
		if r.config.AwaitsVerdict {
			outcome.Evidence = r.Last()
		}
	}
	// A done line that is held back may be a match too, and must not be lost.
	outcome.Deciding = r.doneLines()
	return outcome
}

func (r Result) doneLines() (lines []batch.Line) {
	for _, s := range r.done {
		lines = append(lines, s.Deciding()...)
	}
	return lines
}
