// Package memory allocates the host arrays that vector kernels work on, and refuses those that do not fit.
package memory

import (
	"sync/atomic"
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

// pending is the bytes that threads are asking for, which the system does not count yet.
var pending atomic.Int64

// slowToClear is the size from which an array is allocated in the background. The runtime cannot be
// interrupted while it clears one, which takes seconds a gigabyte if the system has to find the pages.
const slowToClear = 16 << 20

// Allocate is Aligned for an array that may not fit, in which case the error is a [Shortage].
// It also gives up with that error when done is closed.
func Allocate[T program.Float](done <-chan struct{}, n int) ([]T, error) {
	bytes := n * program.ElementOf[T]().Bytes()
	if bytes < small {
		return Aligned[T](n), nil
	}
	if !Fits(int(pending.Add(int64(bytes)))) {
		pending.Add(-int64(bytes))
		return nil, Shortage(bytes)
	}
	allocate := func() []T {
		defer pending.Add(-int64(bytes))
		return Aligned[T](n)
	}
	if done == nil || bytes < slowToClear {
		return allocate(), nil
	}
	if s := await(done, allocate); s != nil {
		return s, nil
	}
	return nil, Shortage(bytes)
}

// await returns what allocate does, or nil as soon as done is closed.
func await[T any](done <-chan struct{}, allocate func() []T) []T {
	ready := make(chan []T, 1)
	go func() { ready <- allocate() }()
	select {
	case s := <-ready:
		return s
	case <-done:
		return nil
	}
}

// Grown returns s with a length of at least n, or a new aligned array if it is too small. The contents are arbitrary.
// It serves kernels, which have no errors to return, so a [Shortage] is a panic, for [Catch] to end.
func Grown[T program.Float](s []T, n int) []T { return GrownUnless(nil, s, n) }

// GrownUnless is Grown for an array that may be large. It gives up as [Allocate] does.
func GrownUnless[T program.Float](done <-chan struct{}, s []T, n int) []T {
	if n > cap(s) {
		return mustAllocate[T](done, n)
	}
	return s[:max(n, len(s))]
}

func mustAllocate[T program.Float](done <-chan struct{}, n int) []T {
	s, err := Allocate[T](done, n)
	if err != nil {
		panic(err)
	}
	return s
}

// A Tally is the bytes that some arrays hold, and how many of them were asked for since they were last counted.
type Tally struct{ Held, Used int }

// Count adds an array from [Grown] to the tally, and marks it unused.
func Count[T program.Float](t *Tally, s *[]T) {
	size := int(unsafe.Sizeof(T(0)))
	t.Held, t.Used, *s = t.Held+cap(*s)*size, t.Used+len(*s)*size, (*s)[:0]
}

// Bytes views numbers as bytes.
func Bytes[T program.Float](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*program.ElementOf[T]().Bytes())
}

// Numbers undoes Bytes.
func Numbers[T program.Float](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/program.ElementOf[T]().Bytes())
}
