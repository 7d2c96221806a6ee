//go:build !purego

#include "textflag.h"

// RARE broadcasts the rare byte at index, and points base at where it is due.
#define RARE(index, base, vector) \
	MOVQ         (16*index)(BX), base \
	ADDQ         SI, base             \
	VPBROADCASTB (16*index+8)(BX), vector

// func skipToRareBytesAVX2(text []byte, last int, rare *rareBytes) int
TEXT ·skipToRareBytesAVX2(SB), NOSPLIT, $0-48
	MOVQ    text_base+0(FP), SI
	MOVQ    last+24(FP), DX
	MOVQ    rare+32(FP), BX
	RARE(0, R8, Y8)
	RARE(1, R9, Y9)
	RARE(2, R10, Y10)
	XORQ    CX, CX
	PCALIGN $32

loop:
	CMPQ      CX, DX
	JGT       done
	PREFETCHT0 1024(SI)(CX*1)
	VPCMPEQB  (R8)(CX*1), Y8, Y0
	VPCMPEQB  (R9)(CX*1), Y9, Y1
	VPCMPEQB  (R10)(CX*1), Y10, Y4
	VPCMPEQB  32(R8)(CX*1), Y8, Y2
	VPCMPEQB  32(R9)(CX*1), Y9, Y3
	VPCMPEQB  32(R10)(CX*1), Y10, Y5
	VPAND     Y0, Y1, Y0
	VPAND     Y2, Y3, Y2
	VPAND     Y0, Y4, Y0
	VPAND     Y2, Y5, Y2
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
	MOVQ CX, ret+40(FP)
	RET

// LOW leaves in out the buckets that allow the low nibble of each of the 32
// bytes at offset.
#define LOW(offset, mask, out) \
	VPAND   offset(SI)(CX*1), Y6, out \
	VPSHUFB out, mask, out

// HIGH narrows the buckets in Y0 to those that allow the high nibble too.
#define HIGH(offset) \
	VMOVDQU        offset(SI)(CX*1), Y1   \
	VPSRLW         $4, Y1, Y1             \
	VPAND          Y6, Y1, Y1             \
	VBROADCASTI128 (32*offset+16)(DI), Y2 \
	VPSHUFB        Y1, Y2, Y1             \
	VPAND          Y1, Y0, Y0

// The low nibbles alone rule out nearly every place, at under half the cost.
//
// func skipToFingerprintAVX2(text []byte, last int, masks *teddyMasks) int
TEXT ·skipToFingerprintAVX2(SB), NOSPLIT, $0-48
	MOVQ           text_base+0(FP), SI
	MOVQ           last+24(FP), DX
	MOVQ           masks+32(FP), DI
	VBROADCASTI128 (DI), Y7
	VBROADCASTI128 32(DI), Y8
	VBROADCASTI128 64(DI), Y9
	VBROADCASTI128 96(DI), Y10
	VBROADCASTI128 128(DI), Y11
	MOVL           $0x0f, AX
	VMOVD          AX, X6
	VPBROADCASTB   X6, Y6
	VPXOR          Y5, Y5, Y5
	MOVQ           $-32, CX
	PCALIGN        $32

loop:
	ADDQ      $32, CX
	CMPQ      CX, DX
	JGT       done
	PREFETCHT0 1024(SI)(CX*1)
	LOW(0, Y7, Y0)
	LOW(1, Y8, Y1)
	LOW(2, Y9, Y2)
	LOW(3, Y10, Y3)
	LOW(4, Y11, Y4)
	VPAND     Y1, Y0, Y0
	VPAND     Y3, Y2, Y2
	VPAND     Y4, Y0, Y0
	VPTEST    Y2, Y0
	JZ        loop
	VPAND     Y2, Y0, Y0
	HIGH(0)
	HIGH(1)
	HIGH(2)
	HIGH(3)
	HIGH(4)
	VPCMPEQB  Y5, Y0, Y0
	VPMOVMSKB Y0, AX
	XORL      $-1, AX
	JZ        loop
	BSFL      AX, AX
	ADDQ      AX, CX

done:
	VZEROUPPER
	MOVQ CX, ret+40(FP)
	RET
