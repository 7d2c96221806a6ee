package cause

import (
	"slices"

	"evt/internal/text/kind"
)

const (
	// templateReach is as much of a line as its template takes in.
	templateReach = 240
	// minFixed is how many lines must have a word for it to be a fixed part of any.
	minFixed = 3
)

// A word is a run of letters and digits in a line.
type word struct {
	// hash is 0 for a number or an id.
	hash kind.Kind
	// lead hashes the punctuation before it, and spaced says that white space is there too.
	lead   kind.Kind
	spaced bool
	// frequency is how often the log has it.
	frequency int
}

// findTemplates sorts the entries by what the program's format string must have been, and counts
// each sort. It knows no language: a word is taken for a value if it is much rarer than the others
// in its line. So "check amber ... Passed" and "check birch ... Passed" are alike, and one that
// ends in "Échec" is not.
func (p *page) findTemplates() {
	// Lines of one kind have one template, so only the first of each is split.
	type group struct {
		body     []byte
		lines    int
		template kind.Kind
	}
	var groups []group
	groupOf := make([]int32, len(p.entries))
	byKind := map[kind.Kind]int32{}
	for i := range p.entries {
		e := &p.entries[i]
		n, ok := byKind[e.kind]
		if !ok {
			n = int32(len(groups))
			byKind[e.kind] = n
			groups = append(groups, group{body: head(e.body, templateReach)})
		}
		groups[n].lines++
		groupOf[i] = n
	}
	var words []word
	frequency := map[kind.Kind]int{}
	for _, g := range groups {
		words = appendWords(words[:0], g.body)
		for _, w := range words {
			if w.hash != 0 {
				frequency[w.hash] += g.lines
			}
		}
	}
	alike := map[kind.Kind]int{}
	for n := range groups {
		g := &groups[n]
		words = appendWords(words[:0], g.body)
		g.template = templateOf(words, frequency)
		alike[g.template] += g.lines
	}
	for i, n := range groupOf {
		p.entries[i].template = groups[n].template
		p.entries[i].alike = alike[groups[n].template]
	}
}

// appendWords splits a line. It always adds a last word, of no hash, for the punctuation at the end.
func appendWords(words []word, text []byte) []word {
	isLetter := func(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= 0x80 }
	var next word
	for i := 0; i < len(text); {
		start := i
		numeric := false
		for ; i < len(text) && (isLetter(text[i]) || isDigit(text[i])); i++ {
			numeric = numeric || isDigit(text[i])
		}
		if i > start {
			if !numeric {
				next.hash = kind.Exact(text[start:i])
			}
			words = append(words, next)
			next = word{}
			continue
		}
		// A row of dots is the same however long.
		if text[i] == ' ' || text[i] == '\t' {
			next.spaced = true
		} else if i == 0 || text[i] != text[i-1] {
			next.lead = next.lead.Then(kind.Kind(text[i]))
		}
		i++
	}
	next.spaced = false
	return append(words, next)
}

// templateOf hashes a line's fixed words, its punctuation, and the places of its values.
func templateOf(words []word, frequency map[kind.Kind]int) kind.Kind {
	var room [templateReach / 2]int
	counts := room[:0]
	for i, w := range words {
		if w.hash != 0 {
			words[i].frequency = frequency[w.hash]
			counts = append(counts, words[i].frequency)
		}
	}
	least := minFixed
	if len(counts) > 0 {
		slices.Sort(counts)
		least = max(least, counts[2*len(counts)/3]/2)
	}
	const value kind.Kind = 1
	var template, exact kind.Kind
	fixed, values := 0, 0
	inValue := false
	for _, w := range words {
		exact = exact.Then(w.lead).Then(w.hash)
		switch {
		case w.frequency >= least:
			template = template.Then(w.lead).Then(w.hash)
			fixed++
			inValue = false
		case inValue && !w.spaced:
			// A value such as a path has many words.
		default:
			template = template.Then(w.lead).Then(value)
			inValue = true
			if w.hash != 0 {
				values++
			}
		}
	}
	if values > fixed+1 || fixed == 0 {
		// Too little is left to tell it from other lines.
		return exact
	}
	return template
}
