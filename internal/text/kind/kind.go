// Package kind tells which lines differ only in numbers, ids or times.
package kind

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A Kind is a hash of a line without its variable parts. State files store it,
// so it does not depend on the process.
type Kind uint64

const (
	fnvOffset Kind = 14695981039346656037
	fnvPrime  Kind = 1099511628211
	// familyWords is how many leading words make a line's family.
	familyWords = 2
)

func (k Kind) add(b byte) Kind { return (k ^ Kind(b)) * fnvPrime }

// Then returns the kind of a sequence of lines that goes on with next.
func (k Kind) Then(next Kind) Kind { return (k ^ next) * fnvPrime }

// Exact hashes text with nothing left out.
func Exact(text []byte) Kind {
	k := fnvOffset
	for _, b := range text {
		k = k.add(b)
	}
	return k
}

// Of returns the kind of a line, and its family: the coarser kind of its first
// words, which tells a FATAL from ERRORs that are all different.
func Of(text []byte) (kind, family Kind) { return of(text, math.MaxInt) }

// Family returns the family alone, which takes only the start of the line.
func Family(text []byte) Kind {
	_, family := of(text, familyWords)
	return family
}

// Outline is a quick hash that leaves out the value of each digit. Lines with
// one outline are of one kind. Unlike kinds, outlines are never stored.
func Outline(text []byte) (outline uint64) {
	const ones, factor = 0x0101010101010101, 0x9e3779b97f4a7c15
	outline = uint64(len(text))
	for ; len(text) >= 8; text = text[8:] {
		x := binary.LittleEndian.Uint64(text)
		// Adding 0x80-n sets the top bit of each ASCII byte from n up.
		ascii := x & (0x7f * ones)
		digits := ((ascii + (0x80-'0')*ones) ^ (ascii + (0x80-':')*ones)) &^ x & (0x80 * ones)
		high, low := bits.Mul64(outline^x&^(digits>>7*0x0f), factor)
		outline = high ^ low
	}
	for _, b := range text {
		if classes[b] == digit {
			b = '0'
		}
		outline = (outline ^ uint64(b)) * factor
	}
	return outline
}

func of(text []byte, maxWords int) (kind, family Kind) {
	kind, family = fnvOffset, fnvOffset
	words := 0
	afterVariable := false
	for i := 0; i < len(text) && words < maxWords; {
		if classes[text[i]] == 0 {
			if !insideValues(text[i]) {
				kind = kind.add(text[i])
			}
			i++
			continue
		}
		start := i
		var seen class
		for ; i < len(text) && classes[text[i]] != 0; i++ {
			seen |= classes[text[i]]
		}
		word := text[start:i]
		if variable(word, seen) || afterVariable && uuidGroup(word, seen, text[start-1]) {
			// A run counts once, so that 9 and 1,024.5 are alike.
			if !afterVariable {
				kind = kind.add('#')
			}
			afterVariable = true
			continue
		}
		afterVariable = false
		letters := fnvOffset
		for _, b := range word {
			if classes[b] != digit {
				letters = letters.add(b)
			}
		}
		kind = kind.Then(letters)
		words++
		if words <= familyWords {
			family = family.Then(letters)
		}
	}
	return kind, family
}

// class sorts the bytes that words are made of; other bytes have class 0.
type class uint8

const (
	digit class = 1 << iota
	hexLetter
	otherLetter
)

var classes = func() (table [256]class) {
	for b := range table {
		switch lower := b | 0x20; {
		case b >= '0' && b <= '9':
			table[b] = digit
		case lower >= 'a' && lower <= 'f':
			table[b] = hexLetter
		case lower >= 'g' && lower <= 'z', b >= 0x80:
			table[b] = otherLetter
		}
	}
	return table
}()

// insideValues lists the padding and punctuation that vary with a number.
func insideValues(b byte) bool {
	switch b {
	case ' ', '\t', '.', ',', ':', '-', '+':
		return true
	}
	return false
}

func variable(word []byte, seen class) bool {
	switch {
	case seen&digit == 0:
		return seen == hexLetter && len(word) >= 8 || calendarWord(word)
	case seen&otherLetter == 0:
		return true
	}
	// A name has one run of digits at most (worker3, Utf8Error), and an id more.
	runs := 0
	ascii := true
	for i, b := range word {
		ascii = ascii && b < 0x80
		if classes[b] == digit && (i == 0 || classes[word[i-1]] != digit) {
			runs++
		}
	}
	quantity := classes[word[0]] == digit && (ascii || string(word[len(word)-2:]) == "\xb5s")
	return quantity || ascii && runs > 1
}

// uuidGroup spots the part of a UUID that happens to have no digit.
func uuidGroup(word []byte, seen class, before byte) bool {
	return before == '-' && seen == hexLetter && len(word) == 4
}

func calendarWord(word []byte) bool {
	switch string(word) {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
		"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "AM", "PM":
		return true
	}
	return false
}
