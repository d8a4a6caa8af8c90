package posterior

import "github.com/schur/schur/internal/program"

// A Factored is N(Mean, CDCᵀ), with D diagonal, held in variables that its methods update.
// No variance is ever found by subtraction, so none loses its digits or turns negative.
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

// Readings are Y = Hx + noise, with independent noises.
type Readings struct {
	H, Y  program.Value
	Noise program.Value // the variances, which may be zero, or one for all
	Sizes program.Value // of the terms that made up each entry of H, or H itself
	// NoiseError, unless it is the zero Value, says how far rounding may have moved each variance.
	NoiseError program.Value
}

// Observe takes the readings one at a time, in O(n²) operations each, and returns their log
// evidence. It calls each, unless that is nil, with a reading's index and gain. The member
// fails with NotPositiveDefinite if an exact reading is of something already certain.
func (f Factored) Observe(r Readings, count program.Value, each func(i program.Span, gain program.Value)) program.Value {
	b, k := count.Builder(), r.H.Height()
	RequireVariances(r.Noise)
	noise := r.Noise.Repeated(k, 1)
	innovations, variances := b.Blank(k, 1), b.Blank(k, 1)
	b.Loop(k, func(i program.Span) {
		h := r.H.Rows(i)
		rounding := noise.Rows(i).Select(b.Const(0), f.roundingVariance(r.Sizes.Rows(i)))
		if r.NoiseError.Builder() != nil {
			rounding = rounding.Add(r.NoiseError.Rows(i))
		}
		cross, variance := f.biermanUpdate(h, noise.Rows(i))
		requireAboveRounding(variance, rounding)
		innovation, gain := r.Y.Rows(i).MinusProduct(h, f.Mean), cross.Div(variance)
		f.Mean.Set(gain.MulAdd(innovation, f.Mean))
		innovations.Rows(i).Set(innovation)
		variances.Rows(i).Set(variance)
		if each != nil {
			each(i, gain)
		}
	})
	return LogDensity(innovations.Div(variances).ColumnDots(innovations), variances.SumLog(), count)
}

// requireAboveRounding fails the member with NotPositiveDefinite unless an innovation's variance is
// more than rounding errors could have left of zero: variance > rounding.
func requireAboveRounding(variance, rounding program.Value) {
	variance.Sub(rounding).RequirePositive(program.NotPositiveDefinite)
}

// roundingVariance returns what hᵀΣh may come to by rounding alone.
func (f Factored) roundingVariance(h program.Value) program.Value {
	const margin = 8
	return h.Abs().Times(f.C.Abs()).Scale(margin * h.Builder().PivotFloor(h.Width())).Square().Times(f.D)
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
	zero, projection := b.Const(0), h.Times(f.C)
	// What an exact reading leaves of an entry must be zero, not rounding error, or the
	// next one would learn from it.
	negligible := noise.Select(zero, b.Const(b.PivotFloor(n)))
	cross, variance = b.Zeros(n, 1), noise.Clone()
	b.Panels(n, biermanPanel, func(columns program.Span) {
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

		gains := before.Select(sums.Div(before), zero)
		next := c.Sub(gains.Mul(p))
		residual := before.Select(noise.Div(before).Mul(p), p).MinusProduct(h, next)
		stable := h.Abs().Times(gains.Abs()).Less(b.Const(mostAmplification))
		next = gains.MulAdd(stable.Select(residual, zero), next)
		c.Set(flushed(next, c.Abs().Mul(negligible)))
		d.Set(after.Select(d.Mul(before.Div(after)), d))
	})
	return cross, variance
}

// flushed returns v with zeros where |v| < rounding.
func flushed(v, rounding program.Value) program.Value {
	return v.Abs().Less(rounding).Select(v.Builder().Const(0), v)
}

// Advance moves to Fx + noise, in O(n³) operations. This is Thornton's time update: the rows
// of [FC, C_q] are made orthogonal under the weights [D, D_q] by modified Gram–Schmidt.
func (f Factored) Advance(transition program.Value, noise Pivoted) {
	b := transition.Builder()
	f.Mean.Set(transition.Times(f.Mean))
	rows, weights := f.C.T().Times(transition.T()).Over(noise.C.T()).T(), f.D.Over(noise.D)
	f.C.Set(b.Const(0))
	// A loop's shapes are fixed, so a few loops over ever fewer rows skip most of those that are done.
	for first, n := 0, f.D.Height(); first < n; first += max(3, n/5) {
		rest := program.Range(first, n)
		rows, columns, variances := rows.Rows(rest), f.C.Block(rest, rest), f.D.Rows(rest)
		b.Loop(min(max(3, n/5), rest.Len()), func(j program.Span) {
			row := rows.Rows(j).Clone()
			dots := rows.Times(row.Mul(weights.T()).T())
			d := dots.Rows(j)
			c := d.Select(dots.Div(d), b.Const(0))
			rows.SubtractProduct(c, row)
			columns.Cols(j).Set(c)
			variances.Rows(j).Set(d)
		})
	}
}
