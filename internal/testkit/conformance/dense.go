package conformance

import (
	"math"
	"slices"
)

// The dense definitions, in float64, against which operations are checked.

func (m matrix) row(i int) []float64 { return m.data[i*m.cols:][:m.cols] }

func scalar(x float64) matrix { return matrix{1, 1, []float64{x}} }

// diagonal returns the n×n matrix with the column, or the scalar, on its diagonal.
func diagonal(n int, column matrix) matrix {
	m := matrix{n, n, make([]float64, n*n)}
	for i := range n {
		m.set(i, i, column.data[i%column.rows])
	}
	return m
}

func identity(n int) matrix { return diagonal(n, scalar(1)) }

func (m matrix) mirrored() matrix {
	return tabulate(m.rows, m.cols, func(i, j int) float64 { return m.at(max(i, j), min(i, j)) })
}

func (m matrix) zeroAbove() matrix {
	m.data = slices.Clone(m.data)
	for i := range m.rows {
		clear(m.row(i)[i+1:])
	}
	return m
}

func (m matrix) scaled(by float64) matrix {
	return tabulate(m.rows, m.cols, func(i, j int) float64 { return by * m.at(i, j) })
}

func (m matrix) plus(b matrix) matrix {
	return tabulate(m.rows, m.cols, func(i, j int) float64 { return m.at(i, j) + b.at(i, j) })
}

func (m matrix) minus(b matrix) matrix { return m.plus(b.scaled(-1)) }

// addRow adds by·from to to.
func addRow(to []float64, by float64, from []float64) {
	for j, x := range from {
		to[j] += by * x
	}
}

func (m matrix) times(b matrix) matrix {
	product := matrix{m.rows, b.cols, make([]float64, m.rows*b.cols)}
	for i := range m.rows {
		for k, x := range m.row(i) {
			addRow(product.row(i), x, b.row(k))
		}
	}
	return product
}

// gram returns m·mᵀ.
func (m matrix) gram() matrix { return m.times(m.t()) }

// joined returns [[a, b], [c, d]].
func joined(a, b, c, d matrix) matrix {
	m := matrix{rows: a.rows + d.rows, cols: a.cols + d.cols}
	for i := range a.rows {
		m.data = append(append(m.data, a.row(i)...), b.row(i)...)
	}
	for i := range d.rows {
		m.data = append(append(m.data, c.row(i)...), d.row(i)...)
	}
	return m
}

// largest returns the greatest magnitude, or NaN if there is one.
func (m matrix) largest() float64 {
	size := 0.0
	for _, x := range m.data {
		size = max(size, math.Abs(x))
	}
	return size
}

func (m matrix) cholesky() matrix {
	l := m.zeroAbove()
	for i := range l.rows {
		for j := range i + 1 {
			x, other := l.at(i, j), l.row(j)
			for k, y := range l.row(i)[:j] {
				x -= y * other[k]
			}
			if l.set(i, j, x/other[j]); i == j {
				l.set(i, i, math.Sqrt(x))
			}
		}
	}
	return l
}

// solve returns m⁻¹y, log|det m| and the sign of det m, by elimination with partial pivoting.
func (m matrix) solve(y matrix) (x matrix, logDet, sign float64) {
	n, sign := m.rows, 1
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = slices.Concat(m.row(i), y.row(i))
	}
	for j := range n {
		best := j
		for i := j; i < n; i++ {
			if math.Abs(rows[i][j]) > math.Abs(rows[best][j]) {
				best = i
			}
		}
		if best != j {
			rows[j], rows[best], sign = rows[best], rows[j], -sign
		}
		pivot := rows[j][j]
		logDet, sign = logDet+math.Log(math.Abs(pivot)), sign*math.Copysign(1, pivot)
		for _, row := range rows[j+1:] {
			addRow(row[j+1:], -row[j]/pivot, rows[j][j+1:])
		}
	}
	x = matrix{n, y.cols, make([]float64, len(y.data))}
	for i, row := range slices.Backward(rows) {
		for k := i + 1; k < n; k++ {
			addRow(row[n:], -row[k], x.row(k))
		}
		addRow(x.row(i), 1/row[i], row[n:])
	}
	return x, logDet, sign
}

func (m matrix) inverseTimes(y matrix) matrix {
	x, _, _ := m.solve(y)
	return x
}
