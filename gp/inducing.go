package gp

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An inducingFactor is the Cholesky factor of the inducing points' correlations. It is a call of its
// own, so that the search for its jitter neither touches the data nor slows their program.
type inducingFactor[T engine.Float] struct {
	l, jitter engine.Batch[T]
	status    []engine.Status
}

func (s *inducingFactor[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("l", &s.l), run.Out("jitter", &s.jitter))
}

// eigenvalueMargin is how many pivot floors the least eigenvalue must exceed. Sound pivots alone
// would allow one that is only rounding error, and so a Q that exceeds K.
const eigenvalueMargin = 16

func (s *inducingFactor[T]) factor(ctx context.Context, e *engine.Engine[T], p *Prior[T]) error {
	call, kernel := run.Begin(e, "gp-inducing"), p.Kernel
	call.Settings = run.Settings{Choices: run.Choices{Jitter: true}} // the engine's options are meant for the main call
	call.Vary(int(kernel))
	call.Read(run.In("Inducing", "m,d", run.Required, p.Inducing), run.In("Lengthscale", "d", run.Repeats, p.Lengthscale))
	call.Outputs, call.Status = s.outputs(call.Outputs), &s.status
	return call.Run(ctx, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			k := newCorrelation(kernel, b.Matrix("Lengthscale")).among(b.Matrix("Inducing")).Jittered()
			requireEigenvaluesAbove(k, eigenvalueMargin*b.PivotFloor(k.Order()))
			b.Output("l", k.CholeskyRoot())
		})
	})
}

// requireEigenvaluesAbove fails the member with NotPositiveDefinite unless λ_min(k) > least, which holds
// exactly if k − least·I has a Cholesky factor.
func requireEigenvaluesAbove(k program.Symmetric, least float64) {
	k.PlusDiagonal(k.Lower().Builder().Const(-least)).CholeskyRoot()
}
