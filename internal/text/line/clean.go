package line

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

const (
	esc = 0x1b
	bel = 0x07
	del = 0x7f
	// c1Lead starts the UTF-8 form of the control characters U+0080 to U+009F.
	c1Lead = 0xc2
	// stride is how many bytes one word of marks covers.
	stride = 64
	// minDetour is the least that is cleaned by its marks once the vector code has stopped.
	minDetour = 2 * stride
)

// cleaner removes escapes and control characters. CR, CRLF and a move to the
// first column become LF.
type cleaner struct {
	// marks has a bit for each byte of the input that may need work.
	marks []uint64
	out   []byte
}

// Clean returns a clean copy of text that need not end a line.
func Clean(text []byte) []byte {
	var c cleaner
	return bytes.TrimSuffix(c.clean(append(slices.Clone(text), '\n')), []byte{'\n'})
}

// clean takes whole lines. It returns src itself if that is clean already.
func (c *cleaner) clean(src []byte) []byte {
	plain := plainPrefix(src)
	rest := src[plain:]
	common := startsWithCommon(rest)
	if !common && !c.mark(rest) {
		return src
	}
	out := c.room(src)
	copy(out, src[:plain])
	if common {
		return out[:plain+c.cleanCommon(out[plain:], rest)]
	}
	return out[:plain+cleanMarked(out[plain:], rest, c.marks)]
}

// cleanCommon cleans text with colour or CRLF into out, and returns how much it wrote. The
// vector code stops at anything else, such as a lone CR, and goes on after a detour.
func (c *cleaner) cleanCommon(out, src []byte) (written int) {
	detour := minDetour
	for len(src) > 0 {
		read, stripped := stripCommon(out[written:], src)
		written += stripped
		src = src[read:]
		if read >= minDetour {
			detour = minDetour
		} else {
			// A progress bar has a lone CR in every line.
			detour *= 2
		}
		lines := firstLines(src, detour)
		c.mark(lines)
		written += cleanMarked(out[written:], lines, c.marks)
		src = src[len(lines):]
	}
	return written
}

// firstLines returns text up to its first LF after size bytes, or all of it.
func firstLines(text []byte, size int) []byte {
	size = min(size, len(text))
	if i := bytes.IndexByte(text[size:], '\n'); i >= 0 {
		return text[:size+i+1]
	}
	return text
}

// mark sets the marks for src, and reports whether there are any.
func (c *cleaner) mark(src []byte) bool {
	words := (len(src) + stride - 1) / stride
	c.marks = slices.Grow(c.marks[:0], words)[:words]
	return mark(src, c.marks)
}

func (c *cleaner) room(src []byte) []byte {
	if len(c.out) < len(src)+stride {
		c.out = make([]byte, len(src)+len(src)/16+stride)
	}
	return c.out
}

func startsWithCommon(src []byte) bool {
	return bytes.ContainsAny(src[:min(len(src), 2*stride)], "\x1b\r")
}

// cleanMarked cleans src into out, and returns how much it wrote.
func cleanMarked(out, src []byte, marks []uint64) int {
	read, written := 0, 0
	for w, word := range marks {
		for ; word != 0; word &= word - 1 {
			at := w*stride + bits.TrailingZeros64(word)
			if at < read {
				continue
			}
			written += copy(out[written:], src[read:at])
			read = at + 1
			switch b := src[at]; {
			case b == esc && src[read] == '[':
				if read = skipSequence(src, read+1, 0x40); src[read-1] == 'G' && movesToStart(src[at+2:read-1]) {
					out[written] = '\n'
					written++
				}
			case b == esc:
				read = skipEscape(src, read)
			case b == '\r' && (read == len(src) || src[read] != '\n'):
				out[written] = '\n'
				written++
			case b == c1Lead && src[read]&0xe0 == 0x80:
				read++
			case b == c1Lead:
				read = at
			}
		}
	}
	return written + copy(out[written:], src[read:])
}

func movesToStart(column []byte) bool {
	return len(column) == 0 || len(column) == 1 && column[0]|1 == '1'
}

// Redraws reports whether text that is not cleaned goes back over itself.
func Redraws(raw []byte) bool {
	hasLoneCR := bytes.Count(raw, []byte("\r")) > bytes.Count(raw, []byte("\r\n"))
	if hasLoneCR || bytes.IndexByte(raw, '\b') >= 0 {
		return true
	}
	for {
		_, sequence, found := bytes.Cut(raw, []byte{esc, '['})
		if !found {
			return false
		}
		raw = bytes.TrimLeftFunc(sequence, isParameter)
		// These move the cursor up or back.
		if len(raw) > 0 && strings.IndexByte("ADFGH", raw[0]) >= 0 {
			return true
		}
	}
}

func isParameter(r rune) bool { return '0' <= r && r <= '9' || r == ';' }

// skipSequence passes the bytes from space up to firstFinal, then one final byte.
func skipSequence(src []byte, i int, firstFinal byte) int {
	for src[i]-' ' < firstFinal-' ' {
		i++
	}
	if src[i]-firstFinal < del-firstFinal {
		i++
	}
	return i
}

// skipEscape passes an escape other than CSI; src[i] follows its ESC.
func skipEscape(src []byte, i int) int {
	switch src[i] {
	case ']', 'P', 'X', '^', '_':
		end := i + bytes.IndexAny(src[i:], "\a\x1b\r\n")
		switch {
		case src[end] == bel:
			return end + 1
		case src[end] == esc && src[end+1] == '\\':
			return end + 2
		}
		// A string that is never closed must not hide the rest of its line.
		return i + 1
	}
	return skipSequence(src, i, '0')
}
