package cpu

import "github.com/schur/schur/cpu/internal/simd"

// Families holds an option that forces each family of kernels.
var Families = map[string]Option{
	"lanes":   func(b *backend) { b.family = lanesFamily },
	"blocked": func(b *backend) { b.family = blockedFamily },
}

// ISAs lists the instruction sets that this machine has kernels for.
var ISAs = simd.Available
