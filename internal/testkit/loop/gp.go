package loop

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// rbf is the kernel variance·exp(−r²/2), on points in three dimensions.
type rbf struct{ lengthscale, variance float64 }

// fill sets k to the covariances between two lists of points, or only its lower triangle.
func (f rbf) fill(k blas64.General, p, q []float64, triangle bool) {
	scale, cols := -0.5/(f.lengthscale*f.lengthscale), k.Cols
	for i := range k.Rows {
		if triangle {
			cols = i + 1
		}
		a, row := p[3*i:][:3], k.Data[i*k.Stride:][:cols]
		for j := range row {
			b := q[3*j:][:3]
			dx, dy, dz := a[0]-b[0], a[1]-b[1], a[2]-b[2]
			row[j] = f.variance * math.Exp(scale*(dx*dx+dy*dy+dz*dz))
		}
	}
}

// addRowSquares adds to each entry of sums α times the squared length of a row of a.
func addRowSquares(sums []float64, alpha float64, a blas64.General) {
	for i := range sums {
		row := a.Data[i*a.Stride:][:a.Cols]
		sums[i] += alpha * floats.Dot(row, row)
	}
}

// predict sets the means to Vw, and the variances to the prior's less the squares of V's rows.
func (f rbf) predict(mean, variance []float64, v blas64.General, w []float64) {
	for i := range mean {
		mean[i], variance[i] = 0, f.variance
	}
	addProduct(mean, 1, blas.NoTrans, v, w)
	addRowSquares(variance, -1, v)
}

// ExactGP takes x[n,3], y[n], x_test[m,3], lengthscale, variance and noise, and gives mean[m],
// variance[m] and log_evidence.
func ExactGP(n, m int) Body {
	k, v, w := zeros(n, n), zeros(m, n), make([]float64, n)
	return func(in, out [][]float64) bool {
		x, y, test, kernel, noise := in[0], in[1], in[2], rbf{in[3][0], in[4][0]}, in[5][0]
		kernel.fill(k, x, x, true)
		for i := range n {
			k.Data[i*n+i] += noise
		}
		l, ok := cholesky(k)
		copy(w, y)
		l.whiten(w)
		kernel.fill(v, test, x, false)
		l.whitenRows(v)
		kernel.predict(out[0], out[1], v, w)
		out[2][0] = logDensity(n, floats.Dot(w, w), l.logDet())
		return ok
	}
}

// InducingGP also takes inducing[m,3], and gives Titsias's bound for the evidence. It regresses
// on the features U = K_fu L⁻ᵀ, where K_uu = LLᵀ.
func InducingGP(n, m int) Body {
	r, k, u, v := newRidge(n, m), zeros(m, m), zeros(n, m), zeros(m, m)
	z, solved := make([]float64, n), make([]float64, n)
	return func(in, out [][]float64) bool {
		x, y, test, kernel, noise, inducing := in[0], in[1], in[2], rbf{in[3][0], in[4][0]}, in[5][0], in[6]
		kernel.fill(k, inducing, inducing, true)
		l, definite := cholesky(k)
		kernel.fill(u, x, inducing, false)
		l.whitenRows(u)
		for i := range z {
			z[i] = noise
		}
		logDet, ok := r.fit(z, u.Data, y, solved)
		unexplained := float64(n)*kernel.variance - floats.Dot(u.Data, u.Data)
		out[2][0] = logDensity(n, floats.Dot(y, solved), logDet) - unexplained/(2*noise)

		kernel.fill(v, test, inducing, false)
		l.whitenRows(v)
		kernel.predict(out[0], out[1], v, r.weights)
		r.core.whitenRows(v)
		addRowSquares(out[1], 1, v)
		return definite && ok
	}
}
