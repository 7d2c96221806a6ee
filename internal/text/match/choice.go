package match

import (
	"bytes"
	"regexp/syntax"
	"unicode/utf8"
)

// minChoice is how many alternatives make a choice worth building.
const minChoice = 4

// A choice is a chain of alternations made flat. With thousands of words, each
// first letter has dozens of branches, of which a character can take only one.
type choice struct {
	// pcs[i] is a branch that reads the ASCII character chars[i].
	chars []byte
	pcs   []uint32
	// others are the branches that start in any other way.
	others []uint32
}

// noChoice marks a chain that is too short.
var noChoice = new(choice)

func newChoice(insts []syntax.Inst, pc uint32) *choice {
	var branches []uint32
	// The compiler nests a|b|c as (a|b)|c, with the first half in Out. It
	// numbers each half before the whole; an Out that leads forward is no half.
	for insts[pc].Op == syntax.InstAlt && insts[pc].Out < pc {
		branches = append(branches, insts[pc].Arg)
		pc = insts[pc].Out
	}
	branches = append(branches, pc)
	if len(branches) < minChoice {
		return noChoice
	}
	c := new(choice)
	for _, branch := range branches {
		inst := &insts[branch]
		if len(inst.Rune) != 1 {
			c.others = append(c.others, branch)
			continue
		}
		for _, r := range caseForms(inst.Rune[0]) {
			if r < utf8.RuneSelf && inst.MatchRune(r) {
				c.chars = append(c.chars, byte(r))
				c.pcs = append(c.pcs, branch)
			}
		}
	}
	return c
}

// pushBranches adds to the stack the branches of the alternation at pc that may get past r.
func (n *nfa) pushBranches(pc uint32, r rune) {
	ascii := 0 <= r && r < utf8.RuneSelf
	if ascii && n.choices[pc] == nil {
		n.choices[pc] = newChoice(n.prog.Inst, pc)
	}
	c := n.choices[pc]
	if !ascii || c == noChoice {
		n.stack = append(n.stack, n.prog.Inst[pc].Out, n.prog.Inst[pc].Arg)
		return
	}
	n.stack = append(n.stack, c.others...)
	for from := 0; ; {
		i := bytes.IndexByte(c.chars[from:], byte(r))
		if i < 0 {
			return
		}
		n.stack = append(n.stack, c.pcs[from+i])
		from += i + 1
	}
}
