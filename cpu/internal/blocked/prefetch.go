package blocked

import (
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
)

// PrefetchNext has the kernels prefetch the member after the one that is about to run. Unless
// the streams are all of it, long products and factors instead prefetch their next panel or strip.
func (k *Kernels[T]) PrefetchNext(m *interp.Machine[T], member int, streams []abi.Stream, all bool) {
	k.frame.Ahead.Restart()
	if k.prefetchingNext = all; !all {
		return
	}
	for _, s := range streams {
		k.frame.Ahead.Add(k.set, unsafe.Pointer(&m.Data(s.Buffer, member)[0]), s.MemberBytes, s.Lines)
	}
}

// prefetch has the kernels prefetch n numbers from first on, unless they are busy with the
// next member. The numbers may lie past the end of the slice.
func (k *Kernels[T]) prefetch(numbers []T, first, n int) {
	if !k.prefetchingNext {
		k.frame.Ahead.Restart()
		k.frame.Ahead.Add(k.set, unsafe.Pointer(&numbers[0]), first*k.size, abi.Consecutive(n*k.size))
	}
}

// prefetchRows has the kernels prefetch as many rows of b as there are from first up to end,
// starting at end, if they lie close together.
func (k *Kernels[T]) prefetchRows(b *matrix[T], first, end int) {
	if b.ColStride == 1 && b.RowStride <= b.Cols+2*k.lanes {
		k.prefetch(b.Data, end*b.RowStride, (end-first)*b.RowStride)
	}
}
