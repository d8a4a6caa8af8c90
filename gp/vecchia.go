package gp

// This file holds the programs of a model with neighbours. In all but the last, a member is one neighbourhood.
//
// Vecchia's approximation is p(y) ≈ Π p(yᵢ | its neighbours). With a reading last in its neighbourhood, the
// last entry of L⁻¹y is its standardised innovation, and the last pivot of L is that innovation's deviation.
// The innovations are independent, and so take the place of the whitened readings of exact regression.

import (
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// neighbourhood conditions the process on a member's readings.
func (f form) neighbourhood(b *program.Builder, kind gaps.Kind) conditioned {
	p := f.readProcess(b)
	post := p.exact(p.readJittered(kind))
	post.outputCondition()
	return post
}

// withCommonTrend gives a neighbourhood the trend that was estimated from all the readings.
func (f conditioned) withCommonTrend() conditioned {
	if f.basis == 0 {
		return f
	}
	b := f.unit.Builder()
	return f.withTrend(trend{b.Triangular("root"), b.Matrix("estimate")}, f.whitenedBasis())
}

func (f conditioned) last() program.Span { return program.At(f.l.Order() - 1) }

// krige predicts a test point from its neighbours.
func (f form) krige(b *program.Builder, kind gaps.Kind) {
	f.neighbourhood(b, kind).withCommonTrend().outputPrediction(false)
}

// innovate writes the last reading's innovation.
func (f form) innovate(b *program.Builder, kind gaps.Kind) {
	f.neighbourhood(b, kind).outputInnovation()
}

// outputInnovation writes a row of the pivot, the innovation and the same for each basis function.
func (f conditioned) outputInnovation() {
	row := beside(f.l.Diagonal().Rows(f.last()), f.weights.Mean.Rows(f.last()))
	if f.basis > 0 {
		row = beside(row, f.whitenedBasis().Rows(f.last()))
	}
	f.unit.Builder().Output("innovations", row)
}

// leaveOutLast predicts the last reading from the others.
func (f form) leaveOutLast(b *program.Builder, kind gaps.Kind) {
	post := f.neighbourhood(b, kind).withCommonTrend()
	last := post.last()
	pivot := post.l.Diagonal().Rows(last)
	out, predicted := leftOut{post.residuals().Rows(last).Mul(pivot), pivot.Square()}, gaps.Complete(b, 1)
	if f.basis > 0 {
		out, predicted = out.withoutLeverage(post.q.Rows(last).RowDots(post.q.Rows(last)), predicted)
	}
	post.outputLeftOut(out, b.Matrix("Y").Rows(last), predicted)
}

// innovateWithSlopes adds the last reading's part of the gradient, in O(m²) more operations. That is the gradient
// with the reading less the one without it, which leaves G = uvᵀ + vuᵀ. Here u is the last column of L⁻ᵀ, and
// Lᵀv is We for the last row e of W, but with (eᵀe − 1)/2 for its last entry.
func (f form) innovateWithSlopes(b *program.Builder, kind gaps.Kind) {
	p := f.readProcess(b)
	r := p.read(b.Matrix("Noise"), kind.Mask(b.Matrix("Y")))
	terms := p.termsAmong(r.x)
	post := p.exactWith(r, sum(program.Lower, terms).AsSymmetric()).withCommonTrend()
	post.outputCondition()
	post.outputInnovation()

	w, last := post.residualsAndBasis(), post.last()
	sides := beside(b.Zeros(w.Height(), 1), w.RowDots(w.Rows(last)))
	corner := sides.Block(last, program.At(1))
	corner.Set(corner.MulAdd(b.Const(0.5), b.Const(-0.5)))
	sides.Block(last, program.At(0)).Set(b.Const(1))
	uv := post.l.T().Solve(sides)
	vu := beside(uv.Cols(program.At(1)), uv.Cols(program.At(0)))
	p.outputSlopes(r, terms, program.SymmetricProduct(uv.Neg(), vu.T()))
}

// sumInnovations finds the evidence and the trend from the rows of all the readings. A gap has the pivot 1, and zeros.
func (f form) sumInnovations(b *program.Builder) {
	p, rows, count := f.readProcess(b), b.Matrix("innovations"), b.Matrix("observed")
	logDet, w := rows.Cols(program.At(0)).SumLog().Scale(2), rows.Cols(program.At(1))
	if f.basis == 0 {
		b.Output("log_evidence", p.restoredDensity(posterior.LogDensity(w.ColumnDots(w), logDet, count), count))
		return
	}
	h := p.basisValues(rows)
	t := estimateTrend(h, w)
	b.Output("log_evidence", p.restrictedEvidence(t, w.MinusProduct(t.orthonormal(h), t.estimate), logDet, count))
	b.Output("root", t.root)
	b.Output("estimate", t.estimate)
	p.outputCoefficients(t)
}
