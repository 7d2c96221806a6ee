package cause

import (
	"bytes"
	"cmp"
	"slices"

	"evt/internal/text/line"
)

const (
	// maxPrefix is the longest prefix that is inferred, and minPrefixed how many lines must have it.
	maxPrefix, minPrefixed = 64, 5
	// maxInterleaved is how many lines of others may stand between two of one producer that belong together.
	maxInterleaved = 20
)

// findProducers names the program that wrote each line, where a launcher such as
// pnpm or docker compose runs several and puts a prefix before their lines.
func (p *page) findProducers() {
	inferred := p.inferPrefixes()
	kept := p.entries[:0]
	// blank holds the producers whose last line was only a prefix.
	blank := map[string]bool{}
	dropped := 0
	for _, e := range p.entries {
		e.number -= dropped
		prefix, rest := splitPrefix(e.body)
		switch {
		case !inferred[string(prefix)]:
			if len(e.body) != len(e.text) {
				e.producer = p.knownLabel(e.text)
			}
		case line.Blank(rest):
			blank[string(prefix)] = true
			dropped++
			continue
		default:
			e.producer = string(prefix)
			e.body = rest
			e.traced = rest
			e.opensParagraph = blank[e.producer]
			delete(blank, e.producer)
		}
		kept = append(kept, e)
	}
	p.entries = kept
}

// inferPrefixes finds the starts of lines that wrap another program's output. Many lines
// start with "pkg/a test:" or with "Status:", but only after a prefix is the rest sometimes
// flush and sometimes indented or blank.
func (p *page) inferPrefixes() map[string]bool {
	type uses struct{ flush, indented int }
	counts := map[string]*uses{}
	for i := range p.entries {
		prefix, rest := splitPrefix(p.entries[i].body)
		if prefix == nil {
			continue
		}
		u := counts[string(prefix)]
		if u == nil {
			u = new(uses)
			counts[string(prefix)] = u
		}
		if line.Blank(rest) || indentOf(rest) > 0 {
			u.indented++
		} else {
			u.flush++
		}
	}
	inferred := map[string]bool{}
	for prefix, u := range counts {
		if u.flush < 2 || u.indented == 0 || u.flush+u.indented < minPrefixed {
			continue
		}
		// "[ERROR]", "note:" and "a.c:3:" are part of what a line says.
		sample := []byte(prefix + " text")
		inferred[prefix] = p.formats.signalOf(sample).shape == plain && !p.formats.is(calm, sample) && !p.formats.is(place, sample)
	}
	return inferred
}

// splitPrefix cuts a line after the first of its first three words that ends in a colon,
// a bracket or a bar. The prefix is nil if there is none.
func splitPrefix(body []byte) (prefix, rest []byte) {
	const maxWords = 3
	if indentOf(body) > 0 {
		return nil, body
	}
	words := 0
	for i, b := range head(body, maxPrefix) {
		endsWord := b != ' ' && (i+1 == len(body) || body[i+1] == ' ')
		if !endsWord {
			continue
		}
		if i > 0 && (b == ':' || b == ']' || b == '|') {
			return body[:i+1], body[min(i+2, len(body)):]
		}
		words++
		if words == maxWords {
			break
		}
	}
	return nil, body
}

// knownLabel returns the prefix of a known form, such as "[rank3]:", that a line has after its time.
func (p *page) knownLabel(text []byte) string {
	text = p.formats.withoutTime(text)
	label := text[:len(text)-len(p.formats.withoutLabels(text))]
	// What follows its first word may vary, as in docker build's "#12 3.456".
	first, _, _ := bytes.Cut(bytes.TrimSpace(label), []byte(" "))
	return string(first)
}

// groupByProducer moves each line up to the one that its producer wrote before, so that
// a report can be read in one piece though others wrote in between.
func (p *page) groupByProducer() {
	// A run is one producer's lines, from the number of its first to the index of its last so far.
	type run struct{ start, last int }
	runs := map[string]run{}
	lines := map[string]int{}
	for i := range p.entries {
		e := &p.entries[i]
		e.runStart = e.number
		if e.detached || e.is(stepStart) || e.is(stepPassed) || e.is(stepFailed) {
			clear(runs)
		}
		if e.producer == "" {
			continue
		}
		if r, ok := runs[e.producer]; ok && i-r.last <= maxInterleaved {
			e.runStart = r.start
		}
		runs[e.producer] = run{e.runStart, i}
		lines[e.producer]++
	}
	if len(lines) == 0 {
		return
	}
	slices.SortFunc(p.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.runStart, b.runStart), cmp.Compare(a.number, b.number))
	})
	for i := 1; i < len(p.entries); i++ {
		e, above := &p.entries[i], &p.entries[i-1]
		// A label that few lines have may be the first cell of a table.
		otherProducer := e.producer != above.producer && min(lines[e.producer], lines[above.producer]) >= minPrefixed
		if otherProducer || e.number < above.number {
			e.detached = true
		}
	}
}

// findCIJobs links each line that gh run view has marked with a job and a step to the first such line.
func (p *page) findCIJobs() {
	var current []byte
	first := -1
	for i := range p.entries {
		e := &p.entries[i]
		label := p.formats.ciLabel(e.text)
		if label == nil {
			continue
		}
		if !bytes.Equal(label, current) {
			current = label
			first = i
		}
		e.ciJob = first
	}
}
