package field

import (
	"bytes"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"evt/internal/match"
)

// A pair is a name followed by = or : and a value.
type pair struct {
	at int
	// whole says that the name is no part of a longer one.
	whole bool
	// quote is what stands around the name, if anything.
	quote byte
	value []byte
}

func isNameByte(b byte) bool { return isDigit(b) || isLetter(b) || b == '_' }

// A key is a field's name, made ready to be searched for.
type key struct {
	name  string
	bytes []byte
	// anchor is the place of its rarest letter.
	anchor int
}

func keyOf(name string) key {
	k, rarest := key{name: name, bytes: []byte(name)}, math.Inf(1)
	for i, b := range k.bytes {
		if frequency := match.ByteFrequency(b | 0x20); isLetter(b) && frequency < rarest {
			k.anchor, rarest = i, frequency
		}
	}
	return k
}

// indexFrom returns len(text) if b does not follow.
func indexFrom(text []byte, from int, b byte) int {
	if i := bytes.IndexByte(text[min(from, len(text)):], b); i >= 0 {
		return from + i
	}
	return len(text)
}

// pairs yields each place where text gives a key, in any case, a value.
func pairs(text []byte, k key) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		name, anchor := k.bytes, k.anchor
		lower, upper := name[anchor]|0x20, name[anchor]&^0x20
		nextLower, nextUpper := indexFrom(text, anchor, lower), indexFrom(text, anchor, upper)
		for min(nextLower, nextUpper)-anchor+len(name) < len(text) {
			at := min(nextLower, nextUpper) - anchor
			if nextLower < nextUpper {
				nextLower = indexFrom(text, nextLower+1, lower)
			} else {
				nextUpper = indexFrom(text, nextUpper+1, upper)
			}
			if !oneOf(text[at+len(name)], `=:"' `) || !bytes.EqualFold(text[at:at+len(name)], name) {
				continue
			}
			p, rest := pair{at: at, whole: startsName(text[:at])}, text[at+len(name):]
			if rest[0] == '"' || rest[0] == '\'' {
				p.quote, rest = rest[0], rest[1:]
				p.whole = at > 0 && text[at-1] == p.quote
			}
			rest = trimBlanks(rest)
			if len(rest) < 2 || rest[0] != '=' && rest[0] != ':' || rest[1] == rest[0] {
				continue
			}
			if p.value = valueOf(trimBlanks(rest[1:])); p.value != nil && !yield(p) {
				return
			}
		}
	}
}

func trimBlanks(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// startsName reports that a name after before is not the end of val_loss or val/loss.
func startsName(before []byte) bool {
	if n := len(before); n > 0 && oneOf(before[n-1], "./-") {
		before = before[:n-1]
	}
	last, _ := utf8.DecodeLastRune(before)
	return last >= utf8.RuneSelf || !isNameByte(byte(last))
}

// insideValue reports that text[at] is within the quotes of key="…".
func insideValue(text []byte, at int) bool {
	for from := 0; ; {
		i := bytes.Index(text[from:at], []byte(`="`))
		if i < 0 {
			return false
		}
		if from += i + 1 + len(quoted(text[from+i+1:])) + 2; from > at {
			return true
		}
	}
}

// quoted returns what stands between text's first byte and its like.
func quoted(text []byte) []byte {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return text[1:i]
		case '\\':
			i++
		}
	}
	return text[1:]
}

// valueOf returns the value that text starts with, or nil.
func valueOf(text []byte) []byte {
	if len(text) == 0 {
		return nil
	}
	if text[0] == '"' || text[0] == '\'' {
		return quoted(text)
	}
	end := 0
	for ; end < len(text) && !isSpace(text[end]) && !oneOf(text[end], ";)]}|") && (text[end] != ',' || groupsDigits(text, end)); end++ {
		// Trainers print tensor(0.3) and np.float64(0.3).
		if text[end] == '(' && end > 0 {
			if wrapper := text[:end]; string(wrapper) == "tensor" || bytes.HasPrefix(wrapper, []byte("np.")) {
				return valueOf(text[end+1 : min(len(text), end+100)])
			}
			break
		}
	}
	if end > 1 && text[end-1] == '.' {
		end--
	}
	return text[:end]
}

// groupsDigits reports a comma as in 1,024.
func groupsDigits(text []byte, comma int) bool {
	digits := 0
	for comma+1+digits < len(text) && isDigit(text[comma+1+digits]) {
		digits++
	}
	return digits == 3 && comma > 0 && isDigit(text[comma-1])
}

// number reads 1.2e+03, 1,024, 97%, nan and inf.
func number(text string) (n float64, ok bool) {
	if len(text) < 10 && text != "" && isDigit(text[len(text)-1]) && !strings.Contains(text, ".") {
		if whole, err := strconv.Atoi(text); err == nil {
			return float64(whole), true
		}
	}
	text = strings.TrimSuffix(text, "%")
	unsigned := strings.TrimLeft(text, "+-")
	switch {
	case strings.EqualFold(unsigned, "nan"):
		return math.NaN(), true
	case unsigned == "", strings.ContainsAny(text, "xX_"):
		return 0, false
	case !isDigit(unsigned[0]) && unsigned[0] != '.' && !strings.EqualFold(unsigned, "inf") && !strings.EqualFold(unsigned, "infinity"):
		return 0, false
	}
	for i := range len(text) {
		if text[i] == ',' && !groupsDigits([]byte(text), i) {
			return 0, false
		}
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return n, err == nil
}
