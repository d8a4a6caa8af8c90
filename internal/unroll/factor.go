package unroll

// cholesky factors a column at a time, and returns the pivot loss. A pivot that is not
// positive and finite makes that NaN or +∞ by itself.
func (u *unroller) cholesky(a *matrix) Value {
	l, losses := make(grid, a.Rows), make([]Value, a.Rows)
	for j := range a.Rows {
		column := make([]sum, 0, a.Rows-j)
		for i := j; i < a.Rows; i++ {
			column = append(column, sum{i, j, a.at(i, j)})
		}
		diagonal, reciprocal := column[0].value, Value(0)
		u.accumulate(column, j, func(s sum, k int) Value { return u.apply(MulSub, l[s.i][k], l[j][k], s.value) }, func(s sum) {
			if s.i > j {
				l[s.i] = append(l[s.i], u.apply(Mul, s.value, reciprocal))
				return
			}
			reciprocal = u.apply(Rsqrt, s.value)
			l[j] = append(l[j], u.apply(Root, s.value, reciprocal))
			losses[j] = u.apply(Mul, diagonal, u.apply(Mul, reciprocal, reciprocal))
			u.reciprocals[l[j][j]] = reciprocal
		})
	}
	a.write(l)
	return u.combine(Max, losses)
}

// solve substitutes in a few columns at a time. Each unknown is taken from all later rows
// as soon as it is found, so those do not wait for each other.
func (u *unroller) solve(upper, unit bool, x, triangle *matrix) {
	n, rows := x.Rows, x.read()
	row := func(step int) int {
		if upper {
			return n - 1 - step
		}
		return step
	}
	together := max(1, 2*interleaved/n)
	for first := 0; first < x.Cols; first += together {
		end := min(x.Cols, first+together)
		for step := range n {
			k := row(step)
			for j := first; j < end && !unit; j++ {
				rows[k][j] = u.term(MulAdd, rows[k][j], u.reciprocal(triangle.at(k, k)), u.constant(minusZero))
				if u.is(rows[k][j], minusZero) {
					rows[k][j] = u.constant(0)
				}
			}
			for later := step + 1; later < n; later++ {
				for i, j := row(later), first; j < end; j++ {
					rows[i][j] = u.term(MulSub, triangle.at(i, k), rows[k][j], rows[i][j])
				}
			}
		}
	}
	x.write(rows)
}

func (u *unroller) reciprocal(v Value) Value {
	if r, known := u.reciprocals[v]; known {
		return r
	}
	return u.apply(Div, u.constant(1), v)
}
