package loop

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
)

// Solve takes a[n,n] and y[n], and gives x = A⁻¹y and logdet.
func Solve(n, _ int) Body {
	a := zeros(n, n)
	return func(in, out [][]float64) bool {
		copy(a.Data, in[0])
		copy(out[0], in[1])
		l, ok := cholesky(a)
		l.solve(out[0])
		out[1][0] = l.logDet()
		return ok
	}
}

// Complement takes a[n,n], b[n,m] and d[m,m], and gives D − BᵀA⁻¹B.
func Complement(n, m int) Body {
	a, w := zeros(n, n), zeros(n, m)
	return func(in, out [][]float64) bool {
		s := matrix(m, m, out[0])
		copy(a.Data, in[0])
		copy(w.Data, in[1])
		copy(s.Data, in[2])
		l, ok := cholesky(a)
		l.whitenColumns(w)
		addGram(s, -1, w)
		mirror(s)
		return ok
	}
}

// Woodbury takes z[n], u[n,m] and y[n], and gives x = (Z + UUᵀ)⁻¹y and logdet.
func Woodbury(n, m int) Body {
	r := newRidge(n, m)
	return func(in, out [][]float64) bool {
		logDet, ok := r.fit(in[0], in[1], in[2], out[0])
		out[1][0] = logDet
		return ok
	}
}

// A ridge regresses y on the columns of U, with noise Z and a standard normal prior.
type ridge struct {
	n, m    int
	core    factor    // of I + UᵀZ⁻¹U
	weights []float64 // their posterior mean
	panel   []float64
}

const panelRows = 128

func newRidge(n, m int) *ridge {
	return &ridge{n, m, factor{Data: make([]float64, m*m)}, make([]float64, m), make([]float64, panelRows*m)}
}

// fit sets x to (Z + UUᵀ)⁻¹y, and returns that matrix's log-determinant.
func (r *ridge) fit(z, u, y, x []float64) (logDet float64, ok bool) {
	core := matrix(r.m, r.m, r.core.Data)
	setIdentity(core)
	for first := 0; first < r.n; first += panelRows {
		panel := matrix(min(panelRows, r.n-first), r.m, r.panel)
		for i := range panel.Rows {
			floats.ScaleTo(r.panel[i*r.m:][:r.m], 1/math.Sqrt(z[first+i]), u[(first+i)*r.m:][:r.m])
		}
		addGram(core, 1, panel)
	}
	r.core, ok = cholesky(core)
	clear(r.weights)
	addProduct(r.weights, 1, blas.Trans, matrix(r.n, r.m, u), floats.DivTo(x, y, z))
	r.core.solve(r.weights)
	copy(x, y)
	addProduct(x, -1, blas.NoTrans, matrix(r.n, r.m, u), r.weights)
	floats.Div(x, z)
	return r.core.logDet() + sumLog(z, 1), ok
}
