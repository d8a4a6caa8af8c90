package store_test

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/store"
)

func open[T engine.Float](t testing.TB) *engine.Engine[T] {
	e := engine.New[T](cpu.New())
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

// A state has one of everything. Each file in testdata is newState, as the version in its name saved it.
// Never write one again: add files for a new version beside them.
type state[T engine.Float] struct {
	Batch                engine.Batch[T]
	Gaussian             gaussian.Normal[T]
	Posterior            gaussian.Posterior[T]
	Cholesky             engine.Cholesky[T]
	Woodbury             engine.WoodburyFactor[T]
	Exact, Sparse, Model gp.Fitted[T]
	Notes                notes
}

type notes struct {
	Round   int
	RNGSeed uint64
	Rate    float32
	Done    bool
	Names   []string
	Counts  []int32
}

func model[T engine.Float]() gp.Model[T] {
	return gp.Model[T]{
		Terms: []gp.Term{{gp.Matern32}, {gp.Periodic, gp.RBF}}, Variance: engine.SharedVector([]T{0.5, 2}),
		Lengthscale: engine.SharedVector([]T{2, 1, 9}), Period: engine.SharedScalar[T](3), Basis: 1,
	}
}

func newState[T engine.Float](t testing.TB) (s state[T]) {
	e, ctx, gap, number := open[T](t), t.Context(), T(math.NaN()), engine.SharedScalar[T]
	s.Notes = notes{-3, math.MaxUint64, 0.1, true, []string{"süd", ""}, []int32{7, -8}}
	s.Batch = engine.Matrices([]T{4, 2, 2, 5, 1, 2, 2, 1}, 2, 2, 2) // the second is indefinite
	s.Gaussian = gaussian.Normal[T]{Mean: engine.Vectors([]T{1, 2, 3, 4}, 2, 2), Cov: engine.SharedMatrix([]T{2, 1, 1, 3}, 2, 2)}
	require.NoError(t, gaussian.Condition(ctx, e, &s.Posterior, s.Gaussian, engine.Vectors([]T{gap, 1, 2, gap}, 2, 2)))
	require.Error(t, e.Cholesky(ctx, &s.Cholesky, s.Batch))
	require.NoError(t, e.WoodburyFactor(ctx, &s.Woodbury, engine.LowRankSum[T]{ZDiag: number(0.5), U: s.Gaussian.Mean, W: number(2)}))

	data := gp.Data[T]{X: engine.SharedVector([]T{0, 1, 2.5, 4}), Y: engine.Vectors([]T{1, 2, 0, 3, 2, gap, 1, 1}, 2, 4), Noise: number(0.1)}
	prior := gp.Prior[T]{Kernel: gp.Matern52, Lengthscale: number(1.5), Variance: number(2), Mean: number(1)}
	require.NoError(t, gp.Fit(ctx, e, &s.Exact, prior, data))
	prior.Inducing, prior.Approximation = engine.SharedVector([]T{0.5, 3}), gp.FITC
	require.NoError(t, gp.Fit(ctx, e, &s.Sparse, prior, data))
	data.X = engine.SharedMatrix([]T{0, 1, 1, 1, 2.5, 1, 4, 1}, 4, 2)
	require.NoError(t, model[T]().Fit(ctx, e, &s.Model, data))
	return s
}

// use goes on from the listed members of everything in the state, and returns the results member by member.
func (s state[T]) use(t *testing.T, members ...int) [][]T {
	e, ctx, y := open[T](t), t.Context(), engine.SharedVector([]T{1, -1})
	var density gaussian.Density[T]
	var low engine.Solution[T]
	require.NoError(t, gaussian.LogPDF(ctx, e, &density, s.Gaussian.Select(members), y))
	require.NoError(t, e.WoodburySolve(ctx, &low, s.Woodbury.Select(members), y))
	post := s.Posterior.Select(members)
	results := []engine.Batch[T]{s.Batch.Select(members), post.Mean, post.Cov, s.Posterior.LogEvidence.Select(members), density.LogPDF, low.X, low.LogDet}
	for i, fit := range []gp.Fitted[T]{s.Exact, s.Sparse, s.Model} {
		columns := 1 + i/2
		point := func(x T) engine.Batch[T] { return engine.SharedMatrix([]T{x, 1}[:columns], 1, columns) }
		var p gp.Prediction[T]
		fit = fit.Select(members)
		require.NoError(t, gp.Add(ctx, e, &fit, fit, gp.Data[T]{X: point(5), Y: engine.SharedScalar[T](2), Noise: engine.SharedScalar[T](0.2)}))
		require.NoError(t, gp.Predict(ctx, e, &p, fit, point(3)))
		results = append(results, p.Mean, p.Variance, fit.LogEvidence)
	}
	byMember := make([][]T, len(members))
	for member := range members {
		for _, result := range results {
			byMember[member] = append(byMember[member], result.At(member)...)
		}
	}
	return byMember
}

func TestVersion1StillServes(t *testing.T) {
	stillServes[float64](t, "testdata/version1-float64.npz", 1e-12)
	stillServes[float32](t, "testdata/version1-float32.npz", 1e-4)
}

func stillServes[T engine.Float](t *testing.T, path string, tolerance float64) {
	var old state[T]
	require.NoError(t, store.Load(t.Context(), path, &old))
	fresh := newState[T](t)
	assert.Equal(t, fresh.Notes, old.Notes)
	want, got := fresh.use(t, 0, 1), old.use(t, 1, 0)
	assert.InDeltaSlice(t, want[0], got[1], tolerance)
	assert.InDeltaSlice(t, want[1], got[0], tolerance)

	var x engine.Solution[T]
	for _, factor := range []engine.Cholesky[T]{old.Cholesky.Select([]int{1, 0}), {L: old.Cholesky.L.Select([]int{1, 0})}} {
		err := open[T](t).CholeskySolve(t.Context(), &x, factor, engine.SharedVector([]T{8, 12}))
		assert.EqualError(t, err, "1 of 2 members failed: not positive definite (member 0)", "the first status is kept")
		assert.InDeltaSlice(t, []T{1, 2}, x.X.At(1), tolerance)
	}
}

// Scripts that read a file with NumPy depend on its names and shapes.
func TestTodaysFilesHaveVersion1sArrays(t *testing.T) {
	file, err := os.ReadFile("testdata/version1-float64.npz")
	require.NoError(t, err)
	today := map[string]string{}
	for _, a := range arraysOf(t, written(t, newState[float64](t))) {
		today[a.Name] = a.Type() + a.Shape.String()
	}
	for _, a := range arraysOf(t, file) {
		assert.Equal(t, a.Type()+a.Shape.String(), today[a.Name], a.Name)
	}
	assert.Subset(t, today, map[string]string{"gaussian.mean": "float64[2,2]", "posterior.log_evidence": "float64[2]", "notes.rng_seed": "uint64[]"})
}
