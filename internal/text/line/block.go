package line

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

// Blank reports whether text is only white space.
func Blank(text []byte) bool {
	return (len(text) == 0 || text[0] <= ' ' || text[0] >= utf8.RuneSelf) && len(bytes.TrimSpace(text)) == 0
}

// ValidUTF8 returns text with U+FFFD for its invalid bytes, copying only if it has any.
func ValidUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte("\ufffd"))
}

// WholeLines returns what drops the first line from the blocks of a stream, if
// that is entered midway and so may begin inside one.
func WholeLines(midway bool) func(block []byte) []byte {
	return func(block []byte) []byte {
		if midway && len(block) > 0 {
			block, midway = block[bytes.IndexByte(block, '\n')+1:], false
		}
		return block
	}
}

// Backward yields the lines of a block, last first, each with its offset.
func Backward(block []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for end := len(block) - 1; end >= 0; {
			start := bytes.LastIndexByte(block[:end], '\n') + 1
			if !yield(start, block[start:end]) {
				return
			}
			end = start - 1
		}
	}
}

// Forward yields the lines of a block, each with its offset.
func Forward(block []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start := 0; start < len(block); {
			end := start + bytes.IndexByte(block[start:], '\n')
			if !yield(start, block[start:end]) {
				return
			}
			start = end + 1
		}
	}
}
