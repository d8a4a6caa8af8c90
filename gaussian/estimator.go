package gaussian

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// An estimator holds a filter's state in variables.
type estimator interface {
	predict(dynamics)
	update(readings) correction
	current() estimate
	// keep puts on the tape what a smoother needs of the present state.
	keep(p tape, t program.Span)
	// variables lists all that the next steps' results depend on.
	variables() ([]program.Value, []program.Symmetric)
}

// An estimate is N(mean, cov + κAAᵀ), with κ → ∞. Without a diffuse part, A is the zero Value.
type estimate struct {
	moments
	a program.Value
}

// A covarianceEstimator holds the mean and the covariance. It is fast, and flags a member that loses digits.
type covarianceEstimator struct {
	moments
	// peaks holds the greatest recent variances. Losses that are each tolerable multiply while a
	// vague state is pinned down over several steps, so the guard measures against these.
	peaks   program.Value
	diffuse *posterior.Diffuse // or nil
}

func startCovarianceForm(prior moments) covarianceEstimator {
	return covarianceEstimator{moments: prior.clone(), peaks: prior.mean.Builder().Zeros(prior.mean.Height(), 1)}
}

func (x covarianceEstimator) set(to moments) {
	x.mean.Set(to.mean)
	x.cov.Set(to.cov)
}

func (x covarianceEstimator) predict(d dynamics) {
	cov, _ := sensors{h: d.f}.withNoise(d.q).predictedCov(x.cov.Full())
	x.set(moments{d.move(x.mean), cov})
	if x.diffuse != nil {
		x.diffuse.A.Set(posterior.ExactProduct(d.f, x.diffuse.A))
	}
}

// notePeaks comes before an update.
func (x covarianceEstimator) notePeaks(r readings) {
	b, n := r.y.Builder(), float64(x.mean.Height())
	fading := r.mask.Count().Select(b.Const(n/(n+1)), b.Const(1)) // n readings can pin down n states
	x.peaks.Set(x.peaks.Mul(fading).Max(x.cov.Diagonal()))
}

func (x covarianceEstimator) update(r readings) correction {
	x.notePeaks(r)
	if x.diffuse != nil {
		return r.inTurn(x.mean.Height(), x.takeBesideDiffuse)
	}
	post := inCovarianceForm(x.moments, r, x.peaks)
	x.set(post.moments)
	return post.correction
}

// takeBesideDiffuse takes one reading with the gain k of the diffuse part, if it has one, and else with Σh/s.
// For any gain, Σ′ = Σ − Σhkᵀ − khᵀΣ + s·kkᵀ, where s = hᵀΣh + r.
func (x covarianceEstimator) takeBesideDiffuse(r posterior.Readings) posterior.Innovation {
	zero, resolved := r.H.Builder().Const(0), x.diffuse.Resolve(r)
	cross := x.cov.Full().Times(r.H.T())
	variance, terms := r.Noise.PlusProduct(r.H, cross), r.H.Square().Times(x.peaks)
	requireNoCancellation(variance, resolved.Hit.Select(zero, terms))
	precision := resolved.Hit.Select(zero, variance.Reciprocal())
	innovation, gain := r.Y.MinusProduct(r.H, x.mean), cross.MulAdd(precision, resolved.Gain)

	x.mean.AddProduct(gain, innovation)
	half := gain.Mul(variance.Scale(0.5)).Sub(cross)
	x.cov.AddProduct(gain, half.T())
	x.cov.AddProduct(half, gain.T())
	x.peaks.Set(x.peaks.Max(resolved.Gain.Square().Mul(variance.Max(terms))))
	requireNoCancellation(x.cov.Diagonal(), x.peaks)
	return posterior.Innovation{Value: innovation, Variance: resolved.Hit.Select(resolved.Variance, variance), Precision: precision, Gain: gain}
}

func (x covarianceEstimator) current() estimate {
	if x.diffuse == nil {
		return estimate{moments: x.moments}
	}
	return estimate{x.moments, x.diffuse.A}
}

func (x covarianceEstimator) keep(p tape, t program.Span) {
	p.put("mean", t, x.mean)
	p.putSymmetric("cov", t, x.cov)
}

func (x covarianceEstimator) variables() ([]program.Value, []program.Symmetric) {
	return append(x.diffuse.Variables(), x.mean), []program.Symmetric{x.cov}
}
