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
	r.end = p.sectionEnd(r.start)
	section := slices.DeleteFunc(indexRange(r.start+1, r.end), p.saysNothing)
	if len(section) == 0 {
		section = slices.DeleteFunc(p.earlierOutput(r.start), p.saysNothing)
	}
	if len(section) == 0 {
		if r.shape == failureHeading {
			// A heading over nothing says little.
			r.weight /= 2
		}
		return
	}
	message := p.messageIn(section)
	root := p.rootCauseIn(section)
	placed := false
	// since counts the lines after the last grave one.
	since := 0
	for n, i := range section {
		e := &p.entries[i]
		since++
		if n == message || n > message && e.weight >= strong {
			since = 0
		}
		inLibrary := p.formats.is(library, e.body)
		hasPlace := p.formats.is(place, e.body)
		detail := 1 + since
		switch {
		case n == message, n == root:
			detail = 0
		case inLibrary && n > message+innermost:
			detail = minor
		case n == 0 && p.formats.is(opening, e.body) && !isQuoted(e, &p.entries[r.start]):
			// It is the rest of the test's name.
			detail = 0
		case !placed && !inLibrary && n >= message-1 && hasPlace, bytes.HasPrefix(bytes.TrimSpace(e.body), []byte(">")):
			detail = 1
			placed = placed || hasPlace
		case n < message:
			detail = 1 + min(n+1, message-n)*2
		}
		r.parts = append(r.parts, part{index: i, detail: detail})
	}
}

// saysNothing reports a line of a section such as a rule, pytest's margin alone, or a subtest that passed.
func (p *page) saysNothing(i int) bool {
	e := &p.entries[i]
	text := bytes.TrimSpace(e.body)
	return !wordy(text) || string(text) == "E" || e.is(boilerplate) || e.is(harmless) && bytes.HasPrefix(text, []byte("--- "))
}

// messageIn returns the position in a section of the first line that sounds most like a failure.
func (p *page) messageIn(section []int) (position int) {
	if marked := slices.IndexFunc(section, func(i int) bool { return margin(p.entries[i].body) == "E  " }); marked >= 0 {
		return marked
	}
	gravity := func(e *entry) int {
		if e.is(crash) && p.formats.is(pythonHeader, e.body) {
			return 0
		}
		return min(e.weight, crashWeight)
	}
	for n, i := range section {
		e := &p.entries[i]
		if e.weight > troubleWeight && gravity(e) > gravity(&p.entries[section[position]]) && !e.softened {
			position = n
		}
	}
	return position
}

// rootCauseIn returns the position in a section of the message of its last "Caused by", or -1.
func (p *page) rootCauseIn(section []int) int {
	for n, i := range slices.Backward(section) {
		body := p.entries[i].body
		if !p.formats.is(chained, body) {
			continue
		}
		if p.formats.is(opening, body) && n+1 < len(section) {
			return n + 1
		}
		return n
	}
	return -1
}

// sectionEnd returns the entry after the last that belongs under a heading:
// those that are indented, or if none is, those up to the next heading or rule.
func (p *page) sectionEnd(heading int) int {
	title := &p.entries[heading]
	// A heading that is drawn across the page has all up to the next.
	ruled := bytes.HasPrefix(title.body, []byte("_")) || bytes.HasPrefix(title.body, []byte("---- ")) || isTitleOfVitest(title.body)
	indented := false
	lines, paragraphs := 0, 0
	limit := min(len(p.entries), heading+maxTestLines)
	if ruled {
		limit = min(len(p.entries), heading+maxTraceLines)
	}
	for i := heading + 1; i < limit; i++ {
		e, above := &p.entries[i], &p.entries[i-1]
		deeper := e.indent > title.indent
		if lines == 0 && !ruled {
			indented = deeper
		}
		// Some logs have a blank line after every line.
		if e.opensParagraph && lines > 0 && !above.opensParagraph {
			paragraphs++
		}
		var ends bool
		switch {
		case ruled && !e.detached && isQuoted(e, title):
			// Source and values may have any words.
		case lines > 0 && !e.detached && !e.is(failedTest) && isChange(e.body):
			// A line of a diff may look like a shell's trace.
		case e.detached, e.is(failedTest), e.is(failureHeading) && !deeper, e.divides() && (!deeper || !indented || e.is(tally)):
			ends = true
		case p.formats.is(chained, e.body), p.formats.is(chained, above.body):
			// The root cause comes last, however long the trace.
		case indented:
			// A message of several lines is indented only on its first.
			inMessage := p.formats.is(opening, above.body) && i > heading+1 || above.indent <= title.indent && !e.opensParagraph
			leadsToMore := !e.opensParagraph && p.formats.is(opening, e.body) && i+1 < limit && p.entries[i+1].indent > title.indent
			ends = !deeper && !inMessage && !leadsToMore
		case lines > 0 && isRule(e.body):
			ends = true
		case !ruled:
			tooLong := paragraphs > maxParagraphs || lines > maxNeighbours
			// A rule has no words, and so is of one family with lines of bare numbers.
			isRoutine := p.routine(e) && wordy(e.body) && !p.formats.is(barePlace, e.body)
			ends = e.indent < title.indent-1 || isRoutine || !deeper && tooLong
		}
		if ends {
			return i
		}
		if wordy(e.body) {
			lines++
		}
	}
	return limit
}

// isQuoted reports source, a value, or the dashes between two frames, under a heading of pytest.
func isQuoted(e, title *entry) bool {
	if title.body[0] != '_' {
		return false
	}
	return e.indent > 0 || e.body[0] == '>' || margin(e.body) == "E  " || bytes.HasPrefix(e.body, []byte("_ _ _"))
}

func isRule(body []byte) bool {
	return bytes.HasPrefix(body, []byte("=====")) || bytes.HasPrefix(body, []byte("-----")) || bytes.HasPrefix(body, []byte("⎯⎯⎯"))
}

// mentions returns the lines around the other places where a failed test is
// named: a runner's list often says which, and only the text above it why.
func (p *page) mentions(r *report, s step) (indexes []int) {
	const minName, maxMentions, above, below = 8, 2, 3, 6
	title := p.entries[r.start].body
	if r.shape == failureHeading && len(r.parts) > 1 {
		title = p.entries[r.parts[1].index].body
	}
	var found []int
	for _, name := range [][]byte{bytes.TrimSpace(title), longestWord(title)} {
		if len(name) < minName || len(found) > 0 {
			continue
		}
		for i := s.from; i < s.to; i++ {
			e := &p.entries[i]
			if (i < r.start || i >= r.end) && !e.is(harmless) && bytes.Contains(e.body, name) {
				found = append(found, i)
			}
		}
	}
	// A word that is everywhere is no name.
	if len(found) > 4*maxMentions {
		return nil
	}
	for _, i := range tail(found, maxMentions) {
		indexes = append(indexes, i)
		indexes = append(indexes, p.beside(i, i+1, above, below)...)
	}
	return indexes
}

func longestWord(text []byte) []byte {
	words := bytes.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '-' })
	return slices.MaxFunc(append(words, nil), func(a, b []byte) int { return len(a) - len(b) })
}

// earlierOutput returns what a test printed between its start and its result, as under go test -v.
func (p *page) earlierOutput(result int) (section []int) {
	words := bytes.Fields(p.entries[result].body)
	if len(words) < 3 {
		return nil
	}
	name := append([]byte(" "), words[2]...)
	inTest := false
	for i := max(0, result-maxTestLines); i < result; i++ {
		e := &p.entries[i]
		if e.divides() || e.is(failedTest) {
			inTest = e.is(harmless) && bytes.HasSuffix(e.body, name)
		} else if inTest {
			section = append(section, i)
		}
	}
	return section
}

func isTitleOfVitest(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(body), []byte("FAIL  ")) && (bytes.Contains(body, []byte(" > ")) || bytes.HasSuffix(body, []byte(" ]")))
}
