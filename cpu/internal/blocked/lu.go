package blocked

import (
	"slices"

	"github.com/schur/schur/cpu/internal/plain"
)

// LU does [program.LU] on a temporary that is stored by columns, and returns the
// permutation's sign.
func (k *Kernels[T]) LU(a, order matrix[T]) T {
	if a.RowStride != 1 {
		return k.plain.LU(a, order)
	}
	k.swaps = slices.Grow(k.swaps[:0], a.Rows)[:a.Rows]
	k.eliminate(a, k.swaps)
	return plain.Permutation(order, k.swaps)
}

// eliminate factors a tall block by halves of its columns. Row i is exchanged with row swaps[i].
func (k *Kernels[T]) eliminate(a matrix[T], swaps []int) {
	rows, cols := a.Rows, a.Cols
	if k.stop(rows * cols) {
		clear(swaps) // to be rows of a
		return
	}
	if cols <= k.lanes {
		plain.Eliminate(&a, swaps)
		return
	}
	n1 := k.half(cols)
	n2 := cols - n1
	a12, a21, a22 := k.block(&a, 0, n1, n1, n2), k.block(&a, n1, 0, rows-n1, n1), k.block(&a, n1, n1, rows-n1, n2)

	k.eliminate(k.block(&a, 0, 0, rows, n1), swaps[:n1])
	k.exchangeRows(a.Block(0, n1, rows, n2), swaps[:n1])
	k.Solve(false, true, a12, k.block(&a, 0, 0, n1, n1))
	k.subtract(full, a22, a21, a12)
	k.eliminate(a22, swaps[n1:])
	k.exchangeRows(a21, swaps[n1:])
	for i := n1; i < cols; i++ {
		swaps[i] += n1
	}
}

func (k *Kernels[T]) exchangeRows(a matrix[T], swaps []int) {
	for j := range a.Cols {
		if k.stop(len(swaps)) {
			return
		}
		column := from(&a, 0, j)
		for i, other := range swaps {
			column[i], column[other] = column[other], column[i]
		}
	}
}
