package gaussian_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// The gain is (σ²I + 11ᵀ)⁻¹1, which is 1/(σ² + n) in every entry.
func TestReadingsAtOnePoint(t *testing.T) {
	const n = 7
	e, prior := open[float64](t), normal{Mean: number(0), Cov: number(1)}
	for _, noise := range []float64{1, 0.01, 1e-14} {
		for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
			var post gaussian.Posterior[float64]
			sensors := linear{H: repeated(1, n), RDiag: number(noise)}
			require.NoError(t, gaussian.Update(t.Context(), e, &post, prior, sensors, repeated(1, n), engine.WithPath(path), gaussian.WithGain()))
			requireNear(t, repeated(1/(noise+n), n), post.Gain, 1e-13)
			assert.InEpsilon(t, noise/(noise+n), post.Cov.Data()[0], 1e-12)
		}
	}
}

func TestAutoTakesWeightSpaceForManyReadings(t *testing.T) {
	e, r := open[float64](t), easy{rand.New(rand.NewPCG(1, 1))}
	for k, want := range map[int]engine.Path{2: engine.Dense, 100_000: engine.LowRank} {
		var post gaussian.Posterior[float64]
		require.NoError(t, gaussian.Update(t.Context(), e, &post, r.normal(3), linear{H: r.matrix(k, 3), RDiag: number(1)}, r.matrix(k, 1)))
		assert.Equal(t, want, post.Path)
	}
}

func TestWhatBelongsToAGapIsIgnored(t *testing.T) {
	e, prior := open[float64](t), normal{Mean: vector(0, 1), Cov: square(2, 1, 1, 3)}
	for _, noise := range []float64{0.5, 0} {
		for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
			var want, got gaussian.Posterior[float64]
			sensor := linear{H: engine.SharedMatrix([]float64{1, 0}, 1, 2), R: number(noise), Offset: number(1)}
			require.NoError(t, gaussian.Update(t.Context(), e, &want, prior, sensor, number(3)))
			sensors := linear{H: square(nan, math.Inf(1), 1, 0), R: square(-1, nan, nan, noise), Offset: vector(nan, 1)}
			y := engine.Vectors([]float64{nan, 3, nan, nan, 2, 3}, 3, 2)
			err := gaussian.Update(t.Context(), e, &got, prior, sensors, y, engine.WithPath(path))
			requireStatuses(t, err, got.Status, engine.Solved, engine.Solved, engine.NotFinite)
			assert.InDeltaSlice(t, slices.Concat(want.Cov.Data(), prior.Cov.Data()), got.Cov.Data()[:8], 1e-14)
			assert.InDeltaSlice(t, []float64{want.LogEvidence.Data()[0], 0}, got.LogEvidence.Data()[:2], 1e-14)
		}
	}
}

func TestAnExactReadingOfACertaintyFails(t *testing.T) {
	e, r := open[float64](t), easy{rand.New(rand.NewPCG(2, 1))}
	for trial := range 100 {
		prior, h := r.normal(3), r.matrix(1, 3).Data()
		if trial%2 == 0 {
			h = []float64{0, h[1], 0}
		}
		var post gaussian.Posterior[float64]
		twice := linear{H: engine.SharedMatrix(slices.Concat(h, h), 2, 3), RDiag: number(0)}
		requireStatuses(t, gaussian.Update(t.Context(), e, &post, prior, twice, vector(1, 2)), post.Status, engine.NotPositiveDefinite)
		require.NoError(t, gaussian.Update(t.Context(), e, &post, prior, twice, vector(1, 1), engine.WithJitter()))
		assert.Positive(t, post.Jitter.Data()[0])

		still := gaussian.StateSpace[float64]{
			F: engine.SharedFromGonum[float64](identity(3)), Q: square(repeated(0, 9).Data()...),
			Sensors: linear{H: engine.SharedMatrix(h, 1, 3), RDiag: number(0)},
		}
		requireStatuses(t, gaussian.Filter(t.Context(), e, &post, prior, still, vector(1, 2)), post.Status, engine.NotPositiveDefinite)
	}
}

func TestNegativeNoiseFailsEvenIfTheSumIsPositive(t *testing.T) {
	var post gaussian.Posterior[float64]
	sensor := linear{H: engine.SharedMatrix([]float64{1, 1}, 1, 2), RDiag: engine.Scalars([]float64{0.01, -0.01})}
	err := gaussian.Update(t.Context(), open[float64](t), &post, normal{Mean: vector(0, 0), Cov: square(1, 0, 0, 1)}, sensor, number(1))
	requireStatuses(t, err, post.Status, engine.Solved, engine.NotPositiveDefinite)
}

// A recorder keeps the programs that its backend compiles.
type recorder struct {
	engine.Backend
	programs []*program.Program
}

func (r *recorder) Compile(p *program.Program) (run.Plan, error) {
	r.programs = append(r.programs, p)
	return r.Backend.Compile(p)
}

func TestASharedCovarianceWithCommonGapsIsFactoredOnce(t *testing.T) {
	const count = 200
	r := easy{rand.New(rand.NewPCG(3, 1))}
	x, sensors := r.normal(3), linear{H: r.matrix(3, 3), RDiag: number(1)}
	for _, pattern := range [][]float64{{1, 2, 3}, {1, nan, 3}} {
		backend := &recorder{Backend: cpu.New()}
		e, post := engine.New[float64](backend), new(gaussian.Posterior[float64])
		y, series := engine.Vectors(slices.Repeat(pattern, count), count, 3), engine.Matrices(slices.Repeat(pattern, count), count/4, 4, 3)
		require.NoError(t, gaussian.LogPDF(t.Context(), e, new(gaussian.Density[float64]), x, y))
		require.NoError(t, gaussian.Condition(t.Context(), e, post, x, y))
		require.NoError(t, gaussian.Update(t.Context(), e, post, x, sensors, y))
		require.NoError(t, gaussian.Filter(t.Context(), e, post, x, gaussian.StateSpace[float64]{F: sensors.H, Q: x.Cov, Sensors: sensors}, series))
		require.Len(t, backend.programs, 4)
		for _, p := range backend.programs {
			program.Walk(p.Member, func(s *program.Step) { assert.NotEqual(t, program.Cholesky, s.Op, p.Name) })
		}
		require.NoError(t, e.Close())
	}
}

// Vector lanes and fused kernels run only programs that neither pivot nor index.
func TestEasyProblemsTakeOneProgramWithoutPivots(t *testing.T) {
	ctx, backend, r := t.Context(), &recorder{Backend: cpu.New()}, easy{rand.New(rand.NewPCG(4, 1))}
	e, post, scaled := engine.New[float64](backend), new(gaussian.Posterior[float64]), new(gaussian.Scaled[float64])
	x, y, sensors := r.normal(3), engine.Vectors([]float64{1, nan, 3, nan, 2, 1}, 2, 3), linear{H: r.matrix(3, 3), R: r.normal(3).Cov}
	errs := []error{
		gaussian.LogPDF(ctx, e, new(gaussian.Density[float64]), normal{Mean: x.Mean, ZDiag: number(1), U: x.Mean}, y, engine.WithPath(engine.LowRank)),
		gaussian.Sample(ctx, e, new(gaussian.Draws[float64]), x, 1, 0),
		gaussian.Marginal(ctx, e, new(gaussian.Prediction[float64]), x, []int{2, 0}),
		gaussian.ConditionOn(ctx, e, post, x, []int{2, 0}, vector(1, 2)),
		gaussian.Update(ctx, e, post, x, sensors, y, engine.WithPath(engine.Dense)),
		gaussian.Update(ctx, e, post, x, sensors, y, engine.WithPath(engine.LowRank)),
		gaussian.Filter(ctx, e, post, x, gaussian.StateSpace[float64]{F: sensors.H, Q: x.Cov, Sensors: sensors}, r.matrix(20, 3)),
		gaussian.Product(ctx, e, scaled, x, r.normal(3)),
		gaussian.Quotient(ctx, e, scaled, scaled.Normal, x),
	}
	require.NoError(t, errors.Join(append(errs, e.Close())...))
	require.Len(t, backend.programs, len(errs))
	for _, p := range backend.programs {
		program.Walk(slices.Concat(p.Shared, p.Member), func(s *program.Step) {
			assert.NotContains(t, []program.Op{program.LU, program.Gather, program.Scatter, program.Smallest}, s.Op, p.Name)
		})
	}
}

func TestAFilterStaysSoundOverALongSeries(t *testing.T) {
	steps := 100_000
	if testing.Short() {
		steps /= 10
	}
	t.Run("float64", func(t *testing.T) { filterLong[float64](t, steps, 1) })
	t.Run("float32", func(t *testing.T) { filterLong[float32](t, steps, 1) })
	t.Run("vague float32", func(t *testing.T) { filterLong[float32](t, steps, 1e9) })
}

// filterLong tracks a position and its speed. With these noises the covariance settles at
// [[3, 2], [2, 4]], and an innovation has the variance 16.
func filterLong[T engine.Float](t *testing.T, steps int, doubt T) {
	matrix := func(values ...T) engine.Batch[T] { return engine.SharedMatrix(values, len(values)/2, 2) }
	model := gaussian.StateSpace[T]{
		F: matrix(1, 1, 0, 1), Q: matrix(1, 2, 2, 4), Sensors: gaussian.Linear[T]{H: matrix(1, 0), RDiag: engine.SharedScalar[T](4)},
	}
	prior := gaussian.Normal[T]{Mean: engine.SharedVector([]T{0, 0}), Cov: matrix(doubt, 0, 0, doubt)}
	var post gaussian.Posterior[T]
	require.NoError(t, gaussian.Filter(t.Context(), open[T](t), &post, prior, model, engine.SharedVector(make([]T, steps))))
	for cov := range slices.Chunk(post.Cov.Data(), 4) {
		if sound := cov[1] == cov[2] && cov[0] > 0 && cov[0]*cov[3] > cov[1]*cov[1]; !sound {
			t.Fatalf("%v is not symmetric and positive", cov)
		}
	}
	epsilon := program.ElementOf[T]().Epsilon()
	assert.InDeltaSlice(t, []T{3, 2, 2, 4}, post.Cov.Data()[4*steps-4:], 64*epsilon)
	assert.InDelta(t, -float64(steps)*math.Log(2*math.Pi*16)/2, post.LogEvidence.Data()[0], 2+math.Log(float64(doubt)))
	assert.EqualValues(t, steps, post.Observed.Data()[0])
}

func TestAFilterOverNoStepsReturnsThePrior(t *testing.T) {
	prior, one := normal{Mean: number(3), Cov: number(2)}, number(1)
	var post gaussian.Posterior[float64]
	model := gaussian.StateSpace[float64]{F: one, Q: one, Sensors: linear{H: one, R: one}}
	require.NoError(t, gaussian.Filter(t.Context(), open[float64](t), &post, prior, model, vector(), gaussian.WithLastOnly()))
	requireSameNormal(t, prior, post.Normal, 0)
}
