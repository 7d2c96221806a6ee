package field

import (
	"bytes"
	"slices"

	"evt/internal/text/line"
)

// MaxDocumentBytes is the most that is read as one JSON document.
const MaxDocumentBytes = 64 << 20

// A Document holds back the lines of a probe's answer or of a message for as long
// as they may be one JSON value, which conditions then test as a whole.
type Document struct {
	checker Checker
	held    [][]byte
	size    int
	// refused says that the text has turned out to be something else.
	refused bool
}

// Hold takes a block of lines. Once the text cannot be a document it returns
// false, and the caller goes on with Release and then with that block.
func (d *Document) Hold(block []byte) bool {
	if d.refused || d.TooLong() {
		d.refused = true
		return false
	}
	rest := block[d.checker.Take(block):]
	if d.checker.Broken() || !line.Blank(rest) {
		d.refused = true
		return false
	}
	d.held = append(d.held, slices.Clone(block))
	d.size += len(block)
	return true
}

// TooLong reports that the limit was reached.
func (d *Document) TooLong() bool { return d.size >= MaxDocumentBytes }

// OneLine returns the held text on one line, or nil unless it is a whole value of several lines.
func (d *Document) OneLine() []byte {
	if d.refused || !d.checker.Whole() {
		return nil
	}
	whole := slices.Concat(d.held...)
	if !bytes.Contains(bytes.TrimSpace(whole), []byte("\n")) {
		return nil
	}
	var joined []byte
	for _, text := range line.Forward(whole) {
		joined = append(joined, bytes.TrimSpace(text)...)
	}
	return joined
}

// Release returns the held blocks, once.
func (d *Document) Release() [][]byte {
	held := d.held
	d.held = nil
	return held
}
