//go:build !purego

#include "textflag.h"

// func skipToPairAVX2(text []byte, last, gap int, first, second byte) int
TEXT ·skipToPairAVX2(SB), NOSPLIT, $0-56
	MOVQ         text_base+0(FP), SI
	MOVQ         last+24(FP), DX
	MOVQ         gap+32(FP), DI
	ADDQ         SI, DI
	MOVBLZX      first+40(FP), AX
	VMOVD        AX, X8
	VPBROADCASTB X8, Y8
	MOVBLZX      second+41(FP), AX
	VMOVD        AX, X9
	VPBROADCASTB X9, Y9
	XORQ         CX, CX

loop:
	CMPQ      CX, DX
	JGT       done
	VPCMPEQB  (SI)(CX*1), Y8, Y0
	VPCMPEQB  (DI)(CX*1), Y9, Y1
	VPCMPEQB  32(SI)(CX*1), Y8, Y2
	VPCMPEQB  32(DI)(CX*1), Y9, Y3
	VPAND     Y0, Y1, Y0
	VPAND     Y2, Y3, Y2
	VPOR      Y0, Y2, Y1
	VPMOVMSKB Y1, AX
	TESTL     AX, AX
	JNZ       found
	ADDQ      $64, CX
	JMP       loop

found:
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y2, BX
	SHLQ      $32, BX
	ORQ       BX, AX
	BSFQ      AX, AX
	ADDQ      AX, CX

done:
	VZEROUPPER
	MOVQ CX, ret+48(FP)
	RET

// ALLOWED leaves in out the buckets that allow each of the 32 bytes at offset,
// by looking up the low and the high nibble of each.
#define ALLOWED(offset, low, high, out) \
	VMOVDQU offset(SI)(CX*1), out \
	VPSRLW  $4, out, Y2           \
	VPAND   Y6, out, out          \
	VPAND   Y6, Y2, Y2            \
	VPSHUFB out, low, out         \
	VPSHUFB Y2, high, Y2          \
	VPAND   Y2, out, out

// func skipToFingerprintAVX2(text []byte, last int, masks *teddyMasks) int
TEXT ·skipToFingerprintAVX2(SB), NOSPLIT, $0-48
	MOVQ           text_base+0(FP), SI
	MOVQ           last+24(FP), DX
	MOVQ           masks+32(FP), DI
	VBROADCASTI128 (DI), Y7
	VBROADCASTI128 16(DI), Y8
	VBROADCASTI128 32(DI), Y9
	VBROADCASTI128 48(DI), Y10
	VBROADCASTI128 64(DI), Y11
	VBROADCASTI128 80(DI), Y12
	VBROADCASTI128 96(DI), Y13
	VBROADCASTI128 112(DI), Y14
	MOVL           $0x0f, AX
	VMOVD          AX, X6
	VPBROADCASTB   X6, Y6
	VPXOR          Y5, Y5, Y5
	XORQ           CX, CX

loop:
	CMPQ CX, DX
	JGT  done
	ALLOWED(0, Y7, Y8, Y0)
	ALLOWED(1, Y9, Y10, Y1)
	ALLOWED(2, Y11, Y12, Y3)
	ALLOWED(3, Y13, Y14, Y4)
	VPAND  Y1, Y0, Y0
	VPAND  Y4, Y3, Y3
	VPTEST Y3, Y0
	JNZ    found
	ADDQ   $32, CX
	JMP    loop

found:
	VPAND     Y3, Y0, Y0
	VPCMPEQB  Y5, Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	BSFL      AX, AX
	ADDQ      AX, CX

done:
	VZEROUPPER
	MOVQ CX, ret+40(FP)
	RET
