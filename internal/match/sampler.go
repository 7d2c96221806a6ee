package match

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	// minSampled is the shortest literal for which sampling beats the DFA.
	minSampled = 3
	// maxSharers is how many literals with the same gram are checked one by one.
	maxSharers   = 8
	maxTableBits = 20
	hashFactor   = 0x9e3779b97f4a7c15
)

// A sampler finds any number of literals in plain Go. It looks up a few bytes, a
// gram, at every stride-th place: each literal has stride grams in the table, so
// one of them is hit wherever it stands.
type sampler struct {
	stride     int
	mask, fold uint64
	// table has a byte for each hash of a gram, which is its top bits.
	table *[1 << maxTableBits]byte
	shift uint
	grams map[uint64][]anchored
	// crowded says that some hits are not checked.
	crowded bool
}

func newSampler(literals []literal) *sampler {
	shortest := len(slices.MinFunc(literals, func(a, b literal) int { return len(a) - len(b) }))
	if shortest < minSampled {
		return nil
	}
	size := max(minSampled, min(shortest-1, 4))
	if len(literals) > maxLiterals {
		size = max(size, min(shortest-2, 6))
	}
	s := &sampler{stride: shortest - size + 1, mask: 1<<(8*size) - 1, grams: map[uint64][]anchored{}}
	if slices.ContainsFunc(literals, literal.folds) {
		s.fold = caseBit * 0x0101010101010101
	}
	tableBits := min(max(bits.Len(uint(len(literals)*s.stride))+5, 14), maxTableBits)
	s.table, s.shift = new([1 << maxTableBits]byte), uint(64-tableBits)
	for _, l := range literals {
		first := l.rarestGrams(size, s.stride)
		for offset := first; offset < first+s.stride; offset++ {
			var text [8]byte
			for i, c := range l[offset : offset+size] {
				text[i] = c.value
			}
			gram := s.gramOf(text[:])
			s.table[gram*hashFactor>>s.shift], s.grams[gram] = 1, append(s.grams[gram], anchored{l, offset})
			s.crowded = s.crowded || len(s.grams[gram]) > maxSharers
		}
	}
	return s
}

// rarestGrams returns where the run of count grams starts that text has least often.
func (l literal) rarestGrams(size, count int) (best int) {
	least := float64(count)
	for first := 0; first+count+size-1 <= len(l); first++ {
		sum := 0.0
		for offset := first; offset < first+count; offset++ {
			sum += l[offset : offset+size].frequency()
		}
		if sum < least {
			best, least = first, sum
		}
	}
	return best
}

func (s *sampler) gramOf(text []byte) uint64 {
	return (binary.LittleEndian.Uint64(text) | s.fold) & s.mask
}

// next is prefilter.next.
func (s *sampler) next(block []byte, from int) (found int, sure bool) {
	for at := s.skip(block, from); at < len(block); at = s.skip(block, at+s.stride) {
		var text [8]byte
		copy(text[:], block[at:])
		if gram := s.gramOf(text[:]); s.table[gram*hashFactor>>s.shift] != 0 {
			sharers := s.grams[gram]
			return at, len(sharers) > maxSharers || slices.ContainsFunc(sharers, func(a anchored) bool { return a.at(block, at) })
		}
	}
	return -1, false
}

// skip passes the places from at on whose grams are not in the table, but stops
// short of the end of block.
func (s *sampler) skip(block []byte, at int) int {
	table, stride, mask, fold, shift := s.table, s.stride, s.mask, s.fold, s.shift&63
	// Bounds checks would double the time; the loops' conditions stand in for them.
	start := unsafe.Pointer(unsafe.SliceData(block))
	listed := func(at int) byte {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(start, at))[:])
		return table[(word|fold)&mask*hashFactor>>shift&(1<<maxTableBits-1)]
	}
	for last := len(block) - 8 - 3*stride; at <= last && listed(at)|listed(at+stride)|listed(at+2*stride)|listed(at+3*stride) == 0; {
		at += 4 * stride
	}
	for at+8 <= len(block) && listed(at) == 0 {
		at += stride
	}
	return at
}
