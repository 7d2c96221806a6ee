package match

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
)

const (
	buckets = 8
	// fingerprintBytes is how many neighbouring bytes Teddy compares.
	fingerprintBytes = 5
)

// An anchored literal is found by its bytes from offset on.
type anchored struct {
	literal literal
	offset  int
}

func (a anchored) at(block []byte, position int) bool {
	return position >= a.offset && a.literal.prefixOf(block[position-a.offset:])
}

func (a anchored) fingerprint() literal {
	return a.literal[a.offset:min(len(a.literal), a.offset+fingerprintBytes)]
}

// teddyMasks gives, for each byte of a fingerprint, the buckets that allow a
// low nibble ([0]) and a high nibble ([1]). A vector shuffle looks up 32 at once.
type teddyMasks [fingerprintBytes][2][16]byte

// rareBytes are three bytes of a literal, the rarest first. With two, logs give
// a false alarm every few lines.
type rareBytes [3]struct {
	offset int
	value  byte
}

// prefilter finds places where one of some literals may stand. Vector code finds
// one by its rarest bytes and a few by the Teddy algorithm; a sampler does the rest.
type prefilter struct {
	single anchored
	rare   rareBytes

	masks   *teddyMasks
	buckets [buckets][]anchored

	sampler *sampler

	oddFolds []rune
	// decides says that a line which surely holds a literal matches.
	decides bool
}

// newPrefilter returns nil where the DFA alone is the better choice.
func newPrefilter(patterns []Pattern) (p *prefilter) {
	var e extractor
	needed := e.required(patterns)
	literals := needed.literals
	single := len(literals) == 1 && !literals[0].folds()
	switch {
	case len(literals) == 0:
		return nil
	case single && (vectorized || len(literals[0]) <= minSampled):
		p = newSingle(literals[0])
	case vectorized && len(literals) <= maxLiterals:
		p = newTeddy(literals)
	default:
		if p = (&prefilter{sampler: newSampler(literals)}); p.sampler == nil {
			return nil
		}
		needed.exact = needed.exact && !p.sampler.crowded
	}
	p.oddFolds, p.decides = e.oddFolds, needed.exact
	return p
}

// suits reports that every match in block holds one of the literals.
func (p *prefilter) suits(block []byte) bool {
	return !slices.ContainsFunc(p.oddFolds, func(r rune) bool { return bytes.Contains(block, []byte(string(r))) })
}

func newSingle(l literal) *prefilter {
	order := make([]int, len(l))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(l[a].frequency(), l[b].frequency()) })
	p := &prefilter{single: anchored{l, order[0]}}
	for i := range p.rare {
		offset := order[min(i, len(l)-1)]
		p.rare[i].offset, p.rare[i].value = offset, l[offset].value
	}
	return p
}

func newTeddy(literals []literal) *prefilter {
	anchors := make([]anchored, len(literals))
	for i, l := range literals {
		anchors[i] = anchored{l, 0}
		for offset := 1; offset+fingerprintBytes <= len(l); offset++ {
			if next := (anchored{l, offset}); next.fingerprint().frequency() < anchors[i].fingerprint().frequency() {
				anchors[i] = next
			}
		}
	}
	// Similar fingerprints share a bucket with the fewest false alarms.
	slices.SortFunc(anchors, func(a, b anchored) int {
		return slices.CompareFunc(a.fingerprint(), b.fingerprint(), func(x, y cell) int { return cmp.Compare(x.value, y.value) })
	})
	p := &prefilter{masks: new(teddyMasks)}
	for i, a := range anchors {
		bucket := i * buckets / len(anchors)
		p.buckets[bucket] = append(p.buckets[bucket], a)
		p.masks.allow(a.fingerprint(), 1<<bucket)
	}
	return p
}

func (m *teddyMasks) allow(fingerprint literal, bucketBit byte) {
	for i := range m {
		for nibble := range byte(16) {
			short := i >= len(fingerprint)
			if short || nibble == fingerprint[i].value&0xf {
				m[i][0][nibble] |= bucketBit
			}
			if short || nibble|fingerprint[i].fold>>4 == fingerprint[i].value>>4 {
				m[i][1][nibble] |= bucketBit
			}
		}
	}
}

// lookup returns the buckets whose fingerprints may start text.
func (m *teddyMasks) lookup(text []byte) byte {
	allowed := byte(0xff)
	for i, b := range text[:min(len(text), fingerprintBytes)] {
		allowed &= m[i][0][b&0xf] & m[i][1][b>>4]
	}
	return allowed
}

// next returns the first candidate at or after from, or -1, and whether a
// whole literal stands there.
func (p *prefilter) next(block []byte, from int) (found int, sure bool) {
	if p.sampler != nil {
		return p.sampler.next(block, from)
	}
	if p.masks != nil {
		return p.nextTeddy(block, from)
	}
	if skipped := skipToRareBytes(block[from:], &p.rare); skipped > 0 {
		from += skipped + p.single.offset
	}
	i := bytes.IndexByte(block[from:], p.rare[0].value)
	if i < 0 {
		return -1, false
	}
	return from + i, p.single.at(block, from+i)
}

func (p *prefilter) nextTeddy(block []byte, from int) (found int, sure bool) {
	for at := from + skipToFingerprint(block[from:], p.masks); at < len(block); at++ {
		allowed := p.masks.lookup(block[at:])
		if allowed == 0 {
			continue
		}
		for ; allowed != 0; allowed &= allowed - 1 {
			for _, a := range p.buckets[bits.TrailingZeros8(allowed)] {
				if a.at(block, at) {
					return at, true
				}
			}
		}
		return at, false
	}
	return -1, false
}
