//go:build !purego

#include "textflag.h"

#define SPLAT(value, x, y) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTB x, y

// MARKS leaves in out one bit for each of the 32 bytes at offset(SI):
// (byte <= 0x1f, but not tab or LF), DEL or the lead byte of a C1 control.
#define MARKS(offset, out) \
	VMOVDQU   offset(SI), Y0 \
	VPMINUB   Y0, Y10, Y1    \
	VPCMPEQB  Y0, Y1, Y1     \
	VPCMPEQB  Y0, Y11, Y2    \
	VPCMPEQB  Y0, Y12, Y3    \
	VPOR      Y2, Y3, Y2     \
	VPANDN    Y1, Y2, Y1     \
	VPCMPEQB  Y0, Y13, Y2    \
	VPCMPEQB  Y0, Y14, Y3    \
	VPOR      Y2, Y3, Y2     \
	VPOR      Y1, Y2, Y1     \
	VPMOVMSKB Y1, out

// func markWordsAVX2(src []byte, marks []uint64) uint64
TEXT ·markWordsAVX2(SB), NOSPLIT, $0-56
	MOVQ src_base+0(FP), SI
	MOVQ marks_base+24(FP), DI
	MOVQ marks_len+32(FP), CX
	XORQ DX, DX
	SPLAT(0x1f, X10, Y10)
	SPLAT(0x09, X11, Y11)
	SPLAT(0x0a, X12, Y12)
	SPLAT(0x7f, X13, Y13)
	SPLAT(0xc2, X14, Y14)
	TESTQ CX, CX
	JZ    done

loop:
	MARKS(0, AX)
	MARKS(32, BX)
	SHLQ $32, BX
	ORQ  BX, AX
	MOVQ AX, (DI)
	ORQ  AX, DX
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  loop

done:
	VZEROUPPER
	MOVQ DX, ret+48(FP)
	RET

// UNUSUAL adds to Y7 the bytes at offset(SI) that are not printable ASCII, tab
// or LF. As signed numbers, control and non-ASCII bytes are all below a space;
// a lookup by the low nibble flips that answer for tab, LF and DEL.
#define UNUSUAL(offset) \
	VMOVDQU  offset(SI), Y0 \
	VPCMPGTB Y0, Y10, Y1    \
	VPSHUFB  Y0, Y11, Y2    \
	VPCMPEQB Y0, Y2, Y2     \
	VPXOR    Y2, Y1, Y1     \
	VPOR     Y1, Y7, Y7

DATA exceptions<>+0(SB)/8, $0xffffffffffffffff
DATA exceptions<>+8(SB)/8, $0x7fffffffff0a09ff
GLOBL exceptions<>(SB), RODATA|NOPTR, $16

// func plainPrefixAVX2(src []byte) int
TEXT ·plainPrefixAVX2(SB), NOSPLIT, $0-32
	MOVQ           src_base+0(FP), SI
	MOVQ           src_len+8(FP), CX
	SPLAT(0x20, X10, Y10)
	VBROADCASTI128 exceptions<>(SB), Y11
	VPXOR          Y7, Y7, Y7

loop:
	SUBQ   $128, CX
	JLT    done
	PREFETCHT0 1024(SI)
	PREFETCHT0 1088(SI)
	UNUSUAL(0)
	UNUSUAL(32)
	UNUSUAL(64)
	UNUSUAL(96)
	VPTEST Y7, Y7
	JNZ    done
	ADDQ   $128, SI
	JMP    loop

done:
	VZEROUPPER
	SUBQ src_base+0(FP), SI
	MOVQ SI, ret+24(FP)
	RET

// BITS appends the top bits of a vector to the 32 already in a register.
#define BITS(vector, register) \
	VPMOVMSKB vector, DX   \
	SHLQ      $32, register \
	ORQ       DX, register

// CLASSES sorts the 32 bytes at offset(SI), shifting one bit a byte into
// R8 (ESC), R9 ('['), R10 (parameter), R11 (final but G) and R12 (CR before LF).
// It adds to Y7 all else that needs cleaning.
#define CLASSES(offset) \
	VMOVDQU  offset(SI), Y0         \
	VPCMPEQB Y0, Y8, Y3             \
	BITS(Y3, R8)                    \
	VPCMPEQB Y0, Y9, Y1             \
	BITS(Y1, R9)                    \
	VPAND    Y0, Y10, Y2            \
	VPCMPEQB Y2, Y12, Y1            \
	BITS(Y1, R10)                   \
	VPCMPGTB Y12, Y2, Y1            \
	VPCMPEQB Y0, Y15, Y4            \
	VPANDN   Y1, Y4, Y1             \
	BITS(Y1, R11)                   \
	VPCMPEQB Y0, Y13, Y1            \
	VPCMPEQB (offset+1)(SI), Y5, Y4 \
	VPAND    Y4, Y1, Y1             \
	BITS(Y1, R12)                   \
	VPOR     Y1, Y3, Y3             \
	VPCMPEQB Y2, Y6, Y1             \
	VPSHUFB  Y0, Y11, Y2            \
	VPCMPEQB Y0, Y2, Y2             \
	VPXOR    Y2, Y1, Y1             \
	VPANDN   Y1, Y3, Y1             \
	VPCMPEQB Y0, Y14, Y2            \
	VPOR     Y1, Y7, Y7             \
	VPOR     Y2, Y7, Y7

// SQUEEZE copies those of eight bytes that the low bits of R8 keep.
#define SQUEEZE(offset) \
	MOVBLZX R8, DX             \
	SHRQ    $8, R8             \
	VMOVQ   offset(SI), X0     \
	VPSHUFB (R9)(DX*8), X0, X0 \
	VMOVQ   X0, (DI)           \
	POPCNTL DX, DX             \
	ADDQ    DX, DI

// Each round finds the escapes in 64 bytes without a branch: adding a bit at the
// start of a run of parameters carries through the run, onto its final byte.
// AX says that the last round ended in ESC, and BX in a run. R13 and CX are the
// last places in src and dst that were outside any escape.
//
// func stripCommonAVX2(dst, src []byte, squeezes *[257][8]byte) (read, written int)
TEXT ·stripCommonAVX2(SB), NOSPLIT, $8-72
	SPLAT(0x0a, X5, Y5)
	SPLAT(0x1b, X8, Y8)
	SPLAT(0x5b, X9, Y9)
	SPLAT(0xe0, X10, Y10)
	SPLAT(0x20, X12, Y12)
	SPLAT(0x0d, X13, Y13)
	SPLAT(0x47, X15, Y15)
	SPLAT(0xc2, X14, Y14)
	VBROADCASTI128 exceptions<>(SB), Y11
	VPXOR          Y6, Y6, Y6
	VPXOR          Y7, Y7, Y7
	MOVQ           dst_base+0(FP), DI
	MOVQ           src_base+24(FP), SI
	MOVQ           src_len+32(FP), DX
	LEAQ           -65(SI)(DX*1), DX
	MOVQ           DX, last-8(SP)
	XORQ           AX, AX
	XORQ           BX, BX

loop:
	MOVQ    AX, DX
	ORQ     BX, DX
	CMOVQEQ SI, R13
	CMOVQEQ DI, CX
	CMPQ    SI, last-8(SP)
	JGT     done
	XORL    R8, R8
	XORL    R9, R9
	XORL    R10, R10
	XORL    R11, R11
	XORL    R12, R12
	CLASSES(32)
	CLASSES(0)
	VPTEST  Y7, Y7
	JNZ     done

	// DX = the bytes after an ESC, each of which must be '['.
	LEAQ  (AX)(R8*2), DX
	MOVQ  R8, AX
	SHRQ  $63, AX
	NOTQ  R9
	TESTQ DX, R9
	JNZ   done
	ORQ   DX, R8
	ORQ   R12, R8

	// R9 = the parameters and the byte that ends them, which must be a final.
	LEAQ  (BX)(DX*2), R9
	SHRQ  $63, DX
	ADDQ  R10, R9
	ADCQ  $0, DX
	MOVQ  DX, BX
	XORQ  R10, R9
	ORQ   R10, R11
	NOTQ  R11
	TESTQ R9, R11
	JNZ   done
	ORQ   R9, R8

	NOTQ R8
	MOVQ squeezes+48(FP), R9
	SQUEEZE(0)
	SQUEEZE(8)
	SQUEEZE(16)
	SQUEEZE(24)
	SQUEEZE(32)
	SQUEEZE(40)
	SQUEEZE(48)
	SQUEEZE(56)
	ADDQ $64, SI
	JMP  loop

done:
	VZEROUPPER
	SUBQ src_base+24(FP), R13
	SUBQ dst_base+0(FP), CX
	MOVQ R13, read+56(FP)
	MOVQ CX, written+64(FP)
	RET
