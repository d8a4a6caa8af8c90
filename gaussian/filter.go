package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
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
// A member for which any step would lose digits, as under a vague prior, is redone from the
// start in factored form. It fails as in [Update]. [engine.WithJitter] adds to R a multiple
// of the mean diagonal of HQHᵀ + R.
func Filter[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model StateSpace[T], series engine.Batch[T], options ...engine.Option) error {
	inputs, err := model.Sensors.inputs(prior,
		operand.In("f", "n,n", run.Required, model.F), operand.In("q", "n,n", run.Triangle, model.Q),
		operand.In("series", "T,k", run.Required, series))
	if err != nil {
		return err
	}
	settings := run.Apply(options)
	return out.compute(ctx, e, gaps.Call[T]{
		Call:   run.Call[T]{Name: "filter", Inputs: inputs, Settings: settings},
		Routes: gaps.Methods(filtering(startPlain, settings.LastOnly), filtering(startFactored, settings.LastOnly)),
		Owned:  perReading,
	})
}

// A tracker holds a filter's state in variables.
type tracker interface {
	advance()
	observe(readings) (logEvidence program.Value)
	current() moments
}

func filtering(start func(*program.Builder) tracker, lastOnly bool) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind, rung run.Rung) {
		series, n := b.Matrix("series"), b.Matrix("mean").Height()
		steps, x := series.Height(), start(b)
		s := readSensors(b).jittered(rung, b.Symmetric("q"), gaps.Ever(b))
		logEvidence, count := posterior.NewTotal(b), b.Zeros(1, 1)
		var means, covs program.Value
		if !lastOnly {
			means, covs = b.Result("mean", steps, n), b.Result("cov", steps*n, n)
		}
		observe := func(t program.Span) {
			mask := kind.MaskAt(b, t)
			logEvidence.Add(x.observe(s.read(series.Rows(t).T(), mask)))
			count.Set(count.Add(mask.Count()))
			if !lastOnly {
				now := x.current()
				means.Rows(t).Set(now.mean.T())
				covs.Rows(t.Blocks(n)).Set(now.cov)
			}
		}
		if steps > 0 {
			observe(program.At(0))
			b.Loop(steps-1, func(t program.Span) {
				x.advance()
				observe(t.Shifted(1))
			})
		}
		if lastOnly {
			x.current().output()
		}
		outputEvidence(logEvidence.Sum, count)
	}
}

// plainTracker holds the mean and the covariance.
type plainTracker struct {
	moments
	dynamics sensors
	// peaks holds the greatest recent variances. Losses that are each tolerable multiply while a
	// vague state is pinned down over several steps, so the guard measures against these.
	peaks program.Value
}

func startPlain(b *program.Builder) tracker {
	prior, q := readMoments(b), b.Symmetric("q")
	posterior.RequireVariances(q.Diagonal())
	return plainTracker{moments{prior.mean.Clone(), prior.cov.Clone()}, sensors{h: b.Matrix("f")}.withNoise(q), b.Zeros(prior.mean.Dims())}
}

func (x plainTracker) set(to moments) {
	x.mean.Set(to.mean)
	x.cov.Set(to.cov)
}

func (x plainTracker) advance() {
	cov, _ := x.dynamics.spread(x.cov)
	x.set(moments{x.dynamics.h.Times(x.mean), cov})
}

func (x plainTracker) observe(r readings) program.Value {
	b, n := r.y.Builder(), float64(x.mean.Height())
	fading := r.mask.Count().Select(b.Const(n/(n+1)), b.Const(1)) // n readings can pin down n states
	x.peaks.Set(x.peaks.Mul(fading).Max(x.cov.Diagonal()))
	post := shortForm(x.moments, r, x.peaks)
	x.set(post.moments)
	return post.logEvidence
}

func (x plainTracker) current() moments { return x.moments }

// factoredTracker holds the covariance as CDCᵀ.
type factoredTracker struct {
	posterior.Factored
	transition program.Value
	noise      posterior.Pivoted
}

func startFactored(b *program.Builder) tracker {
	prior := readMoments(b)
	return factoredTracker{posterior.Factor(prior.mean, prior.cov), b.Matrix("f"), posterior.Semidefinite(b.Symmetric("q"))}
}

func (x factoredTracker) advance() { x.Advance(x.transition, x.noise) }

func (x factoredTracker) observe(r readings) program.Value {
	logEvidence, _ := r.takenBy(x.Factored)
	return logEvidence
}

func (x factoredTracker) current() moments { return moments{x.Mean, x.Cov()} }
