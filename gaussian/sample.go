package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Draws holds random draws for each member.
type Draws[T engine.Float] struct {
	X      engine.Batch[T] // one draw to each row
	Jitter engine.Batch[T] // absent without [engine.WithJitter]
	Status []engine.Status
	Redone int // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (d *Draws[T]) Close() error { return run.Close(d.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (d Draws[T]) Clone() Draws[T] {
	run.Detach(&d.Status, d.outputs(nil))
	return d
}

func (d *Draws[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("draws", &d.X), run.Out("jitter", &d.Jitter))
}

func (d *Draws[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if d != nil {
		call.Outputs, call.Status, call.Redone = d.outputs(call.Outputs), &d.Status, &d.Redone
	}
	return call.Run(ctx, routes)
}

// Sample draws from x. The random numbers depend only on the seed and the member's index,
// and so are the same on every backend. It takes Cov, which may be singular, or a definite
// Precision, in O(n³) operations and O(n²) a draw; or ZDiag with U, in O(nm) a draw. A member
// that is no distribution fails with [engine.NotPositiveDefinite]. It heeds [engine.WithJitter] and,
// for a Precision, [engine.WithCondition].
func Sample[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Draws[T], x Normal[T], draws int, seed uint64, options ...engine.Option) error {
	call := run.BeginWith(e, "sample", options)
	x.describe(call, precision|factorModel)
	call.Draw(draws, seed)
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		switch x.form() {
		case precision:
			return run.Stages(sampling(fromPrecision, draws))
		case factorModel:
			return run.Stages(sampling(fromFactors, draws))
		}
		return run.Stages(sampling(fromCholesky, draws), sampling(fromSemidefinite, draws))
	})
}

// A sampler returns draws with mean zero, as rows.
type sampler func(b *program.Builder, draws int) program.Value

func sampling(centred sampler, draws int) run.Stage {
	return func(b *program.Builder) {
		b.Output("draws", centred(b, draws).Add(b.Matrix("Mean").T()))
	}
}

func fromCholesky(b *program.Builder, draws int) program.Value {
	l := b.Symmetric("Cov").Jittered().CholeskyRoot()
	return b.Normal(draws, l.Order()).Times(l.Full().T())
}

// fromSemidefinite passes over the little that a rounded covariance lacks of being one. But a caller
// who asks for jitter has that mended by jitter, and is told how much.
func fromSemidefinite(b *program.Builder, draws int) program.Value {
	cov, factor := b.Symmetric("Cov").Jittered(), posterior.Semidefinite
	if b.Jitter.On {
		factor = func(s program.Symmetric) posterior.Pivoted {
			return posterior.SemidefiniteWithin(s, s.Diagonal(), b.Tolerable()*b.Epsilon())
		}
	}
	root := factor(cov).Root()
	return b.Normal(draws, root.Width()).Times(root.T())
}

func fromPrecision(b *program.Builder, draws int) program.Value {
	l := b.Symmetric("Precision").Jittered().Cholesky().L
	condition.Output(b, func() program.Value { return condition.OfFactor(l, gaps.Complete(b, l.Order())) })
	return l.T().Solve(b.Normal(draws, l.Order()).T()).T()
}

func fromFactors(b *program.Builder, draws int) program.Value {
	z, u := b.Matrix("ZDiag"), b.Matrix("U")
	scale := gaps.Complete(b, u.Height()).Average(u.RowDots(u).Add(z))
	return lowrank.Draws(z.PlusJitter(scale), lowrank.Columns(u), draws)
}
