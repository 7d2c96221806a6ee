package cause

import (
	"bytes"
	"slices"
	"unicode"

	"evt/batch"
	"evt/internal/line"
	"evt/internal/match"
)

const (
	// lastLines is how many of a log's last lines always come along.
	lastLines = 3
	// moreLastLines is how many come along when nothing else explains much.
	moreLastLines = 10
	// Lines are clipped so that one long guess leaves room for others.
	bestWidth  = 480
	otherWidth = 240
)

// An Explanation is the lines that show why a log ends in failure.
type Explanation struct {
	// Lines are in the order of their claim to be shown. Offsets are the log's.
	Lines []batch.Line
	// Score compares the explanations of several logs.
	Score   float64
	Trouble bool
	Last    []batch.Line
}

// Explain looks through a block of lines for the failure that started it all.
// Lines that exclude matches are left out.
func (k *Knowledge) Explain(log []byte, exclude *match.Matcher) Explanation {
	r := &reader{k: k, log: log, exclude: exclude, lines: bytes.Count(log, []byte{'\n'})}
	list := r.shortlist(r.candidates())
	last := r.last(moreLastLines)
	e := excerpts{reader: r, taken: map[int]bool{}}
	best := &candidate{}
	if len(list.likely) > 0 {
		best = list.likely[0]
	}
	e.add(best.headlines(), bestWidth)
	e.add(last[:min(1, len(last))], otherWidth)
	e.add(best.support(1), otherWidth)
	for _, c := range list.likely {
		e.add(c.headlines(), otherWidth)
	}
	e.add(last[:min(lastLines, len(last))], otherWidth)
	explained := unlike(list.likely, 3)
	e.add(best.support(4), otherWidth)
	for _, c := range slices.Concat(list.recent, explained) {
		e.add(c.headlines(), otherWidth)
		e.add(c.support(2), otherWidth)
	}
	// The failed step's own last lines say more than those of the clean-up.
	if !list.sure && list.wrapper != nil {
		e.add(r.before(list.wrapper, moreLastLines), otherWidth)
	} else if best.weight < strong {
		e.add(last, otherWidth)
	}
	for _, c := range list.others {
		e.add(c.headlines(), otherWidth)
	}
	for _, c := range explained {
		e.add(c.support(maxNeighbours), otherWidth)
	}
	return Explanation{Lines: e.lines, Score: best.score}
}

// Last returns the last few lines of a block that say something, last first.
func Last(log []byte, exclude *match.Matcher) []batch.Line {
	e := excerpts{reader: &reader{log: log, exclude: exclude}, taken: map[int]bool{}}
	e.add(e.last(lastLines), bestWidth)
	return e.lines
}

func (r *reader) last(n int) (parts []part) {
	for offset, text := range line.Backward(r.log) {
		if len(parts) == n {
			break
		}
		if !line.Blank(text) && !r.exclude.Match(text) && !line.Blank(bodyOf(text)) {
			parts = append(parts, part{TraceLine{Text: text}, offset})
		}
	}
	return parts
}

// excerpts collects lines for display, each once.
type excerpts struct {
	*reader
	taken map[int]bool
	lines []batch.Line
}

func (e *excerpts) add(parts []part, width int) {
	for _, p := range parts {
		if e.taken[p.offset] {
			continue
		}
		e.taken[p.offset] = true
		text := unwrap(p.Text)
		// The newest line keeps its time, which tells when output stopped.
		if e.k != nil && p.offset+len(p.Text)+1 < len(e.log) {
			text = unwrap(withoutPrefix(timestampPrefix(), text))
		}
		if !line.Blank(text) {
			from, to := e.focus(text, width)
			e.lines = append(e.lines, batch.Line{Text: batch.Clip(text, from, to, width), Offset: int64(p.offset)})
		}
	}
}

// focus finds the part of a long line that made it a signal.
func (e *excerpts) focus(text []byte, width int) (from, to int) {
	if e.k == nil || len(text) <= width {
		return 0, 0
	}
	for i := range signals {
		if lines := &signals[i].lines; e.k.is(lines, text) {
			from, to = e.k.matcher(lines).Locate(text)
			// The words after the signal are its message.
			return from, min(len(text), max(to, from+width/2))
		}
	}
	return 0, 0
}

func wordy(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
