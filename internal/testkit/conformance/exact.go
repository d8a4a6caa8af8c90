package conformance

import "math"

// A twofold is the unevaluated sum of two float64s, which holds about 32 digits.
type twofold struct{ high, low float64 }

func (a twofold) plus(b twofold) twofold {
	sum := a.high + b.high
	fromB := sum - a.high
	low := (a.high - (sum - fromB)) + (b.high - fromB) + a.low + b.low
	high := sum + low
	return twofold{high, low - (high - sum)}
}

func (a twofold) times(x float64) twofold {
	product := float64(a.high * x) // the conversion forbids fusing
	return twofold{product, math.FMA(a.high, x, -product) + a.low*x}
}

// exactTimes returns m·x.
func (m matrix) exactTimes(x []twofold) []twofold {
	y := make([]twofold, m.rows)
	for i := range y {
		for j, entry := range m.row(i) {
			if entry != 0 {
				y[i] = y[i].plus(x[j].times(entry))
			}
		}
	}
	return y
}

// An operator applies a matrix to a vector without rounding to speak of.
type operator func(x []twofold) []twofold

// residual returns the column y − Mx.
func (apply operator) residual(x, y []float64) matrix {
	wide := make([]twofold, len(x))
	for i := range x {
		wide[i].high = -x[i]
	}
	product := apply(wide)
	return tabulate(len(y), 1, func(i, _ int) float64 { return product[i].plus(twofold{high: y[i]}).high })
}

// rounded returns the n×n matrix itself, each entry correct to rounding.
func (apply operator) rounded(n int) matrix {
	m, units, zero := matrix{rows: n, cols: n}, identity(n).scaled(-1), make([]float64, n)
	for j := range n {
		m.data = append(m.data, apply.residual(units.row(j), zero).data...)
	}
	return m.t()
}

// norm returns the Euclidean norm of all entries, at any scale.
func (m matrix) norm() float64 {
	size, sum := m.largest(), 0.0
	if size == 0 {
		return 0
	}
	for _, x := range m.data {
		sum += x / size * (x / size)
	}
	return size * math.Sqrt(sum)
}

func (m matrix) abs() matrix {
	return tabulate(m.rows, m.cols, func(i, j int) float64 { return math.Abs(m.at(i, j)) })
}
