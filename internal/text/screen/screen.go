// Package screen turns output into the lines that a terminal would be left with:
// clean text, with a progress bar as its last frame.
package screen

import (
	"bytes"

	"evt/internal/text/line"
)

// cursorUp ends each frame of an inner bar of tqdm, which then goes down a line again.
const cursorUp = "\x1b[A"

// Lines takes output in pieces. Its zero value is ready for use.
type Lines struct {
	// frame is the last frame so far of a line that has not ended.
	frame []byte
	// movedUp says that the next line end only takes the cursor back to this line.
	movedUp bool
}

// Add passes on the lines that text ends, without their line ends. They are borrowed.
func (l *Lines) Add(text line.Text, take func(line []byte)) {
	if len(l.frame) == 0 && bytes.Equal(text.Raw, text.Block) {
		for _, plain := range line.Forward(text.Block) {
			take(plain)
		}
		return
	}
	for raw := range bytes.Lines(text.Raw) {
		l.frame = l.with(raw)
		content, ended := bytes.CutSuffix(raw, []byte{'\n'})
		content = bytes.TrimRight(content, "\r")
		if len(content) > 0 {
			l.movedUp = bytes.HasSuffix(content, []byte(cursorUp))
		}
		switch {
		case ended && l.movedUp:
			l.movedUp = false
		case ended:
			take(l.frame)
			l.frame = nil
		}
	}
}

// Current returns the line that has not ended, given its last piece, which is not cleaned.
func (l *Lines) Current(unfinished []byte) []byte { return l.with(unfinished) }

// Redrawn reports that the line which has not ended has had more than one frame.
func (l *Lines) Redrawn() bool { return len(l.frame) > 0 }

// with returns the last frame that is not blank, of raw or else from before it.
func (l *Lines) with(raw []byte) []byte {
	frames := append(line.Clean(bytes.TrimSuffix(raw, []byte{'\n'})), '\n')
	for _, frame := range line.Backward(frames) {
		if !line.Blank(frame) {
			return frame
		}
	}
	return l.frame
}
