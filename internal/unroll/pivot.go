package unroll

// Members differ in which rows these steps move, and code cannot branch. So each
// possible move is a select on a comparison of indices.

import (
	"math"

	"github.com/schur/schur/internal/program"
)

func (u *unroller) index(i int) Value { return u.constant(float64(i)) }

// lu factors a with partial pivoting, and returns the sign of the permutation.
func (u *unroller) lu(a, order *matrix) Value {
	n, rows, sign := a.Rows, a.read(), u.constant(1)
	for i := range rows {
		rows[i] = append(rows[i], u.index(i)) // the order moves with the rows, as a last column
	}
	for j, top := range rows {
		best, largest := u.index(j), u.apply(Abs, top[j])
		for i := j + 1; i < n; i++ {
			size := u.apply(Abs, rows[i][j])
			wins := u.apply(Less, largest, size)
			best, largest = u.apply(Select, wins, u.index(i), best), u.apply(Select, wins, size, largest)
		}
		sign = u.apply(Select, u.apply(Equal, best, u.index(j)), sign, u.apply(Neg, sign))
		for k, former := range top {
			for i := j + 1; i < n; i++ {
				chosen := u.apply(Equal, best, u.index(i))
				top[k], rows[i][k] = u.apply(Select, chosen, rows[i][k], top[k]), u.apply(Select, chosen, former, rows[i][k])
			}
		}
		pivot := u.apply(Select, u.apply(Equal, top[j], u.constant(0)), u.constant(1), top[j])
		for _, row := range rows[j+1:] {
			row[j] = u.apply(Div, row[j], pivot)
			for k := j + 1; k < n; k++ {
				row[k] = u.apply(MulSub, row[j], top[k], row[k])
			}
		}
	}
	a.fill(program.Full, func(i, j int) Value { return rows[i][j] })
	order.fill(program.Full, func(i, _ int) Value { return rows[i][n] })
	return sign
}

func (u *unroller) gather(out, from, indices *matrix) {
	for i := range out.Rows {
		row := make([]Value, out.Cols)
		for j := range row {
			row[j] = from.at(0, j)
		}
		for k := 1; k < from.Rows; k++ {
			chosen := u.apply(Equal, indices.at(i, 0), u.index(k))
			for j := range row {
				row[j] = u.apply(Select, chosen, from.at(k, j), row[j])
			}
		}
		for j, v := range row {
			out.set(i, j, v)
		}
	}
}

func (u *unroller) scatter(out, from, indices *matrix) {
	rows, zero := out.read(), u.index(0)
	for i := range from.Rows {
		index := indices.at(i, 0)
		index = u.apply(Select, u.apply(Less, zero, index), index, zero)
		index = u.apply(Select, u.apply(Less, index, u.index(out.Rows)), index, zero)
		for k, row := range rows {
			chosen := u.apply(Equal, index, u.index(k))
			for j := range row {
				row[j] = u.apply(Select, chosen, from.at(i, j), row[j])
			}
		}
	}
	out.write(rows)
}

// smallest searches the keys once for each index. One that is taken becomes NaN, which wins no comparison.
func (u *unroller) smallest(out, values *matrix) {
	keys, infinity := make([]Value, values.Rows), u.constant(math.Inf(1))
	for k := range keys {
		v := values.at(k, 0)
		keys[k] = u.apply(Select, u.apply(Equal, v, v), v, infinity)
	}
	for i := range out.Rows {
		best, least := u.index(0), infinity
		for k := len(keys) - 1; k >= 0; k-- {
			wins := u.apply(LessEqual, keys[k], least)
			best, least = u.apply(Select, wins, u.index(k), best), u.apply(Select, wins, keys[k], least)
		}
		out.set(i, 0, best)
		for k := range keys {
			keys[k] = u.apply(Select, u.apply(Equal, best, u.index(k)), u.constant(math.NaN()), keys[k])
		}
	}
}
