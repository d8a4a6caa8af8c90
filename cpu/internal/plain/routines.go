package plain

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	lapack "gonum.org/v1/gonum/lapack/gonum"
)

// A call to gonum cannot be interrupted, so its cubic routines are called here a block at a time.
const (
	panelWidth = 64  // of a factorization, as in gonum's own
	tileSide   = 512 // of a product's result
)

var routines lapack.Implementation

func part(m blas64.General, i, j, rows, cols int) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: m.Stride, Data: m.Data[i*m.Stride+j:]}
}

// gemm sets C to α·A·op(B) + β·C, where A has few columns.
func (k *Kernels[T]) gemm(op blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	for i := 0; i < c.Rows; i += tileSide {
		for j := 0; j < c.Cols; j += tileSide {
			rows, cols := min(tileSide, c.Rows-i), min(tileSide, c.Cols-j)
			if k.Watch.Stop(rows * cols * a.Cols) {
				return
			}
			var right blas64.General
			if op == blas.Trans {
				right = part(b, j, 0, cols, a.Cols)
			} else {
				right = part(b, 0, j, a.Cols, cols)
			}
			blas64.Gemm(blas.NoTrans, op, alpha, part(a, i, 0, rows, a.Cols), right, beta, part(c, i, j, rows, cols))
		}
	}
}

// potrf replaces the lower triangle by its Cholesky factor, and reports whether every pivot was positive.
// For each panel, L₂₁ = A₂₁L₁₁⁻ᵀ and A₂₂ −= L₂₁L₂₁ᵀ.
func (k *Kernels[T]) potrf(a blas64.General) bool {
	for !k.Watch.Stop(a.Rows * a.Rows) {
		width := min(panelWidth, a.Rows)
		rest := a.Rows - width
		if positive := routines.Dpotf2(blas.Lower, width, a.Data, a.Stride); !positive || rest == 0 {
			return positive
		}
		l11 := blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: width, Stride: a.Stride, Data: a.Data}
		l21 := part(a, width, 0, rest, width)
		blas64.Trsm(blas.Right, blas.Trans, 1, l11, l21)
		a = part(a, width, width, rest, rest)
		for j := 0; j < rest; j += 2 * panelWidth { // from the diagonal down
			rows, cols := rest-j, min(2*panelWidth, rest-j)
			k.gemm(blas.Trans, -1, part(l21, j, 0, rows, width), part(l21, j, 0, cols, width), 1, part(a, j, j, rows, cols))
		}
	}
	return false
}

// getrf factors a square matrix as PA = LU. Row i is exchanged with row swaps[i].
// For each panel, U₁₂ = L₁₁⁻¹A₁₂ and A₂₂ −= L₂₁U₁₂.
func (k *Kernels[T]) getrf(a blas64.General, swaps []int) {
	clear(swaps) // to be rows of A, even if it is cut short
	for j := 0; j < a.Rows && !k.Watch.Stop(a.Rows*(a.Rows-j)); j += panelWidth {
		end := min(j+panelWidth, a.Rows)
		width, rest := end-j, a.Rows-end
		panel := part(a, j, j, width+rest, width)
		routines.Dgetf2(panel.Rows, width, panel.Data, a.Stride, swaps[j:end])
		for i := j; i < end; i++ {
			swaps[i] += j
		}
		routines.Dlaswp(j, a.Data, a.Stride, j, end-1, swaps[:end], 1)
		if rest == 0 {
			return
		}
		routines.Dlaswp(rest, a.Data[end:], a.Stride, j, end-1, swaps[:end], 1)
		l11 := blas64.Triangular{Uplo: blas.Lower, Diag: blas.Unit, N: width, Stride: a.Stride, Data: panel.Data}
		u12 := part(a, j, end, width, rest)
		blas64.Trsm(blas.Left, blas.NoTrans, 1, l11, u12)
		k.gemm(blas.NoTrans, -1, part(a, end, j, rest, width), u12, 1, part(a, end, end, rest, rest))
	}
}
