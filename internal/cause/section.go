package cause

import (
	"bytes"
	"slices"
	"unicode"
)

// maxParagraphs is how many more of them may follow the first under a heading, if they are not indented.
const maxParagraphs = 3

// addSection adds what stands under the name of a failed test, or under a heading.
func (p *page) addSection(r *report) {
	r.end = p.sectionEnd(r.first)
	var section []int
	for i := r.first + 1; i < r.end; i++ {
		section = append(section, i)
	}
	if len(section) == 0 {
		section = p.earlierOutput(r.first)
	}
	section = slices.DeleteFunc(section, func(i int) bool { return !wordy(p.entries[i].body) })
	if len(section) == 0 {
		if r.shape == failureHeading {
			// A heading over nothing says little.
			r.weight /= 2
		}
		return
	}
	// The first line that sounds most like a failure is the news.
	news := 0
	for n, i := range section {
		if e, best := &p.entries[i], &p.entries[section[news]]; !e.softened && !p.k.is(pythonHeader, e.body) && min(e.weight, crashWeight) > min(best.weight, crashWeight) && e.weight > 40 {
			news = n
		}
	}
	placed, since := false, 0
	for n, i := range section {
		e := &p.entries[i]
		if since++; n == news || n > news && e.weight >= strong {
			since = 0
		}
		detail := 1 + since
		switch foreign := p.k.is(library, e.body); {
		case n == news:
			detail = 0
		case foreign && n > news+innermost:
			detail = minor
		case n == 0 && p.k.is(opening, e.body):
			// It is the rest of the test's name.
			detail = 0
		case !placed && !foreign && n >= news-1 && p.k.is(place, e.body), bytes.HasPrefix(bytes.TrimSpace(e.body), []byte(">")):
			detail, placed = 1, placed || p.k.is(place, e.body)
		case n < news:
			detail = 1 + min(n+1, news-n)*2
		}
		r.parts = append(r.parts, part{i, detail})
	}
}

// sectionEnd returns the entry after the last that belongs under a heading:
// those that are indented, or if none is, those up to the next heading or rule.
func (p *page) sectionEnd(heading int) int {
	head := &p.entries[heading]
	// A heading that is drawn across the page has all up to the next.
	ruled := bytes.HasPrefix(head.body, []byte("_")) || bytes.HasPrefix(head.body, []byte("---- "))
	indented, words, paragraphs := false, 0, 0
	for i := heading + 1; i < min(len(p.entries), heading+maxTestLines); i++ {
		e := &p.entries[i]
		if words == 0 && !ruled {
			indented = e.indent > head.indent
		}
		// Some logs have a blank line after every line.
		if e.opensParagraph && words > 0 && !p.entries[i-1].opensParagraph {
			paragraphs++
		}
		switch deeper := e.indent > head.indent; {
		case e.is(failedTest), e.is(failureHeading) && !deeper, e.divides() && (!deeper || !indented || e.is(tally)), e.number > p.entries[i-1].number+1:
			return i
		case indented && !deeper && (p.k.is(opening, p.entries[i-1].body) && i > heading+1 || p.entries[i-1].indent <= head.indent && !e.opensParagraph):
			// A message of several lines is indented only on its first.
		case indented && !deeper, !indented && !ruled && e.indent < head.indent-1:
			return i
		case indented:
		case words > 0 && isRule(e.body):
			return i
		case !ruled && (p.routine(e) || !deeper && (paragraphs > maxParagraphs || words > maxNeighbours)):
			return i
		}
		if wordy(e.body) {
			words++
		}
	}
	return min(len(p.entries), heading+maxTestLines)
}

func isRule(body []byte) bool {
	return bytes.HasPrefix(body, []byte("=====")) || bytes.HasPrefix(body, []byte("-----"))
}

// mentions returns the lines around the other places where a failed test is
// named: a runner's list often says which, and only the text above it why.
func (p *page) mentions(r *report, s step) (parts []part) {
	const minName, maxMentions, above, below = 8, 2, 3, 6
	index := r.parts[0].index
	if r.shape == failureHeading && len(r.parts) > 1 {
		index = r.parts[1].index
	}
	words := bytes.FieldsFunc(p.entries[index].body, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '-' })
	word := slices.MaxFunc(append(words, nil), func(a, b []byte) int { return len(a) - len(b) })
	var found []int
	for _, name := range [][]byte{bytes.TrimSpace(p.entries[index].body), word} {
		for i := s.from; i < s.to && len(name) >= minName; i++ {
			if e := &p.entries[i]; (i < r.parts[0].index || i >= r.end) && !e.is(harmless) && bytes.Contains(e.body, name) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	// A word that is everywhere is no name.
	if len(found) > 4*maxMentions {
		return nil
	}
	for _, i := range found[max(0, len(found)-maxMentions):] {
		parts = append(append(parts, part{index: i}), p.beside(i, i+1, above, below)...)
	}
	return parts
}

// earlierOutput returns what a test printed between its start and its result, as under go test -v.
func (p *page) earlierOutput(result int) (section []int) {
	words := bytes.Fields(p.entries[result].body)
	if len(words) < 3 {
		return nil
	}
	name := append([]byte(" "), words[2]...)
	for i := max(0, result-maxTestLines); i < result; i++ {
		if e := &p.entries[i]; !e.is(harmless) || !bytes.HasSuffix(e.body, name) {
			continue
		}
		for ; i+1 < result && !p.entries[i+1].divides() && !p.entries[i+1].is(failedTest); i++ {
			section = append(section, i+1)
		}
	}
	return section
}
