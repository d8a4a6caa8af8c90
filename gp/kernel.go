package gp

import (
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// A Kernel is a correlation as a function of r, where r² = Σ((x − x′)/lengthscale)².
type Kernel uint8

// The kernels.
const (
	RBF      Kernel = iota // exp(−r²/2)
	Matern12               // exp(−r)
	Matern32               // (1 + s)·exp(−s), with s = √3·r
	Matern52               // (1 + s + s²/3)·exp(−s), with s = √5·r

	// Periodic is exp(−2·Σ sin²(π(x − x′)/period)/lengthscale²), whose lengthscale has no unit. Only a [Model] has a period.
	Periodic
)

// distanceFactor is s²/r², where s is the distance in which the kernel's formula is simplest.
var distanceFactor = [...]float64{RBF: 0.5, Matern12: 1, Matern32: 3, Matern52: 5}

// A correlation is a kernel with its lengthscales, within a program.
type correlation struct {
	kernel Kernel
	scale  program.Value // turns a difference of coordinates into a part of s
	// logVariance scales the kernel, and may be −∞. It takes the place of a negation, and so is free.
	logVariance program.Value
	period      program.Value // the zero Value if there is none
}

func newCorrelation(kernel Kernel, lengthscale program.Value) correlation {
	b := lengthscale.Builder()
	scale := b.Const(math.Sqrt(distanceFactor[kernel])).Div(lengthscale)
	requireLengths(lengthscale, scale)
	return correlation{kernel: kernel, scale: scale, logVariance: b.Const(0)}
}

// newPeriodic returns the RBF kernel on a circle, where each dimension has two inputs.
func newPeriodic(lengthscale, period program.Value) correlation {
	requireLengths(period, period.Reciprocal())
	c := newCorrelation(RBF, lengthscale)
	if c.period = period; c.scale.Height() > 1 {
		c.scale = c.scale.Over(c.scale)
	}
	return c
}

func (c correlation) isPeriodic() bool { return c.period.Builder() != nil }

// inputs returns the points between which the kernel measures distance.
func (c correlation) inputs(x program.Value) program.Value {
	if c.isPeriodic() {
		return onCircle(x, c.period)
	}
	return x
}

// requireLengths fails the member with NotPositiveDefinite unless 0 < length < ∞. Its scale, a multiple of 1/length, tells the second.
func requireLengths(lengths, scales program.Value) {
	scales.Min(lengths).RequirePositive(engine.NotPositiveDefinite)
}

// decay returns exp(−s).
func (c correlation) decay(part program.Part, s program.Value) program.Value {
	return part.Map(program.Exp, c.logVariance, s)
}

// maxExponent is the greatest exponent of decay, which leaves correlations of 10⁻¹²⁰, or 10⁻¹⁶ in float32. That is far
// below rounding error, yet their products are normal numbers; subnormal ones slow many processors a
// hundredfold. Zeros would not do, since a factorization fills them in with ever smaller numbers.
var maxExponent = [...]float64{program.Float64: 276, program.Float32: 38}

// at returns the correlations at the squared distances s².
func (c correlation) at(part program.Part, squares program.Value) program.Value {
	b := squares.Builder()
	most := maxExponent[b.Element]
	if c.kernel == RBF {
		return c.decay(part, part.Map(program.Min, squares, b.Const(most)))
	}
	squares = part.Map(program.Min, squares, b.Const(most*most))
	s := part.Map(program.Sqrt, squares)
	decay := c.decay(part, s)
	switch c.kernel {
	case Matern12:
		return decay
	case Matern52:
		s = part.Map(program.MulAdd, squares, b.Const(1.0/3), s)
	}
	return part.Map(program.MulAdd, s, decay, decay)
}

// slope returns, in the lower triangle, g with ∂correlation/∂log ℓₖ = g·sₖ².
func (c correlation) slope(squares program.Value) program.Value {
	b, lower := squares.Builder(), program.Lower
	if c.kernel == RBF {
		return lower.Map(program.Mul, c.decay(lower, squares), b.Const(2))
	}
	s := lower.Map(program.Sqrt, squares)
	decay := c.decay(lower, s)
	switch c.kernel {
	case Matern12:
		return lower.Map(program.Select, s, lower.Map(program.Div, decay, s), s)
	case Matern32:
		return decay
	}
	return lower.Map(program.Mul, lower.Map(program.MulAdd, s, decay, decay), b.Const(1.0/3))
}

// among returns the correlations of the rows of x with each other.
func (c correlation) among(x program.Value) program.Symmetric {
	return c.at(program.Lower, c.inputs(x).SelfDistances(c.scale).Lower()).AsSymmetric()
}

// between returns the correlation of each row of x with each row of y.
func (c correlation) between(x, y program.Value) program.Value {
	return c.at(program.Full, c.inputs(x).Distances(c.inputs(y), c.scale))
}

// pairwise returns the correlation of each row of x with the same row of y.
func (c correlation) pairwise(x, y program.Value) program.Value {
	parts := c.inputs(x).Sub(c.inputs(y)).Mul(c.scale.T())
	return c.at(program.Full, parts.RowDots(parts))
}
