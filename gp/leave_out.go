package gp

import (
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// leftOut holds, for each reading, its error when predicted from the others, and that error's variance.
type leftOut struct{ errors, variances program.Value }

// leaveOneOut takes K + noise = LLᵀ and w = L⁻¹y. With P = (LLᵀ)⁻¹, the variances are 1/Pᵢᵢ and
// the errors [Py]ᵢ/Pᵢᵢ.
func leaveOneOut(l program.Triangular, w program.Value) leftOut {
	variances := program.CholeskyFactor{L: l}.InverseDiagonal().Reciprocal()
	return leftOut{l.T().Solve(w).Mul(variances), variances}
}

// leaveEachOut is leaveOneOut for an exact posterior, with the mask of the readings that it predicts. A trend takes BBᵀ from P, where B = L⁻ᵀQ.
func (f conditioned) leaveEachOut() (leftOut, gaps.Mask) {
	out := leaveOneOut(f.l, f.residuals())
	if f.basis == 0 {
		return out, f.mask
	}
	b := f.l.T().Solve(f.q)
	return out.withoutLeverage(b.RowDots(b).Mul(out.variances), f.mask)
}

func (p process) outputLeftOut(out leftOut, y program.Value, mask gaps.Mask) {
	b := p.unit.Builder()
	write := func(name string, v program.Value) {
		mask.Keep(v).RequireFinite()
		b.OutputUnchecked(name, mask.Choose(v, b.Const(math.NaN())))
	}
	write("loo_mean", y.Sub(out.errors.Mul(p.deviation)))
	write("loo_variance", out.variances.Mul(p.unit))
}

// byResiduals leaves each reading out by dividing its residual and its noise z by 1 − h, where
// h = uᵀΣu/z is its leverage. It returns 1 − h too, which is 0 for a reading without noise.
func (s sparse) byResiduals(weights posterior.Factored) (leftOut, program.Value) {
	b := s.y.Builder()
	residuals, oneMinusLeverage := b.Blank(s.u.N, 1), b.Blank(s.u.N, 1)
	s.u.Panels(b, func(rows program.Span, u program.Value) {
		z := s.z.Rows(rows)
		oneMinusLeverage.Rows(rows).Set(z.Select(b.Const(1).Sub(u.Times(weights.C).Square().Times(weights.D).Div(z)), z))
		residuals.Rows(rows).Set(s.y.Rows(rows).MinusProduct(u, weights.Mean))
	})
	return leftOut{residuals.Div(oneMinusLeverage), s.z.Div(oneMinusLeverage)}, oneMinusLeverage
}

// byLeverage is the fast way to leave out. It flags a member with a leverage near 1.
func (s sparse) byLeverage(weights posterior.Factored) leftOut {
	out, oneMinusLeverage := s.byResiduals(weights)
	requireModestLeverage(oneMinusLeverage)
	return s.plusResidualVariance(out)
}

// requireModestLeverage flags the member as Inaccurate unless 1 − h ≥ 1/T for each reading. The
// subtraction amplifies the rounding error of h by 1/(1 − h), and T is the most that is tolerated.
func requireModestLeverage(oneMinusLeverage program.Value) {
	oneMinusLeverage.Neg().RequireAtMost(-1/oneMinusLeverage.Builder().Tolerable(), engine.Inaccurate)
}

// bySettingAside accepts any noise. The leverages add up to at most m, so all but the m greatest
// have 1 − h ≥ 1/(m + 1). Those m are set aside: given the other readings, they are
// normal with the covariance UΣUᵀ + Z, and are left out of that as in exact regression.
func (s sparse) bySettingAside(weights posterior.Factored) leftOut {
	out, oneMinusLeverage := s.byResiduals(weights)
	aside := oneMinusLeverage.Smallest(min(s.u.N, s.u.M))
	others := gaps.Where(s.mask.Seen().Scattered(aside, s.y.Builder().Const(0)))
	given := newSparse(s.prior, readings{s.x, others.Keep(s.y), others.Noise(s.noise), others}, s.approximation).oneByOne().weights

	u := s.prior.loadings(s.x.Gather(aside), gaps.Where(s.mask.Seen().Gather(aside)))
	projected := u.Times(given.C)
	l := program.SymmetricProduct(projected, projected.T(), given.D).PlusDiagonal(s.z.Gather(aside)).Cholesky().L
	few := leaveOneOut(l, l.Solve(s.y.Gather(aside).MinusProduct(u, given.Mean)))
	return s.plusResidualVariance(leftOut{out.errors.Scattered(aside, few.errors), out.variances.Scattered(aside, few.variances)})
}

// plusResidualVariance gives a point that is left out the exact prior, as a test point has.
func (s sparse) plusResidualVariance(out leftOut) leftOut {
	if s.approximation != FITC {
		out.variances = out.variances.Add(s.residualVariance)
	}
	return out
}
