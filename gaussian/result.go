package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Posterior is a distribution given some observations. Its Normal can be the next prior.
type Posterior[T engine.Float] struct {
	Normal[T]
	LogEvidence engine.Batch[T] // the log density of the observations under the prior
	Observed    engine.Batch[T] // how many there were
	Gain        engine.Batch[T] // n×k, with zeros for the gaps; absent without [WithGain]
	Jitter      engine.Batch[T] // absent without [engine.WithJitter]
	Status      []engine.Status
	Path        engine.Path // that the call took
}

// Close releases whatever lives on a device.
func (p *Posterior[T]) Close() error { return operand.Close(p.outputs()) }

func (p *Posterior[T]) outputs() []run.Output[T] {
	return p.Normal.outputs(operand.Out("log_evidence", &p.LogEvidence), operand.Out("observed", &p.Observed),
		operand.Out("gain", &p.Gain), operand.Out("jitter", &p.Jitter))
}

func (p *Posterior[T]) compute(ctx context.Context, e *engine.Engine[T], call gaps.Call[T]) error {
	if p == nil {
		return operand.ErrNoResult
	}
	call.Outputs, call.Status, call.Chosen = p.outputs(), &p.Status, &p.Path
	return call.Run(ctx, operand.Runner(e))
}

func outputEvidence(logEvidence, count program.Value) {
	count.Builder().Output("log_evidence", logEvidence)
	count.Builder().Output("observed", count)
}

// A Prediction is the distribution of a linear function of a normal variable.
type Prediction[T engine.Float] struct {
	Normal[T]
	Cross  engine.Batch[T] // ΣHᵀ, the variable's covariance with it; absent without [WithCross]
	Status []engine.Status
}

// Close releases whatever lives on a device.
func (p *Prediction[T]) Close() error { return operand.Close(p.outputs()) }

func (p *Prediction[T]) outputs() []run.Output[T] {
	return p.Normal.outputs(operand.Out("cross", &p.Cross))
}

func (p *Prediction[T]) compute(ctx context.Context, e *engine.Engine[T], call run.Call[T]) error {
	if p == nil {
		return operand.ErrNoResult
	}
	call.Outputs, call.Status = p.outputs(), &p.Status
	return operand.Runner(e).Run(ctx, &call)
}

// WithCross makes [Predict] return the cross-covariance too.
func WithCross() engine.Option { return func(s *run.Settings) { s.Cross = true } }

// WithGain makes [Update] return the gain too.
func WithGain() engine.Option { return func(s *run.Settings) { s.Gain = true } }

// WithLastOnly makes [Filter] return only its final step.
func WithLastOnly() engine.Option { return func(s *run.Settings) { s.LastOnly = true } }
