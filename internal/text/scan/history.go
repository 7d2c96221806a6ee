package scan

import (
	"bytes"
	"iter"
	"slices"

	"evt/internal/text/line"
	"evt/internal/text/spell"
)

// HistoryBytes is the most of a stream's latest text that is kept, to explain a
// failure and to serve as context.
const HistoryBytes = 4 << 20

// history is the latest lines of a stream, in chunks that are used again.
type history struct {
	// Each chunk holds whole lines; together they are the last size bytes, which
	// are at most a chunk more than limit.
	chunks      [][]byte
	size, limit int
}

func (h *history) chunkBytes() int { return min(line.BlockSize, h.limit/8) }

func (h *history) add(block []byte) {
	if len(block) > h.limit {
		h.keepEnd(block)
		return
	}
	if len(block) == 0 {
		return
	}
	h.size += len(block)
	if last := len(h.chunks) - 1; last >= 0 && len(h.chunks[last])+len(block) <= h.chunkBytes() {
		h.chunks[last] = append(h.chunks[last], block...)
		return
	}
	var chunk []byte
	for len(h.chunks) > 0 && h.size-len(h.chunks[0]) >= h.limit {
		chunk = h.chunks[0][:0]
		h.size -= len(h.chunks[0])
		h.chunks = slices.Delete(h.chunks, 0, 1)
	}
	// A chunk that once held a huge line must not keep its size for good.
	if cap(chunk) > 2*max(len(block), h.chunkBytes()) {
		chunk = nil
	}
	h.chunks = append(h.chunks, append(chunk, block...))
}

// keepEnd replaces the history with the end of a text that is over the limit.
func (h *history) keepEnd(text []byte) {
	var chunk []byte
	if len(h.chunks) > 0 && cap(h.chunks[0]) <= 2*h.limit {
		chunk = h.chunks[0][:0]
	}
	text = text[len(text)-h.limit:]
	if first := bytes.IndexByte(text, '\n') + 1; first < len(text)/2 {
		chunk = append(chunk, text[first:]...)
	} else {
		chunk = append(chunk, text...)
		copy(chunk, spell.Ellipsis)
	}
	h.chunks = [][]byte{chunk}
	h.size = len(chunk)
}

func (h *history) shrink(limit int) {
	h.limit = limit
	if h.size > limit {
		h.keepEnd(slices.Concat(h.chunks...))
	}
}

// lastChunks returns the fewest chunks that hold the last size bytes.
func (h *history) lastChunks(size int) [][]byte {
	first := len(h.chunks)
	for first > 0 && size > 0 {
		first--
		size -= len(h.chunks[first])
	}
	return h.chunks[first:]
}

// backward yields the lines of the history and then block, last first, each
// with its offset from the start of block.
func (h *history) backward(block []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		base := 0
		for i := len(h.chunks); ; i-- {
			for offset, text := range line.Backward(block) {
				if !yield(base+offset, text) {
					return
				}
			}
			if i == 0 {
				return
			}
			block = h.chunks[i-1]
			base -= len(block)
		}
	}
}
