package match

import (
	"regexp/syntax"
	"sync"
)

// fewBranches is how many alternatives the automaton tries one by one.
const fewBranches = 16

func join(op syntax.Op, subs ...*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: op, Sub: subs}
}

// wordEdges are what may stand before and after a match under -w. Unlike \b
// they suit a pattern that starts with punctuation.
var wordEdges = sync.OnceValues(func() (before, after *syntax.Regexp) {
	edges := MustParse(`^|[^`+wordClass+`]`, `$|[^`+wordClass+`]`)
	return edges[0].tree, edges[1].tree
})

// alternatives returns the ways in which a pattern can match.
func (p Pattern) alternatives() []*syntax.Regexp {
	tree := p.tree.Simplify()
	for tree.Op == syntax.OpCapture {
		tree = tree.Sub[0]
	}
	if tree.Op == syntax.OpAlternate {
		return tree.Sub
	}
	return []*syntax.Regexp{tree}
}

// union returns one expression for all the patterns.
func union(patterns []Pattern) *syntax.Regexp {
	var anywhere, words []*syntax.Regexp
	for _, p := range patterns {
		if p.word {
			words = append(words, p.alternatives()...)
		} else {
			anywhere = append(anywhere, p.alternatives()...)
		}
	}
	if len(words) > 0 {
		before, after := wordEdges()
		anywhere = append(anywhere, join(syntax.OpConcat, before, factor(words), after))
	}
	return factor(anywhere)
}

// factor lets alternatives that start with the same character share it, so
// that a step costs no more for thousands of words than for a few.
func factor(branches []*syntax.Regexp) *syntax.Regexp {
	if len(branches) <= fewBranches {
		return join(syntax.OpAlternate, branches...)
	}
	type lead struct {
		char rune
		fold syntax.Flags
	}
	var order []lead
	tails, all := map[lead][]*syntax.Regexp{}, join(syntax.OpAlternate)
	for _, branch := range branches {
		first, rest := branch, []*syntax.Regexp(nil)
		for first.Op == syntax.OpConcat && len(first.Sub) > 0 {
			first, rest = first.Sub[0], append(first.Sub[1:len(first.Sub):len(first.Sub)], rest...)
		}
		if first.Op != syntax.OpLiteral {
			all.Sub = append(all.Sub, branch)
			continue
		}
		if len(first.Rune) > 1 {
			rest = append([]*syntax.Regexp{{Op: syntax.OpLiteral, Flags: first.Flags, Rune: first.Rune[1:]}}, rest...)
		}
		key := lead{first.Rune[0], first.Flags & syntax.FoldCase}
		if tails[key] == nil {
			order = append(order, key)
		}
		tails[key] = append(tails[key], join(syntax.OpConcat, rest...))
	}
	for _, key := range order {
		shared := &syntax.Regexp{Op: syntax.OpLiteral, Flags: key.fold, Rune: []rune{key.char}}
		all.Sub = append(all.Sub, join(syntax.OpConcat, shared, factor(tails[key])))
	}
	return all
}
