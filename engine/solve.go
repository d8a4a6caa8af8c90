package engine

import (
	"context"

	"github.com/schur/schur/internal/condition"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Solve finds X = A⁻¹Y for a symmetric positive definite A, by Cholesky factorization in
// n³/3 operations and 2n² for each column of Y. It heeds [WithJitter] and [WithCondition].
func (e *Engine[T]) Solve(ctx context.Context, out *Solution[T], a, y Batch[T], options ...Option) error {
	call := e.begin("solve", options...)
	call.Read(in("a", "n,n", run.Symmetric, a), rightSide("n", y))
	return out.compute(ctx, call, func(c run.Choices) []run.Route { return run.Stages(run.Jittered[T](c.Jitter, solveDefinite)...) })
}

func solveDefinite(b *program.Builder, jitter run.Jitter) {
	outputSolution(b, jitter(b.Symmetric("a")).Cholesky())
}

// SolveGeneral finds X = A⁻¹Y for any invertible A, by LU factorization with partial
// pivoting in 2n³/3 operations, or by Householder QR for a member whose pivots grow. A member
// whose A is singular fails with [Singular].
func (e *Engine[T]) SolveGeneral(ctx context.Context, out *Solution[T], a, y Batch[T]) error {
	call := e.begin("solve-general")
	call.Read(in("a", "n,n", run.Required, a), rightSide("n", y))
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return run.Stages(solving(
			func(b *program.Builder) program.Value { return condition.OfMatrix(b.Matrix("a")) },
			func(b *program.Builder) program.Factorization { return b.Matrix("a").Factor() })...)
	})
}
