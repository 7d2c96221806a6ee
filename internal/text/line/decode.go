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
}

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
	if d.override == nil {
		d.override = unicode.BOMOverride(unmarked{chosen: &d.plain})
	}
	d.raw = append(d.raw, src...)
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
