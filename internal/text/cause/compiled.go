// Package cause knows what crashes and failures look like. It follows a stack
// trace line by line, and explains a failure from a log of any size.
//
// What it knows of formats is the table in formats.go; the rest goes by
// structure. Nothing here runs on a line unless something was selected or has failed.
package cause

import (
	"hash/maphash"
	"maps"
	"slices"

	"evt/internal/text/match"
)

// Formats holds the table in compiled form, each part made on first use. Like
// a Matcher, it serves one goroutine at a time.
type Formats struct {
	compiled      [shapeCount]*match.Matcher
	traceHints    *match.Matcher
	times, labels *match.Matcher
	// judged remembers the shapes of recent lines, since a storm repeats its frames.
	judged                              []judgement
	crashStarts, errorHints, incidental *match.Matcher
}

// New returns Formats with nothing compiled yet.
func New() *Formats { return new(Formats) }

// patternsOf gathers the patterns of all formats for some shapes.
func patternsOf(shapes ...shape) (all []match.Pattern) {
	for _, name := range slices.Sorted(maps.Keys(formatTable())) {
		for _, s := range shapes {
			all = append(all, match.MustParse(formatTable()[name][s]...)...)
		}
	}
	return all
}

// anywhere drops the anchors, to suit lines that still have their prefixes.
func anywhere(shapes ...shape) []match.Pattern {
	loose := patternsOf(shapes...)
	for i := range loose {
		loose[i] = loose[i].Unanchored()
	}
	return loose
}

// hintsOf returns plain words of which each line of these shapes has one.
func hintsOf(shapes ...shape) []match.Pattern { return match.Hints(patternsOf(shapes...)) }

func (f *Formats) matcher(s shape) *match.Matcher {
	if f.compiled[s] == nil {
		f.compiled[s] = match.New(patternsOf(s)...)
	}
	return f.compiled[s]
}

func (f *Formats) is(s shape, body []byte) bool {
	return f.matcher(s).Match(head(body, shapeReach))
}

// A judgement is what is known of one line's shapes.
type judgement struct {
	key        uint64
	tried, fit uint64
}

var seed = maphash.MakeSeed()

// shapesOf returns f.is for one line, with each answer worked out once.
func (f *Formats) shapesOf(body []byte) lineShapes {
	const remembered = 1 << 13
	if f.judged == nil {
		f.judged = make([]judgement, remembered)
	}
	key := maphash.Bytes(seed, body)
	slot := &f.judged[key%remembered]
	if slot.key != key {
		*slot = judgement{key: key}
	}
	return lineShapes{f, body, slot}
}

// lineShapes is valid until the next call of shapesOf.
type lineShapes struct {
	formats *Formats
	body    []byte
	*judgement
}

func (l lineShapes) is(s shape) bool {
	bit := uint64(1) << s
	if l.tried&bit == 0 && l.formats.is(s, l.body) {
		l.fit |= bit
	}
	l.tried |= bit
	return l.fit&bit != 0
}

// TraceHints is a quick first test, on lines that still have their prefixes: one
// that it does not match starts no trace.
func (f *Formats) TraceHints() *match.Matcher {
	if f.traceHints == nil {
		f.traceHints = match.New(append(anywhere(pythonHeader, pythonFrame, message, announcement, chained, frame, link), patternsOf(function)...)...)
	}
	return f.traceHints
}

// signalsOf returns for each line the first signal that fits it, whose shape is plain if none does.
// It searches all lines at once, which lets the matchers skip from one telling word to the next.
func (f *Formats) signalsOf(bodies [][]byte) []signal {
	const fewLines = 400
	found := make([]signal, len(bodies))
	if len(bodies) <= fewLines {
		// Planning the searches would take longer than it saves.
		for i, body := range bodies {
			found[i] = f.signalOf(body)
		}
		return found
	}
	var block []byte
	starts := make([]int, len(bodies))
	for i, body := range bodies {
		starts[i] = len(block)
		block = append(block, head(body, shapeReach)...)
		block = append(block, '\n')
	}
	// An earlier signal overwrites a later one.
	for _, s := range slices.Backward(signals) {
		for _, span := range f.matcher(s.shape).Lines(block) {
			i, _ := slices.BinarySearch(starts, span.Start)
			found[i] = s
		}
	}
	for i, body := range bodies {
		if len(body) > shapeReach {
			found[i] = f.signalOf(body)
		} else if f.countsNothing(body, found[i]) {
			found[i] = signal{}
		}
	}
	return found
}

// signalOf is signalsOf for one line. A grave signal may stand far into it.
func (f *Formats) signalOf(body []byte) signal {
	for _, s := range signals {
		reach := shapeReach
		if s.weight >= strong {
			reach = longReach
		}
		if !f.matcher(s.shape).Match(head(body, reach)) {
			continue
		}
		if f.countsNothing(body, s) {
			break
		}
		return s
	}
	return signal{}
}

// countsNothing reports a mild signal that comes from words such as "0 errors".
func (f *Formats) countsNothing(body []byte, s signal) bool {
	return s.weight > 0 && s.weight < strong && f.is(countsNone, body) && !f.is(countsSome, body)
}

// soundsCalm reports a signal after which the program meant to go on.
func (f *Formats) soundsCalm(body []byte, s signal) bool {
	if s.weight == 0 || s.shape == failedTest || s.shape == failureHeading {
		return false
	}
	return f.is(calm, body) && !f.is(message, body) || s.weight < crashWeight && f.is(coping, body)
}
