//go:build !purego

package line

import "golang.org/x/sys/cpu"

func markWords(src []byte, marks []uint64) bool {
	if cpu.X86.HasAVX2 {
		return markWordsAVX2(src, marks) != 0
	}
	return markWordsPortable(src, marks)
}

// plainPrefix returns how much of src is known to be ordinary ASCII. Most blocks
// are, and this test costs half as much as marking.
func plainPrefix(src []byte) int {
	if cpu.X86.HasAVX2 {
		return plainPrefixAVX2(src)
	}
	return plainPrefixPortable(src)
}

// stripCommon cleans the start of src into dst, which has a stride to spare, for
// as long as there is nothing to remove but colour codes and the CR of CRLF.
func stripCommon(dst, src []byte) (read, written int) {
	if !cpu.X86.HasAVX2 {
		return 0, 0
	}
	return stripCommonAVX2(dst, src, &squeezes)
}

// squeezes[keep] is the shuffle that moves the kept ones of eight bytes to the
// front. A shuffle reads 16 bytes, hence the extra entry.
var squeezes = func() (table [257][8]byte) {
	for keep := range 256 {
		kept := table[keep][:0]
		for i := range byte(8) {
			if keep>>i&1 == 1 {
				kept = append(kept, i)
			}
		}
	}
	return table
}()

// markWordsAVX2 returns the union of the marks. len(src) is stride*len(marks).
//
//go:noescape
func markWordsAVX2(src []byte, marks []uint64) uint64

//go:noescape
func plainPrefixAVX2(src []byte) int

//go:noescape
func stripCommonAVX2(dst, src []byte, squeezes *[257][8]byte) (read, written int)
