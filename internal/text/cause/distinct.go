package cause

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"evt/internal/text/kind"
)

// distinctCauses returns the first report of each cause, and gives it the others as its copies.
// Of causes that are worded alike, such as "undefined: a" and "undefined: b", one comes before
// all other causes, and the rest after.
func (p *page) distinctCauses(reports []*report, in step) []*report {
	var order []kind.Kind
	byCause := map[kind.Kind][]*report{}
	for _, r := range reports {
		key := p.causeOf(r)
		if byCause[key] == nil {
			order = append(order, key)
		}
		byCause[key] = append(byCause[key], r)
	}
	var firsts, rest []*report
	wordings := map[kind.Kind]bool{}
	for _, key := range order {
		r := p.exampleOf(byCause[key], in)
		wording := p.entries[p.messageOf(r)].template
		if wordings[wording] {
			rest = append(rest, r)
		} else {
			firsts = append(firsts, r)
		}
		wordings[wording] = true
	}
	return append(firsts, rest...)
}

// exampleOf picks the report that stands for others of one cause: a new one, in the step that failed, and then the first.
func (p *page) exampleOf(same []*report, in step) *report {
	slices.SortFunc(same, func(a, b *report) int { return cmp.Compare(a.start, b.start) })
	same = moveToFront(same, in.holds)
	same = moveToFront(same, func(r *report) bool { return r.isNew })
	example := same[0]
	example.copies = same[1:]
	for _, r := range example.copies {
		p.markRepeat(r.start, r.end)
	}
	return example
}

// messageOf returns the entry that says what went wrong, rather than where.
func (p *page) messageOf(r *report) int {
	message := r.start
	if r.isFinding() {
		return message
	}
	for _, index := range r.headlines() {
		// Under go test -v, a test's message stands above its name.
		if index > r.start || index < r.start && r.isTest() {
			message = index
		}
	}
	return message
}

// causeOf is the same for reports that say the same of different places or tests.
func (p *page) causeOf(r *report) kind.Kind {
	index := p.messageOf(r)
	message := &p.entries[index]
	switch {
	case r.isFinding():
		_, words := splitPlace(head(message.body, shapeReach))
		key, _ := kind.Of(withoutQuotes(words))
		return key.Then(kind.Kind(r.weight))
	case r.shape == failedTest && index == r.start:
		// It is one name in a list, and gives no cause.
		return message.template
	case r.shape == failedTest && (message.is(assertion) || message.is(exception)) && !bytes.Contains(bytes.ToLower(message.body), []byte("assert")):
		key, _ := kind.Of(head(message.body, shapeReach))
		return key
	case r.shape == failedTest:
		// Every failed comparison may start with the same words, and have its values below them.
		_, words := splitPlace(head(message.body, shapeReach))
		key := kind.Exact(words)
		for _, i := range r.support(4) {
			if body := p.entries[i].body; !p.formats.is(place, body) {
				key = key.Then(kind.Exact(body))
			}
		}
		return key
	}
	return p.kindOf(r)
}

// splitPlace cuts a finding into its first word that looks like "a.go:3:1" or "3:1", and the words after that.
func splitPlace(body []byte) (place, words []byte) {
	rest := body
	for range 3 {
		place, rest, _ = bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
		for i := 1; i+1 < len(place); i++ {
			if (place[i] == ':' || place[i] == '(') && (isDigit(place[i+1]) || place[i+1] == '[') {
				return bytes.TrimRight(place, ":"), rest
			}
		}
	}
	return nil, body
}

// withoutQuotes drops the names that a message quotes.
func withoutQuotes(text []byte) []byte {
	var kept []byte
	for {
		open := bytes.IndexAny(text, "`'\"")
		if open < 0 {
			return append(kept, text...)
		}
		kept = append(kept, text[:open+1]...)
		_, after, closed := bytes.Cut(text[open+1:], text[open:open+1])
		if !closed {
			after = text[open+1:]
		}
		text = after
	}
}

// placeOf returns the test that a report is about, or its file and line, or "".
func (p *page) placeOf(r *report) string {
	if r.shape == failedTest {
		return testName(p.entries[r.start].body)
	}
	place, _ := splitPlace(head(p.entries[r.start].body, shapeReach))
	for _, index := range r.headlines() {
		body := head(p.entries[index].body, shapeReach)
		switch {
		case index > r.start && place == nil:
			place, _ = splitPlace(body)
		case index < r.start && len(place) > 0 && isDigit(place[0]):
			// eslint names the file above its findings.
			return fmt.Sprintf("%s:%s", bytes.TrimSpace(body), place)
		}
	}
	return string(place)
}

// copiesNote says how often a cause occurs, and where else. It is "" for one that occurs once.
func (p *page) copiesNote(r *report) string {
	more := len(r.copies)
	if !r.isTest() && !r.isFinding() {
		// A test or a finding that is printed twice is still one.
		more += r.repeats - 1
	}
	if more == 0 {
		return ""
	}
	var places []string
	for _, other := range head(r.copies, maxCopies) {
		places = append(places, p.placeOf(other))
	}
	return countCopies(more, places)
}

// countCopies counts the copies of a cause, and names as many of their places as make a short note.
func countCopies(count int, places []string) string {
	const maxBytes = 140
	var named []string
	size := 0
	for _, place := range places {
		if size += len(place) + len(", "); place != "" && size <= maxBytes {
			named = append(named, place)
		}
	}
	if len(named) == 0 {
		return fmt.Sprintf("%d more like that", count)
	}
	if len(named) < count {
		named = append(named, "…")
	}
	return fmt.Sprintf("%d more like that: %s", count, strings.Join(named, ", "))
}
