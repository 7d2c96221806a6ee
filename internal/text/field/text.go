package field

import (
	"bytes"
	"iter"
	"math"
	"unicode/utf8"

	"evt/internal/text/match"
)

// A key is a field's name, made ready to be searched for.
type key struct {
	name  string
	bytes []byte
	// anchor is the place of its rarest letter.
	anchor int
	// spaced also takes "loss 0.3". It is off for a comparison with a word, since
	// "exit status 1" must not fit status != pending.
	spaced bool
}

func keyOf(name string, spaced bool) key {
	k := key{name: name, bytes: []byte(name), spaced: spaced}
	rarest := math.Inf(1)
	for i, b := range k.bytes {
		if frequency := match.ByteFrequency(b | 0x20); isLetter(b) && frequency < rarest {
			k.anchor = i
			rarest = frequency
		}
	}
	return k
}

// A pair is a name that may have a value after it.
type pair struct {
	at int
	// whole says that the name is no part of a longer one.
	whole bool
	// quote is what stands around the name, if anything.
	quote byte
	// spaced says that there is no = or : before the value.
	spaced bool
	// rest is the line from the value on.
	rest []byte
}

// value returns false for a name that is only a word in a sentence.
func (p pair) value() (value, bool) {
	if p.spaced && isQuote(p.rest[0]) {
		return value{}, false
	}
	v := valueOf(p.rest)
	if !p.spaced {
		return v, true
	}
	_, isNumber := measure(v.text)
	_, isTime := nanoseconds(v.text)
	return v, isNumber || isTime
}

// pairs yields each place where text has a key, in any case, with something after it.
func pairs(text []byte, k key) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		lower := k.bytes[k.anchor] | 0x20
		upper := k.bytes[k.anchor] &^ 0x20
		nextLower := indexFrom(text, k.anchor, lower)
		nextUpper := indexFrom(text, k.anchor, upper)
		for {
			at := min(nextLower, nextUpper) - k.anchor
			end := at + len(k.bytes)
			if end >= len(text) {
				return
			}
			if nextLower < nextUpper {
				nextLower = indexFrom(text, nextLower+1, lower)
			} else {
				nextUpper = indexFrom(text, nextUpper+1, upper)
			}
			if !oneOf(text[end], "\"=: '\t") || !bytes.EqualFold(text[at:end], k.bytes) {
				continue
			}
			p, ok := pairAt(text, at, end)
			if ok && (k.spaced || !p.spaced) && !yield(p) {
				return
			}
		}
	}
}

// pairAt reads what follows the name text[at:end].
func pairAt(text []byte, at, end int) (pair, bool) {
	p := pair{at: at, whole: startsName(text[:at])}
	rest := text[end:]
	if len(rest) > 0 && isQuote(rest[0]) {
		p.quote = rest[0]
		p.whole = at > 0 && text[at-1] == p.quote
		rest = rest[1:]
	}
	afterBlanks := trimBlanks(rest)
	if len(afterBlanks) == 0 {
		return p, false
	}
	if sign := afterBlanks[0]; sign == '=' || sign == ':' {
		p.rest = trimBlanks(afterBlanks[1:])
		// Neither a == b nor a::b gives a a value.
		return p, len(p.rest) > 0 && afterBlanks[1] != sign
	}
	p.spaced = true
	p.rest = afterBlanks
	// In "--epochs 100" the name is a flag, and in "level=error 5" it is a value.
	taken := at > 0 && oneOf(text[at-1], "-=")
	return p, len(afterBlanks) < len(rest) && p.quote == 0 && !taken
}

// indexFrom returns len(text) if b does not follow.
func indexFrom(text []byte, from int, b byte) int {
	if i := bytes.IndexByte(text[min(from, len(text)):], b); i >= 0 {
		return from + i
	}
	return len(text)
}

func trimBlanks(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func isNameByte(b byte) bool { return isDigit(b) || isLetter(b) || b == '_' }

// startsName reports that a name after before is not the end of val_loss or val/loss.
func startsName(before []byte) bool {
	if n := len(before); n > 0 && oneOf(before[n-1], "./-") {
		before = before[:n-1]
	}
	last, _ := utf8.DecodeLastRune(before)
	return last >= utf8.RuneSelf || !isNameByte(byte(last))
}

// A cursor goes through a line once, to tell the places that have no fields.
type cursor struct {
	text    []byte
	at      int
	inQuery bool
}

// hides reports that text[at] is within key="…" or a URL's query. Places must be asked in order.
func (c *cursor) hides(at int) bool {
	for c.at < at {
		b := c.text[c.at]
		c.at++
		switch {
		case b == '=' && c.text[c.at] == '"' && !c.inQuery:
			c.at += len(quoted(c.text[c.at:])) + len(`""`)
		case b == '?':
			c.inQuery = true
		case c.inQuery && (isSpace(b) || oneOf(b, `"',|`)):
			c.inQuery = false
		}
	}
	return c.at > at || c.inQuery
}
