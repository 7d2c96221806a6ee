package jobs

import (
	"bytes"
	"slices"

	"evt/internal/record/state"
	"evt/internal/text/cause"
	"evt/internal/text/match"
)

// contextBytes is how far from a deciding line its context is looked for.
const contextBytes = 1 << 20

// applyContext gives a stored verdict's line the context that the watch's -A, -B and --no-traces ask for.
func (s *Subject) applyContext(found *finding) {
	evidence := &found.evidence
	lines := slices.Concat(evidence.Deciding, evidence.Lines)
	i := slices.IndexFunc(lines, func(l state.EvidenceLine) bool { return l.Deciding })
	run := s.Job.Rules
	dropsTrace := !s.Select.Traces && !run.NoTraces
	if i < 0 || !dropsTrace && s.Select.Before <= run.Before && s.Select.After <= run.After {
		return
	}
	deciding := lines[i]
	if dropsTrace {
		trace := map[int64]bool{}
		for _, l := range evidence.Deciding {
			trace[l.Back] = l.Back < deciding.Back && !l.Deciding
		}
		inTrace := func(l state.EvidenceLine) bool { return trace[l.Back] }
		evidence.Deciding = slices.DeleteFunc(slices.Clone(evidence.Deciding), inTrace)
		evidence.Lines = slices.DeleteFunc(slices.Clone(evidence.Lines), inTrace)
	}
	context := s.around(found, deciding)
	for i, l := range context {
		// A stored line knows its number, by which gaps are marked.
		if stored := slices.IndexFunc(evidence.Lines, func(other state.EvidenceLine) bool { return other.Back == l.Back }); stored >= 0 {
			context[i] = evidence.Lines[stored]
		}
	}
	evidence.Lines = slices.Concat([]state.EvidenceLine{deciding}, context, evidence.Lines)
}

// around reads the context of a stored line from the log. It is empty if that no longer has the line.
func (s *Subject) around(found *finding, deciding state.EvidenceLine) []state.EvidenceLine {
	judged := found.LogSize
	if !found.over {
		judged = s.Job.LineStart(judged)
	}
	// Back counts cleaned text, so only reading tells where the line is. An error shows as a line that is not there.
	from := s.Job.OldestKept()
	var end int64
	_ = s.Job.ReadLines(from, judged, func(block []byte) { end += int64(len(block)) })
	at := end - deciding.Back

	var text []byte
	var start, read int64
	_ = s.Job.ReadLines(from, found.LogSize, func(block []byte) {
		read += int64(len(block))
		if read < at-contextBytes {
			start = read
		} else if start+int64(len(text)) < at+contextBytes {
			text = append(text, block...)
		}
	})
	offset := at - start
	if offset < 0 || offset > int64(len(text)) || !bytes.HasPrefix(text[offset:], []byte(deciding.Text)) {
		return nil
	}
	lines := cause.Around(text, int(offset), s.Select.Before, s.Select.After, match.New(s.Select.Exclude...))
	return state.StoreLines(lines, end-start)
}
