package reference

import (
	"cmp"
	"math"
	"slices"

	"github.com/schur/schur/internal/program"
)

func (m *Machine) step(s *program.Step) program.Status {
	out, in := m.resolve(s.Out), m.resolve(s.In)
	switch s.Op {
	case program.Copy:
		fill(out[0], s.Part, func(i, j int) Number { return *in[0].at(i, j) })
		if s.Finite && !finite(out[0]) {
			return program.NotFinite
		}
	case program.Map:
		fill(out[0], s.Part, func(i, j int) Number {
			var operands [3]Number
			for k, a := range in {
				operands[k] = *a.at(i, j)
			}
			return m.apply(s.Func, operands)
		})
	case program.Reduce:
		fill(out[0], program.Full, func(i, _ int) Number { return m.reduce(s.Reduction, in, i) })
	case program.Product, program.Distance:
		m.contract(s, out[0], in)
	case program.Cholesky:
		*out[1].at(0, 0) = m.cholesky(out[0])
	case program.Solve:
		m.substitute(s.Upper, s.Unit, out[0], in[0])
	case program.LU:
		*out[2].at(0, 0) = m.lu(out[0], out[1])
	case program.Gather:
		fill(out[0], program.Full, func(i, j int) Number { return *in[0].at(index(in[1], i, in[0].rows), j) })
	case program.Scatter:
		in[0].each(func(i, j int, n *Number) { *out[0].at(index(in[1], i, out[0].rows), j) = *n })
	case program.Smallest:
		order := rising(in[0])
		fill(out[0], program.Full, func(i, _ int) Number { return Number{X: float64(order[i])} })
	case program.Normal:
		fill(out[0], program.Full, func(i, j int) Number {
			return Number{program.Draw(m.seed, m.First+m.member, s.Count, i*out[0].cols+j), 64 * m.epsilon}
		})
	case program.Check:
		if !(in[0].at(0, 0).X <= m.round(s.Bound)) {
			return s.Status
		}
	default:
		panic("reference: unknown step")
	}
	return program.Solved
}

func fill(out matrix, part program.Part, entry func(i, j int) Number) {
	out.each(func(i, j int, n *Number) {
		switch {
		case j <= i || part == program.Full:
			*n = entry(i, j)
		case part == program.Mirror:
			*n = entry(j, i)
		case part == program.ZeroAbove:
			*n = Number{}
		case part == program.Lower:
			*n = anything
		default:
			panic("reference: unknown part")
		}
	})
}

func finite(a matrix) bool {
	all := true
	a.each(func(_, _ int, n *Number) { all = all && n.X-n.X == 0 })
	return all
}

func index(indices matrix, i, n int) int {
	if x := indices.at(i, 0).X; x >= 0 && x < float64(n) {
		return int(x)
	}
	return 0
}

// rising returns the indices of a column's entries, least first.
func rising(column matrix) []int {
	keys, order := make([]float64, column.rows), make([]int, column.rows)
	for i := range order {
		if keys[i], order[i] = column.at(i, 0).X, i; math.IsNaN(keys[i]) {
			keys[i] = math.Inf(1)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	return order
}
