// Package match finds the lines of a block that match any of some patterns.
//
// A search for literals that every match must contain proposes lines, and a
// lazy DFA confirms them. Without such literals the DFA reads everything, and
// when it outgrows its cache, the NFA behind it takes over for a while.
package match

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// restBytes is how much text the NFA handles before a DFA that overflowed
	// gets another try.
	restBytes = 4 << 20
	// locateReach bounds the reach, for a pattern such as a.*b.
	locateReach = 2048
)

// A Span is the half-open range of a line in a block, without its LF.
type Span struct{ Start, End int }

// A Matcher holds caches, so one goroutine uses it at a time. A nil Matcher
// matches nothing.
type Matcher struct {
	patterns []Pattern
	// These are built on first use, which keeps start-up short.
	planned   bool
	prefilter *prefilter
	lazyDFA   *dfa
	// reach is how far from a match's end Locate looks for its bounds.
	reach int

	cacheBytes int
	// resting counts down the bytes until the DFA is tried again.
	resting int
	spans   []Span
}

// New returns a Matcher for the union of patterns, or nil if there are none.
func New(patterns ...Pattern) *Matcher {
	if len(patterns) == 0 {
		return nil
	}
	return &Matcher{patterns: patterns, cacheBytes: dfaCacheBytes}
}

// Lines returns the matching lines of a block whose every line ends in LF.
// The result is valid until the next call.
func (m *Matcher) Lines(block []byte) []Span {
	if m == nil {
		return nil
	}
	if !m.planned {
		m.planned, m.prefilter = true, newPrefilter(m.patterns)
	}
	m.spans = m.spans[:0]
	from := 0
	if m.prefilter != nil && m.prefilter.suits(block) {
		from = m.confirmCandidates(block)
	}
	if from < len(block) {
		m.scan(block, from)
	}
	return m.spans
}

// Match reports whether one line, without its LF, matches.
func (m *Matcher) Match(line []byte) bool { return m != nil && m.firstEnd(line) >= 0 }

// Locate returns the bounds of the first match in a line, for display, or 0, 0.
// It is quick on a very long line, at the price of clipping a very long match.
func (m *Matcher) Locate(line []byte) (from, to int) {
	if m == nil {
		return 0, 0
	}
	end := m.firstEnd(line)
	if end < 0 {
		return 0, 0
	}
	// The NFA is slow, so it reads no more of a wide line than a match can cover.
	if m.reach == 0 {
		for _, p := range m.patterns {
			m.reach = max(m.reach, longestMatch(p.tree, locateReach))
		}
		// Under -w a match takes in a character on each side.
		m.reach += 2 * utf8.UTFMax
	}
	from, to = m.dfa().find(line, max(0, end-m.reach), min(len(line), end+m.reach), true)
	if to < 0 {
		return end, end
	}
	return from, to
}

// longestMatch returns how many bytes a match may have, up to limit.
func longestMatch(re *syntax.Regexp, limit int) (size int) {
	switch re.Op {
	case syntax.OpLiteral:
		size = len(re.Rune) * utf8.UTFMax
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		size = utf8.UTFMax
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		size = limit
	default:
		for _, sub := range re.Sub {
			size += longestMatch(sub, limit)
		}
	}
	return min(size, limit)
}

// FirstEnd returns the earliest end of a match in one line, or -1.
func (m *Matcher) FirstEnd(line []byte) int { return m.firstEnd(line) }

// MatchesWhateverFollows reports that a line which starts so is sure to match.
func (m *Matcher) MatchesWhateverFollows(start []byte) bool {
	if !m.Match(start) {
		return false
	}
	// A match can ask no more of what follows it than whether that is a word character.
	for _, next := range []byte("a ") {
		if end := m.firstEnd(append(slices.Clip(start), next)); end < 0 || end > len(start) {
			return false
		}
	}
	return true
}

// MatchesEveryLine reports a pattern that no line, even an empty one, escapes.
func (p Pattern) MatchesEveryLine() bool {
	m := New(p)
	if !m.Match(nil) {
		return false
	}
	// Each row that is reached gets its turn, since following adds rows.
	d := m.dfa()
	for s := lineStart; int(s) < len(d.table); s += state(len(d.alphabet.samples)) {
		// The dead state is there whether or not a line can reach it.
		if s == d.dead {
			continue
		}
		for c := range column(len(d.alphabet.samples)) {
			if next := d.follow(s, c); next == full || next == d.dead || c == endOfLine && next != matched {
				return false
			}
		}
	}
	return true
}

// confirmCandidates handles the block up to the offset that it returns: all of
// it, unless the prefilter is wrong so often that the DFA alone is faster.
func (m *Matcher) confirmCandidates(block []byte) int {
	const (
		missCost = 48 // bytes that the DFA reads in the time of one false alarm
		patience = 4096
	)
	wasted := 0
	for at, lineFrom := 0, 0; ; {
		found, sure := m.prefilter.next(block, at)
		if found < 0 {
			return len(block)
		}
		wasted += missCost
		at = found + 1
		if !sure && wasted <= found+patience {
			continue
		}
		line := lineAround(block, lineFrom, found)
		if wasted > found+patience {
			return line.Start
		}
		if m.prefilter.decides || m.Match(block[line.Start:line.End]) {
			m.spans = append(m.spans, line)
			wasted -= missCost
		} else {
			wasted += 2 * (line.End - line.Start)
		}
		at, lineFrom = line.End+1, line.End+1
	}
}

// scan appends the matching lines of block[from:] with no prefilter's help.
func (m *Matcher) scan(block []byte, from int) {
	for m.resting <= 0 {
		spans, ok := m.dfa().scan(block, from, m.spans)
		if ok {
			m.spans = spans
			return
		}
		m.overflowed()
	}
	for from < len(block) {
		end := from + bytes.IndexByte(block[from:], '\n')
		if m.Match(block[from:end]) {
			m.spans = append(m.spans, Span{from, end})
		}
		from = end + 1
	}
}

// firstEnd returns where a match in line ends, or -1.
func (m *Matcher) firstEnd(line []byte) int {
	for m.resting <= 0 {
		if end, ok := m.dfa().firstEnd(line); ok {
			return end
		}
		m.overflowed()
	}
	m.resting -= len(line) + 1
	_, end := m.dfa().find(line, 0, len(line), false)
	return end
}

// overflowed empties the DFA's cache, and rests it if filling it did not pay.
func (m *Matcher) overflowed() {
	if !m.lazyDFA.paidOff() {
		m.resting = restBytes
	}
	m.lazyDFA.reset()
}

func (m *Matcher) dfa() *dfa {
	if m.lazyDFA == nil {
		m.lazyDFA = newDFA(newNFA(m.patterns), m.cacheBytes)
	}
	return m.lazyDFA
}

// lineAround returns the line that holds or is ended by block[at]. A line
// starts at from, which is often this one.
func lineAround(block []byte, from, at int) Span {
	end := from + bytes.IndexByte(block[from:], '\n')
	if end >= at {
		return Span{from, end}
	}
	return Span{bytes.LastIndexByte(block[:at], '\n') + 1, at + bytes.IndexByte(block[at:], '\n')}
}
