package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A column of the DFA's table stands for characters that no instruction tells apart.
type column = uint32

const (
	endOfLine column = iota
	// multibyte is where bytes over 0x7f lead; the character must be decoded.
	multibyte
)

// alphabet maps characters to columns. Working on characters rather than bytes
// keeps large classes small, and reads invalid UTF-8 just as package regexp does.
type alphabet struct {
	ofByte [256]column
	// The characters from starts[i] up to starts[i+1] have column ofRange[i].
	starts  []rune
	ofRange []column
	// samples holds one character of each column; -1 is the end of the line.
	samples []rune
}

func newAlphabet(n *nfa) *alphabet {
	insts := n.prog.Inst
	if n.unicodeWords {
		insts = append(slices.Clip(insts), syntax.Inst{Op: syntax.InstRune, Rune: MustParse("[" + wordClass + "]")[0].tree.Rune})
	}
	readers, starts := distinctReaders(insts)
	a := &alphabet{starts: starts, samples: []rune{endOfLine: -1, multibyte: utf8.RuneError}}
	columns := map[string]column{}
	signature := make([]byte, len(readers)+1)
	for _, r := range starts {
		clear(signature)
		for i, inst := range readers {
			if inst.MatchRune(r) {
				signature[i] = 1
			}
		}
		signature[len(readers)] = byte(n.sideOf(r))
		c, known := columns[string(signature)]
		if !known {
			c = column(len(a.samples))
			columns[string(signature)] = c
			a.samples = append(a.samples, r)
		}
		a.ofRange = append(a.ofRange, c)
	}
	decode := slices.ContainsFunc(insts, seesPastASCII)
	for b := range a.ofByte {
		a.ofByte[b] = multibyte
		if b < utf8.RuneSelf || !decode {
			a.ofByte[b] = a.ofRune(rune(b))
		}
	}
	a.ofByte['\n'] = endOfLine
	return a
}

// seesPastASCII reports whether an instruction could tell a character of
// several bytes from as many characters that match nothing.
func seesPastASCII(inst syntax.Inst) bool {
	runes := inst.Rune
	if len(runes) == 1 && syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
		runes = caseForms(runes[0])
	}
	return len(runes) > 0 && slices.Max(runes) >= utf8.RuneSelf ||
		inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&syntax.EmptyNoWordBoundary != 0
}

// distinctReaders returns one instruction for each set of characters that is
// read, and the characters at which membership of any set may change.
func distinctReaders(insts []syntax.Inst) (readers []*syntax.Inst, starts []rune) {
	// LF is no sample for other characters: it would count as a line's edge.
	starts = []rune{0, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	type set struct {
		runes string
		flags uint32
	}
	seen := map[set]bool{}
	for i := range insts {
		inst := &insts[i]
		if inst.Op != syntax.InstRune && inst.Op != syntax.InstRune1 {
			continue
		}
		key := set{string(packed(inst.Rune)), inst.Arg}
		if seen[key] {
			continue
		}
		seen[key] = true
		readers = append(readers, inst)
		if len(inst.Rune) == 1 {
			for _, r := range caseForms(inst.Rune[0]) {
				starts = append(starts, r, r+1)
			}
			continue
		}
		for j := 0; j < len(inst.Rune); j += 2 {
			starts = append(starts, inst.Rune[j], inst.Rune[j+1]+1)
		}
	}
	for i, r := range starts {
		if r == '\n' {
			starts[i]++
		}
	}
	slices.Sort(starts)
	return readers, slices.DeleteFunc(slices.Compact(starts), func(r rune) bool { return r > unicode.MaxRune })
}

func (a *alphabet) ofRune(r rune) column {
	i, exact := slices.BinarySearch(a.starts, r)
	if !exact {
		i--
	}
	return a.ofRange[i]
}
