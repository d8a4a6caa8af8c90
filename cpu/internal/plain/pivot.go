package plain

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// Eliminate factors a small or narrow matrix with contiguous columns as PA = LU, a column at
// a time. Row i is exchanged with row swaps[i].
func Eliminate[T program.Float](a *Matrix[T], swaps []int) {
	for j := range a.Cols {
		column, best, largest := a.Data[j*a.ColStride:][:a.Rows], j, 0.0
		for i, x := range column[j:] {
			if size := math.Abs(float64(x)); size > largest {
				best, largest = j+i, size
			}
		}
		swaps[j] = best
		for col := range a.Cols {
			c := a.Data[col*a.ColStride:]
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
			c := a.Data[j+later*a.ColStride:]
			top, below := c[0], c[1:1+len(multipliers)]
			for i, multiplier := range multipliers {
				below[i] -= multiplier * top
			}
		}
	}
}

// Permutation writes the order of rows that results from exchanging each row i with
// swaps[i] in turn, and returns its sign.
func Permutation[T program.Float](order Matrix[T], swaps []int) T {
	for i := range swaps {
		order.Set(i, 0, T(i))
	}
	sign := T(1)
	for i, other := range swaps {
		if other != i {
			row := order.At(i, 0)
			order.Set(i, 0, order.At(other, 0))
			order.Set(other, 0, row)
			sign = -sign
		}
	}
	return sign
}
