package loop

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// logDensity is that of n normal variables, given yᵀΣ⁻¹y and log det Σ.
func logDensity(n int, quadratic, logDet float64) float64 {
	return -(quadratic + logDet + float64(n)*math.Log(2*math.Pi)) / 2
}

// Update takes mean[n], cov[n,n], h[m,n], r[m,m] and y[m], and gives the posterior mean and cov, and log_evidence.
func Update(n, m int) Body {
	cross, s, surprise := zeros(m, n), zeros(m, m), make([]float64, m)
	return func(in, out [][]float64) bool {
		mean, cov, h := out[0], matrix(n, n, out[1]), matrix(m, n, in[2])
		copy(mean, in[0])
		copy(cov.Data, in[1])
		copy(s.Data, in[3])
		copy(surprise, in[4])
		blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, h, cov, 0, cross)
		blas64.Gemm(blas.NoTrans, blas.Trans, 1, cross, h, 1, s)
		addProduct(surprise, -1, blas.NoTrans, h, mean)

		l, ok := cholesky(s)
		l.whitenColumns(cross)
		l.whiten(surprise)
		addProduct(mean, 1, blas.Trans, cross, surprise)
		addGram(cov, -1, cross)
		mirror(cov)
		out[2][0] = logDensity(m, floats.Dot(surprise, surprise), l.logDet())
		return ok
	}
}

// Filter takes Update's first four operands, f[n,n], q[n,n] and series[T,m], and gives what Update does for the
// last step, with the log_evidence of all.
func Filter(n, m int) Body {
	update, mean, cov, moved := Update(n, m), make([]float64, n), zeros(n, n), zeros(n, n)
	return func(in, out [][]float64) bool {
		f, step, evidence := matrix(n, n, in[4]), [][]float64{mean, cov.Data, in[2], in[3], nil}, 0.0
		copy(mean, in[0])
		copy(cov.Data, in[1])
		for step[4] = range slices.Chunk(in[6], m) {
			if !update(step, out) {
				return false
			}
			evidence += out[2][0]
			blas64.Gemv(blas.NoTrans, 1, f, vector(out[0]), 0, vector(mean))
			blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, f, matrix(n, n, out[1]), 0, moved)
			copy(cov.Data, in[5])
			blas64.Gemm(blas.NoTrans, blas.Trans, 1, moved, f, 1, cov)
		}
		out[2][0] = evidence
		return true
	}
}

// Regression takes r_diag[n], h[n,m] and y[n], and gives what Update does for a standard normal prior.
func Regression(n, m int) Body {
	r, x, root := newRidge(n, m), make([]float64, n), zeros(m, m)
	return func(in, out [][]float64) bool {
		logDet, ok := r.fit(in[0], in[1], in[2], x)
		copy(out[0], r.weights)
		setIdentity(root)
		r.core.whitenColumns(root)
		cov := matrix(m, m, out[1])
		clear(cov.Data)
		addGram(cov, 1, root)
		mirror(cov)
		out[2][0] = logDensity(n, floats.Dot(in[2], x), logDet)
		return ok
	}
}
