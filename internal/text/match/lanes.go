package match

import (
	"bytes"
	"unicode/utf8"
)

// laneCount is how many parts of a block the DFA reads side by side. Each table
// lookup waits for the one before it, so one lane leaves the CPU mostly idle.
const laneCount = 4

// A lane is a run of whole lines, block[at:end], being read in state s.
type lane struct {
	at, end int
	// from is the start of a line at or before at.
	from  int
	found []Span
	s     state
}

// scan appends the matching lines of block[from:] to spans.
// ok is false if the cache filled up first.
func (d *dfa) scan(block []byte, from int, spans []Span) (_ []Span, ok bool) {
	lanes := divide(block, from)
	for i := range lanes {
		lanes[i].found = d.found[i][:0]
	}
	for busy := true; busy; {
		d.sprint(block, &lanes)
		for i := range lanes {
			if !d.clear(block, &lanes[i]) {
				return nil, false
			}
			busy = busy && lanes[i].at < lanes[i].end
		}
	}
	for i := range lanes {
		for l := &lanes[i]; l.at < l.end; {
			d.walk(block, l)
			if !d.clear(block, l) {
				return nil, false
			}
		}
		spans, d.found[i] = append(spans, lanes[i].found...), lanes[i].found
	}
	d.served += len(block) - from
	return spans, true
}

func divide(block []byte, from int) (lanes [laneCount]lane) {
	for i := range lanes {
		end := from + (len(block)-from)/(laneCount-i)
		if end < len(block) {
			end += bytes.IndexByte(block[end:], '\n') + 1
		}
		lanes[i] = lane{at: from, end: end, from: from}
		from = end
	}
	return lanes
}

// sprint advances all lanes until one ends or is about to take an exit.
func (d *dfa) sprint(block []byte, lanes *[laneCount]lane) {
	n := len(block)
	for i := range lanes {
		n = min(n, lanes[i].end-lanes[i].at)
	}
	t0, t1, t2, t3 := block[lanes[0].at:][:n], block[lanes[1].at:][:n], block[lanes[2].at:][:n], block[lanes[3].at:][:n]
	s0, s1, s2, s3 := lanes[0].s, lanes[1].s, lanes[2].s, lanes[3].s
	table, columns := d.table, &d.alphabet.ofByte
	i := 0
	for ; i < n; i++ {
		n0, n1, n2, n3 := table[s0+columns[t0[i]]], table[s1+columns[t1[i]]], table[s2+columns[t2[i]]], table[s3+columns[t3[i]]]
		if (n0|n1|n2|n3)&exit != 0 {
			break
		}
		s0, s1, s2, s3 = n0, n1, n2, n3
	}
	lanes[0].s, lanes[1].s, lanes[2].s, lanes[3].s = s0, s1, s2, s3
	for l := range lanes {
		lanes[l].at += i
	}
}

// walk is sprint for one lane.
func (d *dfa) walk(block []byte, l *lane) {
	at, s := l.at, l.s
	for ; at < l.end; at++ {
		next := d.table[s+d.alphabet.ofByte[block[at]]]
		if next&exit != 0 {
			break
		}
		s = next
	}
	l.at, l.s = at, s
}

// clear takes a lane the slow way past one character and any non-ASCII ones
// after it, or past its line if that matches. It returns false if the cache is full.
func (d *dfa) clear(block []byte, l *lane) bool {
	for l.at < l.end {
		next, size := d.read(l.s, block[l.at:])
		switch next {
		case full:
			return false
		case matched:
			line := lineAround(block, l.from, l.at)
			l.from, l.at, l.s = line.End+1, line.End+1, lineStart
			l.found = append(l.found, line)
			return true
		}
		l.at, l.s = l.at+size, next
		if l.at < l.end && block[l.at] < utf8.RuneSelf {
			break
		}
	}
	return true
}
