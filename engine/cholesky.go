package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Cholesky holds A = LLᵀ for each member. Factor once; then solve, sample, update or
// extend as often as you like. To use a factor from elsewhere, set L alone.
type Cholesky[T Float] struct {
	L      Batch[T] // lower triangular, with a positive diagonal and zeros above it
	LogDet Batch[T] `npz:"scalar"` // log det A
	Jitter Batch[T] `npz:"scalar"` // added to A's diagonal; absent without [WithJitter]
	Status []Status
}

// Close releases whatever lives on a device.
func (c *Cholesky[T]) Close() error { return run.Close(c.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (c Cholesky[T]) Clone() Cholesky[T] {
	run.Detach(&c.Status, c.outputs(nil))
	return c
}

// Select returns a selection of the listed members' L and LogDet, as [Batch.Select] does, with a copy of their
// statuses. To update them in place, give it both as the factor and as the destination.
func (c Cholesky[T]) Select(members []int) Cholesky[T] {
	c.Jitter = Batch[T]{}
	run.SelectEach(members, &c.Status, c.outputs(nil))
	return c
}

func (c *Cholesky[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("l", &c.L), run.Out("logdet", &c.LogDet), run.Out("jitter", &c.Jitter))
}

func (c *Cholesky[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if c != nil {
		call.Outputs, call.Status = c.outputs(call.Outputs), &c.Status
	}
	return call.Run(ctx, routes)
}

func (c *Cholesky[T]) input() run.Input[T] {
	return run.In("L", "n,n", run.Triangular, c.L.core().WithReasons(c.Status))
}

// Cholesky factors a symmetric positive definite A in n³/3 operations. A member fails with
// [NotPositiveDefinite] if A is indefinite, or singular to working accuracy. It heeds [WithJitter]
// and [WithCondition].
func (e *Engine[T]) Cholesky(ctx context.Context, out *Cholesky[T], a Batch[T], options ...Option) error {
	call := run.BeginWith(e, "cholesky", options)
	call.Read(run.In("a", "n,n", run.Symmetric, a))
	return out.compute(ctx, call, func(run.Choices) []run.Route { return run.Stages(cholesky) })
}

func cholesky(b *program.Builder) {
	outputCholesky(b, b.Symmetric("a").Jittered().Cholesky().L)
}

func outputCholesky(b *program.Builder, l program.Triangular) {
	b.Output("l", l)
	outputProperties(b, l)
}

func outputSolution(b *program.Builder, a program.CholeskyFactor) {
	b.Output("x", a.Solve(b.Matrix("y")))
	outputProperties(b, a.L)
}

// outputProperties writes the determinant and the condition number of LLᵀ.
func outputProperties(b *program.Builder, l program.Triangular) {
	b.Output("logdet", program.CholeskyFactor{L: l}.LogDet())
	condition.Output(b, func() program.Value { return condition.OfFactor(l, gaps.Complete(b, l.Order())) })
}

// CholeskySolve finds X = (LLᵀ)⁻¹Y, in 2n² operations for each column of Y.
// A member whose factorization failed keeps that status.
func (e *Engine[T]) CholeskySolve(ctx context.Context, out *Solution[T], a Cholesky[T], y Batch[T]) error {
	call := run.Begin(e, "cholesky-solve")
	call.Read(a.input(), rightSide("n", y))
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) { outputSolution(b, program.CholeskyFactor{L: definiteFactor(b)}) })
	})
}

// definiteFactor returns the input L, which must have no zero on its diagonal.
func definiteFactor(b *program.Builder) program.Triangular {
	l := b.Triangular("L")
	l.Diagonal().Abs().RequirePositive(NotPositiveDefinite)
	return l
}

// CholeskySample draws from N(0, LLᵀ), one draw to each row of a member's X. The
// draws depend only on the seed and the member's index.
func (e *Engine[T]) CholeskySample(ctx context.Context, out *Result[T], a Cholesky[T], draws int, seed uint64) error {
	call := run.Begin(e, "cholesky-sample")
	call.Read(a.input())
	call.Draw(draws, seed)
	return run.Single(ctx, out, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			l := b.Triangular("L")
			b.Output("x", b.Normal(draws, l.Order()).Times(l.Full().T()))
		})
	})
}
