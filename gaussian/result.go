package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Posterior is a distribution given some observations. Its Normal can be the next prior.
type Posterior[T engine.Float] struct {
	Normal[T]
	LogEvidence engine.Batch[T] `npz:"scalar"` // the log density of the observations under the prior
	Observed    engine.Batch[T] `npz:"scalar"` // how many there were
	Gain        engine.Batch[T] // n×k, with zeros for the gaps; absent without [WithGain]
	Jitter      engine.Batch[T] `npz:"scalar"` // absent without [engine.WithJitter]
	Status      []engine.Status
	Path        engine.Path // that the call took
	Redone      int         // how many members needed more than the fast method

	Mahalanobis     engine.Batch[T] `npz:"scalar"` // absent without [WithGate]
	Variance        engine.Batch[T] // shaped like Mean, and in place of Cov; absent without [WithVariances]
	Innovation      engine.Batch[T] // T×k; absent without [WithInnovations]
	StepLogEvidence engine.Batch[T] // T; likewise
}

// Close releases whatever lives on a device.
func (p *Posterior[T]) Close() error { return run.Close(p.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (p Posterior[T]) Clone() Posterior[T] {
	run.Detach(&p.Status, p.outputs(nil))
	return p
}

func (p *Posterior[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(p.Normal.outputs(list), run.Out("log_evidence", &p.LogEvidence), run.Out("observed", &p.Observed),
		run.Out("gain", &p.Gain), run.Out("jitter", &p.Jitter), run.Out("mahalanobis", &p.Mahalanobis),
		run.Out("variance", &p.Variance), run.Out("innovation", &p.Innovation), run.Out("step_log_evidence", &p.StepLogEvidence))
}

func (p *Posterior[T]) compute(ctx context.Context, call *run.Call[T], routes gaps.Routes) error {
	if p != nil {
		call.Outputs, call.Status, call.Chosen, call.Redone = p.outputs(call.Outputs), &p.Status, &p.Path, &p.Redone
	}
	return gaps.Run(ctx, call, routes)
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
func (p *Prediction[T]) Close() error { return run.Close(p.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (p Prediction[T]) Clone() Prediction[T] {
	run.Detach(&p.Status, p.outputs(nil))
	return p
}

func (p *Prediction[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(p.Normal.outputs(list), run.Out("cross", &p.Cross))
}

func (p *Prediction[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if p != nil {
		call.Outputs, call.Status = p.outputs(call.Outputs), &p.Status
	}
	return call.Run(ctx, routes)
}

var (
	wantCross, wantGain                          = run.NewSwitch(), run.NewSwitch()
	wantLastOnly, wantVariances, wantInnovations = run.NewSwitch(), run.NewSwitch(), run.NewSwitch()
)

// WithCross makes [Predict] return the cross-covariance too.
func WithCross() engine.Option { return wantCross.TurnOn }

// WithGain makes [Update] return the gain too.
func WithGain() engine.Option { return wantGain.TurnOn }

// WithLastOnly makes [Filter] return only its final step.
func WithLastOnly() engine.Option { return wantLastOnly.TurnOn }

// WithVariances makes [Filter] and [Smooth] return the variances of the states, and not their whole covariances.
func WithVariances() engine.Option { return wantVariances.TurnOn }

// WithInnovations makes [Filter] and [Smooth] return each reading less its prediction from the earlier steps, which is
// NaN at a gap, and each step's term of LogEvidence. Those terms are finite even from a diffuse start.
func WithInnovations() engine.Option { return wantInnovations.TurnOn }
