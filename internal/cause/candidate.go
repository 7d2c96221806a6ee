package cause

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/match"
)

const (
	// These bound the work on a log in which every line is a new error: so many
	// are read in all, so many that start alike, and always the last ones.
	maxReads       = 4000
	maxFamilyReads = 400
	lastReads      = 1000

	maxTraceLines = 5000
)

// part is a line of the log that belongs to a candidate.
type part struct {
	TraceLine
	offset int
}

// A candidate is one report of a failure, with all its repeats.
type candidate struct {
	signal
	parts []part
	// first and last are the line numbers of its first and last repeat.
	first, last int
	repeats     int
	// softened says that the program meant to go on after it.
	softened bool
	score    float64
}

// reader finds the candidates in one log.
type reader struct {
	k       *Knowledge
	log     []byte
	exclude *match.Matcher
	lines   int
}

// signalLines returns, in order, the offsets of the lines that may hold a signal.
func (r *reader) signalLines() []int {
	found := map[int]bool{}
	for _, finder := range r.k.signalFinders() {
		for _, span := range finder.Lines(r.log) {
			found[span.Start] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// candidates returns each different report once, in order.
func (r *reader) candidates() (all []*candidate) {
	byKind := map[kind.Kind]*candidate{}
	// judged remembers what a kind of line came to, so a storm is not reread.
	judged := map[kind.Kind]*candidate{}
	readsOf, reads := map[kind.Kind]int{}, 0
	number, counted, traceEnd := 0, 0, 0
	offsets := r.signalLines()
	for i, offset := range offsets {
		if offset < traceEnd {
			continue
		}
		number, counted = number+bytes.Count(r.log[counted:offset], []byte{'\n'}), offset
		text := r.lineAt(offset)
		lineKind, family := kind.Of(text[:min(len(text), shapeReach)])
		c, known := judged[lineKind]
		if !known && (reads < maxReads && readsOf[family] < maxFamilyReads || len(offsets)-i <= lastReads) {
			reads, readsOf[family] = reads+1, readsOf[family]+1
			if c, traceEnd = r.read(offset); c != nil {
				k := c.kind()
				if byKind[k] == nil {
					c.first, byKind[k], all = number, c, append(all, c)
				}
				c = byKind[k].absorb(c)
			}
			// A heading, or the start of a trace, may have other news each time.
			if c == nil || traceEnd == 0 && c.role != heads && !bytes.Contains(text, []byte(pythonHeaderText)) {
				judged[lineKind] = c
			}
		}
		if c != nil {
			c.last, c.repeats = number, c.repeats+1
		}
	}
	return all
}

func (r *reader) lineAt(offset int) []byte {
	return r.log[offset : offset+bytes.IndexByte(r.log[offset:], '\n')]
}

// read returns the candidate that starts at offset, if any, and where its trace
// ends if it has one.
func (r *reader) read(offset int) (c *candidate, traceEnd int) {
	text := r.lineAt(offset)
	body := bodyOf(text)
	s, ok := r.k.signalOf(body)
	if !ok || r.exclude.Match(text) {
		return nil, 0
	}
	c = &candidate{signal: s, parts: []part{{TraceLine{Text: text, Role: Message}, offset}}}
	if s.role == names && r.k.soundsCalm(body, s.weight) || r.excused(offset) {
		c.weight, c.softened = c.weight/2, true
	}
	if r.addTrace(c, s.weight < strong) {
		last := c.parts[len(c.parts)-1]
		return c, last.offset + len(last.Text)
	}
	if s.role == names || s.role == heads {
		r.addNeighbours(c, body)
	}
	return c, 0
}

func (k *Knowledge) soundsCalm(body []byte, weight int) bool {
	return k.is(&calm, body) && !k.is(&message, body) || weight < crashWeight && k.is(&coping, body)
}

func (k *Knowledge) signalOf(body []byte) (signal, bool) {
	if k.is(&harmless, body) {
		return signal{}, false
	}
	for i := range signals {
		if s := &signals[i]; k.is(&s.lines, body) {
			return *s, s.weight >= strong || !k.is(&countsNone, body) || k.is(&countsSome, body)
		}
	}
	return signal{}, false
}

// excused reports that the line before says this failure did no harm.
func (r *reader) excused(offset int) bool {
	for _, text := range line.Backward(r.log[:offset]) {
		return bytes.Contains(text, []byte("Exception ignored "))
	}
	return false
}

// addTrace adds the trace that c's line starts or is followed by. mild says
// that the line is no crash itself.
func (r *reader) addTrace(c *candidate, mild bool) bool {
	head := c.parts[0]
	tracer := r.k.Follow(head.Text)
	parts, sure := []part{head}, 1
	start := head.offset + len(head.Text) + 1
	for offset, text := range line.Forward(r.log[start:]) {
		if line.Blank(text) {
			continue
		}
		step, role := tracer.Next(text)
		// An exception is a report of its own, whatever line stands above it.
		if step == Ends || len(parts) > maxTraceLines || sure == 1 && mild && (role == Message || tracer.python) {
			break
		}
		if parts = append(parts, part{TraceLine{Text: text, Role: role}, start + offset}); step == Joins {
			sure = len(parts)
		}
	}
	if sure == 1 {
		return false
	}
	c.parts = slices.DeleteFunc(parts[:sure], func(p part) bool { return r.exclude.Match(p.Text) })
	r.rankTrace(c)
	return true
}

func (r *reader) rankTrace(c *candidate) {
	if len(c.parts) > 1 && r.k.is(&pythonHeader, c.parts[0].Text) {
		c.parts[0].Role = Filler
	}
	lines := make([]TraceLine, len(c.parts))
	for i, p := range c.parts {
		lines[i] = p.TraceLine
	}
	r.k.Rank(lines)
	wrapper := true
	for i := range c.parts {
		c.parts[i].Detail = lines[i].Detail
		if p := c.parts[i]; p.Role == Message {
			s, ok := r.k.signalOf(bodyOf(p.Text))
			wrapper = wrapper && ok && s.role == wraps
			if ok && c.weight >= strong {
				c.weight = max(c.weight, s.weight)
			}
		}
	}
	if wrapper && slices.ContainsFunc(lines, func(l TraceLine) bool { return l.Role == Message }) {
		c.signal = signals[0]
	}
}

// absorb takes a repeat, and shows that instead if it is graver: an error that
// was shrugged off once may be fatal the next time.
func (c *candidate) absorb(repeat *candidate) *candidate {
	if repeat.weight > c.weight {
		c.signal, c.parts, c.softened = repeat.signal, repeat.parts, repeat.softened
	}
	return c
}

// kind is the same for the copies of a report that ranks or retries print.
func (c *candidate) kind() (k kind.Kind) {
	for _, p := range c.parts {
		if p.Detail == 0 {
			body := bodyOf(p.Text)
			next, _ := kind.Of(body[:min(len(body), shapeReach)])
			k = k.Then(next)
		}
	}
	return k
}

// headlines returns the parts that say what went wrong. Of a long chain of
// exceptions, the ends matter most.
func (c *candidate) headlines() []part {
	lines := slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return p.Detail > 0 })
	if len(lines) > 3 {
		lines = slices.Delete(lines, 1, len(lines)-2)
	}
	return lines
}

// support returns the other parts down to a depth, the most telling first.
func (c *candidate) support(depth int) []part {
	lines := slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return p.Detail == 0 || p.Detail > depth })
	slices.SortStableFunc(lines, func(a, b part) int { return cmp.Compare(a.Detail, b.Detail) })
	return lines
}
