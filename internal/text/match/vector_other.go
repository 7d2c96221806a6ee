//go:build !amd64 || purego

package match

// Without vector code of our own, literals are found by the sampler.
const vectorized = false

func skipToRareBytes([]byte, *rareBytes) int { return 0 }

func skipToFingerprint([]byte, *teddyMasks) int { return 0 }
