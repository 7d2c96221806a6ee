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
	"evt/internal/watch/subject"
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
	// groups each have a line with its trace and context. There are lines in all, and omitted more groups.
	groups  [][]batch.Line
	lines   int
	omitted int
	count   int
	// dedupe is nil unless the run has --dedupe.
	dedupe *state.Dedupe
}

func (m *matches) add(group []batch.Line) {
	key, isMatch := batch.Key(group, func(text []byte) kind.Kind {
		k, _ := kind.Of(text)
		return k
	})
	if isMatch && m.dedupe != nil && slices.Contains(m.dedupe.Reported, key) {
		return
	}
	if isMatch {
		m.count++
	}
	if m.lines == maxMatchLines {
		m.omitted++
		return
	}
	if isMatch && m.dedupe != nil {
		m.dedupe.Reported = append(m.dedupe.Reported, key)
	}
	group = slices.Clone(group[:min(len(group), maxMatchLines-m.lines)])
	for i := range group {
		group[i].Text = bytes.Clone(group[i].Text)
	}
	m.groups = append(m.groups, group)
	m.lines += len(group)
}

func (m *matches) addTo(sink subject.LockedSink) {
	for _, group := range m.groups {
		sink.Add(group)
	}
	if m.omitted > 0 {
		sink.Note(spell.Count(m.omitted, "later matching line")+" not shown", false)
	}
}

// findMatches returns a report of the lines that the run asked for and no watch has printed, or nil.
func (t *tracked) findMatches(status record.Status, position state.JobPosition, now time.Time) (*report, error) {
	if !t.selectsLines() || status.Coming != "" || now.Sub(position.MatchedAt) < matchSpacing {
		return nil, nil
	}
	size, _ := t.LogEnd()
	found := &report{News: record.News{Job: t.Job, Status: status}, before: position, after: position}
	err := t.addMatches(found, t.LineStart(size))
	if found.matches.count == 0 {
		return nil, err
	}
	found.after.MatchedAt = now
	found.Verdict = state.Verdict{Word: emit.Pending, Reason: spell.Count(found.matches.count, "matching line") + ", and no verdict yet", At: now}
	found.onlyMatches = true
	return found, nil
}

func (t *tracked) selectsLines() bool {
	return len(t.Rules.Match)+len(t.Rules.MatchIf) > 0 || t.Rules.Crashes
}

// addMatches adds to a report those that have not been printed, up to an offset in the log.
func (t *tracked) addMatches(r *report, to int64) error {
	from := max(r.before.Reported.Offset, t.unmatched)
	if !t.selectsLines() || to <= from {
		return nil
	}
	selection, err := rules.Select(t.Rules)
	if err != nil {
		return err
	}
	// The keeper applies these.
	selection.Done = scan.Test{}
	selection.Failed = scan.Test{}
	r.after.Dedupe = r.before.Dedupe.Clone()
	if t.Rules.Dedupe {
		r.matches.dedupe = &r.after.Dedupe
	}
	stream := scan.NewStream(scan.NewRules(selection), scan.StreamOptions{Selected: r.matches.add})
	var size int64
	// The byte before from ends a line, which is the one that ReadLines leaves out.
	err = t.ReadLines(max(0, from-1), to, func(block []byte) {
		size += int64(len(block))
		stream.Take(line.Text{Block: block}, time.Now())
	})
	stream.Flush()
	if r.matches.count == 0 {
		t.unmatched = to
		return err
	}
	// A verdict's lines count back from where it was given, and those that are matches too are known by that.
	for _, group := range r.matches.groups {
		for i := range group {
			group[i].Offset -= size
		}
	}
	r.after.Reported = state.Place{Offset: to}
	return nil
}
