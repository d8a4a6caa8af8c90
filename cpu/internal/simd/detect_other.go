//go:build !amd64 || purego

package simd

// Available returns nothing: there are no vector kernels for this build.
func Available() []ISA { return nil }
