package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A WoodburyFactor holds M = diag(z) + UWUᵀ in a form that solves in O(nm) operations.
// It refers to the operands that it was made from, which must not change while it is in use.
type WoodburyFactor[T Float] struct {
	LogDet Batch[T] // log|det M|
	Sign   Batch[T] // of det M
	Status []Status
	Redone int // how many members need the careful method

	sum      LowRankSum[T]
	core     Batch[T] // chol(I + UᵀZ⁻¹U), or zeros for a member that needs the careful method
	loadings Batch[T] // U·chol(W), if there is a W
	isClone  bool
}

// Close releases whatever the factorization itself keeps on a device.
func (f *WoodburyFactor[T]) Close() error { return run.Close(append(f.outputs(nil), f.cloned()...)) }

// Clone returns a copy with memory of its own, for the operands too.
func (f WoodburyFactor[T]) Clone() WoodburyFactor[T] {
	f.isClone = true
	run.Detach(&f.Status, append(f.outputs(nil), f.cloned()...))
	return f
}

// Select returns the listed members without a copy, to solve with or to draw from, as [Batch.Select] does.
// As a destination it is replaced, and f stays as it was.
func (f WoodburyFactor[T]) Select(members []int) WoodburyFactor[T] {
	run.SelectEach(members, &f.Status, append(f.outputs(nil), f.operands()...))
	return f
}

// cloned lists the operands, if they are the factorization's own.
func (f *WoodburyFactor[T]) cloned() []run.Output[T] {
	if !f.isClone {
		return nil
	}
	return f.operands()
}

func (f *WoodburyFactor[T]) operands() []run.Output[T] {
	return []run.Output[T]{run.Out("z_diag", &f.sum.ZDiag), run.Out("u", &f.sum.U), run.Out("w", &f.sum.W)}
}

func (f *WoodburyFactor[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("logdet", &f.LogDet), run.Out("sign", &f.Sign), run.Out("core", &f.core), run.Out("loadings", &f.loadings))
}

// WoodburyFactor factors M in O(nm²) operations. Z must be diagonal and V absent. A member
// for which the shortcut is unsafe is still solved accurately, but at the full cost each time.
func (e *Engine[T]) WoodburyFactor(ctx context.Context, out *WoodburyFactor[T], m LowRankSum[T]) error {
	call := run.Begin(e, "woodbury-factor")
	if m.ZDiag.IsAbsent() || !m.Z.IsAbsent() || !m.V.IsAbsent() {
		return run.BadOperand("a Woodbury factorization takes ZDiag, and neither Z nor V")
	}
	if out == nil {
		return run.ErrNoDestination
	}
	if core := out.core.core(); core.IsSelection() { // the larger factorization would keep its old operands
		*out = WoodburyFactor[T]{}
	}
	m.describe(call)
	call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	err := run.Close(out.cloned())
	out.sum, out.isClone = m, false
	if err == nil {
		err = call.Run(ctx, func(run.Choices) []run.Route { return run.Stages(keepDefinite, keepNothing) })
	}
	if !run.Completed(err) {
		out.sum = LowRankSum[T]{}
	}
	return err
}

func keepDefinite(b *program.Builder) {
	u := loadings(b).Whole()
	m := lowrank.Definite(b.Matrix("ZDiag"), lowrank.Columns(u))
	outputDeterminant(b, m)
	estimator(sumCondition).output(b)
	b.Output("core", m.Core.L)
	if b.Has("W") {
		b.Output("loadings", u)
	}
}

func keepNothing(b *program.Builder) {
	n, m := b.Matrix("U").Dims()
	outputDeterminant(b, lowRankCareful(b))
	estimator(sumCondition).output(b)
	b.Output("core", b.Const(0).Repeated(m, m))
	if b.Has("W") {
		b.Output("loadings", b.Const(0).Repeated(n, m))
	}
}

func (f *WoodburyFactor[T]) describe(call *run.Call[T]) {
	if f.sum.U.IsAbsent() {
		call.Refuse("the Woodbury factorization has not been computed")
		return
	}
	f.sum.describe(call)
	call.Read(run.In("core", "m,m", run.Triangular, f.core), run.In("loadings", "n,m", run.Optional, f.loadings))
}

// WoodburySolve finds X = M⁻¹Y, in O(nm) operations for each column of Y.
// A member whose factorization failed keeps that status.
func (e *Engine[T]) WoodburySolve(ctx context.Context, out *Solution[T], m WoodburyFactor[T], y Batch[T]) error {
	call := run.Begin(e, "woodbury-solve")
	m.describe(call)
	call.Read(rightSide("n", y))
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return []run.Route{{Path: LowRank, Stages: solving(sumCondition, kept, lowRankCareful)}}
	})
}

func kept(b *program.Builder) program.Factorization {
	u := b.Matrix("U")
	if b.Has("loadings") {
		u = b.Matrix("loadings")
	}
	return lowrank.Factored(b.Matrix("ZDiag"), lowrank.Columns(u), b.Triangular("core"))
}

// WoodburySample draws from N(0, M) as √z·ε₁ + U·chol(W)·ε₂, one draw to each row of a
// member's X. The draws depend only on the seed and the member's index. A member fails with
// [NotPositiveDefinite] if a zᵢ is negative or W is not symmetric positive definite.
func (e *Engine[T]) WoodburySample(ctx context.Context, out *Result[T], m WoodburyFactor[T], draws int, seed uint64) error {
	call := run.Begin(e, "woodbury-sample")
	m.describe(call)
	call.Draw(draws, seed)
	return run.Single(ctx, out, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			b.Triangular("core").Diagonal().RequireFinite()
			b.Output("x", lowrank.Draws(b.Matrix("ZDiag"), loadings(b), draws))
		})
	})
}
