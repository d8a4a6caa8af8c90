package gaussian_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// uses returns a call for each place in which a covariance is otherwise taken on trust.
func uses(t *testing.T, e *engine.Engine[float64], cov batch) map[string]func() error {
	ctx := t.Context()
	n, _ := cov.Dims()
	zero, eye := repeated(0, n), engine.SharedFromGonum[float64](identity(n))
	given, sound, series := normal{Mean: zero, Cov: cov}, normal{Mean: zero, Cov: eye}, engine.SharedMatrix(make([]float64, 3*n), 3, n)
	sensors, noisy := linear{H: eye, RDiag: number(10)}, linear{H: eye, R: cov}
	post, prediction, scaled := new(gaussian.Posterior[float64]), new(gaussian.Prediction[float64]), new(gaussian.Scaled[float64])
	filter := func(prior normal, q batch, sensors linear) func() error {
		return func() error {
			return gaussian.Filter(ctx, e, post, prior, gaussian.StateSpace[float64]{F: eye, Q: q, Sensors: sensors}, series)
		}
	}
	return map[string]func() error{
		"predict Cov": func() error { return gaussian.Predict(ctx, e, prediction, given, sensors) },
		"predict R":   func() error { return gaussian.Predict(ctx, e, prediction, sound, noisy) },
		"update Cov":  func() error { return gaussian.Update(ctx, e, post, given, sensors, zero) },
		"update R":    func() error { return gaussian.Update(ctx, e, post, sound, noisy, zero) },
		"low-rank update": func() error {
			return gaussian.Update(ctx, e, post, given, sensors, zero, engine.WithPath(engine.LowRank))
		},
		"filter Cov":       filter(given, eye, sensors),
		"filter Q":         filter(sound, cov, sensors),
		"filter R":         filter(sound, eye, noisy),
		"product's first":  func() error { return gaussian.Product(ctx, e, scaled, given, sound) },
		"product's second": func() error { return gaussian.Product(ctx, e, scaled, sound, given) },
		"marginal":         func() error { return gaussian.Marginal(ctx, e, prediction, given, []int{0, 1, 2}) },
		"sample":           func() error { return gaussian.Sample(ctx, e, new(gaussian.Draws[float64]), given, 1, 0) },
	}
}

func TestTheCheckFailsImpossibleCovariances(t *testing.T) {
	covs := engine.Matrices([]float64{
		1, 0.5, 0, 0.5, 1, 0, 0, 0, 1,
		1, 1.2, 0, 1.2, 1, 0, 0, 0, 1,
		1, 1.01, 0, 1.01, 1, 0, 0, 0, 1,
		1, 0.9, -0.9, 0.9, 1, 0.9, -0.9, 0.9, 1, // each pair is possible
		1, 0, 0, 0, 1e-8, 1.2e-8, 0, 1.2e-8, 1e-8, // in other units
		0, 0.1, 0, 0.1, 1, 0, 0, 0, 1,
		1e17, 0, 0, 0, 1, 1.2, 0, 1.2, 1, // beside a vague variance
		1, 3e-9, 3e-9, 3e-9, 1e-16, 1.2e-16, 3e-9, 1.2e-16, 1e-16,
	}, 8, 3, 3)
	var want []engine.Failure
	for member := 1; member < covs.Count(); member++ {
		want = append(want, engine.Failure{Member: member, Status: engine.NotPositiveDefinite})
	}
	for use, call := range uses(t, open[float64](t).With(engine.WithCheck()), covs) {
		var failed *engine.BatchError
		require.ErrorAs(t, call(), &failed, use)
		assert.Equal(t, want, failed.Failures, use)
	}
}

// roundedSingular returns covariances of low rank and mixed scales, each entry of which has been rounded.
func roundedSingular(n int, round func(float64) float64) batch {
	r := rand.New(rand.NewPCG(6, uint64(n)))
	var members []*mat.Dense
	for range 100 {
		root := fill(n, 1+r.IntN(n-1), func(i, _ int) float64 { return r.NormFloat64() * math.Pow(10, float64(i%3-1)) })
		members = append(members, fill(n, n, func(i, j int) float64 { return round(mat.Dot(root.RowView(i), root.RowView(j))) }))
	}
	return engine.FromGonum[float64](members...)
}

var roundings = map[string]func(float64) float64{
	"float32": func(x float64) float64 { return float64(float32(x)) },
	"four digits": func(x float64) float64 {
		typed, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
		return typed
	},
}

func TestTheCheckPassesRoundedSingularCovariances(t *testing.T) {
	e := open[float64](t).With(engine.WithCheck())
	for rounding, round := range roundings {
		for _, n := range []int{3, 8} {
			for use, call := range uses(t, e, roundedSingular(n, round)) {
				assert.NoError(t, call(), "%s, %s, n = %d", use, rounding, n)
			}
		}
	}
}

func TestDrawsFromARoundedSingularCovarianceHaveIt(t *testing.T) {
	const n = 5
	for rounding, round := range roundings {
		covs, out := roundedSingular(n, round), new(gaussian.Draws[float64])
		require.NoError(t, gaussian.Sample(t.Context(), open[float64](t), out, normal{Mean: repeated(0, n), Cov: covs}, 4000, 1))
		for member := range covs.Count() {
			var got mat.SymDense
			stat.CovarianceMatrix(&got, out.X.Dense(member), nil)
			want := covs.Dense(member)
			for entry := range n * n {
				i, j := entry/n, entry%n
				require.InDelta(t, want.At(i, j), got.At(i, j), 0.12*math.Sqrt(want.At(i, i)*want.At(j, j)), rounding)
			}
		}
	}
}

func TestTheCheckPassesOverGapsAndHeedsJitter(t *testing.T) {
	ctx, e, post := t.Context(), open[float64](t).With(engine.WithCheck()), new(gaussian.Posterior[float64])
	prior := normal{Mean: vector(0, 0), Cov: square(1, 0, 0, 1)}
	sensors := linear{H: prior.Cov, R: square(1, 1.2, 1.2, 1)}
	err := gaussian.Update(ctx, e, post, prior, sensors, engine.Vectors([]float64{1, nan, 1, 1}, 2, 2))
	requireStatuses(t, err, post.Status, engine.Solved, engine.NotPositiveDefinite)

	model := gaussian.StateSpace[float64]{F: prior.Cov, Q: prior.Cov, Sensors: sensors}
	err = gaussian.Filter(ctx, e, post, prior, model, engine.Matrices([]float64{1, nan, 2, nan, 1, nan, 2, 2}, 2, 2, 2))
	requireStatuses(t, err, post.Status, engine.Solved, engine.NotPositiveDefinite)

	sensors.R = square(1, 1.002, 1.002, 1)
	require.Error(t, gaussian.Update(ctx, e, post, prior, sensors, vector(1, 1)))
	require.NoError(t, gaussian.Update(ctx, e, post, prior, sensors, vector(1, 1), engine.WithJitter()))
	assert.Positive(t, post.Jitter.Data()[0])
}

func TestJitterRescuesAFilterWithoutAnyNoise(t *testing.T) {
	ctx, e, post := t.Context(), open[float64](t), new(gaussian.Posterior[float64])
	for _, variance := range []float64{1, 1e-20, 1e20} {
		level := 5 * math.Sqrt(variance)
		prior, series := normal{Mean: vector(0), Cov: square(variance)}, engine.SharedMatrix(slices.Repeat([]float64{level}, 4), 4, 1)
		model := gaussian.StateSpace[float64]{F: square(1), Q: square(0), Sensors: linear{H: square(1), R: square(0)}}
		requireStatuses(t, gaussian.Filter(ctx, e, post, prior, model, series), post.Status, engine.NotPositiveDefinite)
		require.NoError(t, gaussian.Filter(ctx, e, post, prior, model, series, engine.WithJitter()))
		assert.InEpsilonSlice(t, series.Data(), post.Mean.Data(), 1e-9)
		assert.InEpsilon(t, 1e-12*variance, post.Jitter.Data()[0], 1e-9)
	}
}

func TestTheConditionNumberIsThatOfTheObservedBlock(t *testing.T) {
	var estimate batch
	ctx, e, post := t.Context(), open[float64](t).With(engine.WithCondition(&estimate)), new(gaussian.Posterior[float64])
	eye, y := engine.SharedFromGonum[float64](identity(3)), vector(1, 1, nan)
	x := normal{Mean: repeated(0, 3), Cov: square(1e4, 0, 0, 0, 10, 0, 0, 0, 1e-5)}
	exact := linear{H: eye, RDiag: number(0)}
	expect := func(use string, want float64, err error) {
		t.Helper()
		require.NoError(t, err, use)
		assert.InEpsilonSlice(t, []float64{want}, estimate.Data(), 0.01, use)
	}
	expect("logpdf", 1e3, gaussian.LogPDF(ctx, e, new(gaussian.Density[float64]), x, y))
	expect("factor model", 1e4+1, gaussian.LogPDF(ctx, e, new(gaussian.Density[float64]), normal{Mean: x.Mean, ZDiag: number(1), U: vector(100, 0, 1e6)}, y))
	expect("condition", 1e3, gaussian.Condition(ctx, e, post, x, y))
	expect("update", 1e3, gaussian.Update(ctx, e, post, x, exact, y))
	expect("product", 1e9, gaussian.Product(ctx, e, new(gaussian.Scaled[float64]), x, x))
	model := gaussian.StateSpace[float64]{F: eye, Q: eye, Sensors: exact}
	expect("filter", 1e3, gaussian.Filter(ctx, e, post, x, model, engine.SharedMatrix([]float64{1, 1, nan, 2, 2, 2}, 2, 3)))
}

func TestASingularSumOfSingularCovariancesFails(t *testing.T) {
	ctx, e, r := t.Context(), open[float64](t), rand.New(rand.NewPCG(10, 10))
	for _, k := range []int{3, 5, 12} {
		var columns, squares, grams []mat.Matrix
		for range 2000 {
			var square, gram mat.Dense
			root := fill(k, k-1, func(_, _ int) float64 { return float64(r.IntN(19) - 9) })
			square.Mul(root.ColView(0), root.ColView(0).T())
			gram.Mul(root, root.T())
			columns, squares, grams = append(columns, root.ColView(0)), append(squares, &square), append(grams, &gram)
		}
		post, scaled, y := new(gaussian.Posterior[float64]), new(gaussian.Scaled[float64]), repeated(1, k)
		sensors := linear{H: engine.FromGonum[float64](columns...), R: engine.FromGonum[float64](grams...)}
		require.Error(t, gaussian.Update(ctx, e, post, normal{Mean: number(0), Cov: number(1)}, sensors, y))
		assert.Equal(t, -1, slices.Index(post.Status, engine.Solved), "update, k = %d", k)
		require.Error(t, gaussian.Product(ctx, e, scaled, normal{Mean: repeated(0, k), Cov: engine.FromGonum[float64](squares...)}, normal{Mean: y, Cov: sensors.R}))
		assert.Equal(t, -1, slices.Index(scaled.Status, engine.Solved), "product, k = %d", k)
	}
}

func TestWhatConditioningLeavesPassesTheCheck(t *testing.T) {
	ctx, e, r := t.Context(), open[float32](t).With(engine.WithCheck()), rand.New(rand.NewPCG(11, 11))
	covs := make([]*mat.Dense, 5000)
	for i := range covs {
		root := fill(4, 2, func(_, _ int) float64 { return r.NormFloat64() })
		covs[i] = fill(4, 4, func(i, j int) float64 { return mat.Dot(root.RowView(i), root.RowView(j)) })
	}
	x, gap := gaussian.Normal[float32]{Mean: engine.SharedVector(make([]float32, 4)), Cov: engine.FromGonum[float32](covs...)}, float32(nan)
	var post gaussian.Posterior[float32]
	require.NoError(t, gaussian.Condition(ctx, e, &post, x, engine.SharedVector([]float32{1, gap, gap, gap})))
	assert.NoError(t, gaussian.Marginal(ctx, e, new(gaussian.Prediction[float32]), post.Normal, []int{0, 1, 2, 3}))
}
