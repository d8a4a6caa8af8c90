//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func call(routine *byte, args *Arguments)
// The routine uses no stack, and returns straight to our caller.
TEXT ·call(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ routine+0(FP), AX
	MOVQ args+8(FP), BX
	MOVQ Arguments_Frame(BX), DI
	MOVQ Arguments_Constants(BX), SI
	MOVQ Arguments_Bases(BX), DX
	MOVQ Arguments_Members(BX), CX
	JMP  AX
