package gp

import (
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A belief is a posterior within a program. With the features v = L⁻¹k(points, x), the process
// at x has the mean vᵀw and the variance k(x, x) − vᵀv + vᵀΣv, where the weights are N(w, Σ).
// For exact regression the points are the data's, LLᵀ = K + noise and Σ = 0. Otherwise they
// are the inducing ones, and LLᵀ = K_uu.
type belief struct {
	process
	points  program.Value
	mask    gaps.Mask // of the points
	l       program.Triangular
	weights posterior.Factored // only the mean, if exact
	sparse  bool

	logEvidence, count program.Value
}

func (f belief) features(x program.Value) program.Value {
	return f.l.Solve(f.mask.Keep(f.between(f.points, x)))
}

// A view is a belief about some test points, which are its columns.
type view struct {
	belief
	x, v    program.Value
	doubted program.Value // Cᵀv, where Σ = CDCᵀ
}

func (f belief) about(x program.Value) view {
	x.T().RequireFinite()
	at := view{belief: f, x: x, v: f.features(x)}
	if f.sparse {
		at.doubted = f.weights.C.T().Times(at.v)
	}
	return at
}

// testPanel is how many test points are worked on at a time.
const testPanel = 256

// inPanels runs body on a few of the test points x at a time.
func (f belief) inPanels(x program.Value, body func(rows program.Span, at view)) {
	x.Builder().Panels(x.Height(), testPanel, func(rows program.Span) { body(rows, f.about(x.Rows(rows))) })
}

func (at view) means() program.Value { return at.restored(at.v.T().Times(at.weights.Mean)) }

// unexplained returns k(x, x) − vᵀv for each column of v, which only rounding could make negative.
func (p process) unexplained(v program.Value) program.Value {
	return p.peak.Sub(v.ColumnDots(v).T()).Max(v.Builder().Const(0))
}

func (at view) variances() program.Value { return at.doubting(at.unexplained(at.v), at) }

// covariances returns that of each point with the same one of other.
func (at view) covariances(other view) program.Value {
	return at.doubting(at.pairwise(at.x, other.x).Sub(at.v.ColumnDots(other.v).T()), other)
}

func (at view) doubting(covariances program.Value, other view) program.Value {
	if at.sparse {
		covariances = covariances.Add(at.doubted.Mul(at.weights.D).ColumnDots(other.doubted).T())
	}
	return covariances.Mul(at.unit)
}

// cov returns the covariance of all the points.
func (at view) cov() program.Symmetric {
	cov := at.among(at.x).MinusProduct(at.v.T(), at.v)
	if at.sparse {
		cov.AddProduct(at.doubted.T(), at.doubted, at.weights.D)
	}
	cov = cov.Map(program.Mul, at.unit)
	cov.Diagonal().Set(at.variances())
	return cov
}

func (f belief) outputEvidence() {
	f.count.Builder().Output("log_evidence", f.logEvidence)
	f.count.Builder().Output("observed", f.count)
}

func (f belief) outputPrediction(fullCov bool) {
	b := f.unit.Builder()
	x := b.Matrix("xTest")
	means, variances := b.Result("mean", x.Height(), 1), b.Result("variance", x.Height(), 1)
	write := func(rows program.Span, at view) {
		means.Rows(rows).Set(at.means())
		variances.Rows(rows).Set(at.variances())
	}
	if !fullCov {
		f.inPanels(x, write)
		return
	}
	at := f.about(x)
	write(program.Range(0, x.Height()), at)
	b.Output("cov", posterior.Mended(at.cov(), f.unit))
}
