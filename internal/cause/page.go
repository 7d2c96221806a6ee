package cause

import (
	"bytes"

	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/match"
)

// routineCount is how many lines must start alike to be a program's everyday output.
const routineCount = 8

// An entry is a line of the log that says something.
type entry struct {
	text, body []byte
	offset     int64
	// number counts the entries, and the lines between pieces.
	number int
	indent int
	// opensParagraph says that a blank line, or a gap, stands before it.
	opensParagraph bool
	family         kind.Kind

	signal
	// signals says that it has a signal, and softened that the program meant to go on after it.
	signals, softened bool
}

func (e *entry) is(s shape) bool { return e.signals && e.shape == s }

// tells reports a line that may name a cause.
func (e *entry) tells() bool { return e.signals && e.weight > 0 }

// divides reports a line that belongs to no report.
func (e *entry) divides() bool { return e.signals && e.weight == 0 }

// A page is what is kept of a log, line by line.
type page struct {
	k       *Knowledge
	entries []entry
	// whole says that no line is missing, and size counts their bytes.
	whole    bool
	size     int
	families map[kind.Kind]int
}

func (k *Knowledge) newPage(pieces []piece, exclude *match.Matcher) *page {
	p := &page{k: k, whole: true, families: map[kind.Kind]int{}}
	var end int64
	var number, lines int
	for _, piece := range pieces {
		opens := piece.offset > end
		if opens {
			p.whole, number, lines = false, number+piece.number-lines, piece.number
		}
		for at, text := range line.Forward(piece.text) {
			if piece.offset+int64(at) < end {
				continue
			}
			lines, end = lines+1, piece.offset+int64(at+len(text)+1)
			e := entry{text: text, offset: piece.offset + int64(at), number: number + 1, opensParagraph: opens}
			if opens = line.Blank(text); opens || exclude.Match(text) {
				continue
			}
			if e.body = p.bodyOf(text); line.Blank(e.body) {
				opens = true
				continue
			}
			p.add(e)
			number = p.entries[len(p.entries)-1].number
		}
	}
	return p
}

func (p *page) bodyOf(text []byte) []byte {
	body, record := unwrap(p.k.withoutLabels(text))
	if record.Exists() {
		if told := gist(record); told != nil {
			return told
		}
	}
	return body
}

func (p *page) add(e entry) {
	e.indent = indentOf(e.body)
	_, e.family = kind.Of(e.body[:min(len(e.body), 200)])
	// Of a progress bar, only the last frame counts.
	if n := len(p.entries) - 1; n >= 0 && p.isBar(&e) && p.isBar(&p.entries[n]) && sameStart(e.body, p.entries[n].body) {
		e.number, e.opensParagraph = p.entries[n].number, p.entries[n].opensParagraph
		p.size += len(e.text) - len(p.entries[n].text)
		p.entries[n] = e
		return
	}
	p.entries, p.size = append(p.entries, e), p.size+len(e.text)+1
}

func (p *page) isBar(e *entry) bool { return p.k.is(progressBar, e.body) }

// sameStart compares the words before the first number.
func sameStart(a, b []byte) bool {
	start := func(text []byte) []byte { return bytes.TrimSpace(text[:max(0, bytes.IndexAny(text, "0123456789"))]) }
	return bytes.Equal(start(a), start(b))
}

// weigh finds each entry's signal.
func (p *page) weigh() {
	type verdict struct {
		signal
		ok, softened bool
	}
	// A storm of lines that are alike is judged once. Counts are not alike: 0 failed is no 1 failed.
	known := map[kind.Kind]verdict{}
	for i := range p.entries {
		e := &p.entries[i]
		key, _ := kind.Of(e.body[:min(len(e.body), longReach)])
		key = key.Then(kind.Kind(min(e.indent, 3))).Then(kind.Exact(nonZero(e.body)))
		v, met := known[key]
		if !met {
			v.signal, v.ok = p.k.signalOf(e.body)
			v.softened = v.ok && p.k.soundsCalm(e.body, v.signal)
			known[key] = v
		}
		e.signal, e.signals, e.softened = v.signal, v.ok, v.softened
		if i > 0 && bytes.Contains(p.entries[i-1].text, []byte("Exception ignored ")) {
			e.softened = true
		}
		if !e.tells() {
			p.families[e.family]++
		}
	}
}

// nonZero keeps what kinds leave out but signals go by: punctuation, and which counts are 0.
func nonZero(body []byte) (outline []byte) {
	body = body[:min(len(body), 200)]
	for i, b := range body {
		if b == ':' || b == '-' || b == '0' && i > 0 && body[i-1] == ' ' {
			outline = append(outline, b)
		}
	}
	return outline
}

func (k *Knowledge) soundsCalm(body []byte, s signal) bool {
	if s.weight == 0 || s.shape == failedTest || s.shape == failureHeading || s.shape == finding {
		return false
	}
	return k.is(calm, body) && !k.is(message, body) || s.weight < crashWeight && k.is(coping, body)
}

// routine reports a line like many others, none of which is trouble.
func (p *page) routine(e *entry) bool {
	// The lines of a diff look alike in every failure.
	differs := bytes.HasPrefix(e.body, []byte("- ")) || bytes.HasPrefix(e.body, []byte("+ "))
	return !e.tells() && e.indent == 0 && !differs && p.families[e.family] >= routineCount
}

// fails reports a tally that counts a failure.
func (p *page) fails(e *entry) bool { return e.is(tally) && p.k.is(countsSome, e.body) }
