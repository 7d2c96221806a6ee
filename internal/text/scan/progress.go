package scan

import (
	"bytes"

	"evt/internal/text/kind"
	"evt/internal/text/line"
)

// progress remembers what a stream last drew, to tell new text from a repeat.
type progress struct {
	// frame hashes the last line or piece of one.
	frame kind.Kind
	// picture hashes all frames of the last text, for a display of several lines.
	picture kind.Kind
}

// advances reports whether new text is more than excluded lines, or a
// progress bar that is redrawn as it was.
func (p *progress) advances(text line.Text, rules *Rules) bool {
	unfinished := text.Unfinished[max(0, len(text.Unfinished)-unfinishedBytes):]
	tail := line.Clean(unfinished)
	if line.Redraws(text.Raw) || line.Redraws(unfinished) {
		// Of an unfinished line, only the last frame is new.
		lastFrame := tail[bytes.LastIndexByte(tail, '\n')+1:]
		return p.redrawDiffers(rules, text.Block, append(lastFrame, '\n'))
	}
	p.frame = kind.Exact(bytes.TrimSpace(tail))
	p.picture = 0
	for _, l := range line.Forward(text.Block) {
		if !rules.Ignores(l) {
			return true
		}
	}
	onlyBlank := line.Blank(text.Block) && line.Blank(tail)
	return onlyBlank || !rules.Ignores(tail)
}

func (p *progress) redrawDiffers(rules *Rules, blocks ...[]byte) bool {
	var picture kind.Kind
	newFrame := false
	for _, block := range blocks {
		for _, l := range line.Forward(block) {
			if rules.Ignores(l) {
				continue
			}
			frame := kind.Exact(bytes.TrimSpace(l))
			newFrame = newFrame || frame != p.frame
			picture = picture.Then(frame)
			p.frame = frame
		}
	}
	newPicture := picture != p.picture
	p.picture = picture
	return newFrame && newPicture
}
