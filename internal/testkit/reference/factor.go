package reference

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// amplification bounds what a factorization or a solve does to errors. The tolerances
// here hold only for well-conditioned operands whose diagonal is at least about 1.
const amplification = 4

func largest(rows ...[]float64) float64 {
	size := 0.0
	for _, row := range rows {
		for _, x := range row {
			if math.Abs(x) > size && !math.IsInf(x, 0) {
				size = math.Abs(x)
			}
		}
	}
	return size
}

func dot(x, y []float64) float64 {
	sum := 0.0
	for k := range x {
		sum += x[k] * y[k]
	}
	return sum
}

// normwise returns the tolerance for each entry of a result of order n.
func (a arithmetic) normwise(n int, size, inherited float64) float64 {
	return amplification * (a.sumSlack(n, size) + inherited*math.Sqrt(float64(n))*(1+size))
}

// cholesky factors m, and returns the loss.
func (a arithmetic) cholesky(m matrix) Number {
	l, inherited := m.values(func(i, j int) bool { return j <= i })
	loss := 0.0
	for i, row := range l {
		for j := range i {
			row[j] = (row[j] - dot(row[:j], l[j])) / l[j][j]
		}
		pivot := row[i] - dot(row[:i], row)
		if !(pivot > a.tiny/4) || math.IsInf(pivot, 0) { // 4/tiny overflows
			m.each(func(_, _ int, n *Number) { *n = anything })
			return Number{X: math.Inf(1)}
		}
		loss, row[i] = max(loss, row[i]/pivot), math.Sqrt(pivot)
	}
	tolerance := a.normwise(m.rows, largest(l...), inherited)
	fill(m, program.Lower, func(i, j int) Number { return Number{l[i][j], tolerance} })
	return Number{loss, a.normwise(m.rows, loss*loss, inherited)}
}

func (a arithmetic) substitute(upper, unit bool, x, triangle matrix) {
	n := x.rows
	t, fromTriangle := triangle.values(func(i, j int) bool { return i == j && !unit || i != j && upper == (j > i) })
	columns, fromRight := x.transposed().values(nil)
	for j, column := range columns {
		for step := range n {
			i, from := step, 0
			if upper {
				i, from = n-1-step, n-step
			}
			column[i] -= dot(t[i][from:from+step], column[from:])
			column[i] /= either(unit, 1, t[i][i])
		}
		tolerance := a.normwise(n, largest(column), fromTriangle+fromRight)
		for i := range n {
			*x.at(i, j) = Number{column[i], tolerance}
		}
	}
}

// lu factors m, and returns the sign of the permutation. Each pivot must win clearly.
func (a arithmetic) lu(m, order matrix) Number {
	rows, inherited := m.values(nil)
	order.each(func(i, _ int, n *Number) { *n = Number{X: float64(i)} })
	sign := 1.0
	for j := range rows {
		best := j
		for i := j; i < len(rows); i++ {
			if math.Abs(rows[i][j]) > math.Abs(rows[best][j]) {
				best = i
			}
		}
		if best != j {
			rows[j], rows[best], sign = rows[best], rows[j], -sign
			*order.at(j, 0), *order.at(best, 0) = *order.at(best, 0), *order.at(j, 0)
		}
		pivotRow := rows[j]
		for _, row := range rows[j+1:] {
			row[j] /= either(pivotRow[j] == 0, 1, pivotRow[j])
			for k := j + 1; k < len(row); k++ {
				row[k] -= row[j] * pivotRow[k]
			}
		}
	}
	tolerance := a.normwise(m.rows, max(1, largest(rows...)), inherited)
	fill(m, program.Full, func(i, j int) Number { return Number{rows[i][j], tolerance} })
	return Number{X: sign}
}
