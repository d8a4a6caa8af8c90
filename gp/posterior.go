package gp

import (
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A conditioned process is a posterior within a program. With the features v = L⁻¹k(points, x), the
// process at x has the mean vᵀw and the variance k(x, x) − vᵀv + vᵀΣv, where the weights are N(w, Σ).
// For exact regression the points are the data's, LLᵀ = K + noise and Σ = 0. Otherwise they
// are the inducing ones, and LLᵀ = K_uu.
//
// A trend adds uᵀz to the mean and uᵀu to the variance, where u = R⁻¹h(x) − Qᵀv is the part of the
// basis functions that the readings do not predict.
type conditioned struct {
	process
	points  program.Value
	mask    gaps.Mask // of the points
	l       program.Triangular
	weights posterior.Factored // if exact, only the mean, and with a trend D = I
	sparse  bool
	trend   trend
	q       program.Value // L⁻¹HR⁻ᵀ

	logEvidence, count program.Value
}

func (f conditioned) features(x program.Value) program.Value {
	return f.l.Solve(f.mask.Keep(f.between(f.points, x)))
}

// A predictive distribution is that of a conditioned process at the test points x. Each has a column of features v.
type predictive struct {
	conditioned
	x, v      program.Value
	projected program.Value // Cᵀv, where Σ = CDCᵀ; or a trend's u
}

func (f conditioned) predictAt(x program.Value) predictive {
	x.T().RequireFinite()
	at := predictive{conditioned: f, x: x, v: f.features(x)}
	if f.sparse {
		at.projected = f.weights.C.T().Times(at.v)
	} else if f.basis > 0 {
		at.projected = f.trend.root.Solve(f.basisValues(x).T()).MinusProduct(f.q.T(), at.v)
	}
	return at
}

// testPanel is how many test points are worked on at a time.
const testPanel = 256

// inPanels runs body on a few of the test points x at a time.
func (f conditioned) inPanels(x program.Value, body func(rows program.Span, at predictive)) {
	x.Builder().Panels(x.Height(), testPanel, func(rows program.Span) { body(rows, f.predictAt(x.Rows(rows))) })
}

func (at predictive) means() program.Value {
	means := at.v.T().Times(at.weights.Mean)
	if at.basis > 0 {
		means = means.PlusProduct(at.projected.T(), at.trend.estimate)
	}
	return at.restored(means)
}

// errorScales returns the size of the terms of each variance, to which its rounding error is in proportion.
func (at predictive) errorScales() program.Value {
	if at.basis > 0 {
		return at.projected.ColumnDots(at.projected).T().MulAdd(at.unit, at.unit)
	}
	return at.unit
}

// unexplained returns k(x, x) − vᵀv for each column of v, which only rounding could make negative.
func (p process) unexplained(v program.Value) program.Value {
	return p.priorVariance.Sub(v.ColumnDots(v).T()).Max(v.Builder().Const(0))
}

func (at predictive) variances() program.Value {
	return at.plusWeightVariance(at.unexplained(at.v), at)
}

// covariances returns that of each point with the same one of other.
func (at predictive) covariances(other predictive) program.Value {
	return at.plusWeightVariance(at.pairwise(at.x, other.x).Sub(at.v.ColumnDots(other.v).T()), other)
}

// plusWeightVariance adds vᵀΣv′, and returns to the units of the readings.
func (at predictive) plusWeightVariance(covariances program.Value, other predictive) program.Value {
	if at.sparse || at.basis > 0 {
		covariances = covariances.Add(at.projected.Mul(at.weights.D).ColumnDots(other.projected).T())
	}
	return covariances.Mul(at.unit)
}

// cov returns the covariance of all the points.
func (at predictive) cov() program.Symmetric {
	cov := at.among(at.x).MinusProduct(at.v.T(), at.v)
	if at.sparse || at.basis > 0 {
		cov.AddProduct(at.projected.T(), at.projected, at.weights.D)
	}
	cov = cov.Map(program.Mul, at.unit)
	cov.Diagonal().Set(at.variances())
	return cov
}

func (f conditioned) outputEvidence() {
	f.count.Builder().Output("log_evidence", f.logEvidence)
	f.count.Builder().Output("observed", f.count)
	if f.basis > 0 {
		f.outputCoefficients(f.trend)
	}
}

func (f conditioned) outputPrediction(fullCov bool) {
	b := f.unit.Builder()
	x := b.Matrix("xTest")
	means, variances := b.Result("mean", x.Height(), 1), b.Result("variance", x.Height(), 1)
	write := func(rows program.Span, at predictive) {
		means.Rows(rows).Set(at.means())
		variances.Rows(rows).Set(at.variances())
	}
	if !fullCov {
		f.inPanels(x, write)
		return
	}
	at := f.predictAt(x)
	write(program.Range(0, x.Height()), at)
	b.Output("cov", posterior.Mended(at.cov(), at.errorScales()))
}
