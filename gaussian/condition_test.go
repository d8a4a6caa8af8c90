package gaussian_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"pgregory.net/rapid"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// With M = σ²I + 11ᵀ, the log density is −½ log det M less constants at 0, and falls by
// ½·1ᵀM⁻¹1 = ½n/(σ² + n) at 1.
func TestDensityOfReadingsAtOnePoint(t *testing.T) {
	const n, noise = 7, 0.1 * 0.1
	e, y := open[float64](t), engine.Vectors(slices.Concat(repeated(0, n).Data(), repeated(1, n).Data()), 2, n)
	for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
		var out gaussian.Density[float64]
		x := normal{Mean: repeated(0, n), ZDiag: number(noise), U: repeated(1, n)}
		require.NoError(t, gaussian.LogPDF(t.Context(), e, &out, x, y, engine.WithPath(path)))
		assert.Equal(t, path, out.Path)
		assert.InDelta(t, 12.841842, out.LogPDF.Data()[0]+n*math.Log(2*math.Pi)/2, 5e-7)
		assert.InDelta(t, n/(noise+n)/2, out.LogPDF.Data()[0]-out.LogPDF.Data()[1], 1e-12)
	}
}

// hide returns y with a third of it unobserved.
func (r easy) hide(y batch) batch {
	values := slices.Clone(y.Data())
	for i := range values {
		if r.IntN(3) == 0 {
			values[i] = nan
		}
	}
	return vector(values...)
}

func TestConditioningNeverRaisesAVariance(t *testing.T) {
	e := open[float64](t)
	forAll(t, func(t *rapid.T, r easy, n int) {
		x, k := r.normal(n), 1+r.IntN(9)
		var conditioned, updated gaussian.Posterior[float64]
		require.NoError(t, gaussian.Condition(t.Context(), e, &conditioned, x, r.hide(r.matrix(n, 1))))
		sensors := linear{H: r.matrix(k, n), R: r.normal(k).Cov}
		require.NoError(t, gaussian.Update(t.Context(), e, &updated, x, sensors, r.hide(r.matrix(k, 1)), engine.WithPath(engine.Dense)))
		for i := range n {
			for _, post := range []batch{conditioned.Cov, updated.Cov} {
				require.LessOrEqual(t, post.Dense(0).At(i, i), x.Cov.Dense(0).At(i, i))
				require.GreaterOrEqual(t, post.Dense(0).At(i, i), 0.0)
			}
		}
	})
}

func TestConditioningInTwoStepsEqualsOne(t *testing.T) {
	e := open[float64](t)
	forAll(t, func(t *rapid.T, r easy, n int) {
		x, y := r.normal(n), r.hide(r.matrix(n, 1))
		first, second := slices.Clone(y.Data()), slices.Clone(y.Data())
		for i := range n {
			[][]float64{first, second}[r.IntN(2)][i] = nan
		}
		var once, twice gaussian.Posterior[float64]
		require.NoError(t, gaussian.Condition(t.Context(), e, &once, x, y))
		require.NoError(t, gaussian.Condition(t.Context(), e, &twice, x, vector(first...)))
		evidence := twice.LogEvidence.Data()[0]
		require.NoError(t, gaussian.Condition(t.Context(), e, &twice, twice.Normal, vector(second...)))
		requireSameNormal(t, once.Normal, twice.Normal, 1e-11)
		require.InDelta(t, once.LogEvidence.Data()[0], evidence+twice.LogEvidence.Data()[0], 1e-11)
	})
}

func TestAQuotientUndoesAProduct(t *testing.T) {
	e := open[float64](t)
	forAll(t, func(t *rapid.T, r easy, n int) {
		first, second := r.normal(n), r.normal(n)
		var product, quotient gaussian.Scaled[float64]
		require.NoError(t, gaussian.Product(t.Context(), e, &product, first, second))
		require.NoError(t, gaussian.Quotient(t.Context(), e, &quotient, product.Normal, second))
		requireSameNormal(t, first, quotient.Normal, 1e-10)
		require.InDelta(t, -product.LogZ.Data()[0], quotient.LogZ.Data()[0], 1e-10)
	})
}

// A bump exp(−(t − x)²/2s²) is s√(2π) times a density.
func TestIntegralOfTwoBumps(t *testing.T) {
	const s, x, other = 0.7, 0.2, 1.5
	var out gaussian.Scaled[float64]
	bump := func(at float64) normal { return normal{Mean: number(at), Cov: number(s * s)} }
	require.NoError(t, gaussian.Product(t.Context(), open[float64](t), &out, bump(x), bump(other)))
	assert.InEpsilon(t, s*math.SqrtPi*math.Exp(-(x-other)*(x-other)/(4*s*s)), 2*math.Pi*s*s*math.Exp(out.LogZ.Data()[0]), 1e-14)
}

func TestAQuotientTakesASingularNumeratorButNoIndefiniteOne(t *testing.T) {
	var out gaussian.Scaled[float64]
	first := normal{Mean: vector(0, 0), Cov: engine.Matrices([]float64{1, 1, 1, 1, 1, 2, 2, 1}, 2, 2, 2)}
	err := gaussian.Quotient(t.Context(), open[float64](t), &out, first, normal{Mean: vector(0, 0), Cov: square(4, 0, 0, 4)})
	requireStatuses(t, err, out.Status, engine.Solved, engine.NotPositiveDefinite)
	assert.InDeltaSlice(t, []float64{2, 2, 2, 2}, out.Cov.At(0), 1e-14)
}

func TestConditionOnAgreesWithGonum(t *testing.T) {
	e := open[float64](t)
	forAll(t, func(t *rapid.T, r easy, n int) {
		indices := r.Perm(n + 1)[:1+r.IntN(n)]
		theirs, err := r.normal(n+1).Gonum(0, nil)
		require.NoError(t, err)
		y := r.matrix(len(indices), 1)
		want, ok := theirs.ConditionNormal(indices, y.Data(), nil)
		require.True(t, ok)
		seen, ok := theirs.MarginalNormal(indices, nil)
		require.True(t, ok)

		var got gaussian.Posterior[float64]
		require.NoError(t, gaussian.ConditionOn(t.Context(), e, &got, gaussian.FromGonum[float64](theirs), indices, y))
		requireSameNormal(t, gaussian.FromGonum[float64](want), got.Normal, 1e-11)
		require.InDelta(t, seen.LogProb(y.Data()), got.LogEvidence.Data()[0], 1e-11)
	})
}

func TestOnlyTheObservedBlockMustBeDefinite(t *testing.T) {
	var out gaussian.Posterior[float64]
	x := normal{Mean: vector(0, 0), Cov: engine.Matrices([]float64{0.1, 0.3, 0.3, 0.9, 0.1, 0.3, 0.3, 0.9, 1, 2, 2, 1}, 3, 2, 2)}
	y := engine.Vectors([]float64{1, nan, 1, 3, 1, nan}, 3, 2)
	err := gaussian.Condition(t.Context(), open[float64](t), &out, x, y)
	requireStatuses(t, err, out.Status, engine.Solved, engine.NotPositiveDefinite, engine.NotPositiveDefinite)
	assert.InDeltaSlice(t, []float64{1, 3}, out.Mean.At(0), 1e-14)
	assert.InDelta(t, 5e-16, out.Cov.At(0)[3], 5e-16)
}

func TestJitterFollowsTheObservedDiagonal(t *testing.T) {
	var out gaussian.Density[float64]
	x := normal{Mean: vector(0, 0, nan), Cov: square(4, 4, nan, 4, 4, nan, nan, nan, nan)}
	y := engine.Vectors([]float64{1, 1, nan, 1, nan, nan}, 2, 3)
	require.NoError(t, gaussian.LogPDF(t.Context(), open[float64](t), &out, x, y, engine.WithJitter()))
	assert.InDeltaSlice(t, []float64{4e-12, 0}, out.Jitter.Data(), 1e-20)
}

func TestDrawsHaveTheirDistribution(t *testing.T) {
	const draws = 20_000
	e, mean := open[float64](t), vector(1, -2)
	for name, c := range map[string]struct {
		x    normal
		want batch
	}{
		"covariance": {normal{Cov: square(2, 1, 1, 1)}, square(2, 1, 1, 1)},
		"singular":   {normal{Cov: square(1, 1, 1, 1)}, square(1, 1, 1, 1)},
		"precision":  {normal{Precision: square(1, -1, -1, 2)}, square(2, 1, 1, 1)},
		"factors":    {normal{ZDiag: vector(1, 0), U: vector(1, 1)}, square(2, 1, 1, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			var out gaussian.Draws[float64]
			c.x.Mean = mean
			require.NoError(t, gaussian.Sample(t.Context(), e, &out, c.x, draws, 5))
			x := out.X.Dense(0)
			for i, want := range c.want.Data() {
				a, b := mat.Col(nil, i/2, x), mat.Col(nil, i%2, x)
				assert.InDelta(t, mean.Data()[i/2], stat.Mean(a, nil), 0.04)
				assert.InDelta(t, want, stat.Covariance(a, b, nil), 0.08)
			}
		})
	}
}

func TestBadOperandsAreNamed(t *testing.T) {
	ctx, e, x := t.Context(), open[float64](t), normal{Mean: vector(0, 0), Cov: square(1, 0, 0, 1)}
	post, y := new(gaussian.Posterior[float64]), vector(1, 2)
	_, singular := normal{Mean: y, Cov: square(1, 1, 1, 1)}.Gonum(0, nil)
	_, missing := normal{Mean: engine.Vectors(y.Data(), 1, 2), Cov: x.Cov}.Gonum(1, nil)
	for message, err := range map[string]error{
		"Cov is missing":                  gaussian.Condition(ctx, e, post, normal{Mean: y}, y),
		"only one of Cov":                 gaussian.Condition(ctx, e, post, normal{Mean: y, Cov: x.Cov, Precision: x.Cov}, y),
		"needs the covariance as Cov":     gaussian.Condition(ctx, e, post, normal{Mean: y, ZDiag: y, U: y}, y),
		"y has length 1":                  gaussian.Condition(ctx, e, post, x, number(1)),
		"y has 2 numbers":                 gaussian.Condition(ctx, e, post, x, engine.Vectors(y.Data(), 3, 2)),
		"destination is nil":              gaussian.Condition(ctx, e, nil, x, y),
		"exactly one of R and RDiag":      gaussian.Update(ctx, e, post, x, linear{H: x.Cov}, y),
		"index 2 is out of range":         gaussian.ConditionOn(ctx, e, post, x, []int{2}, number(1)),
		"index 0 is listed twice":         gaussian.Marginal(ctx, e, new(gaussian.Prediction[float64]), x, []int{0, 0}),
		"there are 1 indices":             gaussian.ConditionOn(ctx, e, post, x, []int{0}, y),
		"number of draws is -1":           gaussian.Sample(ctx, e, new(gaussian.Draws[float64]), x, -1, 0),
		"no greatest entry":               gaussian.MaxOfAll(ctx, e, new(gaussian.Maximum[float64]), normal{Mean: vector(), Cov: square()}),
		"Mean has nil as member 0":        gaussian.Condition(ctx, e, post, gaussian.FromGonum[float64]((*distmv.Normal)(nil)), y),
		"member 0 is not positive":        singular,
		"member 1 is empty, out of range": missing,
	} {
		assert.ErrorIs(t, err, engine.ErrOperand, message)
		assert.ErrorContains(t, err, message)
	}
}

// No pivot of Z + UUᵀ loses three digits here, but the losses multiply. Z is negligible and U
// bidiagonal, so that the density at the mean depends only on U's diagonal.
func TestDensitySurvivesLossesThatMultiply(t *testing.T) {
	const n = 6
	u := fill(n, n, func(i, j int) float64 { return map[int]float64{0: 0.7, 1: 13.1}[i-j] })
	x := normal{Mean: repeated(0, n), ZDiag: number(1e-40), U: engine.SharedFromGonum[float64](u)}
	for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
		var out gaussian.Density[float64]
		require.NoError(t, gaussian.LogPDF(t.Context(), open[float64](t), &out, x, x.Mean, engine.WithPath(path)))
		assert.InDelta(t, -n*math.Log(2*math.Pi*0.7*0.7)/2, out.LogPDF.Data()[0], 1e-9, path)
	}
}
