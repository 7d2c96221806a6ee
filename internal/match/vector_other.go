//go:build !amd64 || purego

package match

// Without vector code of our own, one literal is found with bytes.IndexByte,
// and several by the DFA.
const vectorized = false

func skipToRareBytes([]byte, *rareBytes) int { return 0 }

func skipToFingerprint([]byte, *teddyMasks) int { return 0 }
