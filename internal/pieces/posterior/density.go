// Package posterior writes the steps that the packages gaussian and gp share: densities,
// regression in weight space, and Gaussians in a factored form that survives vague priors
// and exact sensors.
package posterior

import (
	"math"

	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
)

// LogDensity returns −½(quadratic + logDet + count·log 2π).
func LogDensity(quadratic, logDet, count program.Value) program.Value {
	b := count.Builder()
	constant := count.MulAdd(b.Const(-math.Log(2*math.Pi)/2), b.Const(0)) // never −0
	return quadratic.Add(logDet).MulAdd(b.Const(-0.5), constant)
}

// Whitened returns e = L⁻¹r and log N(r; 0, LLᵀ), for count observed entries.
func Whitened(f program.CholeskyFactor, r, count program.Value) (e, logDensity program.Value) {
	e = f.L.Solve(r)
	return e, LogDensity(e.ColumnDots(e), f.LogDet(), count)
}

// RequireVariances fails the member with NotPositiveDefinite unless v ≥ 0.
func RequireVariances(v program.Value) { v.Neg().RequireAtMost(0, program.NotPositiveDefinite) }

// A Regression is the posterior N(Weights, N⁻¹) of w ~ N(0, I), given y = Uw + noise.
type Regression struct {
	Weights            program.Value
	lowrank.Covariance // of y, whose Core is the factor of N = I + UᵀZ⁻¹U
	LogEvidence        program.Value
	Mahalanobis        program.Value // the squared distance of y from zero, under the prior
}

// Regress solves it in O(nm²) operations, for noise with the variances z, a column or a
// scalar. U and y are zero at the gaps. It flags a member that would amplify rounding
// errors by more than limit.
func Regress(z program.Value, u lowrank.Loadings, y program.Value, mask gaps.Mask, limit float64) Regression {
	if z.Height() == 1 {
		// Left a scalar, so that members that differ only in it share UᵀU.
		z = mask.Count().Select(z, z.Builder().Const(1))
	} else {
		z = mask.Noise(z)
	}
	m := lowrank.Definite(z, u, y)
	return Assess(m, m.Weights(y), z, y, mask.Count(), limit)
}

// Assess completes a regression whose weights t are known. Its quadratic form is the sum of
// squares q = rᵀZ⁻¹r + tᵀt, with r = y − Ut.
func Assess(m lowrank.Covariance, t, z, y, count program.Value, limit float64) Regression {
	residual := m.Residual(y, t)
	quadratic := residual.Mul(z.Reciprocal()).ColumnDots(residual).Add(t.ColumnDots(t))
	RequireAccurateRegression(m.Core.Loss, m.Sensitivity(t), quadratic, limit)

	logDetZ := z.SumLog()
	if z.Height() == 1 {
		logDetZ = logDetZ.Mul(count)
	}
	return Regression{t, m, LogDensity(quadratic, logDetZ.Add(m.Core.LogDet()), count), quadratic}
}

// RequireAccurateRegression flags the member unless the core's loss κ, and the rounding error that
// the residual brings into the quadratic form q, are small. With the sensitivity κτ², that is
//
//	max(κ, εκτ²/(1 + q)) ≤ limit.
func RequireAccurateRegression(loss, sensitivity, quadratic program.Value, limit float64) {
	b := loss.Builder()
	sensitivity.Scale(b.Epsilon()).Div(quadratic.Add(b.Const(1))).Max(loss).RequireAtMost(limit, program.Inaccurate)
}

// A Total is a sum of many terms that carries its own rounding error along (Kahan, 1965).
type Total struct{ Sum, excess program.Value }

// NewTotal returns a total of zero.
func NewTotal(b *program.Builder) Total { return NewMatrixTotal(b, 1, 1) }

// NewMatrixTotal returns a total of zero for each entry of a matrix.
func NewMatrixTotal(b *program.Builder, rows, cols int) Total {
	return Total{b.Zeros(rows, cols), b.Zeros(rows, cols)}
}

// Add adds a term.
func (t Total) Add(term program.Value) {
	term = term.Sub(t.excess)
	sum := t.Sum.Add(term)
	t.excess.Set(sum.Sub(t.Sum).Sub(term))
	t.Sum.Set(sum)
}
