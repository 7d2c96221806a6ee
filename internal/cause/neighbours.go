package cause

import (
	"bytes"
	"slices"

	"evt/internal/line"
)

const (
	maxNeighbours = 8
	maxParagraph  = 4
)

// addNeighbours adds the lines that go on with c's line, or failing that, the
// indented ones that lead up to it.
func (r *reader) addNeighbours(c *candidate, body []byte) {
	head := c.parts[0]
	// The paragraph under a line that opens one belongs to it, indented or not.
	opens, inParagraph := r.k.is(&opening, body), true
	var near []part
	take := func(offset int, text []byte, belongs func(next []byte) bool) bool {
		next := bodyOf(text)
		switch {
		case line.Blank(next):
			inParagraph = inParagraph && len(near) == 0
			return true
		case len(near) == maxNeighbours || !belongs(next) || r.k.is(&harmless, next):
			return false
		case !r.exclude.Match(text) && wordy(next):
			near = append(near, part{TraceLine{Text: text, Role: Filler}, offset})
		}
		return true
	}
	deeper := func(next []byte) bool { return indentOf(next) > indentOf(body) }
	start := head.offset + len(head.Text) + 1
	for offset, text := range line.Forward(r.log[start:r.lineEnd(start+maxNeighbours*shapeReach)]) {
		if !take(start+offset, text, func(next []byte) bool {
			return deeper(next) || r.k.is(&excerpt, next) || opens && inParagraph && len(near) < maxParagraph || margin(next) != "" && margin(next) == margin(body)
		}) {
			break
		}
	}
	if len(near) == 0 {
		skipped := 0
		for offset, text := range line.Backward(r.log[:head.offset]) {
			if skipped++; skipped > 2*maxNeighbours || !take(offset, text, func(next []byte) bool { return deeper(next) || next[0] == '>' }) {
				break
			}
		}
	}
	// Under a heading, the line that sounds most like a failure is the news.
	told := slices.IndexFunc(near, func(p part) bool { _, ok := r.k.signalOf(bodyOf(p.Text)); return ok })
	for i := range near {
		near[i].Detail = i + 1
		if (c.role == heads || opens) && (i == 0 || i == told) {
			near[i].Detail = 0
		}
	}
	c.parts = append(c.parts, near...)
}

// lineEnd returns the offset just past the line that holds offset.
func (r *reader) lineEnd(offset int) int {
	if offset >= len(r.log) {
		return len(r.log)
	}
	return offset + len(r.lineAt(offset)) + 1
}

// margin returns the mark with which some tools start every line of one report.
func margin(body []byte) string {
	for _, mark := range []string{"E  ", "npm ERR! ", "npm error ", "[ERROR] "} {
		if bytes.HasPrefix(body, []byte(mark)) {
			return mark
		}
	}
	return ""
}
