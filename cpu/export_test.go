package cpu

import "github.com/schur/schur/cpu/internal/simd"

// Families holds an option that forces each family of kernels.
var Families = map[string]Option{
	"jit":     func(b *backend) { b.family = jitFamily },
	"lanes":   func(b *backend) { b.family = lanesFamily },
	"blocked": func(b *backend) { b.family = blockedFamily },
}

// ISAs lists the instruction sets that this machine has kernels for.
var ISAs = simd.Available

// AllISAs adds those that have only machine code made at run time.
var AllISAs = simd.All
