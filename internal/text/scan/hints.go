package scan

import (
	"bytes"
	"unicode/utf8"

	"evt/internal/text/match"
)

// minHintedHits is how many hits make one search for traces cheaper than a search in each line.
const minHintedHits = 4

// traceHints knows which selected lines of a block cannot bring a trace. The
// matcher reads many lines at once several times faster than one line at a time.
type traceHints struct {
	// searched says that starts is valid for the block in hand.
	searched bool
	// starts has the offset of each line that may start a trace, among the hits and the lines after them.
	starts []int
	// passed counts those that are before the line last asked about.
	passed int

	// gathered is those lines side by side, and pieces says where each run of them came from.
	gathered []byte
	pieces   []piece
}

type piece struct{ inBlock, inGathered int }

func (h *traceHints) search(rules *Rules, block []byte, hits []match.Span) {
	h.starts = h.starts[:0]
	h.passed = 0
	h.searched = rules.Traces && rules.Before+rules.After == 0 && (rules.All || len(hits) >= minHintedHits)
	if !h.searched {
		return
	}
	h.pieces = append(h.pieces[:0], piece{})
	text := block
	if !rules.All && !mostlyHits(block, hits) {
		text = h.gather(rules, block, hits)
	}
	pieces := h.pieces
	for _, span := range rules.Formats.TraceHints().Lines(text) {
		for len(pieces) > 1 && pieces[1].inGathered <= span.Start {
			pieces = pieces[1:]
		}
		h.starts = append(h.starts, pieces[0].inBlock+span.Start-pieces[0].inGathered)
	}
}

// mostlyHits reports a block of which gathering would leave out too little to pay for itself.
func mostlyHits(block []byte, hits []match.Span) bool {
	size := 0
	for _, hit := range hits {
		size += hit.End - hit.Start
	}
	return size > len(block)/2
}

// gather copies each hit, with the lines up to the next that is not ignored.
func (h *traceHints) gather(rules *Rules, block []byte, hits []match.Span) []byte {
	// The room that a huge line took is not kept.
	if cap(h.gathered) > 4*len(block) {
		h.gathered = nil
	}
	h.gathered = h.gathered[:0]
	copied := 0
	for _, hit := range hits {
		// A hit inside the last run, and not its last line, is an ignored one.
		if hit.End+1 < copied {
			continue
		}
		if hit.Start > copied {
			h.pieces = append(h.pieces, piece{inBlock: hit.Start, inGathered: len(h.gathered)})
			copied = hit.Start
		}
		end := len(block)
		if next := nextLine(rules, block, hit.End); next >= 0 {
			end = next + bytes.IndexByte(block[next:], '\n') + 1
		}
		h.gathered = append(h.gathered, block[copied:end]...)
		copied = end
	}
	return h.gathered
}

// ruleOutTrace reports that no trace starts in the selected line block[start:end], nor
// in the next that is not ignored. Lines must be asked about in their order.
func (h *traceHints) ruleOutTrace(rules *Rules, block []byte, start, end int) bool {
	if !h.searched {
		return false
	}
	for h.passed < len(h.starts) && h.starts[h.passed] < start {
		h.passed++
	}
	next := nextLine(rules, block, end)
	return next >= 0 && (h.passed == len(h.starts) || h.starts[h.passed] > next)
}

// nextLine returns where the first line that is not ignored starts after the LF at block[end], or -1.
func nextLine(rules *Rules, block []byte, end int) int {
	for start := end + 1; start < len(block); {
		rest := block[start:]
		// Most lines show by their first byte that they are not blank.
		if rules.exclude == nil && rest[0] > ' ' && rest[0] < utf8.RuneSelf {
			return start
		}
		size := bytes.IndexByte(rest, '\n')
		if !rules.Ignores(rest[:size]) {
			return start
		}
		start += size + 1
	}
	return -1
}
