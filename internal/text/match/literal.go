package match

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// maxLiterals is the most that the prefilter's eight buckets tell apart.
	maxLiterals = 64
	// maxProduct bounds the spellings of one stretch, such as [ab][cd][ef].
	maxProduct = 16
	// maxLiteralBytes bounds the cost of checking one candidate.
	maxLiteralBytes = 24
	caseBit         = 0x20
)

// A cell matches byte b when b|fold == value; fold is 0 or caseBit.
type cell struct{ value, fold byte }

type literal []cell

func (l literal) folds() bool {
	return slices.ContainsFunc(l, func(c cell) bool { return c.fold != 0 })
}

func (l literal) prefixOf(text []byte) bool {
	if len(text) < len(l) {
		return false
	}
	for i, c := range l {
		if text[i]|c.fold != c.value {
			return false
		}
	}
	return true
}

// needs says that every match of an expression contains one of some literals.
// With none, nothing is known.
type needs struct {
	literals []literal
	// exact means a match is one of the literals and no more, so that it can
	// be joined to its neighbours.
	exact bool
}

func emptyString() needs { return needs{[]literal{nil}, true} }

// extractor walks a simplified syntax tree.
type extractor struct {
	// oddFolds are the non-ASCII forms of k and s that -i admits. Literals
	// leave them out, so they say nothing of a block that holds one.
	oddFolds []rune
}

// required returns literals of which each matching line holds one, or none. It
// is exact if each line that holds one matches.
func (e *extractor) required(patterns []Pattern) needs {
	all := needs{exact: true}
	for _, p := range patterns {
		for _, tree := range p.alternatives() {
			part := e.needs(tree)
			if frequency(part.literals) >= 1 {
				return needs{}
			}
			all.literals = append(all.literals, part.literals...)
			all.exact = all.exact && part.exact && !p.word && !asserts(tree, assertions...)
		}
	}
	return all
}

// Hints returns plain words, of which each line that a pattern matches has one,
// wherever its anchors are. A pattern that needs no word stands for itself.
func Hints(patterns []Pattern) (hints []Pattern) {
	seen := map[string]bool{}
	for _, p := range patterns {
		var e extractor
		literals := e.required([]Pattern{p}).literals
		if len(literals) == 0 || frequency(literals) > commonHint {
			hints = append(hints, p.Unanchored())
			continue
		}
		for _, l := range literals {
			var text []byte
			for _, c := range l {
				text = append(text, c.value)
			}
			source := regexp.QuoteMeta(string(text))
			if l.folds() {
				source = "(?i)" + source
			}
			if !seen[source] {
				seen[source], hints = true, append(hints, MustParse(source)...)
			}
		}
	}
	return hints
}

// Rare reports a hint that is a word of some length, and so quick to search for.
func (p Pattern) Rare() bool { return p.tree.Op == syntax.OpLiteral && len(p.tree.Rune) >= 5 }

// commonHint is the frequency from which words rule out too little.
const commonHint = 2e-5

var assertions = []syntax.Op{
	syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary,
}

func (e *extractor) needs(re *syntax.Regexp) needs {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return emptyString()
	case syntax.OpLiteral:
		if l := e.plainText(re); l != nil {
			return needs{[]literal{l}, true}
		}
		parts := make([]needs, len(re.Rune))
		for i, r := range re.Rune {
			parts[i] = e.char(r, re.Flags&syntax.FoldCase != 0)
		}
		return sequence(parts)
	case syntax.OpCharClass:
		return smallClass(re.Rune)
	case syntax.OpCapture:
		return e.needs(re.Sub[0])
	case syntax.OpPlus:
		return needs{literals: e.needs(re.Sub[0]).literals}
	case syntax.OpQuest:
		return either([]needs{emptyString(), e.needs(re.Sub[0])})
	case syntax.OpConcat:
		return sequence(e.each(re.Sub))
	case syntax.OpAlternate:
		return either(e.each(re.Sub))
	default:
		return needs{}
	}
}

// plainText spells a short ASCII literal in one step, since there may be thousands.
func (e *extractor) plainText(re *syntax.Regexp) (l literal) {
	if len(re.Rune) > maxLiteralBytes || slices.ContainsFunc(re.Rune, func(r rune) bool { return r >= utf8.RuneSelf || r == '\n' }) {
		return nil
	}
	for _, r := range re.Rune {
		c := cell{value: byte(r)}
		if re.Flags&syntax.FoldCase != 0 {
			c = e.char(r, true).literals[0][0]
		}
		l = append(l, c)
	}
	return l
}

func (e *extractor) each(subs []*syntax.Regexp) []needs {
	parts := make([]needs, len(subs))
	for i, sub := range subs {
		parts[i] = e.needs(sub)
	}
	return parts
}

func (e *extractor) char(r rune, fold bool) needs {
	forms := []rune{r}
	if fold {
		forms = caseForms(r)
	}
	if first := slices.Min(forms); len(forms) > 1 && first < utf8.RuneSelf {
		if odd := slices.Max(forms); odd >= utf8.RuneSelf && !slices.Contains(e.oddFolds, odd) {
			e.oddFolds = append(e.oddFolds, odd)
		}
		return needs{[]literal{{{byte(first) | caseBit, caseBit}}}, true}
	}
	return anyOf(forms)
}

func caseForms(r rune) []rune {
	forms := []rune{r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		forms = append(forms, other)
	}
	return forms
}

func smallClass(ranges []rune) needs {
	const maxMembers = 4
	var members []rune
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if members = append(members, r); len(members) > maxMembers {
				return needs{}
			}
		}
	}
	return anyOf(members)
}

func anyOf(runes []rune) needs {
	result := needs{exact: len(runes) > 0 && !slices.Contains(runes, '\n')}
	for _, r := range runes {
		// U+FFFD also matches any invalid byte, so it has no one spelling.
		if r == utf8.RuneError || !utf8.ValidRune(r) {
			return needs{}
		}
		result.literals = append(result.literals, spell(r))
	}
	return result
}

func spell(r rune) (l literal) {
	for _, b := range []byte(string(r)) {
		l = append(l, cell{value: b})
	}
	return l
}

func either(parts []needs) needs {
	result := needs{exact: true}
	for _, part := range parts {
		result.literals = append(result.literals, part.literals...)
		result.exact = result.exact && part.exact
		if len(part.literals) == 0 || len(result.literals) > maxLiterals {
			return needs{}
		}
	}
	return result
}

// sequence joins neighbouring exact parts and keeps the rarest stretch.
func sequence(parts []needs) needs {
	var best []literal
	consider := func(literals []literal) {
		if frequency(literals) < frequency(best) {
			best = literals
		}
	}
	stretch := emptyString()
	for _, part := range parts {
		if joined := product(stretch.literals, part); joined != nil {
			stretch.literals = joined
			continue
		}
		consider(stretch.literals)
		stretch = needs{literals: part.literals}
		if !part.exact {
			consider(part.literals)
			stretch.literals = emptyString().literals
		}
	}
	if stretch.exact {
		return stretch
	}
	consider(stretch.literals)
	return needs{literals: best}
}

// product appends each literal of next to each head, or returns nil if it cannot.
func product(heads []literal, next needs) (joined []literal) {
	if !next.exact || len(heads) > 1 && len(next.literals) > 1 && len(heads)*len(next.literals) > maxProduct {
		return nil
	}
	for _, head := range heads {
		for _, tail := range next.literals {
			if len(head)+len(tail) > maxLiteralBytes {
				return nil
			}
			joined = append(joined, slices.Concat(head, tail))
		}
	}
	return joined
}
