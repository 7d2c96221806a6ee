package scan

import (
	"slices"
	"time"

	"evt/internal/text/field"
)

// Conditions returns the conditions of all flags.
func (o *Options) Conditions() []*field.Condition {
	return slices.Concat(o.Done.Conditions, o.Failed.Conditions, o.Match.Conditions)
}

// picksAudited is picks for a whole line of the stream, of which the Audit may speak.
func (r *Rules) picksAudited(p *picker, text []byte) bool {
	if p.patterns.Match(text) {
		return true
	}
	return !r.InDocument && slices.ContainsFunc(p.conditions, func(c *field.Condition) bool { return r.Audit.Fits(c, text) })
}

// observe shows the Audit which fields a block has.
func (r *Rules) observe(block []byte, now time.Time) {
	if !r.InDocument {
		r.Audit.Observe(block, r.Ignores, now)
	}
}

// AuditAnswer shows the Audit a block of a probe's answer, which no Stream judges.
func (r *Rules) AuditAnswer(block []byte, now time.Time) {
	r.observe(block, now)
	for _, p := range []*picker{&r.done, &r.failed} {
		if len(p.conditions) == 0 {
			continue
		}
		for _, span := range p.hints.Lines(block) {
			if text := block[span.Start:span.End]; !r.Ignores(text) {
				r.picksAudited(p, text)
			}
		}
	}
}

// TestDocument tests one JSON value, joined into one line, against the conditions alone.
func (r *Rules) TestDocument(document []byte, now time.Time) (matches, done, failed bool) {
	r.Audit.Observe(append(slices.Clip(document), '\n'), func([]byte) bool { return false }, now)
	fits := func(c *field.Condition) bool { return r.Audit.Fits(c, document) }
	matches = slices.ContainsFunc(r.match.conditions, fits)
	done = slices.ContainsFunc(r.done.conditions, fits)
	failed = slices.ContainsFunc(r.failed.conditions, fits)
	return matches, done, failed
}

// Matches reports whether --match or --match-if picks a line.
func (r *Rules) Matches(text []byte) bool { return r.picks(&r.match, text) }
