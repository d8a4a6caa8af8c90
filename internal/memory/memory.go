// Package memory allocates the host arrays that vector kernels work on.
package memory

import (
	"math"
	"sync"
	"unsafe"

	"github.com/schur/schur/internal/program"
)

// Line is the size of a cache line, and of the widest vector.
const Line = 64

// hugePage is the size from which an array is worth mapping in large pages.
const hugePage = 2 << 20

// Aligned returns n zeros that start on a cache line.
func Aligned[T program.Float](n int) []T {
	size := program.ElementOf[T]().Bytes()
	block := make([]T, n+Line/size)
	skip := int(-uintptr(unsafe.Pointer(&block[0]))%Line) / size
	block = block[skip : skip+n : skip+n]
	if n*size >= hugePage {
		adviseHugePages(Bytes(block))
	}
	return block
}

// Grown returns s with length n, or a new aligned array if it is too small. The contents are arbitrary.
func Grown[T program.Float](s []T, n int) []T {
	if n > cap(s) {
		return Aligned[T](n)
	}
	return s[:n]
}

// Bytes views numbers as bytes.
func Bytes[T program.Float](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*program.ElementOf[T]().Bytes())
}

// Numbers undoes Bytes.
func Numbers[T program.Float](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/program.ElementOf[T]().Bytes())
}

// unknownLimit stands in where the system does not say how much memory it has.
const unknownLimit = 64 << 30

// Limit returns the most bytes that one array or workspace should take. Go cannot
// recover from running out of memory, so larger requests are refused beforehand.
func Limit() int { return int(min(physical()/4*3, math.MaxInt)) }

var physical = sync.OnceValue(physicalBytes)
