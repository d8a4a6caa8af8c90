package gaussian

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// An estimator holds a filter's state in variables.
type estimator interface {
	predict()
	update(readings) (logEvidence program.Value)
	current() moments
}

// covarianceEstimator holds the mean and the covariance.
type covarianceEstimator struct {
	moments
	dynamics sensors
	// peaks holds the greatest recent variances. Losses that are each tolerable multiply while a
	// vague state is pinned down over several steps, so the guard measures against these.
	peaks program.Value
}

func startCovarianceForm(prior moments) estimator {
	b := prior.mean.Builder()
	q := b.Symmetric("Q")
	posterior.RequireVariances(q.Diagonal())
	return covarianceEstimator{moments{prior.mean.Clone(), prior.cov.Clone()}, sensors{h: b.Matrix("F")}.withNoise(q), b.Zeros(prior.mean.Dims())}
}

func (x covarianceEstimator) set(to moments) {
	x.mean.Set(to.mean)
	x.cov.Set(to.cov)
}

func (x covarianceEstimator) predict() {
	cov, _ := x.dynamics.predictedCov(x.cov.Full())
	x.set(moments{x.dynamics.h.Times(x.mean), cov})
}

func (x covarianceEstimator) update(r readings) program.Value {
	b, n := r.y.Builder(), float64(x.mean.Height())
	fading := r.mask.Count().Select(b.Const(n/(n+1)), b.Const(1)) // n readings can pin down n states
	x.peaks.Set(x.peaks.Mul(fading).Max(x.cov.Diagonal()))
	post := inCovarianceForm(x.moments, r, x.peaks)
	x.set(post.moments)
	return post.logEvidence
}

func (x covarianceEstimator) current() moments { return x.moments }

// factoredEstimator holds the covariance as CDCᵀ.
type factoredEstimator struct {
	posterior.Factored
	transition program.Value
	noise      posterior.Pivoted
}

func startFactoredForm(prior moments) estimator {
	b := prior.mean.Builder()
	return factoredEstimator{posterior.Factor(prior.mean, prior.cov), b.Matrix("F"), posterior.Semidefinite(b.Symmetric("Q"))}
}

func (x factoredEstimator) predict() { x.Advance(x.transition, x.noise) }

func (x factoredEstimator) update(r readings) program.Value {
	logEvidence, _ := r.applyTo(x.Factored)
	return logEvidence
}

func (x factoredEstimator) current() moments { return moments{x.Mean, x.Cov()} }
