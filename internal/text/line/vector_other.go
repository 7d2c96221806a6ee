//go:build !amd64 || purego

package line

func markWords(src []byte, marks []uint64) bool { return markWordsPortable(src, marks) }

func plainPrefix(src []byte) int { return plainPrefixPortable(src) }

func stripCommon(_, _ []byte) (read, written int) { return 0, 0 }
