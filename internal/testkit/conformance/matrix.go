package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A matrix is row-major. Unlike gonum's, it may be empty.
type matrix struct {
	rows, cols int
	data       []float64
}

func tabulate(rows, cols int, entry func(i, j int) float64) matrix {
	m := matrix{rows, cols, make([]float64, rows*cols)}
	for i := range rows {
		for j := range cols {
			m.data[i*cols+j] = entry(i, j)
		}
	}
	return m
}

func (m matrix) at(i, j int) float64     { return m.data[i*m.cols+j] }
func (m matrix) set(i, j int, x float64) { m.data[i*m.cols+j] = x }

func (m matrix) t() matrix {
	return tabulate(m.cols, m.rows, func(i, j int) float64 { return m.at(j, i) })
}

// A source makes random matrices of one kind.
type source func(r *rand.Rand, rows, cols int) matrix

func uniform(low, high float64) source {
	return func(r *rand.Rand, rows, cols int) matrix {
		return tabulate(rows, cols, func(_, _ int) float64 { return low + (high-low)*r.Float64() })
	}
}

var (
	signed   = uniform(-1, 1)
	positive = uniform(0.5, 2)
)

func oneOf(values ...float64) source {
	return func(r *rand.Rand, rows, cols int) matrix {
		return tabulate(rows, cols, func(_, _ int) float64 { return values[r.IntN(len(values))] })
	}
}

// spoilt puts one of the values somewhere in a third of the matrices.
func (s source) spoilt(values ...float64) source {
	return func(r *rand.Rand, rows, cols int) matrix {
		m := s(r, rows, cols)
		if r.IntN(3) == 0 && len(m.data) > 0 {
			m.data[r.IntN(len(m.data))] = values[r.IntN(len(values))]
		}
		return m
	}
}

// dominant has a diagonal in [1, 2] beside a random part of norm about ⅓. Its condition
// number, and that of either triangle or its mirror image, is under 4 or so.
func dominant(r *rand.Rand, n, _ int) matrix {
	spread := 0.3 / math.Sqrt(float64(n))
	m := uniform(-spread, spread)(r, n, n)
	for i := range n {
		m.set(i, i, 1+r.Float64())
	}
	return m
}

// shuffled is dominant with its rows in random order and of random sign, so that it needs pivoting.
func shuffled(r *rand.Rand, n, _ int) matrix {
	m, order, signs := dominant(r, n, n), r.Perm(n), oneOf(-1, 1)(r, n, 1)
	return tabulate(n, n, func(i, j int) float64 { return signs.data[i] * m.at(order[i], j) })
}

var (
	nan       = math.NaN()
	inf       = math.Inf(1)
	minusZero = math.Copysign(0, -1)
	notFinite = []float64{nan, inf, -inf}
)

// lower puts junk above the diagonal.
func (s source) lower() source {
	return func(r *rand.Rand, rows, cols int) matrix { return s(r, rows, cols).withJunk(r) }
}

func (m matrix) withJunk(r *rand.Rand) matrix {
	m.data = slices.Clone(m.data)
	junk := []float64{nan, nan, inf, -1e30}[r.IntN(4)]
	for i := range m.rows {
		for j := i + 1; j < m.cols; j++ {
			m.set(i, j, junk)
		}
	}
	return m
}
