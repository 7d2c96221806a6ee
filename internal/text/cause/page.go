package cause

import (
	"bytes"

	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

// routineCount is how many lines must be alike to be a program's everyday output.
const routineCount = 8

// An entry is a line of the log that is not blank.
type entry struct {
	// text is the whole line, and body is what is left without its prefixes.
	text, body []byte
	// traced is what a Tracer gets: the text, less a prefix that only this log's repetition reveals.
	traced []byte
	offset int64
	// number is its place in the log. It counts the entries, and the lines between pieces.
	number int
	indent int
	// opensParagraph says that a blank line, or a gap, stands before it.
	opensParagraph bool
	// detached says that it does not go on from the entry before: lines are missing, or another program wrote that one.
	detached bool
	// producer is the prefix that names the program that wrote it, if several share the log.
	producer string
	// runStart is the number of the first line of those that its producer wrote close together.
	runStart int
	// ciJob is the index of the first entry of its job and step in a log of gh run view, or -1.
	ciJob int
	// owner is the index of the entry without which it cannot be understood, such as the name of its file, or -1.
	owner int

	// template is the same for lines that differ only in names and numbers, and alike counts those lines.
	template kind.Kind
	alike    int
	// kind is the same for lines that differ only in numbers, and family is the kind of its first words.
	kind, family kind.Kind

	signal
	// softened says that the program meant to go on after it, as after a warning.
	softened bool
	// repeat says that it is part of a report that another one stands for.
	repeat bool
	// reported says that it is part of a failed test, a crash or a compiler's error.
	reported bool
	// inner says that it follows the first line of some report, and inTrace that this is a crash's trace.
	inner, inTrace bool
	// run is the lines in a row that it is one of, if there are many and they differ only in numbers.
	run span
	// odd says that it would be in a run, but for a number that nearly all the others share.
	odd bool
}

func (e *entry) is(s shape) bool { return e.shape == s }

// tells reports a line that may name a cause.
func (e *entry) tells() bool { return e.weight > 0 }

// divides reports a line that belongs to no report, such as a tally or the start of a step.
func (e *entry) divides() bool { return e.shape != plain && e.weight == 0 }

// A page is what is kept of a log, line by line.
type page struct {
	formats *Formats
	// entries are in the log's order until analyse brings each producer's lines together.
	entries []entry
	// whole says that no line is missing, and size counts their bytes.
	whole bool
	size  int
	// families counts the entries that tell of no failure.
	families map[kind.Kind]int
	// outside holds the kinds of the entries that go on with no report, once isLogsOwn has been asked.
	outside map[kind.Kind]bool
	// stack is the titles that sharedBlock was last asked about, and stacked its answer.
	stack   span
	stacked *block
}

func (f *Formats) newPage(pieces []piece, exclude *match.Matcher) *page {
	p := &page{formats: f, whole: true, families: map[kind.Kind]int{}}
	most := 0
	for _, piece := range pieces {
		most += countLines(piece.text)
	}
	p.entries = make([]entry, 0, most)
	var end int64
	// number is that of the last entry, and lines counts the log's lines up to end.
	var number, lines int
	for _, piece := range pieces {
		afterGap := piece.offset > end
		afterBlank := afterGap
		if afterGap {
			p.whole = false
			number += piece.number - lines
			lines = piece.number
		}
		for at, text := range line.Forward(piece.text) {
			offset := piece.offset + int64(at)
			if offset < end {
				// Pieces may overlap.
				continue
			}
			lines++
			end = offset + int64(len(text)+1)
			if exclude.Match(text) && !line.Blank(text) {
				continue
			}
			text = withoutSpelledColours(text)
			body := f.readableBody(text)
			if line.Blank(body) {
				afterBlank = true
				continue
			}
			number = p.add(entry{text: text, traced: text, body: body, offset: offset, number: number + 1, opensParagraph: afterBlank, detached: afterGap})
			afterBlank = false
			afterGap = false
		}
	}
	return p
}

// add appends an entry and returns its number. Of a progress bar, only the last frame is kept.
func (p *page) add(e entry) (number int) {
	if n := len(p.entries); n > 0 && p.isNextFrame(p.entries[n-1].body, e.body) {
		frame := p.entries[n-1]
		e.number = frame.number
		e.opensParagraph = frame.opensParagraph
		e.detached = frame.detached
		p.size -= len(frame.text) + 1
		p.entries = p.entries[:n-1]
	}
	e.ciJob = -1
	e.owner = -1
	p.entries = append(p.entries, e)
	p.size += len(e.text) + 1
	return e.number
}

// isNextFrame reports two progress bars with the same words before their first number.
func (p *page) isNextFrame(before, after []byte) bool {
	title := func(bar []byte) []byte { return bytes.TrimSpace(bar[:max(0, bytes.IndexAny(bar, "0123456789"))]) }
	return p.formats.is(progressBar, after) && p.formats.is(progressBar, before) && bytes.Equal(title(before), title(after))
}

// analyse works out all that is known of each entry.
func (p *page) analyse() {
	p.findProducers()
	p.findSignals()
	p.groupByProducer()
	p.findCIJobs()
	p.findTemplates()
	for i := range p.entries {
		p.reviseByNeighbours(i)
		if e := &p.entries[i]; !e.tells() {
			p.families[e.family]++
		}
	}
}

// findSignals judges each entry by its own text.
func (p *page) findSignals() {
	// A storm of lines that are alike is judged once, by the first of them.
	var examples [][]byte
	exampleOf := make([]int, len(p.entries))
	byKey := map[kind.Kind]int{}
	for i := range p.entries {
		e := &p.entries[i]
		e.indent = indentOf(e.body)
		e.kind, e.family = kind.Of(head(e.body, longReach))
		key := e.kind.Then(kind.Kind(min(e.indent, 3))).Then(punctuationAndZeros(e.body))
		if _, ok := byKey[key]; !ok {
			byKey[key] = len(examples)
			examples = append(examples, e.body)
		}
		exampleOf[i] = byKey[key]
	}
	found := p.formats.signalsOf(examples)
	softened := make([]bool, len(examples))
	for n, body := range examples {
		softened[n] = p.formats.soundsCalm(body, found[n])
	}
	for i, n := range exampleOf {
		p.entries[i].signal = found[n]
		p.entries[i].softened = softened[n]
	}
}

// punctuationAndZeros hashes what kinds leave out but signals go by: "0 failed" is not like "1 failed".
func punctuationAndZeros(body []byte) (hash kind.Kind) {
	body = head(body, 200)
	for i, b := range body {
		if b == ':' || b == '-' || b == '+' || b == '0' && i > 0 && body[i-1] == ' ' {
			hash = hash.Then(kind.Kind(b))
		}
	}
	return hash
}

// reviseByNeighbours corrects the signal of a line whose meaning depends on those beside it.
func (p *page) reviseByNeighbours(i int) {
	e := &p.entries[i]
	if i > 0 && bytes.Contains(p.entries[i-1].text, []byte("Exception ignored ")) {
		e.softened = true
	}
	var next []byte
	if i+1 < len(p.entries) && !p.entries[i+1].detached && !p.entries[i+1].opensParagraph {
		next = p.entries[i+1].body
	}
	switch {
	case e.divides():
	case e.weight < findingWeight && p.formats.is(placeLine, next):
		// ruff's "F821 Undefined name" has no word of failure, but " --> a.py:5:12" follows.
		e.signal = signal{finding, findingWeight}
		e.softened = p.formats.is(calm, e.body)
	case !e.tells():
	case e.weight < strong && (p.formats.is(quotedSource, e.body) || p.formats.is(placeLine, e.body)):
		e.signal = signal{}
	case (e.weight < strong || e.is(assertion)) && !e.is(finding) && e.indent > 0 && p.formats.is(pointer, next):
		// A line that is underlined is source text, whatever words it has.
		e.signal = signal{}
	}
}

// routine reports a line like many others, none of which is trouble.
func (p *page) routine(e *entry) bool {
	// The lines of a diff look alike in every failure.
	inDiff := bytes.HasPrefix(e.body, []byte("- ")) || bytes.HasPrefix(e.body, []byte("+ "))
	return !e.tells() && e.indent == 0 && !inDiff && p.families[e.family] >= routineCount
}

// countsFailures reports a tally that counts a failure.
func (p *page) countsFailures(e *entry) bool { return e.is(tally) && p.formats.is(countsSome, e.body) }

// distance counts the lines of the log from one entry down to another.
func (p *page) distance(from, to int) int {
	number := func(index int) int { return p.entries[min(index, len(p.entries)-1)].number }
	return max(0, number(to)-number(from))
}

// newest returns the index of the log's last line.
func (p *page) newest() (index int) {
	for i := range p.entries {
		if p.entries[i].number > p.entries[index].number {
			index = i
		}
	}
	return index
}
