package posterior

import "github.com/schur/schur/internal/program"

// A Factored is N(Mean, CDCᵀ), with D diagonal, held in variables that its methods update.
// No variance is ever found by subtraction, so none loses its digits or turns negative.
// Rows below those of the state hold further variables, which no reading sees, but which learn from it.
type Factored struct{ Mean, C, D program.Value }

// Factor returns N(mean, cov) in factored form.
func Factor(mean program.Value, cov program.Symmetric) Factored {
	f := Semidefinite(cov)
	return Factored{mean.Clone(), f.C, f.D}
}

// Standard returns N(0, I) in factored form.
func Standard(b *program.Builder, n int) Factored {
	return Factored{b.Zeros(n, 1), b.Identity(n), b.Const(1).Repeated(n, 1).Clone()}
}

// Cov returns CDCᵀ.
func (f Factored) Cov() program.Symmetric { return program.SymmetricProduct(f.C, f.C.T(), f.D) }

// Observe takes the readings one at a time, and returns their log evidence. It calls each, unless
// that is nil, with a reading's index and gain.
func (f Factored) Observe(r Readings, count program.Value, each func(i program.Span, gain program.Value)) program.Value {
	logEvidence, _ := r.InTurn(count, func(i program.Span, one Readings) Innovation {
		v := f.Take(one)
		if each != nil {
			each(i, v.Gain)
		}
		return v
	})
	return logEvidence
}

// Take updates f with one reading, in O(n²) operations. The member fails with NotPositiveDefinite
// if an exact reading is of something already certain.
func (f Factored) Take(r Readings) Innovation {
	rounding := r.Noise.Select(r.H.Builder().Const(0), f.roundingVariance(r.Sizes))
	if r.NoiseError.Builder() != nil {
		rounding = rounding.Add(r.NoiseError)
	}
	cross, variance := f.biermanUpdate(r.H, r.Noise)
	requireAboveRounding(variance, rounding)
	innovation, gain := r.Y.MinusProduct(r.H, readBy(r.H, f.Mean)), cross.Div(variance)
	f.Mean.Set(gain.MulAdd(innovation, f.Mean))
	return Innovation{innovation, variance, variance.Reciprocal(), gain}
}

// readBy returns the first rows of v, one for each column of h.
func readBy(h, v program.Value) program.Value { return v.Rows(program.Range(0, h.Width())) }

// requireAboveRounding fails the member with NotPositiveDefinite unless an innovation's variance is
// more than rounding errors could have left of zero: variance > rounding.
func requireAboveRounding(variance, rounding program.Value) {
	variance.Sub(rounding).RequirePositive(program.NotPositiveDefinite)
}

// roundingVariance returns what hᵀΣh may come to by rounding alone.
func (f Factored) roundingVariance(h program.Value) program.Value {
	const margin = 8
	return h.Abs().Times(readBy(h, f.C).Abs()).Scale(margin * h.Builder().PivotFloor(h.Width())).Square().Times(f.D)
}

const (
	// biermanPanel is how many columns take their running sums from one product.
	biermanPanel = 16
	// mostAmplification is the most by which a correction may amplify its own rounding error.
	mostAmplification = 64
)

// biermanUpdate updates C and D for one reading, and returns Σh and hᵀΣh + r. With
// p = Cᵀh and the running sums αⱼ = r + Σᵢ≤ⱼ dᵢpᵢ² and sⱼ = Σᵢ≤ⱼ dᵢpᵢcᵢ,
//
//	dⱼ′ = dⱼ·αⱼ₋₁/αⱼ  and  cⱼ′ = cⱼ − sⱼ₋₁·pⱼ/αⱼ₋₁.
//
// That difference cancels along h under a vague prior, so it is corrected to what it must be
// there: hᵀcⱼ′ = r·pⱼ/αⱼ₋₁.
func (f Factored) biermanUpdate(h, noise program.Value) (cross, variance program.Value) {
	b, n := h.Builder(), h.Width()
	zero, projection := b.Const(0), h.Times(readBy(h, f.C))
	// What an exact reading leaves of an entry must be zero, not rounding error, or the
	// next one would learn from it.
	negligible := noise.Select(zero, b.Const(b.PivotFloor(n)))
	cross, variance = b.Zeros(f.C.Height(), 1), noise.Clone()
	b.Panels(f.C.Width(), biermanPanel, func(columns program.Span) {
		c, d, p := f.C.Cols(columns), f.D.Rows(columns).T(), projection.Cols(columns)
		strictlyUpper := lowerOnes(b, columns.Len()).Sub(b.Identity(columns.Len())).T()
		weights := d.Mul(p)
		terms := weights.Mul(p)
		before := variance.PlusProduct(terms, strictlyUpper) // αⱼ₋₁
		after := before.Add(terms)                           // αⱼ
		sums := cross.Repeated(c.Dims()).Clone()             // sⱼ₋₁
		sums.AddProduct(c, strictlyUpper, weights.T())
		cross.AddProduct(c, weights.T())
		variance.Set(after.Cols(program.At(columns.Len() - 1)))

		overBefore := dividingBy(before)
		gains := overBefore(sums)
		next := c.Sub(gains.Mul(p))
		residual := before.Select(overBefore(noise).Mul(p), p).MinusProduct(h, readBy(h, next))
		stable := h.Abs().Times(readBy(h, gains).Abs()).Less(b.Const(mostAmplification))
		next = gains.MulAdd(stable.Select(residual, zero), next)
		c.Set(flushed(next, c.Abs().Mul(negligible)))
		d.Set(after.Select(d.Mul(before.Div(after)), d))
	})
	return cross, variance
}

// dividingBy returns v ↦ v/α, or 0 where α is 0. It divides only once, since that costs as much as
// dozens of products. A subnormal α is scaled first, or its reciprocal would overflow.
func dividingBy(alpha program.Value) func(program.Value) program.Value {
	b := alpha.Builder()
	scale := alpha.Less(b.Const(b.Tiny())).Select(b.Const(1/b.Epsilon()), b.Const(1))
	reciprocal := alpha.Select(alpha.Mul(scale).Reciprocal(), b.Const(0))
	return func(v program.Value) program.Value { return v.Mul(reciprocal).Mul(scale) }
}

// flushed returns v with zeros where |v| < rounding.
func flushed(v, rounding program.Value) program.Value {
	return v.Abs().Less(rounding).Select(v.Builder().Const(0), v)
}

// Propagate gives the state the covariance of Fx + noise, in O(n³) operations, and leaves the mean to the caller.
// This is Thornton's time update: the rows of [FC, C_q] are made orthogonal under the weights [D, D_q] by
// modified Gram–Schmidt. The new state has only the last n columns. Further rows keep what they have in
// common with it, and it returns the rest of their covariance.
func (f Factored) Propagate(transition program.Value, noise Pivoted) (residual Pivoted) {
	b, n, height, width := transition.Builder(), transition.Height(), f.C.Height(), f.C.Width()
	further := program.Range(n, height)
	rows := program.Blocks(transition.Times(readBy(transition, f.C)), noise.C, f.C.Rows(further), b.Const(0).Repeated(further.Len(), noise.C.Width()))
	weights := f.D.Over(noise.D)
	f.C.Set(b.Const(0))
	f.D.Set(b.Const(0))
	// A loop's shapes are fixed, so a few loops over ever fewer rows skip most of those that are done.
	for first := 0; first < n; first += max(3, n/5) {
		rest, unset := program.Range(first, height), program.Range(width-n+first, width)
		rows, columns, variances := rows.Rows(rest), f.C.Block(rest, unset), f.D.Rows(unset)
		b.Loop(min(max(3, n/5), unset.Len()), func(j program.Span) {
			row := rows.Rows(j).Clone()
			dots := rows.Times(row.Mul(weights.T()).T())
			d := flushed(dots.Rows(j), b.Const(b.Tiny())) // a subnormal one has lost its digits, which a smoother would bring back
			c := d.Select(dots.Div(d), b.Const(0))
			rows.SubtractProduct(c, row)
			columns.Cols(j).Set(c)
			variances.Rows(j).Set(d)
		})
	}
	return Pivoted{C: rows.Rows(further), D: weights}
}
