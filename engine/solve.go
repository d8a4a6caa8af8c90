package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Solve finds X = A⁻¹Y for a symmetric positive definite A, by Cholesky factorization in
// n³/3 operations and 2n² for each column of Y. It heeds [WithJitter] and [WithCondition].
func (e *Engine[T]) Solve(ctx context.Context, out *Solution[T], a, y Batch[T], options ...Option) error {
	call := run.BeginWith(e, "solve", options)
	call.Read(run.In("a", "n,n", run.Symmetric, a), rightSide("n", y))
	return out.compute(ctx, call, func(run.Choices) []run.Route { return run.Stages(solveDefinite) })
}

func solveDefinite(b *program.Builder) {
	outputSolution(b, b.Symmetric("a").Jittered().Cholesky())
}

// SolveGeneral finds X = A⁻¹Y for any invertible A, by LU factorization with partial
// pivoting in 2n³/3 operations, or by Householder QR for a member whose pivots grow. A member
// whose A is singular fails with [Singular].
func (e *Engine[T]) SolveGeneral(ctx context.Context, out *Solution[T], a, y Batch[T]) error {
	call := run.Begin(e, "solve-general")
	call.Read(run.In("a", "n,n", run.Required, a), rightSide("n", y))
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return run.Stages(solving(
			func(b *program.Builder) program.Value { return condition.OfMatrix(b.Matrix("a")) },
			func(b *program.Builder) program.Factorization { return b.Matrix("a").Factor() })...)
	})
}
