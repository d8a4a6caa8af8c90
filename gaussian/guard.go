package gaussian

import (
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// lossLimit is the greatest factor by which a fast formula may amplify rounding errors.
func lossLimit(b *program.Builder) float64 { return b.Tolerable() / 4 }

// requireNoCancellation flags the member unless, for results that are sums of terms of the given sizes,
//
//	terms ≤ lossLimit·results.
func requireNoCancellation(results, terms program.Value) {
	b := results.Builder()
	results.MulAdd(b.Const(-lossLimit(b)), terms).RequireAtMost(0, engine.Inaccurate)
}

// requireNotNegative flags the member unless variances ≥ 0, and leaves the verdict to the careful method.
func requireNotNegative(variances program.Value) { variances.Neg().RequireAtMost(0, engine.Inaccurate) }

// requireSmallPivotLoss flags the member unless maxⱼ aⱼⱼ/lⱼⱼ² ≤ lossLimit.
func requireSmallPivotLoss(f program.CholeskyFactor) {
	f.Loss.RequireAtMost(lossLimit(f.Loss.Builder()), engine.Inaccurate)
}

// requireSymmetric flags the member unless |xᵢⱼ − xⱼᵢ| ≤ lossLimit·ε·√(xᵢᵢxⱼⱼ).
func requireSymmetric(x program.Value) {
	b, deviations := x.Builder(), x.Diagonal().Sqrt()
	allowed := deviations.Scale(lossLimit(b) * b.Epsilon())
	x.Sub(x.T()).Abs().MinusProduct(allowed, deviations.T()).RequireAtMost(0, engine.Inaccurate)
}

// clampVariances returns a covariance that was computed from one of order n, with zeros for its negative
// variances. The member fails unless rounding errors, amplified by loss, or the input's leeway explain them:
//
//	variances ≥ −max(loss·Tε, leeway)·terms.
func clampVariances(cov program.Symmetric, terms, loss program.Value, n int) program.Symmetric {
	b := loss.Builder()
	allowed := loss.Scale(b.Tolerable() * b.Epsilon()).Max(b.Const(posterior.Leeway(n)))
	posterior.RequireVariances(terms.MulAdd(allowed, cov.Diagonal()))
	cov = cov.Clone()
	cov.Diagonal().Set(cov.Diagonal().Max(b.Const(0)))
	return cov
}

// checkCovariances fails a member with an impossible covariance, if the caller has asked for that.
func checkCovariances(c run.Choices, covariances ...program.Symmetric) {
	if c.CheckCovariances {
		for _, cov := range covariances {
			posterior.RequireCovariance(cov)
		}
	}
}
