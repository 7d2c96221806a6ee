//go:build !amd64 || purego

package line

func markWords(src []byte, marks []uint64) bool { return markWordsPortable(src, marks) }

func plainPrefix([]byte) int { return 0 }

func stripCommon(_, _ []byte) (read, written int) { return 0, 0 }
