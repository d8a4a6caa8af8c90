package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Marginals holds the distribution of each entry of a normal variable, without their covariances.
type Marginals[T engine.Float] struct {
	Mean, Variance engine.Batch[T] // k
	Status         []engine.Status
}

// Close releases whatever lives on a device.
func (m *Marginals[T]) Close() error { return run.Close(m.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (m Marginals[T]) Clone() Marginals[T] {
	run.Detach(&m.Status, m.outputs(nil))
	return m
}

func (m *Marginals[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("mean", &m.Mean), run.Out("variance", &m.Variance))
}

// PredictMarginals is [Predict] for the diagonal of HΣHᵀ + R alone, in 2kn² operations and with
// no k×k matrix. It fails as Predict does, and heeds [engine.WithCheck].
func PredictMarginals[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Marginals[T], x Normal[T], model Linear[T], options ...engine.Option) error {
	call := run.BeginWith(e, "predict-marginals", options)
	model.describe(call, &x)
	if out != nil {
		call.Outputs, call.Status = out.outputs(call.Outputs), &out.Status
	}
	return call.Run(ctx, func(c run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) { predictMarginals(b, c) })
	})
}

// marginalsPanel is how many rows of H are taken at a time, so that workspace does not grow with k.
const marginalsPanel = 256

func predictMarginals(b *program.Builder, c run.Choices) {
	x, s := readMoments(b), readSensors(b)
	posterior.RequireVariances(x.cov.Diagonal())
	posterior.RequireVariances(s.variances)
	checkCovariances(c, x.cov)
	if s.correlated {
		s.r.Full().RequireFinite()
		checkCovariances(c, s.r)
	}
	k, n := s.h.Dims()
	means, variances, cov := b.Result("mean", k, 1), b.Result("variance", k, 1), x.cov.Full()
	b.Panels(k, marginalsPanel, func(rows program.Span) {
		h := s.h.Rows(rows)
		mean, variance := h.Times(x.mean), h.Times(cov).RowDots(h).Add(s.variances.Repeated(k, 1).Rows(rows))
		if b.Has("Offset") {
			mean = mean.Add(b.Matrix("Offset").Rows(rows))
		}
		// A variance may fall below zero only as far as a rounded covariance explains.
		posterior.RequireVariances(h.Square().Times(x.cov.Diagonal()).MulAdd(b.Const(posterior.Leeway(n)), variance))
		means.Rows(rows).Set(mean)
		variances.Rows(rows).Set(variance.Max(b.Const(0)))
	})
}
