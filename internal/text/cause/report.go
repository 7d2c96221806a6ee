package cause

import (
	"bytes"
	"cmp"
	"slices"

	"evt/internal/text/kind"
)

const (
	// These bound the lines that are looked at for one report.
	maxTraceLines, maxTestLines, maxNeighbours, maxAbove = 5000, 400, 24, 200
	// maxParagraph is how many lines that are not indented may go on with a message.
	maxParagraph = 4
)

// A part is an entry that belongs to a report. Its detail is 0 if it says what
// went wrong, and grows with the distance from that.
type part struct {
	index, detail int
	// In a trace, it has a role, and foreign marks a line of a library's frame.
	role    Role
	foreign bool
}

// A report is one account of a failure. If the log has it several times, as when each
// rank of a training run prints it, one stands for all.
type report struct {
	signal
	// start is the entry that has the signal, and end the one after the report's last.
	start, end int
	parts      []part
	// first and last are the starts of its first and last repeat.
	first, last, repeats int
	softened             bool
	score                float64
	// others are its repeats, whose numbers may differ.
	others []*report
	// traced says that it is a stack trace.
	traced bool
	// isNew says that it is of a test that did not fail in the run before.
	isNew bool
	// copies are the other reports that have the same cause in another place or test.
	copies []*report
}

func (r *report) isTest() bool { return r.shape == failedTest || r.shape == failureHeading }

func (r *report) isFinding() bool { return r.shape == diagnosis || r.shape == finding }

// isCrash reports a trace, or a line that needs none, such as "Segmentation fault".
func (r *report) isCrash() bool {
	return r.traced && r.weight >= strong || r.shape == crash || r.shape == death
}

// reports returns each different report once, in order.
func (p *page) reports() (all []*report) {
	byKind := map[kind.Kind]*report{}
	for i := 0; i < len(p.entries); {
		if !p.entries[i].tells() {
			i++
			continue
		}
		r := p.readReport(i)
		key := p.kindOf(r)
		known := byKind[key]
		switch {
		case known == nil:
			known = r
			byKind[key] = r
			all = append(all, r)
		case r.weight > known.weight:
			// An error that was shrugged off once may be fatal the next time.
			r.first = known.first
			r.repeats = known.repeats
			r.others = known.others
			r.others = append(r.others, new(*known))
			*known = *r
		default:
			known.others = append(known.others, r)
		}
		for at := i; at < r.end; at++ {
			e := &p.entries[at]
			e.reported = r.isClear()
			e.inner = at > i
			e.inTrace = r.traced && (r.weight >= strong || r.softened && r.shape == crash)
		}
		known.last = i
		known.repeats++
		if known.start != i {
			p.markRepeat(i, r.end)
		}
		i = r.end
	}
	return all
}

func (p *page) markRepeat(from, to int) {
	for i := from; i < to; i++ {
		p.entries[i].repeat = true
	}
}

// kindOf is the same for the repeats of a report that ranks or retries print.
func (p *page) kindOf(r *report) (k kind.Kind) {
	for _, part := range r.parts {
		body := head(p.entries[part.index].body, shapeReach)
		switch {
		case part.detail > 0:
		case r.shape == failedTest && part.index == r.start, r.isFinding():
			// Tests and findings that differ only in a number are different ones.
			k = k.Then(kind.Exact(body))
		default:
			alike, _ := kind.Of(body)
			k = k.Then(alike)
		}
	}
	return k
}

func (p *page) readReport(index int) *report {
	e := &p.entries[index]
	r := &report{signal: e.signal, start: index, first: index, end: index + 1, parts: []part{{index: index}}, softened: e.softened}
	if r.isTest() {
		p.addSection(r)
	} else if !p.addTrace(r) {
		p.addNeighbours(r)
	}
	p.addOwners(r)
	if r.softened {
		r.weight /= 2
	}
	return r
}

// traceAt returns the trace that an entry starts or is followed by, or nil.
func (p *page) traceAt(start int) []TraceLine {
	tracer := p.formats.Follow(p.entries[start].traced)
	mild := p.entries[start].weight < strong
	lines := []TraceLine{{Text: p.entries[start].traced, Role: Message}}
	sure := 1
	for i := start + 1; i < min(len(p.entries), start+maxTraceLines); i++ {
		e := &p.entries[i]
		step, role := tracer.Next(e.traced)
		// An exception is a report of its own, whatever line stands above it.
		startsOwn := sure == 1 && mild && (role == Message || tracer.python)
		if step == Ends || startsOwn || e.detached || e.is(failedTest) || e.divides() && role == Filler && !e.is(harmless) {
			break
		}
		lines = append(lines, TraceLine{Text: e.traced, Role: role})
		if step == Joins {
			sure = len(lines)
		}
	}
	if sure == 1 {
		return nil
	}
	if p.formats.is(pythonHeader, lines[0].Text) {
		lines[0].Role = Filler
	}
	return lines[:sure]
}

// addTrace makes a report of the trace at its line, if there is one.
func (p *page) addTrace(r *report) bool {
	lines := p.traceAt(r.start)
	if lines == nil {
		return false
	}
	p.formats.Rank(lines)
	r.parts = nil
	r.traced = true
	r.end = r.start + len(lines)
	messages, wrappers := 0, 0
	for i, l := range lines {
		e := &p.entries[r.start+i]
		if i > 0 && lines[i-1].Role == Message && l.Role == Filler && p.formats.is(opening, p.entries[r.start+i-1].body) {
			// The message is on the line after "SomeException:".
			l.Detail = 0
		}
		r.parts = append(r.parts, part{index: r.start + i, detail: l.Detail, role: l.Role, foreign: l.foreign})
		if l.Role != Message {
			continue
		}
		messages++
		if e.is(wrapper) {
			wrappers++
		} else if r.weight >= strong {
			r.weight = max(r.weight, e.weight)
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
	first := &p.entries[r.start]
	opens := p.formats.is(opening, first.body)
	inParagraph := true
	for i := r.start + 1; i < len(p.entries) && i <= r.start+maxNeighbours; i++ {
		e := &p.entries[i]
		if e.opensParagraph && (!opens || i > r.start+1) || i > r.start+maxParagraph {
			inParagraph = false
		}
		if p.endsReport(first, e) {
			break
		}
		if !p.standsUnder(first, e) && (!inParagraph || !p.continuesMessage(first, e, opens)) {
			break
		}
		r.end = i + 1
		if wordy(e.body) {
			r.parts = append(r.parts, part{index: i, detail: len(r.parts)})
		}
	}
	if len(r.parts) > 1 && (opens || p.formats.is(placeLine, p.entries[r.parts[1].index].body)) {
		r.parts[1].detail = 0
	}
	if r.end > r.start+1 {
		return
	}
	for i := r.start - 1; i >= max(0, r.start-maxParagraph); i-- {
		e := &p.entries[i]
		if e.divides() || e.indent <= first.indent && e.body[0] != '>' {
			break
		}
		r.parts = append(r.parts, part{index: i, detail: r.start - i})
	}
}

func (p *page) endsReport(first, e *entry) bool {
	if e.is(harmless) {
		return e.indent <= first.indent || e.detached
	}
	return e.detached || e.divides() || e.is(failedTest)
}

// standsUnder reports a line that its margin, indent or form ties to a report's first line.
func (p *page) standsUnder(first, e *entry) bool {
	mark := margin(e.body)
	switch {
	case mark != "" && mark == margin(first.body) && e.weight <= first.weight && !e.is(diagnosis):
		return true
	case e.indent > first.indent && (e.weight < strong || e.weight <= first.weight):
		return true
	case bytes.HasPrefix(first.body, []byte("diff ")) && (bytes.ContainsAny(e.body[:1], "+-@") || bytes.HasPrefix(e.body, []byte("index "))):
		return true
	}
	return p.formats.is(excerpt, e.body) || p.formats.is(pointer, e.body) || p.formats.is(placeLine, e.body)
}

// continuesMessage reports a line, in the same paragraph, that is likely more of the message.
func (p *page) continuesMessage(first, e *entry, opens bool) bool {
	if p.routine(e) {
		return false
	}
	return opens || first.weight >= strong && (!e.tells() || e.is(comparison)) && !p.formats.is(dated, e.text)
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

// addOwners adds the file or test under which an indented report stands.
func (p *page) addOwners(r *report) {
	const maxOwners = 2
	first := &p.entries[r.start]
	// "3:20 error" means nothing without its file, however many files have such a line.
	needsOwner := r.isFinding() && !p.formats.is(place, first.body)
	if needsOwner && first.indent == 0 && isDigit(first.body[0]) {
		p.addFileOfList(r)
	}
	if above := r.start - 1; r.isTest() && above >= 0 && !first.opensParagraph && p.entries[above].opensParagraph && p.formats.is(barePlace, p.entries[above].body) {
		r.parts = append(r.parts, part{index: above, detail: 1})
	}
	indent := first.indent
	found := 0
	for i := r.start - 1; i >= max(0, r.start-maxAbove) && indent > 0 && !p.entries[i+1].detached; i-- {
		e := &p.entries[i]
		if e.indent >= indent || !wordy(e.body) {
			continue
		}
		if e.is(harmless) && p.formats.is(passedTest, e.body) && !r.isTest() {
			// A test that passed may print any error.
			r.softened = true
		}
		if e.divides() || e.is(failureHeading) || p.routine(e) && (!needsOwner || found > 0) {
			return
		}
		indent = e.indent
		found++
		switch {
		case found == 1 && (r.isFinding() || r.shape == assertion):
			r.parts = append(r.parts, part{index: i})
			first.owner = i
		case found <= maxOwners:
			r.parts = append(r.parts, part{index: i, detail: found})
		}
	}
}

// addFileOfList adds the first line of the paragraph, for findings that are not indented under their file.
func (p *page) addFileOfList(r *report) {
	for i := r.start; i >= max(0, r.start-maxAbove); i-- {
		if e := &p.entries[i]; e.opensParagraph && !isDigit(e.body[0]) {
			r.parts = append(r.parts, part{index: i})
			p.entries[r.start].owner = i
			return
		}
	}
}

// headlines returns the entries that say what went wrong. Of a long chain of
// exceptions, the ends matter most.
func (r *report) headlines() (indexes []int) {
	const most = 4
	for _, part := range r.parts {
		if part.detail == 0 {
			indexes = append(indexes, part.index)
		}
	}
	if len(indexes) > most {
		indexes = slices.Delete(indexes, 2, len(indexes)-2)
	}
	return indexes
}

// support returns up to count of the other entries, the most telling first.
func (r *report) support(count int) (indexes []int) {
	parts := slices.DeleteFunc(slices.Clone(r.parts), func(p part) bool { return p.detail == 0 || p.detail >= minor })
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.detail, b.detail) })
	for _, part := range head(parts, count) {
		indexes = append(indexes, part.index)
	}
	return indexes
}
