package gp

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// A Prediction is the posterior of the process itself, without noise, at t test points.
type Prediction[T engine.Float] struct {
	Mean, Variance engine.Batch[T] // t each; a variance is never negative
	Cov            engine.Batch[T] // t×t; absent without [WithFullCov]
	Summary[T]                     // absent after [Predict], whose [Fitted] holds it
	Status         []engine.Status
	Redone         int // how many members needed more than the fast method

	kuu inducingFactor[T] `npz:"-"`
}

// Close releases whatever lives on a device.
func (p *Prediction[T]) Close() error { return run.Close(p.kuu.outputs(p.outputs(nil))) }

// Clone returns a copy with memory of its own.
func (p Prediction[T]) Clone() Prediction[T] {
	p.kuu = inducingFactor[T]{}
	run.Detach(&p.Status, p.outputs(nil))
	return p
}

func (p *Prediction[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(p.Summary.outputs(list), run.Out("mean", &p.Mean), run.Out("variance", &p.Variance), run.Out("cov", &p.Cov))
}

func testPoints[T engine.Float](x engine.Batch[T]) run.Input[T] {
	return run.In("xTest", "t,d", run.Required, x)
}

// Regress conditions the prior on the data, and predicts at the t×d points xTest. That takes
// n³/3 + n²t operations, or 3nm² + 3m²t with inducing points. Members that share everything
// but Y and have the same gaps share one factorization, and one n×t matrix (with inducing
// points, also one of n×m); [Fit] and [Predict] never hold an n×t one.
//
// It heeds [WithFullCov], [WithLeaveOneOut], [engine.WithJitter] and [engine.WithCondition], of K + noise
// or Q + noise.
func Regress[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], prior Prior[T], data Data[T], xTest engine.Batch[T], options ...engine.Option) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call := run.BeginWith(e, "gp", options)
	data.describe(call)
	call.Read(testPoints(xTest))
	call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	return prior.condition(ctx, e, call, &data, &out.kuu, writePrediction)
}
