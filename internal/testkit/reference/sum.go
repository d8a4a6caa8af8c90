package reference

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// sumSlack returns the tolerance of a sum of n terms whose sizes add up to size.
func (a arithmetic) sumSlack(n int, size float64) float64 {
	return a.slack(4+math.Sqrt(float64(n)), size)
}

func (a arithmetic) reduce(r program.Reduction, in []matrix, row int) Number {
	n, total, size := in[0].cols, Number{X: r.Identity()}, 0.0
	for j := range n {
		term := *in[0].at(row, j)
		switch r {
		case program.Greatest:
			total = Number{max(total.X, term.X), max(total.Tolerance, term.Tolerance, a.slack(1, 0))}
			continue
		case program.Least:
			total = Number{min(total.X, term.X), max(total.Tolerance, term.Tolerance, a.slack(1, 0))}
			continue
		case program.Multiply:
			total = times(total, term)
			size = total.X
			continue
		case program.Sum:
		case program.Dot:
			term = times(term, *in[1].at(row, j))
		case program.SumLog:
			// A backend may multiply first, so each term brings an absolute error.
			term = Number{log(math.Abs(term.X)), term.Tolerance/math.Abs(term.X) + a.epsilon}
		default:
			panic("reference: unknown reduction")
		}
		total = Number{total.X + term.X, total.Tolerance + term.Tolerance}
		size += math.Abs(term.X)
	}
	if r != program.Greatest && r != program.Least {
		total.Tolerance += a.sumSlack(n, size)
		if in[0].across == 0 {
			// Equal terms all round the same way, so their errors grow as n and not as √n.
			total.Tolerance += a.slack(float64(n)/4, size)
		}
	}
	return Number{a.round(total.X), total.Tolerance}
}

func times(a, b Number) Number {
	return Number{a.X * b.X, a.Tolerance*math.Abs(b.X) + b.Tolerance*(math.Abs(a.X)+a.Tolerance)}
}

// contract does a Product or a Distance.
func (a arithmetic) contract(s *program.Step, out matrix, in []matrix) {
	depth := in[0].cols
	left, leftError := in[0].values(nil)
	right, rightError := in[1].transposed().values(nil)
	weights, weightError := make([]float64, depth), 0.0
	for k := range weights {
		if weights[k] = 1; len(in) > 2 {
			weights[k], weightError = in[2].at(k, 0).X, max(weightError, in[2].at(k, 0).Tolerance)
		}
	}
	inherited, longest := leftError+rightError+weightError, depth
	if a.single && s.Op == program.Product {
		longest = min(depth, 512) // long sums must be split
	}
	fill(out, s.Part, func(i, j int) Number {
		var sum, size, slope float64
		for k, w := range weights {
			x, y := left[i][k], right[j][k]
			term := x * w * y
			if s.Op == program.Distance {
				term = (x - y) * w * (x - y) * w
			}
			sum, size = sum+term, size+math.Abs(term)
			if inherited > 0 {
				slope += 2 * (1 + math.Abs(x) + math.Abs(y)) * (1 + math.Abs(x) + math.Abs(y)) * (1 + w*w)
			}
		}
		var before Number
		if s.Sign != 0 {
			before, sum = *out.at(i, j), float64(s.Sign)*sum
		}
		return Number{a.round(before.X + sum), before.Tolerance + inherited*slope + a.sumSlack(longest, size+math.Abs(before.X))}
	})
}
