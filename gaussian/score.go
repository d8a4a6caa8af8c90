package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Mixture is K normal distributions, all of which every member of a call meets. Each of its
// batches has K members, or is shared by the components.
type Mixture[T engine.Float] struct {
	Components Normal[T]       // with Cov
	Weights    engine.Batch[T] // a scalar for each component, used as it is; may be absent
}

// Scores holds each member's log densities under the components of a mixture.
type Scores[T engine.Float] struct {
	LogPDF         engine.Batch[T] // K, without the weights; absent with [WithSumOnly]
	LogSumExp      engine.Batch[T] // log Σₖ weightₖ·exp(LogPDFₖ); absent without weights
	Responsibility engine.Batch[T] // K, the probability of each component given the point; absent without [WithResponsibilities]
	Observed       engine.Batch[T] // how many entries they cover
	Status         []engine.Status
	Redone         int // how many points had gaps that most lack, and so took a second pass
}

// Close releases whatever lives on a device.
func (s *Scores[T]) Close() error { return run.Close(s.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (s Scores[T]) Clone() Scores[T] {
	run.Detach(&s.Status, s.outputs(nil))
	return s
}

func (s *Scores[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("logpdf", &s.LogPDF), run.Out("log_sum_exp", &s.LogSumExp),
		run.Out("responsibility", &s.Responsibility), run.Out("observed", &s.Observed))
}

var wantSumOnly, wantResponsibilities = run.NewSwitch(), run.NewSwitch()

// WithResponsibilities makes [Score] return each component's share of the mixture's density too. One below 10⁻³⁴ of the greatest may be zero.
func WithResponsibilities() engine.Option { return wantResponsibilities.TurnOn }

// WithSumOnly makes [Score] return the mixture's log density without those of its components.
func WithSumOnly() engine.Option { return wantSumOnly.TurnOn }

// Score finds the log density of each member's point y under every component: the E-step of a mixture.
// Each covariance is factored once, and then a point takes Kn² operations; a point with gaps of its own takes
// Kn³/3. A point fails with [engine.NotPositiveDefinite] if a weight is negative, or if the block that it
// observes of any covariance is not definite. It heeds [WithSumOnly], [WithResponsibilities] and [engine.WithCheck].
func Score[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Scores[T], mixture Mixture[T], y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "score", options)
	components := mixture.describe(call)
	call.Read(run.In("y", "n", run.Observations, y))
	if call.Settings.Has(wantSumOnly|wantResponsibilities) && mixture.Weights.IsAbsent() {
		call.Refuse("WithSumOnly and WithResponsibilities need the mixture's Weights")
	}
	if out != nil {
		call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	}
	return gaps.Run(ctx, call, func(c run.Choices) []gaps.Route { return gaps.Methods(scoring(components, c)) })
}

// describe adds m to the call's inputs, and returns the number of components.
func (m *Mixture[T]) describe(call *run.Call[T]) int {
	m.Components.describe(call, covariance)
	call.Read(run.In("Weights", "", run.Optional, m.Weights))
	count, counted := 1, ""
	for i := range call.Inputs {
		in := &call.Inputs[i]
		in.Traits |= run.Stacked | run.Unscreened
		switch layout := in.Batch.Layout(); {
		case layout.Shared || !in.Batch.Present():
		case counted == "":
			count, counted = layout.Count, in.Name
		case layout.Count != count:
			call.Refuse("%s has %d components, but %s has %d", counted, count, in.Name, layout.Count)
		}
	}
	if count == 0 {
		call.Refuse("the mixture has no components")
	}
	return count
}

func scoring(components int, c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		y := b.Matrix("y")
		mask, scores := kind.Mask(y), b.Blank(components, 1)
		b.Loop(components, func(k program.Span) {
			mean, cov := component(b.Matrix("Mean"), y.Height(), k), mask.Covariance(component(b.Matrix("Cov"), y.Height(), k).AsSymmetric())
			mask.Keep(mean).RequireFinite()
			cov.Full().RequireFinite()
			_, logDensity := posterior.Whitened(cov.Cholesky(), mask.Keep(y.Sub(mean)), mask.Count())
			scores.Rows(k).Set(logDensity)
		})
		if !c.Has(wantSumOnly) {
			b.Output("logpdf", scores)
		}
		if b.Has("Weights") {
			weights := b.Matrix("Weights")
			weights.RequireFinite()
			weights.Neg().RequireAtMost(0, engine.NotPositiveDefinite)
			logSum, shares := softmax(scores.Add(weights.Log()))
			if b.Output("log_sum_exp", logSum); c.Has(wantResponsibilities) {
				b.Output("responsibility", shares)
			}
		}
		b.Output("observed", mask.Count())
	}
}

// component returns the n rows of a stack that belong to component k.
func component(stack program.Value, n int, k program.Span) program.Value {
	if stack.Height() == n { // all share them
		return stack
	}
	return stack.Rows(k.Blocks(n))
}

// softmax returns log Σ exp(xₖ) and each term's share of the sum, without overflow.
// A term that no longer counts is zero, and never one of the slow subnormal numbers.
func softmax(x program.Value) (logSum, shares program.Value) {
	greatest, negligible := x.Greatest(), x.Builder().Const(-80)
	exponents := x.Sub(greatest).Max(negligible)
	terms := exponents.Exp().Mul(negligible.Less(exponents))
	sum := terms.Sum()
	return sum.Log().Add(greatest), terms.Mul(sum.Reciprocal())
}
