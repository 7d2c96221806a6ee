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

	"evt/internal/match"
)

// Knowledge holds the table in compiled form, each part made on first use. Like
// a Matcher, it serves one goroutine at a time.
type Knowledge struct {
	compiled      [shapeCount]*match.Matcher
	traceHints    *match.Matcher
	times, labels *match.Matcher
	// judged remembers the shapes of recent lines, since a storm repeats its frames.
	judged      []judgement
	crashStarts *match.Matcher
}

// New returns a Knowledge with nothing compiled yet.
func New() *Knowledge { return new(Knowledge) }

// patternsOf gathers the patterns of all formats for some shapes.
func patternsOf(shapes ...shape) (all []match.Pattern) {
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		for _, s := range shapes {
			all = append(all, match.MustParse(formats[name][s]...)...)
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

func (k *Knowledge) matcher(s shape) *match.Matcher {
	if k.compiled[s] == nil {
		k.compiled[s] = match.New(patternsOf(s)...)
	}
	return k.compiled[s]
}

func (k *Knowledge) is(s shape, body []byte) bool {
	return k.matcher(s).Match(body[:min(len(body), shapeReach)])
}

// A judgement is what is known of one line's shapes.
type judgement struct {
	key        uint64
	tried, fit uint64
}

var seed = maphash.MakeSeed()

// shapesOf returns k.is for one line, with each answer worked out once.
func (k *Knowledge) shapesOf(body []byte) lineShapes {
	const remembered = 1 << 13
	if k.judged == nil {
		k.judged = make([]judgement, remembered)
	}
	key := maphash.Bytes(seed, body)
	slot := &k.judged[key%remembered]
	if slot.key != key {
		*slot = judgement{key: key}
	}
	return lineShapes{k, body, slot}
}

// lineShapes is valid until the next call of shapesOf.
type lineShapes struct {
	k    *Knowledge
	body []byte
	*judgement
}

func (l lineShapes) is(s shape) bool {
	if bit := uint64(1) << s; l.tried&bit == 0 {
		if l.tried |= bit; l.k.is(s, l.body) {
			l.fit |= bit
		}
	}
	return l.fit>>s&1 == 1
}

// TraceHints is a quick first test, on lines that still have their prefixes: one
// that it does not match starts no trace.
func (k *Knowledge) TraceHints() *match.Matcher {
	if k.traceHints == nil {
		k.traceHints = match.New(append(anywhere(pythonHeader, pythonFrame, message, announcement, chained, frame, link), patternsOf(function)...)...)
	}
	return k.traceHints
}

// signalOf returns the first signal that fits a line, and whether there is one.
func (k *Knowledge) signalOf(body []byte) (signal, bool) {
	for _, s := range signals {
		// A signal may stand far into a long line.
		if s.weight >= strong && k.matcher(s.shape).Match(body[:min(len(body), longReach)]) || s.weight < strong && k.is(s.shape, body) {
			return s, s.weight == 0 || s.weight >= strong || !k.is(countsNone, body) || k.is(countsSome, body)
		}
	}
	return signal{}, false
}
