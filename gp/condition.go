package gp

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Summary says how well a prior explains its data.
type Summary[T engine.Float] struct {
	LogEvidence engine.Batch[T] // the log marginal likelihood
	Observed    engine.Batch[T] // how many readings there were
	// LOOMean and LOOVariance predict each reading, noise included, from all the others. They are NaN at the gaps,
	// and at a reading without which a [Model]'s trend is not determined. They are absent without [WithLeaveOneOut].
	LOOMean, LOOVariance engine.Batch[T]
	// Jitter was added to the diagonal of K_uu or, with [engine.WithJitter] and no inducing
	// points, to the noise. Otherwise it is absent.
	Jitter engine.Batch[T]
	// Coefficients and CoefficientCov are the posterior of a [Model]'s trend: p and p×p. They are absent without basis functions.
	Coefficients, CoefficientCov engine.Batch[T] `json:",omitzero"`
}

func (s *Summary[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("log_evidence", &s.LogEvidence), run.Out("observed", &s.Observed),
		run.Out("loo_mean", &s.LOOMean), run.Out("loo_variance", &s.LOOVariance), run.Out("jitter", &s.Jitter),
		run.Out("coefficients", &s.Coefficients), run.Out("coefficient_cov", &s.CoefficientCov))
}

// An outputWriter writes what an operation needs of the posterior.
type outputWriter func(conditioned, run.Choices)

func writePrediction(f conditioned, c run.Choices) { f.outputPrediction(c.Has(wantFullCov)) }
func writeFit(f conditioned, _ run.Choices)        { f.outputFit() }

// condition adds the prior to a call that reads the data, and performs it. The factor is workspace.
func (p *Prior[T]) condition(ctx context.Context, e *engine.Engine[T], call *run.Call[T], data *Data[T], kuu *inducingFactor[T], write outputWriter) error {
	p.describe(call)
	if p.Inducing.IsAbsent() {
		return gaps.Run(ctx, call, func(c run.Choices) []gaps.Route { return gaps.Methods(p.form().exactMethod(c, write)) })
	}
	if err := call.CheckInputs(); err != nil {
		return err
	}
	if err := kuu.factor(ctx, e, p); !run.Completed(err) {
		return err
	}
	call.Read(run.In("inducing_factor", "m,m", run.Triangular, kuu.l), run.In("inducing_jitter", "", run.Required, kuu.jitter))
	return gaps.Run(ctx, call, func(c run.Choices) []gaps.Route {
		return gaps.Methods(p.form().sparseMethods(c, p.sharesFeatures(data), write)...)
	})
}

// sharesFeatures reports whether members with readings of their own have U = K_fu L⁻ᵀ in common.
func (p *Prior[T]) sharesFeatures(data *Data[T]) bool {
	return data.X.IsShared() && p.Inducing.IsShared() && p.Lengthscale.IsShared() && p.Variance.IsShared() &&
		(!data.Y.IsShared() || !data.Noise.IsShared())
}

func (f form) exactMethod(c run.Choices, write outputWriter) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		p := f.readProcess(b)
		post := p.exact(p.readJittered(kind)).withEstimatedTrend()
		post.outputEvidence()
		post.outputCondition()
		write(post, c)
		if c.Has(wantLeaveOneOut) {
			out, predicted := post.leaveEachOut()
			p.outputLeftOut(out, b.Matrix("Y"), predicted)
		}
	}
}

func (f form) sparseMethods(c run.Choices, sharedFeatures bool, write outputWriter) []gaps.Method {
	method := func(fit func(sparse) conditioned, leaveOut func(sparse, posterior.Factored) leftOut) gaps.Method {
		return func(b *program.Builder, kind gaps.Kind) {
			p := f.readProcess(b)
			s := newSparse(p.inducedPrior(), p.read(b.Matrix("Noise"), kind.Mask(b.Matrix("Y"))), f.approximation)
			if sharedFeatures && kind != gaps.Own {
				s.u = s.u.Held(b) // or each pass over the data would keep a copy for the members
			}
			post := fit(s)
			post.outputEvidence()
			condition.Output(b, func() program.Value { return condition.OfFactorModel(s.z, s.u.Held(b).Whole(), s.mask) })
			b.Output("jitter", b.Matrix("inducing_jitter").Mul(b.Matrix("Variance")))
			write(post, c)
			if c.Has(wantLeaveOneOut) {
				p.outputLeftOut(leaveOut(s, post.weights), b.Matrix("Y"), s.mask)
			}
		}
	}
	return []gaps.Method{method(sparse.byWoodbury, sparse.byLeverage), method(sparse.oneByOne, sparse.bySettingAside)}
}
