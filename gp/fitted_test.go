package gp_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/gp"
)

func (p problem) readings(from, to int) gp.Data[float64] {
	return gp.Data[float64]{
		X: engine.SharedMatrix(p.data.X.Data()[2*from:2*to], to-from, 2), Y: vector(p.data.Y.Data()[from:to]...), Noise: vector(p.data.Noise.Data()[from:to]...),
	}
}

func TestAddingEqualsFittingAtOnce(t *testing.T) {
	e := open(t)
	forAll(t, func(t *rapid.T, p problem) {
		p = p.perhapsSparse()
		n := len(p.data.Y.Data())
		var fit gp.Fitted[float64]
		done := p.IntN(n)
		require.NoError(t, gp.Fit(t.Context(), e, &fit, p.prior, p.readings(0, done)))
		for done < n {
			next := min(n, done+1+p.IntN(3))
			require.NoError(t, gp.Add(t.Context(), e, &fit, fit, p.readings(done, next)))
			done = next
		}
		var got prediction
		require.NoError(t, gp.Predict(t.Context(), e, &got, fit, p.test, gp.WithFullCov()))
		want := p.regress(t, e, gp.WithFullCov())
		requireNear(t, want.Mean, got.Mean, 1e-11)
		requireNear(t, want.Cov, got.Cov, 1e-11)
		requireNear(t, want.LogEvidence, fit.LogEvidence, 1e-10)
		requireNear(t, want.Observed, fit.Observed, 0)
	})
}

func TestAFailedFitKeepsItsStatusAndAJitteredOneItsJitter(t *testing.T) {
	ctx, e := t.Context(), open(t)
	prior := gp.Prior[float64]{Lengthscale: number(1), Variance: number(4)}
	data := gp.Data[float64]{X: engine.Vectors([]float64{0, 1, 0, 0}, 2, 2), Y: vector(1, 1), Noise: number(0)}
	var fit gp.Fitted[float64]
	var out prediction
	require.Error(t, gp.Fit(ctx, e, &fit, prior, data))
	require.Error(t, gp.Add(ctx, e, &fit, fit, gp.Data[float64]{X: number(5), Y: number(1), Noise: number(1)}))
	require.Error(t, gp.Predict(ctx, e, &out, fit, number(0)))
	assert.Equal(t, []engine.Status{engine.Solved, engine.NotPositiveDefinite}, out.Status)

	require.NoError(t, gp.Fit(ctx, e, &fit, prior, data, engine.WithJitter()))
	require.Error(t, gp.Add(ctx, e, &fit, fit, gp.Data[float64]{X: number(0), Y: number(1), Noise: number(0)}))
	assert.Equal(t, []engine.Status{engine.NotPositiveDefinite, engine.Solved}, fit.Status)
	assert.InEpsilon(t, 4e-12, fit.Jitter.Data()[1], 1e-9)
}

func TestAFitIsAValue(t *testing.T) {
	e := open(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	forAll(t, func(t *rapid.T, p problem) {
		ctx, p := t.Context(), p.perhapsSparse()
		var fit gp.Fitted[float64]
		require.NoError(t, gp.Fit(ctx, e, &fit, p.prior, p.data))

		spoiled, refitted, other := fit, fit, newProblem(p.Uint64(), len(p.data.Y.Data()))
		require.Error(t, gp.Add(ctx, e, &spoiled, spoiled, gp.Data[float64]{X: p.test, Y: vector(1, 2, 3), Noise: number(-1)}))
		require.Equal(t, []engine.Status{engine.Solved}, fit.Status)
		require.NoError(t, gp.Fit(ctx, e, &refitted, other.prior, other.data))
		require.ErrorIs(t, gp.Add(cancelled, e, &fit, fit, p.data), context.Canceled)

		var got prediction
		require.NoError(t, gp.Predict(ctx, e, &got, fit, p.test))
		requireNear(t, p.regress(t, e).Mean, got.Mean, 1e-11)
	})
}

func TestScoresFollowFromThePrediction(t *testing.T) {
	e := open(t)
	forAll(t, func(t *rapid.T, p problem) {
		ctx, p := t.Context(), p.perhapsSparse()
		var fit gp.Fitted[float64]
		var scores engine.Result[float64]
		require.NoError(t, gp.Fit(ctx, e, &fit, p.prior, p.data))
		at := p.regress(t, e, gp.WithFullCov())

		var improvement gaussian.Improvement[float64]
		require.NoError(t, gaussian.ExpectedImprovement(ctx, e, &improvement, at.Mean, at.Variance, number(1)))
		require.NoError(t, gp.LogExpectedImprovement(ctx, e, &scores, fit, p.test, number(1)))
		requireNear(t, improvement.LogEI, scores.X, 1e-9)

		// The first point is paired with itself, and with each of the others.
		var better gaussian.Maximum[float64]
		require.NoError(t, gaussian.Max(ctx, e, &better, gaussian.Pair[float64]{
			MeanA: number(at.Mean.Data()[0]), VarA: number(at.Variance.Data()[0]),
			MeanB: engine.Scalars(at.Mean.Data()), VarB: engine.Scalars(at.Variance.Data()), CovAB: engine.Scalars(at.Cov.Data()[:3]),
		}))
		require.NoError(t, gp.ExpectedMax(ctx, e, &scores, fit, engine.SharedMatrix(slices.Repeat(p.test.Data()[:2], 3), 3, 2), p.test))
		require.InDelta(t, at.Mean.Data()[0], scores.X.Data()[0], 1e-7) // the root of a rounding error
		require.InDeltaSlice(t, better.Mean.Data()[1:], scores.X.Data()[1:], 1e-11)
	})
}

// Forty close points make the covariance singular, and three do not.
func TestDrawsHaveThePosteriorsMoments(t *testing.T) {
	const draws = 4000
	e, p := open(t), newProblem(2, 10)
	p.prior.Kernel = gp.RBF
	for _, p.test = range []batch{p.test, p.uniform(40, 2, 1, 1.3)} {
		var fit gp.Fitted[float64]
		var out engine.Result[float64]
		require.NoError(t, gp.Fit(t.Context(), e, &fit, p.prior, p.data))
		require.NoError(t, gp.Sample(t.Context(), e, &out, fit, p.test, draws, 9))
		want := p.regress(t, e, gp.WithFullCov())
		var cov mat.SymDense
		stat.CovarianceMatrix(&cov, out.X.Dense(0), nil)
		largest := floats.Max(want.Variance.Data())
		requireNear(t, want.Cov, engine.SharedFromGonum[float64](&cov), 5*largest*math.Sqrt(2.0/draws))
		for j, mean := range want.Mean.Data() {
			assert.InDelta(t, mean, stat.Mean(mat.Col(nil, j, out.X.Dense(0)), nil), 5*math.Sqrt(largest/draws))
		}
	}
}

func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Points are taken in panels: the last of many gets the answer that it gets alone, and no
// matrix of all points by all readings is held.
func TestManyTestPointsNeedLittleMemory(t *testing.T) {
	const n, points = 64, 50_001
	e, p := open(t), newProblem(3, n)
	many := p.uniform(points, 2, 0, 4)
	p.test = engine.SharedMatrix(many.Data()[2*points-2:], 1, 2)
	want := p.regress(t, e)

	var fit gp.Fitted[float64]
	require.NoError(t, gp.Fit(t.Context(), e, &fit, p.prior, p.data))
	for _, predict := range []func(*prediction) error{
		func(out *prediction) error { return gp.Predict(t.Context(), e, out, fit, many) },
		func(out *prediction) error { return gp.Regress(t.Context(), e, out, p.prior, p.data, many) },
	} {
		var got prediction
		assert.Less(t, allocated(func() { require.NoError(t, predict(&got)) }), 8*n*points/2)
		assert.InDelta(t, want.Mean.Data()[0], got.Mean.Data()[points-1], 1e-12)
		assert.InDelta(t, want.Variance.Data()[0], got.Variance.Data()[points-1], 1e-12)
	}
}

// An exact reading at an inducing point fixes the process there, so leaving out any other one
// predicts that value. The n×n inverse would take 3 GB.
func TestLeavingOutAmongExactReadingsNeedsLittleMemory(t *testing.T) {
	const n = 20_000
	e, y, noise := open(t), slices.Repeat([]float64{1}, n), slices.Repeat([]float64{n - 1}, n)
	y[7], noise[7] = 5, 0
	p := problem{prior: gp.Prior[float64]{Lengthscale: number(1), Variance: number(1), Inducing: number(0), Approximation: gp.DTC}, test: number(0)}
	p.data = gp.Data[float64]{X: vector(make([]float64, n)...), Y: vector(y...), Noise: vector(noise...)}
	var got prediction
	assert.Less(t, allocated(func() { got = p.regress(t, e, gp.WithLeaveOneOut()) }), 1000*n)
	assert.InDeltaSlice(t, []float64{5, 0.5, 5}, got.LOOMean.Data()[6:9], 1e-10)
	assert.InDeltaSlice(t, []float64{n - 1, 0.5, n - 1}, got.LOOVariance.Data()[6:9], 1e-10)
}

// Repeating every reading 1,000 times equals dividing the noise by that.
func TestManyReadingsNeedLittleMemory(t *testing.T) {
	const n, m, copies = 100, 64, 1000
	e, p := open(t), newProblem(4, n)
	p.prior.Kernel, p.prior.Inducing, p.prior.Approximation, p.data.Noise = gp.Matern32, p.uniform(m, 2, 0, 4), gp.DTC, number(0.01)
	want := p.regress(t, e)
	p.data = gp.Data[float64]{
		X: engine.SharedMatrix(slices.Repeat(p.data.X.Data(), copies), n*copies, 2), Y: vector(slices.Repeat(p.data.Y.Data(), copies)...), Noise: number(0.01 * copies),
	}
	var got prediction
	assert.Less(t, allocated(func() { got = p.regress(t, e) }), 8*n*copies*m*3/4)
	requireNear(t, want.Mean, got.Mean, 1e-9)
	requireNear(t, want.Variance, got.Variance, 1e-9)

	// Members that share their points share one n×m matrix.
	p.data.Y = engine.Vectors(slices.Repeat(p.data.Y.Data(), 2), 2, n*copies)
	assert.Less(t, allocated(func() { got = p.regress(t, e) }), 8*n*copies*m*2)
	assert.InDeltaSlice(t, want.Mean.Data(), got.Mean.At(1), 1e-9)
}
