package arrayfile

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Make returns n zeros that start on a cache line, as vector loads like them. A large slice starts
// on a huge page and asks for such pages, which spares most page faults and TLB misses.
func Make[T Float](n int) []T {
	size, alignment := elementOf[T]().size, cacheLine
	if n*size >= 4*hugePage {
		alignment = hugePage
	}
	padded := make([]T, n+alignment/size)
	skip := int(-uintptr(unsafe.Pointer(&padded[0]))%uintptr(alignment)) / size
	data := padded[skip : skip+n : skip+n]
	if alignment == hugePage {
		adviseHugePages(bytesOf(data))
	}
	return data
}
