package engine

import (
	"context"

	"github.com/schur/schur/internal/lowrank"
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

func (m LowRankSum[T]) inputs() ([]run.Input[T], error) {
	if m.ZDiag.IsAbsent() == m.Z.IsAbsent() {
		return nil, run.BadOperand("give exactly one of z_diag[n] and z[n,n]")
	}
	return []run.Input[T]{
		in("u", "n,m", run.Required, m.U), in("w", "m,m", run.Optional, m.W), in("v", "n,m", run.Optional, m.V),
		in("z_diag", "n", run.Optional|run.Repeats, m.ZDiag), in("z", "n,n", run.Optional, m.Z),
	}, nil
}

// Woodbury finds X = (Z + UWVᵀ)⁻¹Y. With a diagonal Z, the [LowRank] path takes O(nm²)
// time and O(nm) memory, against O(n³) and O(n²) for the [Dense] one. It is fastest when
// M is a covariance: Z positive, W positive definite and V absent.
//
// The result is right whenever M is well conditioned, even if Z is singular. A member
// whose M is singular fails with [Singular]. It heeds [WithPath].
func (e *Engine[T]) Woodbury(ctx context.Context, out *Solution[T], m LowRankSum[T], y Batch[T], options ...Option) error {
	inputs, err := m.inputs()
	if err != nil {
		return err
	}
	return out.compute(ctx, e, run.Call[T]{
		Name:     "woodbury",
		Inputs:   append(inputs, rightSide("n", y)),
		Routes:   m.routes(),
		Settings: run.Apply(options),
	})
}

func (m LowRankSum[T]) routes() []run.Route {
	dense := []func(*program.Builder) factorization{denseDefinite, denseGeneral}
	low := []func(*program.Builder) factorization{lowRankDefinite, lowRankCareful}
	if !m.V.IsAbsent() {
		dense, low = dense[1:], low[1:]
	}
	if m.ZDiag.IsAbsent() {
		low = append([]func(*program.Builder) factorization{lowRankOverDense}, dense...)
	}
	return []run.Route{{Path: Dense, Stages: solving(dense...)}, {Path: LowRank, Stages: solving(low...)}}
}

// rightFactor returns P = VWᵀ, so that M = Z + UPᵀ.
func rightFactor(b *program.Builder) program.Value {
	p := b.Matrix("u")
	if b.Has("v") {
		p = b.Matrix("v")
	}
	if b.Has("w") {
		return p.Times(b.Matrix("w").T())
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
	if !b.Has("w") {
		return lowrank.Columns(b.Matrix("u"))
	}
	return lowrank.Mixed(b.Matrix("u"), symmetric(b.Matrix("w")).Cholesky().L.Full())
}

func lowRankDefinite(b *program.Builder) factorization {
	return lowrank.Definite(b.Matrix("z_diag"), loadings(b), b.Matrix("y"))
}

func lowRankCareful(b *program.Builder) factorization {
	z, u := b.Matrix("z_diag"), b.Matrix("u")
	if b.Has("w") || b.Has("v") {
		return lowrank.CarefulGeneral(z, u, rightFactor(b))
	}
	return lowrank.CarefulSymmetric(z, u)
}

func lowRankOverDense(b *program.Builder) factorization {
	return lowrank.OverDense(b.Matrix("z"), b.Matrix("u"), rightFactor(b))
}

func denseZ(b *program.Builder) program.Value {
	if b.Has("z") {
		return b.Matrix("z")
	}
	return b.Matrix("z_diag").Repeated(b.Matrix("u").Height(), 1).AsDiagonal()
}

func denseDefinite(b *program.Builder) factorization {
	z, u, p := denseZ(b), b.Matrix("u"), rightFactor(b)
	for _, name := range []string{"z", "w"} {
		if b.Has(name) {
			symmetric(b.Matrix(name))
		}
	}
	terms := z.Diagonal().Abs().Add(u.Abs().RowDots(p.Abs()))
	return z.AsSymmetric().PlusProduct(u, p.T()).CholeskyOfDifference(terms)
}

func denseGeneral(b *program.Builder) factorization {
	return denseZ(b).LUPlusProduct(b.Matrix("u"), rightFactor(b).T())
}

// PushThrough finds X = (I + UVᵀ)⁻¹U = U(I + VᵀU)⁻¹ for n×m matrices U and V, by
// factoring whichever of the two sums is smaller. A member for which that is singular
// fails with [Singular].
func (e *Engine[T]) PushThrough(ctx context.Context, out *Result[T], u, v Batch[T]) error {
	return out.compute(ctx, e, run.Call[T]{
		Name:   "push-through",
		Inputs: []run.Input[T]{in("u", "n,m", run.Required, u), in("v", "n,m", run.Required, v)},
		Routes: run.Stages(pushThrough),
	})
}

func pushThrough(b *program.Builder) {
	u, v := b.Matrix("u"), b.Matrix("v")
	if n, m := u.Dims(); n <= m {
		b.Output("x", b.Identity(n).LUPlusProduct(u, v.T()).Solve(u))
	} else {
		// Scale that moves between U and V leaves I + UVᵀ alone, and must not choose the pivots.
		scale := lowrank.ColumnScales(u)
		u, v = u.Div(scale), v.Mul(scale)
		b.Output("x", b.Identity(m).LUPlusProduct(u.T(), v).Solve(u.T()).T().Mul(scale))
	}
}
