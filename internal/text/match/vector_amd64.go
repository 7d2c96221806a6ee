//go:build !purego

package match

import "golang.org/x/sys/cpu"

const vectorBytes = 32

var vectorized = cpu.X86.HasAVX2

// skipToRareBytes returns an offset before which the rare bytes are never all
// in place. It stops where they are, or short of the end of text.
func skipToRareBytes(text []byte, rare *rareBytes) int {
	if !vectorized {
		return 0
	}
	return skipToRareBytesAVX2(text, len(text)-maxLiteralBytes-2*vectorBytes, rare)
}

// skipToFingerprint is skipToRareBytes for Teddy, which only runs when vectorized.
func skipToFingerprint(text []byte, masks *teddyMasks) int {
	return skipToFingerprintAVX2(text, len(text)-(fingerprintBytes-1)-vectorBytes, masks)
}

// In both, last is the greatest offset at which a round of loads stays in text.

//go:noescape
func skipToRareBytesAVX2(text []byte, last int, rare *rareBytes) int

//go:noescape
func skipToFingerprintAVX2(text []byte, last int, masks *teddyMasks) int
