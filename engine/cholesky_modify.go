package engine

import (
	"context"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// CholeskyUpdate factors LLᵀ + PPᵀ − MMᵀ in O(n²(k + j)) operations, where P is n×k and
// M is n×j. Either may be absent. A member from which too much is removed fails with
// [NotPositiveDefinite].
func (e *Engine[T]) CholeskyUpdate(ctx context.Context, out *Cholesky[T], a Cholesky[T], plus, minus Batch[T]) error {
	return out.compute(ctx, e, run.Call[T]{
		Name:      "cholesky-update",
		Inputs:    []run.Input[T]{a.input(), in("plus", "n,k", run.Optional, plus), in("minus", "n,j", run.Optional, minus)},
		Inherited: a.Status,
		Routes:    run.Stages(choleskyUpdate, choleskyUpdateScaled),
	})
}

func choleskyUpdate(b *program.Builder) {
	outputCholesky(b, updated(b, func(rows program.Value) program.Value { return rows }))
}

// choleskyUpdateScaled is for rows whose squares overflow or underflow. It scales each to
// about 1 by a power of two, which rounds nothing.
func choleskyUpdateScaled(b *program.Builder) {
	size := b.Triangular("l").Full().Abs().PerRow(program.Greatest)
	if b.Has("plus") {
		size = size.Max(b.Matrix("plus").Abs().PerRow(program.Greatest))
	}
	scale := size.PowerOfTwo()
	l := updated(b, func(rows program.Value) program.Value { return rows.Div(scale) })
	outputCholesky(b, l.Full().Mul(scale).LowerTriangle())
}

// updated returns the new factor, after applying scaled to each operand.
func updated(b *program.Builder, scaled func(program.Value) program.Value) program.Triangular {
	r := scaled(positiveDiagonal(b.Triangular("l"))).T().Clone()
	if b.Has("plus") {
		reflectInto(r, scaled(b.Matrix("plus")), +1)
	}
	beforeRemoval := r.T().LowerTriangle().Squares()
	if b.Has("minus") {
		reflectInto(r, scaled(b.Matrix("minus")), -1)
	}
	l := r.T().LowerTriangle()
	l.PivotLoss(beforeRemoval).RequireAtMost(1/b.PivotFloor(l.Order()), NotPositiveDefinite)
	l.Diagonal().Square().RequirePositive(NotPositiveDefinite)
	return l
}

// positiveDiagonal negates those columns of L that have a negative diagonal entry,
// which leaves LLᵀ as it is.
func positiveDiagonal(l program.Triangular) program.Value {
	return l.Full().Mul(l.Diagonal().Sign().T())
}

// reflectInto turns the upper triangular variable R into the factor of RᵀR ± XXᵀ. For each
// j, one Householder reflection (hyperbolic for −) folds row j of X into the pivot:
//
//	α² = rⱼⱼ² ± ‖xⱼ‖²,  r′ = (rⱼⱼr ± Xxⱼ)/α,  X′ = X − (r + r′)xⱼᵀ/(rⱼⱼ + α).
//
// Below the diagonal, R collects rounding errors that nothing reads.
func reflectInto(r, x program.Value, sign float64) {
	b, n := r.Builder(), r.Height()
	xT := x.T().Clone()
	// A loop's shapes are fixed, so a few loops over ever shorter rows skip most zeros.
	for first, turns := 0, max(8, n/4); first < n; first += turns {
		rest := program.Range(first, n)
		r, xT := r.Block(rest, rest), xT.Cols(rest)
		b.Loop(min(turns, rest.Len()), func(j program.Span) {
			row, pivot, xj := r.Rows(j), r.Block(j, j), xT.Cols(j).Clone()
			scaled := row.Mul(pivot).PlusProduct(xj.Scale(sign).T(), xT)
			alpha := scaled.Cols(j).Sqrt()
			next := scaled.Div(alpha)
			xT.SubtractProduct(xj.Div(pivot.Add(alpha)), row.Add(next))
			row.Set(next)
		})
	}
}

// CholeskyAppend factors [[LLᵀ, B], [Bᵀ, D]] without factoring LLᵀ again: O(n²q + nq² + q³)
// operations for q new rows. It heeds [WithJitter], which adds only to D.
func (e *Engine[T]) CholeskyAppend(ctx context.Context, out *Cholesky[T], a Cholesky[T], b, d Batch[T], options ...Option) error {
	settings := run.Apply(options)
	return out.compute(ctx, e, run.Call[T]{
		Name:      "cholesky-append",
		Inputs:    []run.Input[T]{a.input(), in("b", "n,q", run.Required, b), in("d", "q,q", run.Triangle, d)},
		Inherited: a.Status,
		Routes:    run.Stages(run.Jittered[T](settings.Jitter, choleskyAppend)...),
		Settings:  settings,
	})
}

func choleskyAppend(b *program.Builder, jitter run.Jitter) {
	l := positiveDiagonal(definiteFactor(b)).LowerTriangle()
	outputCholesky(b, l.Extended(b.Matrix("b"), jitter(b.Symmetric("d"))).L)
}
