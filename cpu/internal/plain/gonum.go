package plain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Kernels does steps for one thread. gonum's LAPACK takes only row-major float64, so the
// matrix steps work on copies.
type Kernels[T program.Float] struct {
	// Watch cuts steps short, after which their results mean nothing.
	Watch team.Watch

	copies [4][]float64
	swaps  []int
}

// Finish counts the scratch memory, once a job is done.
func (k *Kernels[T]) Finish(tally *memory.Tally) {
	for i := range k.copies {
		memory.Count(tally, &k.copies[i])
	}
}

// wide copies m into the numbered scratch array.
func (k *Kernels[T]) wide(scratch int, m Matrix[T]) blas64.General {
	k.copies[scratch] = memory.GrownUnless(k.Watch.Done(), k.copies[scratch], m.Rows*m.Cols)
	wide := blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Cols, Data: k.copies[scratch][:m.Rows*m.Cols]}
	for i := range m.Rows {
		for j := range m.Cols {
			if k.Watch.Stop(1) {
				return wide
			}
			wide.Data[i*m.Cols+j] = float64(m.At(i, j))
		}
	}
	return wide
}

func (k *Kernels[T]) narrow(to Matrix[T], from blas64.General) {
	for i := range to.Rows {
		for j := range to.Cols {
			if k.Watch.Stop(1) {
				return
			}
			to.Set(i, j, T(from.Data[i*from.Stride+j]))
		}
	}
}

// Product does [program.Product]. Absent weights have no rows.
func (k *Kernels[T]) Product(_ program.Part, sign int, out, a, b, weights Matrix[T]) {
	const panel = 256 // bounds the copies of tall operands
	alpha, beta := float64(sign), 1.0
	if sign == 0 {
		alpha, beta = 1, 0
	}
	c := k.wide(2, out)
	for first := 0; first < a.Cols && !k.Watch.Stop(0); first, beta = first+panel, 1 {
		depth := min(panel, a.Cols-first)
		left, right := k.wide(0, a.Block(0, first, a.Rows, depth)), k.wide(1, b.Block(first, 0, depth, b.Cols).T())
		if weights.Rows > 0 {
			scales := k.wide(3, weights.Block(first, 0, depth, 1)).Data
			for column := range slices.Chunk(right.Data, depth) {
				floats.Mul(column, scales)
			}
		}
		// gonum's untransposed product skips zeros, and so could lose a NaN.
		k.gemm(blas.Trans, alpha, left, right, beta, c)
	}
	k.narrow(out, c)
}

// Cholesky does [program.Cholesky], and returns the loss.
func (k *Kernels[T]) Cholesky(a Matrix[T]) T {
	l := k.wide(0, a)
	if !k.potrf(l) {
		return T(math.Inf(1))
	}
	var loss T
	for j := range l.Rows {
		loss = max(loss, PivotLoss(a.At(j, j), T(l.Data[j*l.Stride+j])))
	}
	k.narrow(a, l)
	return loss
}

// PivotLoss returns aⱼⱼ/lⱼⱼ², by way of the reciprocal, which overflows where lⱼⱼ² has lost digits to underflow.
func PivotLoss[T program.Float](entry, root T) T { return entry * (1 / (root * root)) }

// Solve does [program.Solve] by substitution. (gonum's skips zeros, and so could lose a NaN.)
func (k *Kernels[T]) Solve(upper, unit bool, x, triangle Matrix[T]) {
	n, columns := x.Rows, k.wide(0, x.T())
	for step := range n {
		i, from := step, 0
		if upper {
			i, from = n-1-step, n-step
		}
		row, pivot := k.wide(1, triangle.Block(i, 0, 1, n)).Data[from:from+step], 1.0
		if !unit {
			pivot = float64(triangle.At(i, i))
		}
		for column := range slices.Chunk(columns.Data, n) {
			if k.Watch.Stop(1 + step) {
				return
			}
			column[i] = (column[i] - floats.Dot(row, column[from:from+step])) / pivot
		}
	}
	k.narrow(x.T(), columns)
}

// LU does [program.LU], and returns the permutation's sign.
func (k *Kernels[T]) LU(a, order Matrix[T]) T {
	lu := k.wide(0, a)
	k.swaps = slices.Grow(k.swaps[:0], a.Rows)[:a.Rows]
	k.getrf(lu, k.swaps)
	k.narrow(a, lu)
	return Permutation(order, k.swaps)
}
