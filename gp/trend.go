package gp

import (
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A trend is the posterior of the coefficients β in y = Hβ + f + noise, under a flat prior. It is
// Woodbury's identity for K_y + HBHᵀ, in the limit of a vague B: β has the precision HᵀK_y⁻¹H = RRᵀ.
type trend struct {
	root     program.Triangular // R
	estimate program.Value      // z = RᵀE[β]
}

// estimateTrend solves the least squares problem for the whitened h = L⁻¹H and w = L⁻¹y. The normal equations
// square the condition number of h, so they are solved twice over, the second time for nearly orthonormal columns.
func estimateTrend(h, w program.Value) trend {
	gram := program.SymmetricProduct(h.T(), h)
	rough := gram.Cholesky().L
	q := rough.Solve(h.T())
	correction := program.SymmetricProduct(q, q.T()).Cholesky().L
	root := rough.Full().Times(correction.Full()).LowerTriangle()
	requireIndependentColumns(root, gram.Diagonal())
	return trend{root, correction.Solve(q.Times(w))}
}

// requireIndependentColumns fails the member with NotPositiveDefinite unless rⱼⱼ² ≥ PivotFloor·‖hⱼ‖² for each column:
// that much of it must lie outside the span of those before it.
func requireIndependentColumns(root program.Triangular, squaredLengths program.Value) {
	root.PivotLoss(squaredLengths).RequireAtMost(1/squaredLengths.Builder().PivotFloor(root.Order()), engine.NotPositiveDefinite)
}

// orthonormal returns Q = hR⁻ᵀ for rows h of the whitened basis.
func (t trend) orthonormal(h program.Value) program.Value { return t.root.Solve(h.T()).T() }

// restrictedEvidence returns log ∫N(y; Hβ, K_y)dβ, given the whitened residuals and log det K_y.
func (p process) restrictedEvidence(t trend, residuals, logDet, count program.Value) program.Value {
	free := count.Sub(count.Builder().Const(float64(p.basis)))
	logDet = logDet.Add(program.CholeskyFactor{L: t.root}.LogDet())
	return p.restoredDensity(posterior.LogDensity(residuals.ColumnDots(residuals), logDet, free), free)
}

func (p process) outputCoefficients(t trend) {
	b := p.unit.Builder()
	b.Output("coefficients", t.root.T().Solve(t.estimate).Mul(p.deviation))
	b.Output("coefficient_cov", program.CholeskyFactor{L: t.root}.Inverse().Map(program.Mul, p.unit))
}

// whitenedBasis returns L⁻¹H.
func (f conditioned) whitenedBasis() program.Value { return f.l.Solve(f.basisValues(f.points)) }

// withEstimatedTrend integrates the coefficients out of an exact posterior, if it has any, in O(n²p) operations.
func (f conditioned) withEstimatedTrend() conditioned {
	if f.basis == 0 {
		return f
	}
	h := f.whitenedBasis()
	f = f.withTrend(estimateTrend(h, f.weights.Mean), h)
	f.logEvidence = f.restrictedEvidence(f.trend, f.residuals(), program.CholeskyFactor{L: f.l}.LogDet(), f.count)
	return f
}

func (f conditioned) withTrend(t trend, whitenedBasis program.Value) conditioned {
	f.trend, f.q = t, t.orthonormal(whitenedBasis)
	f.weights.D = f.unit.Builder().Const(1).Repeated(f.basis, 1)
	return f
}

// residuals returns L⁻¹(y − H·E[β]).
func (f conditioned) residuals() program.Value {
	if f.basis == 0 {
		return f.weights.Mean
	}
	return f.weights.Mean.MinusProduct(f.q, f.trend.estimate)
}

// residualsAndBasis returns W = [residuals, Q]. The restricted evidence changes with K_y as if each
// column were a set of whitened readings, all under one log-determinant.
func (f conditioned) residualsAndBasis() program.Value {
	if f.basis == 0 {
		return f.weights.Mean
	}
	return beside(f.residuals(), f.q)
}

// withoutLeverage leaves each reading out of the trend too, given its leverage h on the coefficients. It takes those with
// 1 − h < √ε out of the mask: the other readings do not determine the coefficients, and so cannot predict them.
func (out leftOut) withoutLeverage(leverage program.Value, mask gaps.Mask) (leftOut, gaps.Mask) {
	b := leverage.Builder()
	oneMinusLeverage := b.Const(1).Sub(leverage)
	indispensable := gaps.Where(oneMinusLeverage.Less(b.Const(math.Sqrt(b.Epsilon()))))
	return leftOut{out.errors.Div(oneMinusLeverage), out.variances.Div(oneMinusLeverage)}, gaps.Where(indispensable.Opposite().Keep(mask.Seen()))
}
