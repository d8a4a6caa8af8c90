//go:build !purego

package simd

// Every 64-bit ARM processor that Go runs on has NEON.
func init() { withoutKernels = []ISA{{Name: "neon"}} }
