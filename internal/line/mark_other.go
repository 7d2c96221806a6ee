//go:build !amd64 || purego

package line

func markWords(src []byte, marks []uint64) bool { return markWordsPortable(src, marks) }
