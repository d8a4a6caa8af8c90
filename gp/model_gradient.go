package gp

import (
	"math"

	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
)

// modelGradient uses ∂ log evidence = ½ tr(G·∂K_y), with G = AAᵀ − K_y⁻¹ and A = L⁻ᵀW.
// Without a trend, A is K_y⁻¹y.
func (f form) modelGradient(b *program.Builder, kind gaps.Kind) {
	p := f.readProcess(b)
	r := p.read(b.Matrix("Noise"), kind.Mask(b.Matrix("Y")))
	terms := p.termsAmong(r.x)
	post := p.exactWith(r, sum(program.Lower, terms).AsSymmetric()).withEstimatedTrend()
	post.outputCondition()
	b.Output("log_evidence", post.logEvidence)

	a := post.l.T().Solve(post.residualsAndBasis())
	minusG := program.CholeskyFactor{L: post.l}.Inverse().MinusProduct(a, a.T())
	minusG.Diagonal().Set(r.mask.Keep(minusG.Diagonal()))
	p.outputSlopes(r, terms, minusG)
}

// outputSlopes writes ½ tr(G·∂K_y) for each hyperparameter, given the terms of K. G is zero at the gaps.
func (p process) outputSlopes(r readings, terms []program.Value, minusG program.Symmetric) {
	b, x := p.unit.Builder(), p.coordinates(r.x)
	halfDiagonal := minusG.Diagonal().Scale(-0.5)
	b.Output("noise", halfDiagonal.ColumnDots(r.noise))
	b.Output("added_noise", halfDiagonal.Sum().Div(p.unit))

	factors, dimensions := b.Matrix("Lengthscale").Dims()
	byVariance, byLengthscale := b.Result("variance", len(terms), 1), b.Result("lengthscale", factors, dimensions)
	var byPeriod program.Value
	if b.Has("Period") {
		byPeriod = b.Result("period", b.Matrix("Period").Height(), 1)
	}
	row, periodic := 0, 0
	for t, term := range terms {
		// A term changes in proportion to itself, so all its slopes are sums over G∘K_t. Half of such a sum is one triangle's.
		weighted := minusG.Map(program.Mul, term)
		byVariance.Rows(program.At(t)).Set(weighted.Diagonal().Sum().Scale(0.5).Sub(triangle(weighted.Lower()).PerRow(program.Sum).Sum()))
		for _, c := range p.factors[t] {
			inputs := c.inputs(x)
			squares := inputs.SelfDistances(c.scale).Lower()
			weights := triangle(weighted.Map(program.Mul, c.relativeSlope(squares)).Lower())
			byLengthscale.Rows(program.At(row)).Set(c.lengthscaleSlopes(inputs, squares, weights).T())
			if row++; c.isPeriodic() {
				byPeriod.Rows(program.At(periodic)).Set(c.periodSlope(x, inputs, weights))
				periodic++
			}
		}
	}
}

// triangle returns the lower triangle of v, with zeros above it.
func triangle(v program.Value) program.Value { return v.LowerTriangle().Full() }

// relativeSlope returns [correlation.slope] over the correlation itself, or 0 where that has stopped falling.
func (c correlation) relativeSlope(squares program.Value) program.Value {
	b, lower := squares.Builder(), program.Lower
	one, most := b.Const(1), maxExponent[b.Element]
	if c.kernel == RBF {
		return lower.Map(program.Mul, lower.Map(program.Less, squares, b.Const(most)), b.Const(2))
	}
	falling, s := lower.Map(program.Less, squares, b.Const(most*most)), lower.Map(program.Sqrt, squares)
	if c.kernel == Matern12 {
		return lower.Map(program.Select, s, lower.Map(program.Div, falling, s), s)
	}
	linear := lower.Map(program.Add, s, one)
	if c.kernel == Matern32 {
		return lower.Map(program.Div, falling, linear)
	}
	return lower.Map(program.Div, lower.Map(program.Mul, falling, linear), lower.Map(program.MulAdd, linear, b.Const(3), squares))
}

// periodSlope returns −Σᵢⱼ weightsᵢⱼ·Σₖ scaleₖ²·θ·sin θ, where θ is the angle from xⱼₖ to xᵢₖ.
func (c correlation) periodSlope(x, circle, weights program.Value) program.Value {
	b, d := x.Builder(), x.Width()
	total := b.Zeros(1, 1)
	b.Loop(d, func(k program.Span) {
		cos, sin := circle.Cols(k), circle.Cols(k.Shifted(d))
		lags := weights.Mul(x.Cols(k).Sub(x.Cols(k).T()))
		sines := lags.RowDots(cos.T()).ColumnDots(sin).Sub(lags.RowDots(sin.T()).ColumnDots(cos))
		total.Set(sines.MulAdd(c.scale.Repeated(2*d, 1).Rows(k).Square(), total))
	})
	return total.Scale(-2 * math.Pi).Div(c.period)
}
