package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// LowRankSum is the n×n matrix M = Z + UWVᵀ. Z and W need not be symmetric, definite or
// invertible, and all of each is read.
type LowRankSum[T Float] struct {
	ZDiag Batch[T] // Z's diagonal: a vector, or a scalar for all of it
	Z     Batch[T] // in place of ZDiag, if Z is not diagonal
	U     Batch[T] // n×m
	W     Batch[T] // m×m; I if absent
	V     Batch[T] // n×m; U if absent
}

func (m *LowRankSum[T]) describe(call *run.Call[T]) {
	if m.ZDiag.IsAbsent() == m.Z.IsAbsent() {
		call.Refuse("give exactly one of ZDiag and Z")
	}
	call.Read(
		run.In("U", "n,m", run.Required, m.U), run.In("W", "m,m", run.Optional, m.W), run.In("V", "n,m", run.Optional, m.V),
		run.In("ZDiag", "n", run.Optional|run.Repeats, m.ZDiag), run.In("Z", "n,n", run.Optional, m.Z),
	)
}

// Woodbury finds X = (Z + UWVᵀ)⁻¹Y. With a diagonal Z, the [LowRank] path takes O(nm²)
// time and O(nm) memory, against O(n³) and O(n²) for the [Dense] one. It is fastest when
// M is a covariance: Z positive, W positive definite and V absent.
//
// The result is right whenever M is well conditioned, even if Z is singular. A member
// whose M is singular fails with [Singular]. It heeds [WithPath] and [WithCondition].
func (e *Engine[T]) Woodbury(ctx context.Context, out *Solution[T], m LowRankSum[T], y Batch[T], options ...Option) error {
	call := run.BeginWith(e, "woodbury", options)
	m.describe(call)
	call.Read(rightSide("n", y))
	return out.compute(ctx, call, m.routes)
}

func (m *LowRankSum[T]) routes(run.Choices) []run.Route {
	dense := []factoring{denseDefinite, denseGeneral}
	low := []factoring{lowRankDefinite, lowRankCareful}
	if !m.V.IsAbsent() {
		dense, low = dense[1:], low[1:]
	}
	if m.ZDiag.IsAbsent() {
		low = append([]factoring{lowRankOverDense}, dense...)
	}
	return []run.Route{{Path: Dense, Stages: solving(sumCondition, dense...)}, {Path: LowRank, Stages: solving(sumCondition, low...)}}
}

// rightFactor returns P = VWᵀ, so that M = Z + UPᵀ.
func rightFactor(b *program.Builder) program.Value {
	p := b.Matrix("U")
	if b.Has("V") {
		p = b.Matrix("V")
	}
	if b.Has("W") {
		return p.Times(b.Matrix("W").T())
	}
	return p
}

// symmetric returns m, and flags the member unless m is symmetric to rounding.
func symmetric(m program.Value) program.Symmetric {
	allowed := m.Abs().Scale(4 * m.Builder().Epsilon())
	m.Sub(m.T()).Abs().Sub(allowed).RequireAtMost(0, NotPositiveDefinite)
	return m.AsSymmetric()
}

// loadings returns U·chol(W), so that M = Z + UUᵀ; a member whose W is no covariance is flagged.
func loadings(b *program.Builder) lowrank.Loadings {
	if !b.Has("W") {
		return lowrank.Columns(b.Matrix("U"))
	}
	return lowrank.Mixed(b.Matrix("U"), symmetric(b.Matrix("W")).CholeskyRoot().Full())
}

func lowRankDefinite(b *program.Builder) program.Factorization {
	return lowrank.Definite(b.Matrix("ZDiag"), loadings(b), b.Matrix("y"))
}

func lowRankCareful(b *program.Builder) program.Factorization {
	z, u := b.Matrix("ZDiag"), b.Matrix("U")
	if b.Has("W") || b.Has("V") {
		return lowrank.CarefulGeneral(z, u, rightFactor(b))
	}
	return lowrank.CarefulSymmetric(z, u)
}

func lowRankOverDense(b *program.Builder) program.Factorization {
	return lowrank.OverDense(b.Matrix("Z"), b.Matrix("U"), rightFactor(b))
}

func denseZ(b *program.Builder) program.Value {
	if b.Has("Z") {
		return b.Matrix("Z")
	}
	return b.Matrix("ZDiag").Repeated(b.Matrix("U").Height(), 1).AsDiagonal()
}

func denseDefinite(b *program.Builder) program.Factorization {
	z, u, p := denseZ(b), b.Matrix("U"), rightFactor(b)
	for _, name := range []string{"Z", "W"} {
		if b.Has(name) {
			symmetric(b.Matrix(name))
		}
	}
	terms := z.Diagonal().Abs().Add(u.Abs().RowDots(p.Abs()))
	return z.AsSymmetric().PlusProduct(u, p.T()).CholeskyOfDifference(terms)
}

func denseGeneral(b *program.Builder) program.Factorization {
	return denseZ(b).FactorPlusProduct(b.Matrix("U"), rightFactor(b).T())
}

func sumCondition(b *program.Builder) program.Value {
	if b.Has("Z") {
		return condition.OfMatrix(b.Matrix("Z").PlusProduct(b.Matrix("U"), rightFactor(b).T()))
	}
	return condition.OfLowRank(b.Matrix("ZDiag"), b.Matrix("U"), rightFactor(b))
}

// PushThrough finds X = (I + UVᵀ)⁻¹U = U(I + VᵀU)⁻¹ for n×m matrices U and V, by
// factoring whichever of the two sums is smaller. A member for which that is singular
// fails with [Singular].
func (e *Engine[T]) PushThrough(ctx context.Context, out *Result[T], u, v Batch[T]) error {
	call := run.Begin(e, "push-through")
	call.Read(run.In("u", "n,m", run.Required, u), run.In("v", "n,m", run.Required, v))
	return run.Single(ctx, out, call, func(run.Choices) []run.Route { return run.Stages(pushThrough) })
}

func pushThrough(b *program.Builder) {
	u, v := b.Matrix("u"), b.Matrix("v")
	condition.Output(b, func() program.Value { return condition.OfLowRank(b.Const(1), u, v) })
	if n, m := u.Dims(); n <= m {
		b.Output("x", b.Identity(n).FactorPlusProduct(u, v.T()).Solve(u))
	} else {
		// Scale that moves between U and V leaves I + UVᵀ alone, and must not choose the pivots.
		scale := u.ColumnScales()
		u, v = u.Div(scale), v.Mul(scale)
		b.Output("x", b.Identity(m).FactorPlusProduct(u.T(), v).Solve(u.T()).T().Mul(scale))
	}
}
