//go:build !purego

package match

import "golang.org/x/sys/cpu"

var vectorized = cpu.X86.HasAVX2

// skipToPair returns an offset before which first is never followed by second
// at distance gap. It stops at such a pair, or short of the end of text.
func skipToPair(text []byte, first, second byte, gap int) int {
	if !vectorized {
		return 0
	}
	return skipToPairAVX2(text, len(text)-gap-2*vectorBytes, gap, first, second)
}

// skipToFingerprint is skipToPair for Teddy, which only runs when vectorized.
func skipToFingerprint(text []byte, masks *teddyMasks) int {
	return skipToFingerprintAVX2(text, len(text)-(fingerprintBytes-1)-vectorBytes, masks)
}

// In both, last is the greatest offset at which a round of loads stays in text.

//go:noescape
func skipToPairAVX2(text []byte, last, gap int, first, second byte) int

//go:noescape
func skipToFingerprintAVX2(text []byte, last int, masks *teddyMasks) int
