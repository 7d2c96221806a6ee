package line

import (
	"bytes"
	"slices"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder applies a stream's byte order mark.
type decoder struct {
	override transform.Transformer
	// raw is input that override has not consumed.
	raw     []byte
	started bool
	// plain means there was no mark, so the bytes need not pass through here.
	plain bool
	// dropsMark says that the stream is UTF-8 whatever its mark says.
	dropsMark bool
}

var marks = []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}

// unmarked is the identity transform; being called is its message.
type unmarked struct {
	transform.NopResetter
	chosen *bool
}

func (u unmarked) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	*u.chosen = true
	return transform.Nop.Transform(dst, src, atEOF)
}

// decode appends src to dst as UTF-8. src may lie in dst's spare capacity.
func (d *decoder) decode(dst, src []byte, atEOF bool) []byte {
	d.raw = append(d.raw, src...)
	if d.dropsMark {
		return d.dropMark(dst, atEOF)
	}
	if d.override == nil {
		d.override = unicode.BOMOverride(unmarked{chosen: &d.plain})
	}
	// BOMOverride waits for three bytes, which would hold back a shorter line.
	if !d.started && len(d.raw) < 3 && bytes.ContainsAny(d.raw, "\r\n") {
		atEOF = true
	}
	dst = slices.Grow(dst, len(d.raw)*3/2+4)
	// The only possible error is ErrShortSrc: the rest waits in raw.
	nDst, nSrc, _ := d.override.Transform(dst[len(dst):cap(dst)], d.raw, atEOF)
	d.started = d.started || nSrc > 0
	d.raw = d.raw[:copy(d.raw, d.raw[nSrc:])]
	return dst[:len(dst)+nDst]
}

// dropMark appends the stream's first bytes to dst, once it shows whether they start with a mark.
func (d *decoder) dropMark(dst []byte, atEOF bool) []byte {
	for _, mark := range marks {
		if rest, found := bytes.CutPrefix(d.raw, []byte(mark)); found {
			d.raw = rest
			break
		}
		if !atEOF && bytes.HasPrefix([]byte(mark), d.raw) {
			return dst
		}
	}
	dst = append(dst, d.raw...)
	d.raw = nil
	d.plain = true
	return dst
}

// encodedLength counts the input bytes behind text, and those not yet decoded.
func (d *decoder) encodedLength(text []byte) int {
	if d.plain || !d.started || !d.wide() {
		return len(text) + len(d.raw)
	}
	length := len(d.raw)
	for _, r := range string(text) {
		length += 2 * utf16.RuneLen(r)
	}
	return length
}

// wide reports UTF-16, where one byte alone decodes to nothing.
func (d *decoder) wide() bool {
	n, _, _ := d.override.Transform(make([]byte, 4), []byte{'\n'}, false)
	return n == 0
}
