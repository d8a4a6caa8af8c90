package engine

import (
	"context"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Solve finds X = A⁻¹Y for a symmetric positive definite A, by Cholesky factorization in
// n³/3 operations and 2n² for each column of Y. It heeds [WithJitter].
func (e *Engine[T]) Solve(ctx context.Context, out *Solution[T], a, y Batch[T], options ...Option) error {
	settings := run.Apply(options)
	return out.compute(ctx, e, run.Call[T]{
		Name:     "solve",
		Inputs:   []run.Input[T]{in("a", "n,n", run.Triangle, a), rightSide("n", y)},
		Routes:   run.Stages(run.Jittered[T](settings.Jitter, solveDefinite)...),
		Settings: settings,
	})
}

func solveDefinite(b *program.Builder, jitter run.Jitter) {
	a := jitter(b.Symmetric("a")).Cholesky()
	b.Output("x", a.Solve(b.Matrix("y")))
	b.Output("logdet", a.LogDet())
}

// SolveGeneral finds X = A⁻¹Y for any invertible A, by LU factorization with partial
// pivoting in 2n³/3 operations. A member whose A is singular fails with [Singular].
func (e *Engine[T]) SolveGeneral(ctx context.Context, out *Solution[T], a, y Batch[T]) error {
	return out.compute(ctx, e, run.Call[T]{
		Name:   "solve-general",
		Inputs: []run.Input[T]{in("a", "n,n", run.Required, a), rightSide("n", y)},
		Routes: run.Stages(solving(func(b *program.Builder) factorization { return b.Matrix("a").LU() })...),
	})
}
