package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/condition"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/lowrank"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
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
	return append(list, operand.Out("draws", &d.X), operand.Out("jitter", &d.Jitter))
}

func (d *Draws[T]) compute(ctx context.Context, call *run.Call[T], routes gaps.Routes) error {
	if d != nil {
		call.Outputs, call.Status, call.Redone = d.outputs(call.Outputs), &d.Status, &d.Redone
	}
	return gaps.Run(ctx, call, routes)
}

// Sample draws from x. The random numbers depend only on the seed and the member's index,
// and so are the same on every backend. It takes Cov, which may be singular, or a definite
// Precision, in O(n³) operations and O(n²) a draw; or ZDiag with U, in O(nm) a draw. A member
// that is no distribution fails with [engine.NotPositiveDefinite]. It heeds [engine.WithJitter] and,
// for a Precision, [engine.WithCondition].
func Sample[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Draws[T], x Normal[T], draws int, seed uint64, options ...engine.Option) error {
	call := operand.Begin(e, "sample", options...)
	x.describe(call, precision|factorModel)
	operand.Draw(call, draws, seed)
	return out.compute(ctx, call, func(run.Choices) []gaps.Route {
		switch x.form() {
		case precision:
			return gaps.Methods(sampling(fromPrecision, draws))
		case factorModel:
			return gaps.Methods(sampling(fromFactors, draws))
		}
		return gaps.Methods(sampling(fromCholesky, draws), sampling(fromSemidefinite, draws))
	})
}

// A sampler returns draws with mean zero, as rows.
type sampler func(b *program.Builder, rung run.Rung, draws int) program.Value

func sampling(centred sampler, draws int) gaps.Method {
	return func(b *program.Builder, _ gaps.Kind, rung run.Rung) {
		b.Output("draws", centred(b, rung, draws).Add(b.Matrix("Mean").T()))
	}
}

func fromCholesky(b *program.Builder, rung run.Rung, draws int) program.Value {
	l := rung.Jitter(b.Symmetric("Cov")).CholeskyRoot()
	return b.Normal(draws, l.Order()).Times(l.Full().T())
}

// fromSemidefinite passes over the little that a rounded covariance lacks of being one. But a caller
// who asks for jitter has that mended by jitter, and is told how much.
func fromSemidefinite(b *program.Builder, rung run.Rung, draws int) program.Value {
	cov, factor := rung.Jitter(b.Symmetric("Cov")), posterior.Semidefinite
	if rung.On() {
		factor = func(s program.Symmetric) posterior.Pivoted {
			return posterior.SemidefiniteWithin(s, s.Diagonal(), b.Tolerable()*b.Epsilon())
		}
	}
	root := factor(cov).Root()
	return b.Normal(draws, root.Width()).Times(root.T())
}

func fromPrecision(b *program.Builder, rung run.Rung, draws int) program.Value {
	l := rung.Jitter(b.Symmetric("Precision")).Cholesky().L
	condition.Output(b, func() program.Value { return condition.OfFactor(l, gaps.Complete(b, l.Order())) })
	return l.T().Solve(b.Normal(draws, l.Order()).T()).T()
}

func fromFactors(b *program.Builder, rung run.Rung, draws int) program.Value {
	z, u := b.Matrix("ZDiag"), b.Matrix("U")
	scale := gaps.Complete(b, u.Height()).Average(u.RowDots(u).Add(z))
	return lowrank.Draws(rung.Raise(z, scale), lowrank.Columns(u), draws)
}
