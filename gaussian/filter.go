package gaussian

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A StateSpace is a state that moves as xₜ₊₁ = Fxₜ + noise, and is read at each step.
type StateSpace[T engine.Float] struct {
	F       engine.Batch[T] // n×n
	Q       engine.Batch[T] // n×n, the covariance of the noise, which may be singular
	Sensors Linear[T]
}

// Filter runs the Kalman filter over a series of T×k readings, from the prior at its first
// step, in O(n³ + k³) operations a step. The state stays in the backend's fastest memory.
// A member's Mean is T×n, and its Cov is the T covariances one below another. With
// [WithLastOnly] they are those of the final step; to go on from there, first [Predict] by F
// and Q. LogEvidence and Observed cover all steps.
//
// A member for which any step would lose digits, as under a vague prior, is redone in factored form
// for as many steps as it needs. It fails as in [Update]. It heeds [engine.WithCheck];
// [engine.WithCondition], which gives the worst step's; and [engine.WithJitter], which adds to R a
// multiple of the mean diagonal of HQHᵀ + R or, if that is zero, of the prior's HΣHᵀ.
func Filter[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model StateSpace[T], series engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "filter", options)
	model.Sensors.describe(call, &prior)
	call.Read(run.In("F", "n,n", run.Required, model.F), run.In("Q", "n,n", run.Symmetric, model.Q),
		run.In("series", "T,k", run.Observations, series))
	steps, _ := series.Dims()
	n, _ := prior.Mean.Dims()
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		var methods []gaps.Method
		for _, factored := range carefulStarts(n, steps) {
			methods = append(methods, filtering(factored, c))
		}
		return gaps.Methods(methods...)
	})
}

// carefulStarts returns how many steps to take in factored form, from the first attempt to the last.
// Readings pin an observable state down within n steps, or later if some are missing.
func carefulStarts(n, steps int) []int {
	starts := []int{0}
	for _, length := range []int{n, 4 * n, 32 * n} {
		if length > 0 && 2*length <= steps {
			starts = append(starts, length)
		}
	}
	return slices.Compact(append(starts, steps))
}

// filtering takes the first steps in factored form, and the others in covariance form.
func filtering(factored int, c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		prior, f := readMoments(b), startFilter(b, kind, c)
		var x estimator
		if factored > 0 {
			x = startFactoredForm(prior)
			f.follow(x, 0, factored)
			prior = x.current()
		}
		if steps := f.series.Height(); factored < steps || steps == 0 {
			x = startCovarianceForm(prior)
			f.follow(x, factored, steps)
		}
		if c.Has(wantLastOnly) {
			x.current().output()
		}
		outputEvidence(f.logEvidence.Sum, f.count)
		condition.Output(b, func() program.Value { return f.worstCondition })
	}
}

// A filter takes an estimator through a series, and keeps the record.
type filter struct {
	series   program.Value
	kind     gaps.Kind
	sensors  sensors
	lastOnly bool

	means, covs           program.Value // the results for each step
	logEvidence           posterior.Total
	count, worstCondition program.Value
}

func startFilter(b *program.Builder, kind gaps.Kind, c run.Choices) filter {
	series, cov, q := b.Matrix("series"), b.Symmetric("Cov"), b.Symmetric("Q")
	ever := kind.Ever(series)
	f := filter{
		series: series, kind: kind, sensors: readSensors(b).jittered(ever, q, cov), lastOnly: c.Has(wantLastOnly),
		logEvidence: posterior.NewTotal(b), count: b.Zeros(1, 1), worstCondition: b.Zeros(1, 1),
	}
	checkCovariances(c, cov, q)
	f.sensors.checkNoise(c, ever)
	if steps, n := series.Height(), cov.Order(); !c.Has(wantLastOnly) {
		f.means, f.covs = b.Result("mean", steps, n), b.Result("cov", steps*n, n)
	}
	return f
}

// follow takes the steps from, …, to − 1. The prior is already that of step 0.
func (f filter) follow(x estimator, from, to int) {
	if from == 0 && to > 0 {
		f.observe(x, program.At(0))
		from++
	}
	f.series.Builder().Loop(to-from, func(t program.Span) {
		x.predict()
		f.observe(x, t.Shifted(from))
	})
}

func (f filter) observe(x estimator, t program.Span) {
	b, mask := f.series.Builder(), f.kind.MaskAt(f.series, t)
	r := f.sensors.read(f.series.Rows(t).T(), mask)
	if condition.Wanted(b) {
		b.Unchecked(func() { f.worstCondition.Set(f.worstCondition.Max(r.condition(x.current().cov))) })
	}
	f.logEvidence.Add(x.update(r))
	f.count.Set(f.count.Add(mask.Count()))
	if !f.lastOnly {
		now := x.current()
		f.means.Rows(t).Set(now.mean.T())
		f.covs.Rows(t.Blocks(now.cov.Order())).Set(now.cov)
	}
}
