package gaussian

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A tracker holds a filter's state in variables.
type tracker interface {
	advance()
	observe(readings) (logEvidence program.Value)
	current() moments
}

// plainTracker holds the mean and the covariance.
type plainTracker struct {
	moments
	dynamics sensors
	// peaks holds the greatest recent variances. Losses that are each tolerable multiply while a
	// vague state is pinned down over several steps, so the guard measures against these.
	peaks program.Value
}

func startPlain(prior moments) tracker {
	b := prior.mean.Builder()
	q := b.Symmetric("Q")
	posterior.RequireVariances(q.Diagonal())
	return plainTracker{moments{prior.mean.Clone(), prior.cov.Clone()}, sensors{h: b.Matrix("F")}.withNoise(q), b.Zeros(prior.mean.Dims())}
}

func (x plainTracker) set(to moments) {
	x.mean.Set(to.mean)
	x.cov.Set(to.cov)
}

func (x plainTracker) advance() {
	cov, _ := x.dynamics.spread(x.cov.Full())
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

func startFactored(prior moments) tracker {
	b := prior.mean.Builder()
	return factoredTracker{posterior.Factor(prior.mean, prior.cov), b.Matrix("F"), posterior.Semidefinite(b.Symmetric("Q"))}
}

func (x factoredTracker) advance() { x.Advance(x.transition, x.noise) }

func (x factoredTracker) observe(r readings) program.Value {
	logEvidence, _ := r.takenBy(x.Factored)
	return logEvidence
}

func (x factoredTracker) current() moments { return moments{x.Mean, x.Cov()} }
