package gp

import (
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// sparse is regression on the features U = K_fu L⁻ᵀ, for which Q = UUᵀ. U is made a panel of
// rows at a time.
type sparse struct {
	prior conditioned
	readings
	approximation Approximation
	u             lowrank.Loadings
	// Variables that sweep fills in.
	residualVariance, z program.Value // the diagonal of K − Q, and the noise that goes with Q
}

// inducedPrior returns the process, seen through the inducing points, before any reading.
func (p process) inducedPrior() conditioned {
	b := p.unit.Builder()
	points := b.Matrix("Inducing")
	return conditioned{
		process: p, points: points, mask: gaps.Complete(b, points.Height()), l: b.Triangular("inducing_factor"), sparse: true,
		weights: posterior.Standard(b, points.Height()), logEvidence: b.Const(0), count: b.Const(0),
	}
}

func newSparse(prior conditioned, r readings, approximation Approximation) sparse {
	b, n := r.y.Builder(), r.y.Height()
	r.noise = r.noise.Repeated(n, 1)
	u := lowrank.Computed(n, prior.points.Height(), func(rows program.Span) program.Value {
		return prior.loadings(r.x.Rows(rows), r.mask.Rows(rows))
	})
	return sparse{prior, r, approximation, u, b.Blank(n, 1), b.Blank(n, 1)}
}

// loadings returns the rows of U for the points x, with zeros at the gaps.
func (f conditioned) loadings(x program.Value, mask gaps.Mask) program.Value {
	x = mask.Keep(x)
	x.RequireFinite()
	return mask.Keep(f.features(x).T())
}

// sweep is the first pass over the data. It gives body each panel of U, with its noise.
func (s sparse) sweep(body func(rows program.Span, u, z program.Value)) {
	s.u.Panels(s.y.Builder(), func(rows program.Span, u program.Value) {
		residualVariance, z := s.mask.Rows(rows).Keep(s.prior.unexplained(u.T())), s.noise.Rows(rows)
		if s.approximation == FITC {
			z = z.Add(residualVariance)
		}
		s.residualVariance.Rows(rows).Set(residualVariance)
		s.z.Rows(rows).Set(z)
		body(rows, u, z)
	})
}

// withWeights returns the posterior that has these weights, given the readings' density under Q + Z.
func (s sparse) withWeights(weights posterior.Factored, logDensity program.Value) conditioned {
	if s.approximation == VFE {
		logDensity = logDensity.Sub(s.residualVariance.Select(s.residualVariance.Div(s.z), s.residualVariance).Sum().Scale(0.5))
	}
	f := s.prior.plusEvidence(logDensity, s.mask.Count())
	f.weights = weights
	return f
}

// byWoodbury factors I + UᵀZ⁻¹U. It needs the weights' prior to be N(0, I), and flags a
// member whose noise is too small for it.
func (s sparse) byWoodbury() conditioned {
	b, m := s.y.Builder(), s.u.M
	gram, projection := b.Zeros(m, m).AsSymmetric(), b.Zeros(m, 1)
	s.sweep(func(rows program.Span, u, z program.Value) {
		precision := z.Reciprocal()
		gram.AddProduct(u.T(), u, precision)
		projection.AddProduct(u.T(), s.y.Rows(rows).Mul(precision))
	})
	sum := lowrank.Summed(s.z, s.u, gram)
	fit := posterior.Assess(sum, sum.Core.Solve(projection), s.z, s.y, s.mask.Count(), b.Tolerable())
	weights := posterior.Factored{Mean: fit.Weights, C: fit.Core.L.T().Inverse(), D: b.Const(1).Repeated(m, 1)}
	return s.withWeights(weights, fit.LogEvidence)
}

// oneByOne takes each reading in turn, in O(m²) operations, and accepts any noise.
func (s sparse) oneByOne() conditioned {
	b, from := s.y.Builder(), s.prior.weights
	weights, logDensity := posterior.Factored{Mean: from.Mean.Clone(), C: from.C.Clone(), D: from.D.Clone()}, b.Zeros(1, 1)
	s.sweep(func(rows program.Span, u, z program.Value) {
		r := posterior.Readings{H: u, Y: s.y.Rows(rows), Noise: z, Sizes: u}
		logDensity.Set(logDensity.Add(weights.Observe(r, s.mask.Rows(rows).Count(), nil)))
	})
	return s.withWeights(weights, logDensity)
}
