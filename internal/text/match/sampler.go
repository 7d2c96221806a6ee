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
	// maxSharers is how many literals in one slot are checked one by one.
	maxSharers   = 16
	maxTableBits = 20
	// sparseness is the bits by which the table outnumbers its grams: 1 in 32 lookups is a false alarm, at worst.
	sparseness = 5
	hashFactor = 0x9e3779b97f4a7c15
)

// A sampler finds any number of literals in plain Go. It looks up a few bytes, a
// gram, at every stride-th place: each literal has stride grams in the table, so
// one of them is hit wherever it stands.
type sampler struct {
	stride int
	// mask keeps the bytes of a gram, less their case if any literal ignores that.
	mask uint64
	// table has a byte for each hash of a gram, which is its top bits.
	table []byte
	shift uint
	// slots has the literals behind the grams, by fewer bits of the same hash.
	slots     [][]sampled
	slotShift uint
	// crowded says that some hits are not checked.
	crowded bool
}

// A sampled literal is found by its gram at offset.
type sampled struct {
	gram uint64
	anchored
}

func newSampler(literals []literal) *sampler {
	shortest := len(slices.MinFunc(literals, func(a, b literal) int { return len(a) - len(b) }))
	if shortest < minSampled {
		return nil
	}
	// A longer gram gives fewer false alarms, which many literals need, and a shorter one a longer stride.
	longest := 4
	if len(literals) > maxLiterals {
		longest = 6
	}
	size := max(minSampled, min(shortest-2, longest))
	s := &sampler{stride: shortest - size + 1, mask: 1<<(8*size) - 1}
	if slices.ContainsFunc(literals, literal.folds) {
		s.mask &^= caseBit * 0x0101010101010101
	}
	tableBits := min(max(bits.Len(uint(len(literals)*s.stride))+sparseness, 14), maxTableBits)
	s.table = make([]byte, 1<<tableBits)
	s.shift = uint(64 - tableBits)
	s.slots = make([][]sampled, 1<<(tableBits-sparseness))
	s.slotShift = s.shift + sparseness
	for _, l := range literals {
		first := l.rarestGrams(size, s.stride)
		for offset := first; offset < first+s.stride; offset++ {
			var text [8]byte
			for i, c := range l[offset : offset+size] {
				text[i] = c.value
			}
			s.add(sampled{s.gramOf(text[:]), anchored{l, offset}})
		}
	}
	return s
}

func (s *sampler) add(l sampled) {
	hash := l.gram * hashFactor
	s.table[hash>>s.shift] = 1
	slot := &s.slots[hash>>s.slotShift]
	*slot = append(*slot, l)
	s.crowded = s.crowded || len(*slot) > maxSharers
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
	if len(text) < 8 {
		var padded [8]byte
		copy(padded[:], text)
		return binary.LittleEndian.Uint64(padded[:]) & s.mask
	}
	return binary.LittleEndian.Uint64(text) & s.mask
}

// next is prefilter.next.
func (s *sampler) next(block []byte, from int) (found int, sure bool) {
	for at := s.skip(block, from); at < len(block); at = s.skip(block, at+s.stride) {
		gram := s.gramOf(block[at:])
		sharers := s.slots[gram*hashFactor>>s.slotShift]
		if len(sharers) > maxSharers {
			return at, true
		}
		listed := false
		for i := range sharers {
			if sharers[i].gram != gram {
				continue
			}
			if sharers[i].at(block, at) {
				return at, true
			}
			listed = true
		}
		if listed {
			return at, false
		}
	}
	return -1, false
}

// skip passes the places from at on whose grams are not in the table, but stops
// short of the end of block.
func (s *sampler) skip(block []byte, at int) int {
	stride, mask, shift := s.stride, s.mask, s.shift&63
	// Bounds checks would double the time. The loops' conditions stand in for them
	// in block, and the shift leaves no index that is not in the table.
	start := unsafe.Pointer(unsafe.SliceData(block))
	table := unsafe.Pointer(unsafe.SliceData(s.table))
	listed := func(at int) byte {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(start, at))[:])
		return *(*byte)(unsafe.Add(table, word&mask*hashFactor>>shift))
	}
	for last := len(block) - 8 - 3*stride; at <= last && listed(at)|listed(at+stride)|listed(at+2*stride)|listed(at+3*stride) == 0; {
		at += 4 * stride
	}
	for at+8 <= len(block) && listed(at) == 0 {
		at += stride
	}
	return at
}
