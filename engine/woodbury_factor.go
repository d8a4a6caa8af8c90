package engine

import (
	"context"
	"errors"

	"github.com/schur/schur/internal/lowrank"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A WoodburyFactor holds M = diag(z) + UWUᵀ in a form that solves in O(nm) operations.
// It refers to the operands that it was made from, which must not change while it is in use.
type WoodburyFactor[T Float] struct {
	LogDet Batch[T] // log|det M|
	Sign   Batch[T] // of det M
	Status []Status

	sum      LowRankSum[T]
	core     Batch[T] // chol(I + UᵀZ⁻¹U), or zeros for a member that needs the careful method
	loadings Batch[T] // U·chol(W), if there is a W
}

// Close releases whatever the factorization itself keeps on a device.
func (f *WoodburyFactor[T]) Close() error { return closeAll(f.LogDet, f.Sign, f.core, f.loadings) }

// WoodburyFactor factors M in O(nm²) operations. Z must be diagonal and V absent. A member
// for which the shortcut is unsafe is still solved accurately, but at the full cost each time.
func (e *Engine[T]) WoodburyFactor(ctx context.Context, out *WoodburyFactor[T], m LowRankSum[T]) error {
	if out == nil {
		return errNoResult
	}
	if m.ZDiag.IsAbsent() || !m.Z.IsAbsent() || !m.V.IsAbsent() {
		return run.BadOperand("a Woodbury factorization takes z_diag, and neither z nor v")
	}
	inputs, _ := m.inputs()
	out.sum = m
	err := e.runner().Run(ctx, &run.Call[T]{
		Name:   "woodbury-factor",
		Inputs: inputs,
		Outputs: []run.Output[T]{
			into("logdet", &out.LogDet), into("sign", &out.Sign), into("core", &out.core), into("loadings", &out.loadings),
		},
		Status: &out.Status,
		Routes: run.Stages(keepDefinite, keepNothing),
	})
	if some := (*BatchError)(nil); err != nil && !errors.As(err, &some) {
		out.sum = LowRankSum[T]{}
	}
	return err
}

func keepDefinite(b *program.Builder) {
	u := loadings(b).Whole()
	m := lowrank.Definite(b.Matrix("z_diag"), lowrank.Columns(u))
	outputDeterminant(b, m)
	b.Output("core", m.Core.L)
	if b.Has("w") {
		b.Output("loadings", u)
	}
}

func keepNothing(b *program.Builder) {
	n, m := b.Matrix("u").Dims()
	outputDeterminant(b, lowRankCareful(b))
	b.Output("core", b.Const(0).Repeated(m, m))
	if b.Has("w") {
		b.Output("loadings", b.Const(0).Repeated(n, m))
	}
}

func (f WoodburyFactor[T]) inputs() ([]run.Input[T], error) {
	if f.sum.U.IsAbsent() {
		return nil, run.BadOperand("the Woodbury factorization has not been computed")
	}
	inputs, err := f.sum.inputs()
	return append(inputs, in("core", "m,m", run.Triangle, f.core), in("loadings", "n,m", run.Optional, f.loadings)), err
}

// WoodburySolve finds X = M⁻¹Y, in O(nm) operations for each column of Y.
// A member whose factorization failed keeps that status.
func (e *Engine[T]) WoodburySolve(ctx context.Context, out *Solution[T], m WoodburyFactor[T], y Batch[T]) error {
	inputs, err := m.inputs()
	if err != nil {
		return err
	}
	return out.compute(ctx, e, run.Call[T]{
		Name:      "woodbury-solve",
		Inputs:    append(inputs, rightSide("n", y)),
		Inherited: m.Status,
		Routes:    []run.Route{{Path: LowRank, Stages: solving(kept, lowRankCareful)}},
	})
}

func kept(b *program.Builder) factorization {
	u := b.Matrix("u")
	if b.Has("loadings") {
		u = b.Matrix("loadings")
	}
	return lowrank.Factored(b.Matrix("z_diag"), lowrank.Columns(u), b.Triangular("core"))
}

// WoodburySample draws from N(0, M) as √z·ε₁ + U·chol(W)·ε₂, one draw to each row of a
// member's X. The draws depend only on the seed and the member's index. A member fails with
// [NotPositiveDefinite] if a zᵢ is negative or W is not symmetric positive definite.
func (e *Engine[T]) WoodburySample(ctx context.Context, out *Result[T], m WoodburyFactor[T], draws int, seed uint64) error {
	inputs, err := m.inputs()
	if err != nil {
		return err
	}
	return out.sample(ctx, e, draws, run.Call[T]{
		Name: "woodbury-sample", Inputs: inputs, Inherited: m.Status, Seed: seed,
		Routes: run.Stages(func(b *program.Builder) {
			b.Triangular("core").Diagonal().RequireFinite()
			b.Output("x", lowrank.Draws(b.Matrix("z_diag"), loadings(b), draws))
		}),
	})
}
