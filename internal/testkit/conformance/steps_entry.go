package conformance

import (
	"math"
	"math/rand/v2"

	"github.com/schur/schur/internal/program"
)

// entryCases are the steps that move, map or reduce entries.
var entryCases = []stepCase{
	{"copy", copies},
	{"copy-triangle", triangleCopies},
	{"arithmetic", arithmetic},
	{"arithmetic-lower", lowerArithmetic},
	{"arithmetic-extreme", extremeArithmetic},
	{"functions-extreme", extremeFunctions},
	{"functions-near-overflow", functionsNearOverflow},
	{"reduce", reductions},
	{"reduce-extreme", extremeReductions},
	{"index", indexing},
	{"smallest", smallest},
	{"normal", normals},
}

// shape returns the main axis and another, in either order.
func (s *testProgram) shape(cost int) (rows, cols int) {
	if s.coin() {
		return s.n, s.size(s.n * cost)
	}
	return s.size(s.n * cost), s.n
}

func copies(s *testProgram) body {
	rows, cols := s.shape(2)
	s.matrix(rows, cols, signed.spoilt(nan, inf, -inf, minusZero, s.element.Tiny()/4, s.huge()))
	return func(in []program.Value) {
		s.output("Copy of a", in[0])
		s.output("Copy of aᵀ", in[0].T().Clone())
	}
}

func triangleCopies(s *testProgram) body {
	s.triangle(s.n, signed.spoilt(notFinite...))
	return func(in []program.Value) {
		a := in[0].AsSymmetric()
		if s.coin() {
			a = a.Clone()
		}
		s.square("Copy Mirror", s.n, a)
		s.square("Copy ZeroAbove", s.n, a.Lower().LowerTriangle())
	}
}

func arithmetic(s *testProgram) body {
	rows, cols := s.shape(32)
	s.matrix(rows, cols, uniform(-3, 3))
	s.matrix(rows, cols, positive)
	s.matrix(rows, cols, oneOf(0, 0, 1, -2))
	return func(in []program.Value) {
		a, b, c := in[0], in[1], in[2]
		s.output("Neg a", a.Neg())
		s.output("Abs a", a.Abs())
		s.output("Sqrt b", b.Sqrt())
		s.output("Exp a", a.Exp())
		s.output("Exp a b", program.Full.Map(program.Exp, a, b))
		s.output("Log b", b.Log())
		s.output("Erfcx a", a.Erfcx())
		s.output("Binade a", a.PowerOfTwo())
		s.output("Add a b", a.Add(b))
		s.output("Sub a b", a.Sub(b))
		s.output("Mul a b", a.Mul(b))
		s.output("Div a b", a.Div(b))
		s.output("Max a b", a.Max(b))
		s.output("Min a b", a.Min(b))
		s.output("Less a b", a.Less(b))
		s.output("Equal c 1", c.Equal(s.builder.Const(1)))
		s.output("MulAdd a b c", a.MulAdd(b, c))
		s.output("Select c a b", c.Select(a, b))
		inPlace := a.Clone()
		inPlace.Set(b.Sub(inPlace))
		inPlace.Set(inPlace.Square())
		s.output("(b − a)², in place", inPlace)
	}
}

func lowerArithmetic(s *testProgram) body {
	s.triangle(s.n, positive)
	s.matrix(s.n, s.n, signed)
	s.matrix(s.n, 1, positive)
	return func(in []program.Value) {
		a, b, c := in[0].AsSymmetric(), in[1], in[2]
		s.square("Lower Log a, Mul b", s.n, a.Map(program.Log).Map(program.Mul, b))
		s.square("Lower MulAdd a c cᵀ, plus diag c", s.n, a.Map(program.MulAdd, c, c.T()).PlusDiagonal(c))
	}
}

// huge returns the greatest finite number.
func (s *testProgram) huge() float64 {
	return 2 / s.element.Tiny() * (2 - s.element.Epsilon())
}

func (s *testProgram) extremes() source {
	tiny, epsilon := s.element.Tiny(), s.element.Epsilon()
	return oneOf(nan, inf, -inf, 0, minusZero, 1, -1, 3, 1+epsilon, 1-epsilon/2,
		tiny, -tiny, tiny*epsilon, tiny*0.75, -tiny/1024, s.huge(), -s.huge())
}

// anyMagnitude covers every exponent, the subnormal ones included.
func (s *testProgram) anyMagnitude() source {
	low, high := math.Log2(s.element.Tiny())+math.Log2(s.element.Epsilon()), math.Log2(s.huge())-1
	return func(r *rand.Rand, rows, cols int) matrix {
		return tabulate(rows, cols, func(_, _ int) float64 { return math.Exp2(low + (high-low)*r.Float64()) })
	}
}

func extremeArithmetic(s *testProgram) body {
	s.unlooped()
	rows, cols := s.shape(32)
	s.matrix(rows, cols, s.extremes())
	s.matrix(rows, cols, s.extremes())
	s.matrix(rows, cols, oneOf(nan, inf, -inf, 0, 1, -1))
	return func(in []program.Value) {
		a, b, c := in[0], in[1], in[2]
		s.unchecked("Copy a", a)
		s.unchecked("Neg a", a.Neg())
		s.unchecked("Abs a", a.Abs())
		s.unchecked("Sqrt a", a.Sqrt())
		s.unchecked("Exp a", a.Exp())
		s.unchecked("Log a", a.Log())
		s.unchecked("Binade a", a.PowerOfTwo())
		s.unchecked("Add a b", a.Add(b))
		s.unchecked("Sub a b", a.Sub(b))
		s.unchecked("Mul a b", a.Mul(b))
		s.unchecked("Div a b", a.Div(b))
		s.unchecked("Max a b", a.Max(b))
		s.unchecked("Min a b", a.Min(b))
		s.unchecked("Less a b", a.Less(b))
		s.unchecked("Equal a b", a.Equal(b))
		s.unchecked("Select a b c", a.Select(b, c))
		s.unchecked("MulAdd a c c", a.MulAdd(c, c))
	}
}

func extremeFunctions(s *testProgram) body {
	s.unlooped()
	rows, cols := s.shape(16)
	top, bottom := math.Log(s.huge()), math.Log(s.element.Tiny())+math.Log(s.element.Epsilon())
	s.matrix(rows, cols, uniform(bottom-5, top-1))
	s.matrix(rows, cols, uniform(top+0.01, top+5))
	s.matrix(rows, cols, uniform(bottom-2, math.Log(s.element.Tiny())+2))
	s.matrix(rows, cols, s.anyMagnitude())
	s.matrix(rows, cols, uniform(0.999, 1.001))
	s.matrix(rows, cols, uniform(-math.Sqrt(top-1), 40))
	s.matrix(rows, cols, oneOf(nan, inf, -inf, 0, minusZero, s.element.Tiny()/4, -30, -s.huge()))
	return func(in []program.Value) {
		s.unchecked("Erfcx of special values", in[6].Erfcx())
		s.unchecked("Exp over its range", in[0].Exp())
		s.unchecked("Exp past overflow", in[1].Exp())
		s.unchecked("Exp into the subnormals", in[2].Exp())
		s.unchecked("Exp of −(any magnitude)", in[3].Neg().Exp())
		s.unchecked("Log of any magnitude", in[3].Log())
		s.unchecked("Sqrt of any magnitude", in[3].Sqrt())
		s.unchecked("Binade of any magnitude", in[3].PowerOfTwo())
		s.unchecked("Erfcx of any magnitude", in[3].Erfcx())
		s.unchecked("Log near 1", in[4].Log())
		s.unchecked("Erfcx from overflow to its tail", in[5].Erfcx())
	}
}

func functionsNearOverflow(s *testProgram) body {
	s.unlooped()
	top := math.Log(s.huge())
	s.matrix(s.n, 1, uniform(top-1, top+0.2))
	s.matrix(s.n, 1, uniform(-math.Sqrt(top+2), -math.Sqrt(top-2)))
	s.matrix(s.n, 1, uniform(s.huge()/2, s.huge()))
	return func(in []program.Value) {
		s.unchecked("Exp near overflow", in[0].Exp())
		s.unchecked("Erfcx near overflow", in[1].Erfcx())
		s.unchecked("Erfcx of the greatest numbers", in[2].Erfcx())
	}
}

// reduceEach writes each reduction of the rows of a; Dot takes b too, and Multiply c instead.
func reduceEach(write func(string, program.Value), a, b, c program.Value) {
	write("Sum a", a.PerRow(program.Sum))
	write("Dot a b", a.RowDots(b))
	write("Dot a a", a.RowDots(a))
	write("SumLog a", a.PerRow(program.SumLog))
	write("Greatest a", a.PerRow(program.Greatest))
	write("Least a", a.PerRow(program.Least))
	write("Multiply c", c.PerRow(program.Multiply))
}

func reductions(s *testProgram) body {
	rows, cols := s.shape(8)
	s.matrix(rows, cols, []source{signed, positive, uniform(-2, -1)}[s.IntN(3)])
	s.matrix(rows, cols, signed)
	s.matrix(rows, cols, oneOf(1, -1, 1.125, -0.875))
	return func(in []program.Value) { reduceEach(s.output, in[0], in[1], in[2]) }
}

func extremeReductions(s *testProgram) body {
	s.unlooped()
	rows, cols := s.shape(8)
	s.matrix(rows, cols, signed.spoilt(nan, inf, -inf, 0).spoilt(nan, inf, -inf, 0))
	s.matrix(rows, cols, oneOf(0, 1, -2))
	s.matrix(rows, cols, oneOf(1, -1).spoilt(nan, inf, 0))
	s.matrix(rows, cols, s.anyMagnitude())
	s.matrix(rows, cols, oneOf(-s.huge()))
	return func(in []program.Value) {
		reduceEach(s.unchecked, in[0], in[1], in[2])
		s.unchecked("SumLog of any magnitude", in[3].PerRow(program.SumLog))
		s.unchecked("SumLog of the greatest magnitude", in[4].PerRow(program.SumLog))
	}
}

func indexing(s *testProgram) body {
	n, cols, picked := s.n, s.size(s.n*8), 1+s.IntN(s.n)
	distinct := source(func(r *rand.Rand, rows, _ int) matrix {
		order := r.Perm(n)
		return tabulate(rows, 1, func(i, _ int) float64 { return float64(order[i]) })
	})
	s.matrix(n, cols, signed)
	s.matrix(picked, cols, signed)
	s.structured(picked, 1, distinct)
	s.matrix(picked, 1, distinct.spoilt(nan, inf, -inf, -1, float64(n), 1e12))
	return func(in []program.Value) {
		s.output("Gather a by c", in[0].Gather(in[2]))
		s.output("Gather a by d, which may be out of range", in[0].Gather(in[3]))
		s.output("Scatter b into a by c", in[0].Scattered(in[2], in[1]))
		first := program.At(0)
		s.output("Scatter a row of b into a by d, which may be out of range", in[0].Scattered(in[3].Rows(first), in[1].Rows(first)))
	}
}

func smallest(s *testProgram) body {
	s.matrix(s.n, 1, signed)
	s.matrix(s.n, 1, oneOf(nan, inf, -inf, 0, minusZero, 1, 1, -1))
	return func(in []program.Value) {
		s.output("Smallest a", in[0].Smallest(1+s.IntN(s.n)))
		s.output("Smallest b, with ties and NaN", in[1].Smallest(1+s.IntN(s.n)))
	}
}

func normals(s *testProgram) body {
	s.unlooped()
	rows, cols := s.shape(16)
	s.matrix(rows, cols, signed)
	return func(in []program.Value) {
		s.output("Normal", s.builder.Normal(rows, cols))
		s.output("a second Normal, plus a", s.builder.Normal(rows, cols).Add(in[0]))
	}
}
