package gaussian_test

import (
	"math"
	"math/big"

	"gonum.org/v1/gonum/mat"
)

// The dense definitions at 120 digits, against which the guards are attacked.

const exactBits = 400

type exactMatrix [][]*big.Float

func exactNumber(x float64) *big.Float { return new(big.Float).SetPrec(exactBits).SetFloat64(x) }

func tabulate(rows, cols int, entry func(i, j int) *big.Float) exactMatrix {
	m := make(exactMatrix, rows)
	for i := range m {
		for j := range cols {
			m[i] = append(m[i], entry(i, j))
		}
	}
	return m
}

func exactly(m mat.Matrix) exactMatrix {
	rows, cols := m.Dims()
	return tabulate(rows, cols, func(i, j int) *big.Float { return exactNumber(m.At(i, j)) })
}

func (m exactMatrix) rounded() *mat.Dense {
	return fill(len(m), len(m[0]), func(i, j int) float64 {
		x, _ := m[i][j].Float64()
		return x
	})
}

func (m exactMatrix) t() exactMatrix {
	return tabulate(len(m[0]), len(m), func(i, j int) *big.Float { return m[j][i] })
}

func (m exactMatrix) plus(b exactMatrix) exactMatrix {
	return tabulate(len(m), len(m[0]), func(i, j int) *big.Float { return new(big.Float).Add(m[i][j], b[i][j]) })
}

func (m exactMatrix) minus(b exactMatrix) exactMatrix {
	return tabulate(len(m), len(m[0]), func(i, j int) *big.Float { return new(big.Float).Sub(m[i][j], b[i][j]) })
}

func (m exactMatrix) times(b exactMatrix) exactMatrix {
	var term big.Float
	return tabulate(len(m), len(b[0]), func(i, j int) *big.Float {
		sum := exactNumber(0)
		for k := range b {
			sum.Add(sum, term.Mul(m[i][k], b[k][j]))
		}
		return sum
	})
}

// inverse returns m⁻¹ and log det m, or nil unless m is positive definite.
func (m exactMatrix) inverse() (exactMatrix, float64) {
	n, logDet := len(m), 0.0
	rows := tabulate(n, 2*n, func(i, j int) *big.Float {
		switch {
		case j < n:
			return new(big.Float).Set(m[i][j])
		case j == n+i:
			return exactNumber(1)
		}
		return exactNumber(0)
	})
	var term big.Float
	for j, pivotRow := range rows {
		pivot := new(big.Float).Set(pivotRow[j])
		size, _ := pivot.Float64()
		if before, _ := m[j][j].Float64(); size <= 1e-80*before {
			return nil, 0
		}
		logDet += math.Log(size)
		for _, x := range pivotRow {
			x.Quo(x, pivot)
		}
		for i, row := range rows {
			by := new(big.Float).Set(row[j])
			for k := 0; k < 2*n && i != j; k++ {
				row[k].Sub(row[k], term.Mul(by, pivotRow[k]))
			}
		}
	}
	return tabulate(n, n, func(i, j int) *big.Float { return rows[i][n+j] }), logDet
}

// An exactNormal carries the log evidence of what it has seen, which is NaN if that had no density.
type exactNormal struct {
	mean, cov   exactMatrix
	logEvidence float64
}

func (x exactNormal) predict(h, r exactMatrix) exactNormal {
	return exactNormal{h.times(x.mean), h.times(x.cov).times(h.t()).plus(r), x.logEvidence}
}

func (x exactNormal) update(h, r, y exactMatrix) exactNormal {
	expected := x.predict(h, r)
	precision, logDet := expected.cov.inverse()
	if precision == nil {
		return exactNormal{x.mean, x.cov, math.NaN()}
	}
	cross, innovation := h.times(x.cov), y.minus(expected.mean)
	gain, quadratic := cross.t().times(precision), innovation.t().times(precision).times(innovation).rounded().At(0, 0)
	return exactNormal{
		x.mean.plus(gain.times(innovation)), x.cov.minus(gain.times(cross)),
		x.logEvidence - (quadratic+logDet+float64(len(y))*math.Log(2*math.Pi))/2,
	}
}
