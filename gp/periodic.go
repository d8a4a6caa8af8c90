package gp

import (
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// onCircle returns [cos θ, sin θ] for the angles θ = 2πx/period. Two such points are 2·|sin(π(x − x′)/period)|
// apart, so the periodic kernel is the RBF kernel on them (MacKay, 1998), and needs no sine for each pair.
func onCircle(x, period program.Value) program.Value {
	b, turns := x.Builder(), x.Div(period)
	requirePhase(turns)
	// Adding 1.5/ε leaves no bits for a fraction.
	shift := b.Const(1.5 / b.Epsilon())
	whole := turns.Add(shift).Sub(shift)
	sin, cos := sinCos(whole.MulAdd(period.Neg(), x).Mul(b.Const(math.Pi).Div(period))) // of θ/2
	return beside(sin.Scale(-2).MulAdd(sin, b.Const(1)), sin.Scale(2).Mul(cos))
}

// requirePhase fails the member with Inaccurate unless |x/period| ≤ 1/(16ε). Beyond that, a
// coordinate is rounded by so much of a period that its phase means nothing.
func requirePhase(turns program.Value) {
	turns.Abs().RequireAtMost(1/(16*turns.Builder().Epsilon()), engine.Inaccurate)
}

// taylorTerms is how many terms of each series reach the rounding error at π/2.
var taylorTerms = [...]int{program.Float64: 11, program.Float32: 7}

// sinCos takes angles from −π/2 to π/2, and sums the Taylor series by Horner's rule.
func sinCos(angle program.Value) (sin, cos program.Value) {
	b, minusSquare := angle.Builder(), angle.Square().Neg()
	overFactorial := func(k int) program.Value { return b.Const(1 / math.Gamma(float64(k+1))) }
	last := taylorTerms[b.Element] - 1
	sin, cos = overFactorial(2*last+1), overFactorial(2*last)
	for k := last - 1; k >= 0; k-- {
		sin, cos = sin.MulAdd(minusSquare, overFactorial(2*k+1)), cos.MulAdd(minusSquare, overFactorial(2*k))
	}
	return sin.Mul(angle), cos
}

// beside returns [left, right].
func beside(left, right program.Value) program.Value {
	middle, end := left.Width(), left.Width()+right.Width()
	both := left.Builder().Blank(left.Height(), end)
	both.Cols(program.Range(0, middle)).Set(left)
	both.Cols(program.Range(middle, end)).Set(right)
	return both
}
