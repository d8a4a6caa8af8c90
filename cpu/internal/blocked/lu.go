package blocked

import (
	"math"
	"slices"

	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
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
	if cols <= k.lanes {
		eliminateNarrow(&a, swaps)
		return
	}
	n1 := k.half(cols)
	n2 := cols - n1
	a12, a21, a22 := k.block(&a, 0, n1, n1, n2), k.block(&a, n1, 0, rows-n1, n1), k.block(&a, n1, n1, rows-n1, n2)

	k.eliminate(k.block(&a, 0, 0, rows, n1), swaps[:n1])
	exchangeRows(a.Block(0, n1, rows, n2), swaps[:n1])
	k.Solve(false, true, a12, k.block(&a, 0, 0, n1, n1))
	k.subtract(full, a22, a21, a12)
	k.eliminate(a22, swaps[n1:])
	exchangeRows(a21, swaps[n1:])
	for i := n1; i < cols; i++ {
		swaps[i] += n1
	}
}

func exchangeRows[T program.Float](a matrix[T], swaps []int) {
	for j := range a.Cols {
		column := from(&a, 0, j)
		for i, other := range swaps {
			column[i], column[other] = column[other], column[i]
		}
	}
}

func eliminateNarrow[T program.Float](a *matrix[T], swaps []int) {
	for j := range a.Cols {
		column, best, largest := from(a, 0, j)[:a.Rows], j, 0.0
		for i, x := range column[j:] {
			if size := math.Abs(float64(x)); size > largest {
				best, largest = j+i, size
			}
		}
		swaps[j] = best
		for col := range a.Cols {
			c := from(a, 0, col)
			c[j], c[best] = c[best], c[j]
		}
		pivot, multipliers := column[j], column[j+1:]
		if pivot == 0 {
			continue
		}
		for i := range multipliers {
			multipliers[i] /= pivot
		}
		for later := j + 1; later < a.Cols; later++ {
			c := from(a, j, later)
			top, below := c[0], c[1:1+len(multipliers)]
			for i, multiplier := range multipliers {
				below[i] -= multiplier * top
			}
		}
	}
}
