// Package simd holds the generated vector kernels. [abi.Set] gives their contracts, and
// the module in gen/ describes them.
package simd

import (
	"github.com/schur/schur/cpu/internal/abi"
)

//go:generate go run -C gen . ..

// An ISA is an instruction set, with its kernels for each program.Element.
type ISA struct {
	Name string
	Sets [2]*abi.Set
}

var withoutKernels []ISA

// All is Available, and then the instruction sets that only machine code made at run time can use.
func All() []ISA { return append(Available(), withoutKernels...) }
