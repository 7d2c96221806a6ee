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
