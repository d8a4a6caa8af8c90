package engine

import (
	"context"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Cholesky holds A = LLᵀ for each member. Factor once; then solve, sample, update or
// extend as often as you like. To use a factor from elsewhere, set L alone.
type Cholesky[T Float] struct {
	L      Batch[T] // lower triangular, with a positive diagonal and zeros above it
	LogDet Batch[T] // log det A
	Jitter Batch[T] // added to A's diagonal; absent without [WithJitter]
	Status []Status
}

// Close releases whatever lives on a device.
func (c *Cholesky[T]) Close() error { return closeAll(c.L, c.LogDet, c.Jitter) }

func (c *Cholesky[T]) compute(ctx context.Context, e *Engine[T], call run.Call[T]) error {
	if c == nil {
		return errNoResult
	}
	call.Outputs = []run.Output[T]{into("l", &c.L), into("logdet", &c.LogDet), into("jitter", &c.Jitter)}
	call.Status = &c.Status
	return e.runner().Run(ctx, &call)
}

func (c Cholesky[T]) input() run.Input[T] { return in("l", "n,n", run.Triangle, c.L) }

// Cholesky factors a symmetric positive definite A in n³/3 operations. A member fails with
// [NotPositiveDefinite] unless every lⱼⱼ² exceeds (8 + √n)·ε·aⱼⱼ and has a finite reciprocal.
// It heeds [WithJitter].
func (e *Engine[T]) Cholesky(ctx context.Context, out *Cholesky[T], a Batch[T], options ...Option) error {
	settings := run.Apply(options)
	return out.compute(ctx, e, run.Call[T]{
		Name:     "cholesky",
		Inputs:   []run.Input[T]{in("a", "n,n", run.Triangle, a)},
		Routes:   run.Stages(run.Jittered[T](settings.Jitter, cholesky)...),
		Settings: settings,
	})
}

func cholesky(b *program.Builder, jitter run.Jitter) {
	outputCholesky(b, jitter(b.Symmetric("a")).Cholesky().L)
}

func outputCholesky(b *program.Builder, l program.Triangular) {
	b.Output("l", l)
	b.Output("logdet", program.CholeskyFactor{L: l}.LogDet())
}

// CholeskySolve finds X = (LLᵀ)⁻¹Y, in 2n² operations for each column of Y.
// A member whose factorization failed keeps that status.
func (e *Engine[T]) CholeskySolve(ctx context.Context, out *Solution[T], a Cholesky[T], y Batch[T]) error {
	return out.compute(ctx, e, run.Call[T]{
		Name:      "cholesky-solve",
		Inputs:    []run.Input[T]{a.input(), rightSide("n", y)},
		Inherited: a.Status,
		Routes: run.Stages(func(b *program.Builder) {
			a := program.CholeskyFactor{L: definiteFactor(b)}
			b.Output("x", a.Solve(b.Matrix("y")))
			b.Output("logdet", a.LogDet())
		}),
	})
}

// definiteFactor returns the input l, which must have no zero on its diagonal.
func definiteFactor(b *program.Builder) program.Triangular {
	l := b.Triangular("l")
	l.Diagonal().Abs().RequirePositive(NotPositiveDefinite)
	return l
}

// CholeskySample draws from N(0, LLᵀ), one draw to each row of a member's X. The
// draws depend only on the seed and the member's index.
func (e *Engine[T]) CholeskySample(ctx context.Context, out *Result[T], a Cholesky[T], draws int, seed uint64) error {
	return out.sample(ctx, e, draws, run.Call[T]{
		Name:      "cholesky-sample",
		Inputs:    []run.Input[T]{a.input()},
		Inherited: a.Status,
		Seed:      seed,
		Routes: run.Stages(func(b *program.Builder) {
			l := b.Triangular("l")
			b.Output("x", b.Normal(draws, l.Order()).Times(l.Full().T()))
		}),
	})
}

func (r *Result[T]) sample(ctx context.Context, e *Engine[T], draws int, call run.Call[T]) error {
	if draws < 0 {
		return run.BadOperand("the number of draws is %d, but should be at least 0", draws)
	}
	call.Variant = draws
	return r.compute(ctx, e, call)
}
