package line

import "encoding/binary"

// Multiplied by ones, a byte fills a register; low is all but each top bit.
const (
	ones = 0x0101010101010101
	low  = 0x7f * ones
)

// mark sets one bit in marks for each byte of src that is a control character
// other than tab and LF, or may start one. It reports whether it set any.
func mark(src []byte, marks []uint64) bool {
	whole := len(src) / stride
	found := markWords(src[:whole*stride], marks[:whole])
	if rest := src[whole*stride:]; len(rest) > 0 {
		var padded [stride]byte
		copy(padded[:], rest)
		markWordsPortable(padded[:], marks[whole:])
		marks[whole] &= 1<<len(rest) - 1
		found = found || marks[whole] != 0
	}
	return found
}

// markWordsPortable tests eight bytes at a time in an ordinary register. It does not
// branch on what it finds, since a log with CRLF or colour has a mark every few words.
func markWordsPortable(src []byte, marks []uint64) bool {
	var all uint64
	for w := range marks {
		chunk := (*[stride]byte)(src[w*stride:])
		var topBits uint64
		controls := func(i int) uint64 {
			x := binary.LittleEndian.Uint64(chunk[i:])
			topBits |= x
			return gatherTopBits(unusual(x&low)&^x) << i
		}
		word := controls(0) | controls(8) | controls(16) | controls(24) | controls(32) | controls(40) | controls(48) | controls(56)
		if topBits&^low != 0 {
			word |= markC1Leads(chunk)
		}
		marks[w] = word
		all |= word
	}
	return all != 0
}

func markC1Leads(chunk *[stride]byte) (word uint64) {
	for i := stride - 8; i >= 0; i -= 8 {
		x := binary.LittleEndian.Uint64(chunk[i:]) ^ c1Lead*ones
		zeroBytes := ^(x&low + low | x)
		word = word<<8 | gatherTopBits(zeroBytes)
	}
	return word
}

// gatherTopBits returns the top bit of each byte, the first byte's lowest.
func gatherTopBits(x uint64) uint64 { return x &^ low * 0x0002040810204081 >> 56 }

// unusual sets the top bit of some byte, unless all eight are printable ASCII, tab or LF.
// If all are ASCII, it sets it in just those that are not.
func unusual(x uint64) uint64 {
	// Adding 0x80-n sets the top bit of each ASCII byte from n up.
	return x | ^((x + (0x80-'\t')*ones) ^ (x + (0x80-'\v')*ones) ^ (x + (0x80-' ')*ones) ^ (x + (0x80-del)*ones))
}

func plainPrefixPortable(src []byte) (plain int) {
	for ; plain+stride <= len(src); plain += stride {
		chunk := (*[stride]byte)(src[plain:])
		at := func(i int) uint64 { return unusual(binary.LittleEndian.Uint64(chunk[i:])) }
		if (at(0)|at(8)|at(16)|at(24)|at(32)|at(40)|at(48)|at(56))&^low != 0 {
			break
		}
	}
	return plain
}
