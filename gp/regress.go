package gp

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/run"
)

// A Prediction is the posterior of the process itself, without noise, at t test points.
type Prediction[T engine.Float] struct {
	Mean, Variance engine.Batch[T] // t each; a variance is never negative
	Cov            engine.Batch[T] // t×t; absent without [WithFullCov]
	Summary[T]                     // absent after [Predict], whose [Fitted] holds it
	Status         []engine.Status

	basis basis[T]
}

// Close releases whatever lives on a device.
func (p *Prediction[T]) Close() error {
	return operand.Close(append(p.outputs(), p.basis.outputs()...))
}

func (p *Prediction[T]) outputs() []run.Output[T] {
	return p.Summary.outputs(operand.Out("mean", &p.Mean), operand.Out("variance", &p.Variance), operand.Out("cov", &p.Cov))
}

func testPoints[T engine.Float](x engine.Batch[T]) run.Input[T] {
	return operand.In("x_test", "t,d", run.Required, x)
}

// Regress conditions the prior on the data, and predicts at the t×d points xTest. That takes
// n³/3 + n²t operations, or 3nm² + 3m²t with inducing points. Members that share everything
// but Y and have the same gaps share one factorization, and one n×t matrix (with inducing
// points, also one of n×m); [Fit] and [Predict] never hold an n×t one.
//
// It heeds [WithFullCov], [WithLeaveOneOut] and [engine.WithJitter].
func Regress[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Prediction[T], prior Prior[T], data Data[T], xTest engine.Batch[T], options ...engine.Option) error {
	if out == nil {
		return operand.ErrNoResult
	}
	settings := run.Apply(options)
	call := run.Call[T]{Name: "gp", Inputs: []run.Input[T]{testPoints(xTest)}, Outputs: out.outputs(), Status: &out.Status, Settings: settings}
	return prior.learn(ctx, e, call, data, &out.basis, func(f belief) { f.outputPrediction(settings.FullCov) })
}
