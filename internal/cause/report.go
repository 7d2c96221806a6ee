package cause

import (
	"bytes"
	"cmp"
	"slices"

	"evt/internal/kind"
)

const (
	// These bound the lines that are looked at for one report.
	maxTraceLines, maxTestLines, maxNeighbours, maxAbove = 5000, 400, 24, 40
	// maxParagraph is how many lines that are not indented may go on with a message.
	maxParagraph = 4
)

// A part is an entry that belongs to a report. Its detail is 0 if it says what
// went wrong, and grows with the distance from that.
type part struct{ index, detail int }

// A report is one account of a failure, with all its repeats.
type report struct {
	signal
	// parts starts with the line that has the signal, and end is the entry after the last.
	parts []part
	end   int
	// first and last are the entries of its first and last repeat.
	first, last, repeats int
	softened             bool
	score                float64
}

// reports returns each different report once, in order.
func (p *page) reports() (all []*report) {
	byKind := map[kind.Kind]*report{}
	for i := 0; i < len(p.entries); i++ {
		if !p.entries[i].tells() {
			continue
		}
		r := p.read(i)
		key := p.kindOf(r)
		known := byKind[key]
		switch {
		case known == nil:
			known, byKind[key], all = r, r, append(all, r)
		case r.weight > known.weight:
			// An error that was shrugged off once may be fatal the next time.
			known.signal, known.parts, known.softened, known.end = r.signal, r.parts, r.softened, r.end
		}
		known.last, known.repeats, i = i, known.repeats+1, r.end-1
	}
	return all
}

// kindOf is the same for the copies of a report that ranks or retries print.
func (p *page) kindOf(r *report) (k kind.Kind) {
	for _, part := range r.parts {
		body := p.entries[part.index].body
		alike, _ := kind.Of(body[:min(len(body), shapeReach)])
		// Tests and findings that differ only in a number are different ones.
		if part == r.parts[0] && (r.shape == failedTest || r.shape == diagnosis || r.shape == finding) {
			alike = kind.Exact(body)
		}
		if part.detail == 0 {
			k = k.Then(alike)
		}
	}
	return k
}

func (p *page) read(index int) *report {
	e := &p.entries[index]
	r := &report{signal: e.signal, parts: []part{{index, 0}}, first: index, end: index + 1, softened: e.softened}
	if r.softened {
		r.weight /= 2
	}
	switch {
	case r.shape == failedTest || r.shape == failureHeading:
		p.addSection(r)
	case !p.addTrace(r):
		p.addNeighbours(r)
	}
	p.addHeadings(r)
	return r
}

// addTrace adds the trace that a report's line starts or is followed by.
func (p *page) addTrace(r *report) bool {
	tracer, mild := p.k.Follow(p.entries[r.first].text), p.entries[r.first].weight < strong
	lines, sure := []TraceLine{{Text: p.entries[r.first].text, Role: Message}}, 1
	for _, e := range p.entries[r.first+1:] {
		step, role := tracer.Next(e.text)
		// An exception is a report of its own, whatever line stands above it.
		if step == Ends || len(lines) > maxTraceLines || sure == 1 && mild && (role == Message || tracer.python) ||
			e.is(failedTest) || e.divides() && role == Filler && !e.is(harmless) {
			break
		}
		if lines = append(lines, TraceLine{Text: e.text, Role: role}); step == Joins {
			sure = len(lines)
		}
	}
	if lines = lines[:sure]; sure == 1 {
		return false
	}
	if p.k.is(pythonHeader, lines[0].Text) {
		lines[0].Role = Filler
	}
	p.k.Rank(lines)
	r.parts, r.end = nil, r.first+sure
	messages, wrappers := 0, 0
	for i, l := range lines {
		r.parts = append(r.parts, part{r.first + i, l.Detail})
		if e := &p.entries[r.first+i]; l.Role == Message {
			if messages++; e.is(wrapper) {
				wrappers++
			} else if r.weight >= strong {
				r.weight = max(r.weight, e.weight)
			}
		}
	}
	if messages > 0 && wrappers == messages {
		r.signal = signal{shape: wrapper}
	}
	return true
}

// addNeighbours adds the lines that go on with a report's line, or failing
// that, the indented ones that lead up to it.
func (p *page) addNeighbours(r *report) {
	head := &p.entries[r.first]
	opens, inParagraph := p.k.is(opening, head.body), true
	for i := r.first + 1; i < len(p.entries) && i <= r.first+maxNeighbours; i++ {
		e := &p.entries[i]
		inParagraph = inParagraph && (!e.opensParagraph || opens && i == r.first+1)
		marked := margin(e.body) != "" && margin(e.body) == margin(head.body) && e.weight <= head.weight && !e.is(diagnosis)
		under := e.indent > head.indent && (e.weight < strong || head.weight >= e.weight) || p.k.is(excerpt, e.body) || p.k.is(pointer, e.body)
		beside := inParagraph && i <= r.first+maxParagraph && !p.routine(e) && (opens || head.weight >= strong && (!e.tells() || e.is(comparison)) && !p.k.is(dated, e.text))
		if e.divides() && !e.is(harmless) || e.is(harmless) && e.indent <= head.indent || e.is(failedTest) || !marked && !under && !beside && !inDiff(head, e) {
			break
		}
		if r.end = i + 1; wordy(e.body) {
			r.parts = append(r.parts, part{i, len(r.parts)})
		}
	}
	if opens && len(r.parts) > 1 {
		r.parts[1].detail = 0
	}
	for i := r.first - 1; r.end == r.first+1 && i >= max(0, r.first-maxParagraph); i-- {
		e := &p.entries[i]
		if e.divides() || e.indent <= head.indent && e.body[0] != '>' {
			break
		}
		r.parts = append(r.parts, part{i, r.first - i})
	}
}

func inDiff(head, e *entry) bool {
	return bytes.HasPrefix(head.body, []byte("diff ")) && (bytes.ContainsAny(e.body[:1], "+-@") || bytes.HasPrefix(e.body, []byte("index ")))
}

// margin returns the mark with which some tools start every line of one report.
func margin(body []byte) string {
	for _, mark := range []string{"E  ", "npm ERR! ", "npm error ", "[ERROR] ", "[error] ", "# ", "+ "} {
		if bytes.HasPrefix(body, []byte(mark)) {
			return mark
		}
	}
	return ""
}

// addHeadings adds the name of the test or file under which an indented report stands.
func (p *page) addHeadings(r *report) {
	indent, found := p.entries[r.first].indent, 0
	for i := r.first - 1; i >= max(0, r.first-maxAbove) && indent > 0 && found < 2; i-- {
		e := &p.entries[i]
		if e.indent >= indent || !wordy(e.body) {
			continue
		}
		if e.divides() || p.routine(e) || e.is(failureHeading) {
			return
		}
		if r.parts = append(r.parts, part{i, found + 1}); found == 0 && (r.shape == diagnosis || r.shape == finding || r.shape == assertion) {
			r.parts[len(r.parts)-1].detail = 0
		}
		indent, found = e.indent, found+1
	}
}

// headlines returns the parts that say what went wrong. Of a long chain of
// exceptions, the ends matter most.
func (r *report) headlines() []part {
	lines := slices.DeleteFunc(slices.Clone(r.parts), func(p part) bool { return p.detail > 0 })
	if len(lines) > 3 {
		lines = slices.Delete(lines, 1, len(lines)-2)
	}
	return lines
}

// support returns up to count of the other parts, the most telling first.
func (r *report) support(count int) []part {
	lines := slices.DeleteFunc(slices.Clone(r.parts), func(p part) bool { return p.detail == 0 || p.detail >= minor })
	slices.SortStableFunc(lines, func(a, b part) int { return cmp.Compare(a.detail, b.detail) })
	return lines[:min(count, len(lines))]
}
