package match

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// dfaCacheBytes bounds the states of one DFA.
const dfaCacheBytes = 4 << 20

// A state is the offset of its row in the table, or one of the exits below.
type state = uint32

const (
	lineStart state = 0
	// exit is set in every table entry that is not a row.
	exit state = 1 << 31
	// unknown is a transition that has not been worked out yet.
	unknown = exit
	// matched means a match ended before the character just read.
	matched = exit + 1
	// full means the next state does not fit in the cache.
	full = exit + 2
)

// threads is what a state stands for.
type threads struct {
	before side
	// waiting holds the instructions reached, before any empty step.
	waiting []uint32
}

// dfa tells whether lines match, building its states as the text needs them.
type dfa struct {
	*nfa
	alphabet *alphabet

	table   []state
	rows    []threads
	byKey   map[string]state
	size    int
	maxSize int
	// dead is the state from which no match is left in the line, if there is one.
	dead state
	// served counts the bytes read since the cache was last emptied.
	served int

	// Scratch space for advance, and for scan.
	found         [laneCount][]Span
	threads, next []thread
}

func newDFA(n *nfa, maxSize int) *dfa {
	d := &dfa{nfa: n, alphabet: newAlphabet(n), maxSize: maxSize}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.rows, d.byKey, d.size, d.served = d.table[:0], nil, map[string]state{}, 0, 0
	d.intern(threads{before: edge})
	if d.dead = exit; d.anchored {
		d.dead = d.intern(threads{before: otherSide})
	}
}

// paidOff reports whether the cached states were used enough to be worth building.
func (d *dfa) paidOff() bool { return d.served > 20*len(d.rows) }

// firstEnd returns the earliest end of a match in line, or -1.
// ok is false if the cache filled up first.
func (d *dfa) firstEnd(line []byte) (end int, ok bool) {
	s := lineStart
	for at := 0; ; {
		s, at = d.run(line, s, at)
		if s == d.dead {
			d.served += at
			return -1, true
		}
		if at == len(line) {
			break
		}
		next, size := d.read(s, line[at:])
		switch next {
		case full:
			return 0, false
		case matched:
			d.served += at
			return at, true
		}
		s = next
		at += size
	}
	switch d.follow(s, endOfLine) {
	case full:
		return 0, false
	case matched:
		end = len(line)
	default:
		end = -1
	}
	d.served += len(line)
	return end, true
}

// run follows text from at on, up to the first exit or the dead state.
func (d *dfa) run(text []byte, s state, at int) (state, int) {
	table, columns, dead := d.table, &d.alphabet.ofByte, d.dead
	for ; at < len(text) && s != dead; at++ {
		// Slicing first keeps the addition out of the chain of loads, each of which waits for the last.
		next := table[columns[text[at]]:][s]
		if next&exit != 0 {
			break
		}
		s = next
	}
	return s, at
}

// read follows the first character of text.
func (d *dfa) read(s state, text []byte) (next state, size int) {
	c, size := d.alphabet.ofByte[text[0]], 1
	if c == multibyte {
		var r rune
		r, size = utf8.DecodeRune(text)
		c = d.alphabet.ofRune(r)
	}
	return d.follow(s, c), size
}

func (d *dfa) follow(s state, c column) state {
	if d.table[s+c] == unknown {
		next := d.advance(d.rows[int(s)/len(d.alphabet.samples)], d.alphabet.samples[c])
		d.table[s+c] = next
	}
	return d.table[s+c]
}

// advance runs the NFA over one character, r, with a new thread started as well.
func (d *dfa) advance(from threads, r rune) state {
	d.threads = append(d.threads[:0], thread{pc: uint32(d.prog.Start)})
	for _, pc := range from.waiting {
		d.threads = append(d.threads, thread{pc: pc})
	}
	var matchedFrom int32
	if d.next, matchedFrom = d.step(d.threads, d.next[:0], from.before, r); matchedFrom >= 0 {
		return matched
	}
	if r < 0 {
		return lineStart
	}
	if d.anchored && len(d.next) == 0 {
		return d.dead
	}
	next := threads{before: d.sideOf(r)}
	for _, t := range d.next {
		next.waiting = append(next.waiting, t.pc)
	}
	slices.Sort(next.waiting)
	next.waiting = slices.Compact(next.waiting)
	return d.intern(next)
}

func (d *dfa) intern(t threads) state {
	key := string(append(packed(t.waiting), byte(t.before)))
	if s, known := d.byKey[key]; known {
		return s
	}
	const bookkeeping = 96
	d.size += 4*len(d.alphabet.samples) + 2*len(key) + bookkeeping
	if d.size > d.maxSize && len(d.rows) > 1 {
		return full
	}
	s := state(len(d.table))
	for range d.alphabet.samples {
		d.table = append(d.table, unknown)
	}
	d.rows = append(d.rows, t)
	d.byKey[key] = s
	return s
}

// packed spells numbers as bytes, to make a map key.
func packed[T rune | uint32](numbers []T) []byte {
	key := make([]byte, 0, 4*len(numbers)+1)
	for _, n := range numbers {
		key = binary.LittleEndian.AppendUint32(key, uint32(n))
	}
	return key
}
