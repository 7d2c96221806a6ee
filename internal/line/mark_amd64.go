//go:build !purego

package line

import "golang.org/x/sys/cpu"

func markWords(src []byte, marks []uint64) bool {
	if cpu.X86.HasAVX2 {
		return markWordsAVX2(src, marks) != 0
	}
	return markWordsPortable(src, marks)
}

// markWordsAVX2 returns the union of the marks. len(src) is stride*len(marks).
//
//go:noescape
func markWordsAVX2(src []byte, marks []uint64) uint64
