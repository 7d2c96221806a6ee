package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A side is what stands on one side of a place in a line.
type side uint8

const (
	edge side = iota
	wordSide
	otherSide
)

// A thread is an instruction that a match from start has reached.
type thread struct {
	pc    uint32
	start int32
}

// nfa runs a program one character at a time, with no memory of earlier text.
type nfa struct {
	prog *syntax.Prog
	// unicodeWords makes all letters and numbers word characters, as in grep.
	unicodeWords bool
	// anchored says that every match starts with its line.
	anchored bool

	// visited[pc] == round marks an instruction seen in the current step.
	visited []uint64
	round   uint64
	stack   []uint32
	// choices[pc] is made when the alternation at pc is first reached.
	choices []*choice
}

func newNFA(patterns []Pattern) *nfa {
	// Compile never fails.
	tree := union(patterns)
	prog, _ := syntax.Compile(tree)
	n := &nfa{prog: prog, anchored: startsLine(tree), visited: make([]uint64, len(prog.Inst)), choices: make([]*choice, len(prog.Inst))}
	for _, p := range patterns {
		n.unicodeWords = n.unicodeWords || p.grep && asserts(p.tree, syntax.OpWordBoundary, syntax.OpNoWordBoundary, syntax.OpBeginLine, syntax.OpEndLine)
	}
	return n
}

func startsLine(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		return len(re.Sub) > 0 && startsLine(re.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !startsLine(sub) })
	default:
		return re.Op == syntax.OpBeginText
	}
}

// sideOf takes -1 for the end of the line.
func (n *nfa) sideOf(r rune) side {
	switch {
	case r < 0:
		return edge
	case syntax.IsWordChar(r), n.unicodeWords && (unicode.IsLetter(r) || unicode.IsNumber(r)):
		return wordSide
	}
	return otherSide
}

func assertionsBetween(before, after side) (holds syntax.EmptyOp) {
	switch {
	case before != wordSide && after == wordSide:
		holds = syntax.EmptyWordBoundary | syntax.EmptyBeginLine
	case before == wordSide && after != wordSide:
		holds = syntax.EmptyWordBoundary | syntax.EmptyEndLine
	default:
		holds = syntax.EmptyNoWordBoundary
	}
	if before == edge {
		holds |= syntax.EmptyBeginText
	}
	if after == edge {
		holds |= syntax.EmptyEndText
	}
	return holds
}

// step appends to next the threads that get past r. matchedFrom is the start of
// the first thread that matches before r, or -1.
func (n *nfa) step(threads, next []thread, before side, r rune) (_ []thread, matchedFrom int32) {
	holds := assertionsBetween(before, n.sideOf(r))
	n.round++
	matchedFrom = -1
	for _, t := range threads {
		for n.stack = append(n.stack[:0], t.pc); len(n.stack) > 0; {
			pc := n.stack[len(n.stack)-1]
			if n.stack = n.stack[:len(n.stack)-1]; n.visited[pc] == n.round {
				continue
			}
			n.visited[pc] = n.round
			switch inst := &n.prog.Inst[pc]; inst.Op {
			case syntax.InstMatch:
				matchedFrom = t.start
			case syntax.InstAlt, syntax.InstAltMatch:
				n.pushBranches(pc, r)
			case syntax.InstCapture, syntax.InstNop:
				n.stack = append(n.stack, inst.Out)
			case syntax.InstEmptyWidth:
				if syntax.EmptyOp(inst.Arg)&^holds == 0 {
					n.stack = append(n.stack, inst.Out)
				}
			case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
				if r >= 0 && inst.MatchRune(r) {
					next = append(next, thread{inst.Out, t.start})
				}
			case syntax.InstFail:
			}
		}
	}
	return next, matchedFrom
}

// find returns the bounds of a match within line[from:to], or -1, -1: the first
// to end, or with longest, the leftmost and longest.
func (n *nfa) find(line []byte, from, to int, longest bool) (start, end int) {
	start, end = -1, -1
	before := edge
	if from > 0 {
		r, _ := utf8.DecodeLastRune(line[:from])
		before = n.sideOf(r)
	}
	var threads, next []thread
	for at := from; at <= to && (end < 0 || longest && len(threads) > 0); {
		r, size := rune(-1), 1
		if at < len(line) {
			r, size = utf8.DecodeRune(line[at:])
		}
		if end < 0 {
			threads = append(threads, thread{uint32(n.prog.Start), int32(at)})
		}
		var matchedFrom int32
		if next, matchedFrom = n.step(threads, next[:0], before, r); matchedFrom >= 0 && (end < 0 || int(matchedFrom) <= start) {
			start, end = int(matchedFrom), at
		}
		threads, next, before, at = next, threads, n.sideOf(r), at+size
	}
	return start, end
}
