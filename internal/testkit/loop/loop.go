// Package loop is what a careful Go programmer writes without schur: one call to gonum's BLAS
// and LAPACK after another, on workspace that is reused. It is a peer to time, and the
// reference for every other contender's answers.
package loop

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A Body solves one member, and reports whether every matrix that it factored was definite.
type Body func(in, out [][]float64) bool

// A Maker returns a body for one size, with workspace of its own.
type Maker func(n, m int) Body

func matrix(rows, cols int, data []float64) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data}
}

func zeros(rows, cols int) blas64.General { return matrix(rows, cols, make([]float64, rows*cols)) }

func vector(data []float64) blas64.Vector { return blas64.Vector{N: len(data), Inc: 1, Data: data} }

func lower(a blas64.General) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Lower, N: a.Rows, Stride: a.Stride, Data: a.Data}
}

// A factor is L, where A = LLᵀ.
type factor blas64.Triangular

// cholesky overwrites a's lower triangle.
func cholesky(a blas64.General) (factor, bool) {
	l, ok := lapack64.Potrf(lower(a))
	return factor(l), ok
}

// whiten sets x to L⁻¹x.
func (l factor) whiten(x []float64) { blas64.Trsv(blas.NoTrans, blas64.Triangular(l), vector(x)) }

// whitenRows does so for each row of a.
func (l factor) whitenRows(a blas64.General) {
	blas64.Trsm(blas.Right, blas.Trans, 1, blas64.Triangular(l), a)
}

// whitenColumns does so for each column of a.
func (l factor) whitenColumns(a blas64.General) {
	blas64.Trsm(blas.Left, blas.NoTrans, 1, blas64.Triangular(l), a)
}

// solve sets x to A⁻¹x.
func (l factor) solve(x []float64) {
	l.whiten(x)
	blas64.Trsv(blas.Trans, blas64.Triangular(l), vector(x))
}

func (l factor) logDet() float64 { return 2 * sumLog(l.Data, l.Stride+1) }

// sumLog takes one logarithm for as many terms as can be multiplied without overflow.
func sumLog(x []float64, stride int) float64 {
	sum, product := 0.0, 1.0
	for i := 0; i < len(x); i += stride {
		if product *= x[i]; product > 1e150 || product < 1e-150 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return sum + math.Log(product)
}

// addGram does C += αWᵀW, in the lower triangle.
func addGram(c blas64.General, alpha float64, w blas64.General) {
	blas64.Syrk(blas.Trans, alpha, w, 1, lower(c))
}

// addProduct does y += αAx, or αAᵀx.
func addProduct(y []float64, alpha float64, t blas.Transpose, a blas64.General, x []float64) {
	blas64.Gemv(t, alpha, a, vector(x), 1, vector(y))
}

func setIdentity(a blas64.General) {
	clear(a.Data)
	for i := range a.Rows {
		a.Data[i*a.Stride+i] = 1
	}
}

// mirror copies the lower triangle to the upper.
func mirror(a blas64.General) {
	for i := range a.Rows {
		for j := range i {
			a.Data[j*a.Stride+i] = a.Data[i*a.Stride+j]
		}
	}
}
