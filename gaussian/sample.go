package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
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
}

// Close releases whatever lives on a device.
func (d *Draws[T]) Close() error { return operand.Close(d.outputs()) }

func (d *Draws[T]) outputs() []run.Output[T] {
	return []run.Output[T]{operand.Out("draws", &d.X), operand.Out("jitter", &d.Jitter)}
}

// Sample draws from x. The random numbers depend only on the seed and the member's index,
// and so are the same on every backend. It takes Cov, which may be singular, or a definite
// Precision, in O(n³) operations and O(n²) a draw; or ZDiag with U, in O(nm) a draw. A member
// that is no distribution fails with [engine.NotPositiveDefinite]. It heeds [engine.WithJitter].
func Sample[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Draws[T], x Normal[T], draws int, seed uint64, options ...engine.Option) error {
	inputs, err := x.inputs(precision | factorModel)
	if err != nil {
		return err
	}
	if err := operand.CheckDraws(draws); err != nil {
		return err
	}
	if out == nil {
		return operand.ErrNoResult
	}
	routes := gaps.Methods(sampling(fromCholesky, draws), sampling(fromSemidefinite, draws))
	switch x.form() {
	case precision:
		routes = gaps.Methods(sampling(fromPrecision, draws))
	case factorModel:
		routes = gaps.Methods(sampling(fromFactors, draws))
	}
	return gaps.Call[T]{
		Call: run.Call[T]{
			Name: "sample", Variant: draws, Inputs: inputs, Settings: run.Apply(options), Seed: seed,
			Outputs: out.outputs(), Status: &out.Status,
		},
		Routes: routes,
	}.Run(ctx, operand.Runner(e))
}

// A sampler returns draws with mean zero, as rows.
type sampler func(b *program.Builder, rung run.Rung, draws int) program.Value

func sampling(centred sampler, draws int) gaps.Method {
	return func(b *program.Builder, _ gaps.Kind, rung run.Rung) {
		b.Output("draws", centred(b, rung, draws).Add(b.Matrix("mean").T()))
	}
}

func fromCholesky(b *program.Builder, rung run.Rung, draws int) program.Value {
	l := rung.Jitter(b.Symmetric("cov")).Cholesky().L
	return b.Normal(draws, l.Order()).Times(l.Full().T())
}

func fromSemidefinite(b *program.Builder, rung run.Rung, draws int) program.Value {
	root := posterior.Semidefinite(rung.Jitter(b.Symmetric("cov"))).Root()
	return b.Normal(draws, root.Width()).Times(root.T())
}

func fromPrecision(b *program.Builder, rung run.Rung, draws int) program.Value {
	l := rung.Jitter(b.Symmetric("precision")).Cholesky().L
	return l.T().Solve(b.Normal(draws, l.Order()).T()).T()
}

func fromFactors(b *program.Builder, rung run.Rung, draws int) program.Value {
	z, u := b.Matrix("z_diag"), b.Matrix("u")
	scale := gaps.Complete(b, u.Height()).Average(u.RowDots(u).Add(z))
	return lowrank.Draws(rung.Raise(z, scale), lowrank.Columns(u), draws)
}
