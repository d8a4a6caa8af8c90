//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func call(routine *byte, args *Arguments)
// The routine uses no stack, and returns straight to our caller.
TEXT ·call(SB), NOSPLIT|NOFRAME, $0-16
	MOVD routine+0(FP), R16
	MOVD args+8(FP), R4
	MOVD Arguments_Frame(R4), R0
	MOVD Arguments_Constants(R4), R1
	MOVD Arguments_Bases(R4), R2
	MOVD Arguments_Members(R4), R3
	JMP  (R16)

// No processor has shorter cache lines. macOS does not let a program ask for their length.
#define LINE 32
#define INNER_SHAREABLE $0xB

// func flushInstructions(code []byte)
TEXT ·flushInstructions(SB), NOSPLIT|NOFRAME, $0-24
	MOVD code_base+0(FP), R0
	MOVD code_len+8(FP), R1
	ADD  R0, R1
	MOVD R0, R2

clean:
	DC  CVAU, R2
	ADD $LINE, R2
	CMP R1, R2
	BLO clean
	DSB INNER_SHAREABLE

invalidate:
	WORD $0xD50B7520 // IC IVAU, R0
	ADD  $LINE, R0
	CMP  R1, R0
	BLO  invalidate
	DSB  INNER_SHAREABLE
	ISB  $15
	RET
