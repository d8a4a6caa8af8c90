//go:build !purego

package simd

import (
	"golang.org/x/sys/cpu"

	"github.com/schur/schur/cpu/internal/abi"
)

// Available returns the instruction sets that this processor has, the fastest first.
func Available() []ISA {
	var found []ISA
	x86 := &cpu.X86
	if !x86.HasAVX2 || !x86.HasFMA {
		return nil
	}
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasBMI2 {
		found = append(found, ISA{"avx512", [...]*abi.Set{&avx512Float64, &avx512Float32}})
	}
	return append(found, ISA{"avx2", [...]*abi.Set{&avx2Float64, &avx2Float32}})
}
