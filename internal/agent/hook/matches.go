package hook

import (
	"bytes"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
)

const (
	// matchSpacing is the least time between two wake-ups for one job's matches. Without it a
	// job that keeps matching would never let the turn end.
	matchSpacing = time.Minute
	// maxMatchLines is how many lines of matches are kept for a report. The rest is counted.
	maxMatchLines = 40
)

// matches collects what a run's --match selects.
type matches struct {
	lines []batch.Line
	count int
	// dedupe is nil unless the run has --dedupe.
	dedupe *state.Dedupe
}

func (m *matches) add(group []batch.Line) {
	key, isMatch := batch.Key(group, func(text []byte) kind.Kind {
		k, _ := kind.Of(text)
		return k
	})
	if isMatch && m.dedupe != nil {
		if slices.Contains(m.dedupe.Reported, key) {
			return
		}
		if len(m.lines) < maxMatchLines {
			m.dedupe.Reported = append(m.dedupe.Reported, key)
		}
	}
	if isMatch {
		m.count++
	}
	for _, l := range group[:min(len(group), maxMatchLines-len(m.lines))] {
		l.Text = bytes.Clone(l.Text)
		m.lines = append(m.lines, l)
	}
}

// findMatches returns a report of the lines that the run asked for and no watch has printed, or nil.
func (t *tracked) findMatches(status record.Status, position state.JobPosition, now time.Time) (*report, error) {
	r := t.Rules
	if len(r.Match)+len(r.MatchIf) == 0 && !r.Crashes || status.Coming != "" || now.Sub(position.MatchedAt) < matchSpacing {
		return nil, nil
	}
	size, _ := t.LogEnd()
	from := max(position.Reported.Offset, t.unmatched)
	to := t.LineStart(size)
	if to <= from {
		return nil, nil
	}
	selection, err := rules.Select(r)
	if err != nil {
		return nil, err
	}
	// The keeper applies these.
	selection.Done = scan.Test{}
	selection.Failed = scan.Test{}
	after := position
	after.Dedupe = position.Dedupe.Clone()
	var found matches
	if r.Dedupe {
		found.dedupe = &after.Dedupe
	}
	stream := scan.NewStream(scan.NewRules(selection), scan.StreamOptions{Selected: found.add})
	// The byte before from ends a line, which is the one that ReadLines leaves out.
	err = t.ReadLines(max(0, from-1), to, func(block []byte) { stream.Take(line.Text{Block: block}, now) })
	stream.Flush()
	if found.count == 0 {
		t.unmatched = to
		return nil, err
	}
	after.Reported = state.Place{Offset: to}
	after.MatchedAt = now
	verdict := state.Verdict{Word: emit.Pending, Reason: spell.Count(found.count, "matching line") + ", and no verdict yet", At: now}
	return &report{News: record.News{Job: t.Job, Status: status, Verdict: verdict}, lines: found.lines, before: position, after: after}, nil
}
