package scan

import (
	"bytes"
	"iter"
	"slices"

	"evt/batch"
	"evt/internal/line"
)

// HistoryBytes is how much of a stream's latest text is there to explain a
// failure, and to serve as context.
const HistoryBytes = 4 << 20

// history is the latest lines of a stream, in chunks that are used again.
type history struct {
	// Each chunk holds whole lines; together they are the last size bytes.
	chunks [][]byte
	size   int
}

func (h *history) add(block []byte) {
	if len(block) == 0 {
		return
	}
	huge := len(block) > HistoryBytes
	if huge {
		block = block[len(block)-HistoryBytes:]
	}
	h.size += len(block)
	if n := len(h.chunks) - 1; n >= 0 && len(h.chunks[n])+len(block) <= line.BlockSize {
		h.chunks[n] = append(h.chunks[n], block...)
		return
	}
	var chunk []byte
	for len(h.chunks) > 0 && h.size-len(h.chunks[0]) >= HistoryBytes {
		chunk, h.size = h.chunks[0][:0], h.size-len(h.chunks[0])
		h.chunks = slices.Delete(h.chunks, 0, 1)
	}
	// A chunk that once held a huge line must not keep its size for good.
	if cap(chunk) > 2*max(len(block), line.BlockSize) {
		chunk = nil
	}
	chunk = append(chunk, block...)
	if huge && bytes.IndexByte(chunk, '\n') >= len(batch.Ellipsis) {
		copy(chunk, batch.Ellipsis)
	}
	h.chunks = append(h.chunks, chunk)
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
