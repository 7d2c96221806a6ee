package cause

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"evt/internal/text/kind"
	"evt/internal/text/match"
)

// Two failures are copies only if their messages are, apart from these.
const (
	addresses = `\b(at|pc|sp|bp|addr|address)[ =]0x[\da-f]+|\b0x[\da-f]{9,}|\w@[\da-f]{6,8}\b`
	processes = `\b(pid|tid|process|thread|goroutine|rank)[ :=#-]{0,2}\d+|==\d+==|' \(\d+\) panicked|: line \d+: +\d+ `
	moments   = `(\d{4}[-/]\d\d[-/]\d\d[T ])?\d?\d:\d\d:\d\d([.,]\d+)?`
	durations = `\b(\d+[hm])*\d+(\.\d+)? ?([nuµm]?s|secs?|(milli)?seconds?)\b`
)

var (
	incidental = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)` + addresses + `|` + processes + `|` + moments + `|` + durations)
	})
	// A time or a duration may be the very value that was compared.
	incidentalInComparison = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + addresses) })
)

// keyOfLine hashes a line of a message without what is incidental.
func (f *Formats) keyOfLine(text []byte, compares bool) kind.Kind {
	text = bytes.TrimSpace(text)
	switch {
	case len(text) > shapeReach || !slices.ContainsFunc(text, isDigit):
	case !compares:
		if f.incidental == nil {
			f.incidental = match.New(match.MustParse(`(?i)`+addresses, `(?i)`+processes, moments, `(?i)`+durations)...)
		}
		// This spares most lines of a storm the slower replacing.
		if f.incidental.Match(text) {
			text = incidental().ReplaceAll(text, nil)
		}
	case bytes.ContainsRune(text, '@') || bytes.Contains(text, []byte("0x")):
		text = incidentalInComparison().ReplaceAll(text, nil)
	}
	return kind.Exact(text)
}

// keyOfCrash hashes a crash's messages, with the lines that go on with each.
func (p *page) keyOfCrash(r *report) (key kind.Kind) {
	inMessage, compares := false, false
	for _, part := range r.parts {
		e := &p.entries[part.index]
		switch {
		case part.detail == 0:
			inMessage = true
			compares = e.is(assertion)
		case !r.traced || part.role != Filler || p.isLogsOwn(e):
			inMessage = false
		}
		if inMessage {
			key = key.Then(p.formats.keyOfLine(e.body, compares))
		}
	}
	return key
}

// isLogsOwn reports a line that only happens to follow a message: "retrying", or one whose like stands outside any report.
func (p *page) isLogsOwn(e *entry) bool {
	if e.indent > 0 {
		return false
	}
	if p.outside == nil {
		p.outside = map[kind.Kind]bool{}
		for i := range p.entries {
			if other := &p.entries[i]; !other.inner {
				p.outside[other.kind] = true
			}
		}
	}
	return p.outside[e.kind] || !wordy(e.body) || p.formats.is(coping, e.body)
}

// keyOfTest hashes a test's message and values, without the places that they start with.
func (p *page) keyOfTest(b *block, values []int) (key kind.Kind) {
	// RSpec starts with the source of the test.
	if len(values) == 0 || !bytes.Contains(p.entries[b.message].body, []byte("Failure/Error:")) {
		values = append([]int{b.message}, values...)
	}
	for _, i := range values {
		words := bytes.TrimSpace(p.entries[i].body)
		first, rest, _ := bytes.Cut(words, []byte(" "))
		if bytes.HasSuffix(first, []byte(":")) && p.formats.is(place, first) {
			words = rest
		}
		key = key.Then(p.formats.keyOfLine(words, true))
	}
	return key
}

// keyOfFinding hashes a compiler's message and what it says below that, such as "expected i32", without places and source.
func (p *page) keyOfFinding(r *report) kind.Kind {
	_, words := splitPlace(p.entries[r.start].body)
	key := kind.Exact(bytes.TrimSpace(words))
	for _, part := range r.parts {
		i := part.index
		e := &p.entries[i]
		if i <= r.start || part.detail > 0 && e.indent <= p.entries[r.start].indent {
			continue
		}
		is := p.formats.shapesOf(e.body).is
		if !is(place) && !is(quotedSource) && !p.isMarkedSource(i) {
			key = key.Then(kind.Exact(bytes.TrimLeft(e.body, " \t|│^~-")))
		}
	}
	return key
}

// variantsOf returns a block for each different message among a report and its repeats, which may differ in any number.
func (p *page) variantsOf(r *report) (blocks []*block) {
	byKey := map[kind.Kind]*block{}
	for _, one := range append([]*report{r}, r.others...) {
		if one != r && (!one.isClear() || one.softened && !one.traced) {
			continue
		}
		b := p.newBlock(one)
		if byKey[b.key] == nil {
			byKey[b.key] = b
			blocks = append(blocks, b)
		} else if !b.isTest() && !b.isFinding() {
			// A test or a finding that is printed twice is still one.
			byKey[b.key].again++
		}
	}
	// Of many attempts, the last matters as much as the first.
	if last := len(blocks) - 1; last > 1 {
		blocks = slices.Insert(blocks[:last:last], 1, blocks[last])
	}
	return blocks
}
