package scan

import (
	"bytes"
	"cmp"
	"slices"

	"evt/batch"
	"evt/internal/text/line"
)

// oneEvent is a little more than evt prints with a verdict by default.
const oneEvent = 4000

// Relayed returns the evidence of a stream that is evt's own output, with its verdict at end.
// One event is passed on as it is: a second explanation would vouch for a log that it has not seen.
func (s *Scanner) Relayed(end int64) []batch.Line {
	explained := slices.DeleteFunc(s.Explain().Lines, func(l batch.Line) bool { return l.Offset >= end })
	if end-s.first > oneEvent {
		return explained
	}
	log, start := s.recent(allBytes)
	var lines []batch.Line
	for at, text := range line.Forward(log[:end-start]) {
		if !s.rules.exclude.Match(text) {
			lines = append(lines, relayedLine(text, at, len(lines)+1))
		}
	}
	s.place(lines, start)

	// Where there is less room than the first time, the closing note and the likeliest cause stay.
	last := len(lines)
	rank := func(l batch.Line) int {
		if l.Note && l.Number == last {
			return -1
		}
		if i := slices.IndexFunc(explained, func(e batch.Line) bool { return e.Offset == l.Offset }); i >= 0 {
			return i
		}
		return len(explained)
	}
	slices.SortStableFunc(lines, func(a, b batch.Line) int { return cmp.Compare(rank(a), rank(b)) })
	return batch.Masked(lines)
}

// relayedLine keeps a note a note. evt has marked any line of a log that looks like one.
func relayedLine(text []byte, offset, number int) batch.Line {
	l := batch.Line{Text: text, Offset: int64(offset), Number: number}
	if note, isNote := bytes.CutPrefix(text, []byte("(… ")); isNote {
		l.Text = bytes.TrimSuffix(note, []byte(")"))
		l.Note = true
	}
	return l
}
