package gaussian

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A splitEstimator holds the state as x = mean + Cz + e. The part z ~ N(0, D) descends from the prior, and
// is kept in factored form. The part e descends from the noise, and is kept in covariance form. So a vague prior
// costs O(n²) more for each reading, and nothing need be made orthogonal. It flags a member whose e loses digits.
type splitEstimator struct {
	covarianceEstimator                    // of mean + e
	vague               posterior.Factored // mean + Cz, with the same variable for the mean
}

func startSplitForm(prior moments) splitEstimator {
	b, n := prior.mean.Builder(), prior.mean.Height()
	x := splitEstimator{startCovarianceForm(moments{prior.mean, b.Zeros(n, n).AsSymmetric()}), posterior.Factor(prior.mean, prior.cov)}
	x.vague.Mean = x.mean
	return x
}

func (x splitEstimator) predict(d dynamics) {
	x.covarianceEstimator.predict(d)
	x.vague.C.Set(d.f.Times(x.vague.C))
}

func (x splitEstimator) update(r readings) correction {
	x.notePeaks(r)
	return r.inTurn(x.mean.Height(), x.take)
}

// take updates z first, for which hᵀe is more noise, so that its reading has the variance s = hᵀΣh + r.
// Given z, the gain k = Σh/s updates e by what is left of the innovation. That takes khᵀC from C.
func (x splitEstimator) take(r posterior.Readings) posterior.Innovation {
	cross := x.cov.Full().Times(r.H.T())
	r.Noise = r.Noise.PlusProduct(r.H, cross)
	requireNoCancellation(r.Noise, r.H.Square().Times(x.peaks))
	gain, v := cross.Div(r.Noise), x.vague.Take(r)

	rest := gain.Mul(r.Noise.Mul(v.Precision))
	x.mean.AddProduct(rest, v.Value)
	x.vague.C.SubtractProduct(gain, r.H.Times(x.vague.C))
	x.cov.Set(x.cov.MinusProduct(gain, cross.T()))
	requireNoCancellation(x.cov.Diagonal(), x.peaks)
	v.Gain = v.Gain.Add(rest)
	return v
}

func (x splitEstimator) current() estimate {
	return estimate{moments: moments{x.mean, x.cov.PlusProduct(x.vague.C.Mul(x.vague.D.T()), x.vague.C.T())}}
}

func (x splitEstimator) variables() ([]program.Value, []program.Symmetric) {
	return []program.Value{x.mean, x.vague.C, x.vague.D}, []program.Symmetric{x.cov}
}

// joined returns the same state in covariance form.
func (x splitEstimator) joined() covarianceEstimator {
	x.cov.Set(x.current().cov)
	return x.covarianceEstimator
}
