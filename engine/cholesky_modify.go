package engine

import (
	"context"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// CholeskyUpdate factors LLᵀ + PPᵀ − MMᵀ in O(n²(k + j)) operations, where P is n×k and
// M is n×j. Either may be absent. A member fails with [NotPositiveDefinite] if too much is removed,
// or if L is singular and P does not make up for it.
func (e *Engine[T]) CholeskyUpdate(ctx context.Context, out *Cholesky[T], a Cholesky[T], plus, minus Batch[T]) error {
	call := run.Begin(e, "cholesky-update")
	call.Read(a.input(), run.In("plus", "n,k", run.Optional, plus), run.In("minus", "n,j", run.Optional, minus))
	return out.compute(ctx, call, func(run.Choices) []run.Route { return run.Stages(updateByReflections, updateByRotations) })
}

// updateByReflections adds all columns at once. Its pivots err by about ε times the length of
// their rows, so it flags a member in which a row is much longer than its pivot.
func updateByReflections(b *program.Builder) {
	r := positiveDiagonal(b.Triangular("L")).T().Clone()
	if b.Has("plus") {
		reflectInto(r, b.Matrix("plus"), +1)
	}
	l := r.T().LowerTriangle()
	l.PivotLoss(l.Squares()).RequireAtMost(b.Tolerable()*b.Tolerable()/16, Inaccurate)
	if b.Has("minus") {
		l = downdated(l, b.Matrix("minus"))
	}
	l.Diagonal().Square().RequirePositive(Inaccurate)
	outputCholesky(b, l)
}

// updateByRotations takes a factor that is tiny beside what is added, as under a vague prior, and
// rows whose squares overflow or underflow.
func updateByRotations(b *program.Builder) {
	given := b.Triangular("L")
	r := positiveDiagonal(given).T().Clone()
	if b.Has("plus") {
		rotateInto(r, b.Matrix("plus"))
	}
	l := r.T().LowerTriangle()
	scale := l.Full().T().ColumnScales().T() // of each row
	scaled := l.Full().Div(scale).LowerTriangle()

	// Adding cannot lower a pivot. Only one that was zero has to be more than rounding error.
	shortfall := scaled.Squares().Sqrt().MulAdd(b.Const(b.PivotFloor(l.Order())), scaled.Diagonal().Neg())
	given.Diagonal().Select(b.Const(0), shortfall).RequireAtMost(0, NotPositiveDefinite)
	if b.Has("minus") {
		l = downdated(scaled, b.Matrix("minus").Div(scale)).Full().Mul(scale).LowerTriangle()
	}
	l.Diagonal().RequirePositive(NotPositiveDefinite)
	outputCholesky(b, l)
}

// harmlessFall is the factor by which a removal may lower a squared pivot without being to blame
// for a result that is near to singular.
const harmlessFall = 16

// downdated returns the factor of LLᵀ − MMᵀ, and fails the member if the removal makes that singular.
func downdated(l program.Triangular, m program.Value) program.Triangular {
	b, r := m.Builder(), l.Full().T().Clone()
	reflectInto(r, m, -1)
	after, before := program.CholeskyFactor{L: r.T().LowerTriangle()}, l.Squares()
	harmless := l.Diagonal().Div(after.L.Diagonal()).Square().Greatest().Less(b.Const(harmlessFall))
	blamed := func(loss program.Value) program.Value { return harmless.Select(b.Const(1), loss) }
	b.RequireFullRank(l.Order(), NotPositiveDefinite, blamed(after.L.PivotLoss(before)),
		func() program.Value { return blamed(after.RankLoss(before)) })
	return after.L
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

// rotateInto turns the upper triangular variable R into the factor of RᵀR + XXᵀ. For each column
// x and each j, one Givens rotation folds xⱼ into the pivot, and keeps what is small in both rows:
//
//	(c, s) = (rⱼⱼ, xⱼ)/‖(rⱼⱼ, xⱼ)‖,  r′ = cr + sx,  x′ = cx − sr.
func rotateInto(r, columns program.Value) {
	b, zero := r.Builder(), r.Builder().Const(0)
	b.Loop(columns.Width(), func(k program.Span) {
		x := columns.Cols(k).T().Clone()
		b.Loop(r.Height(), func(j program.Span) {
			row, pivot, xj := r.Rows(j), r.Block(j, j), x.Cols(j)
			size := pivot.Max(xj.Abs())
			c, s := size.Select(pivot.Div(size), b.Const(1)), size.Select(xj.Div(size), zero)
			length := c.MulAdd(c, s.Square()).Sqrt()
			c, s = c.Div(length), s.Div(length)
			next := row.MulAdd(c, x.Mul(s))
			x.Set(x.Mul(c).Sub(row.Mul(s)))
			row.Set(next)
			xj.Set(zero)
		})
	})
}

// CholeskyAppend factors [[LLᵀ, B], [Bᵀ, D]] without factoring LLᵀ again: O(n²q + nq² + q³)
// operations for q new rows. It heeds [WithCondition] and [WithJitter], which adds only to D.
func (e *Engine[T]) CholeskyAppend(ctx context.Context, out *Cholesky[T], a Cholesky[T], b, d Batch[T], options ...Option) error {
	call := run.BeginWith(e, "cholesky-append", options)
	call.Read(a.input(), run.In("b", "n,q", run.Required, b), run.In("d", "q,q", run.Symmetric, d))
	return out.compute(ctx, call, func(run.Choices) []run.Route { return run.Stages(choleskyAppend) })
}

func choleskyAppend(b *program.Builder) {
	l := positiveDiagonal(definiteFactor(b)).LowerTriangle()
	outputCholesky(b, l.Extended(b.Matrix("b"), b.Symmetric("d").Jittered()))
}
