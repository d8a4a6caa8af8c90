package gaussian_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// Far from both ends, a random walk that is read with noise has the variance qr/√(q² + 4qr).
func TestSmoothsAMillionSteps(t *testing.T) {
	t.Run("float64", func(t *testing.T) { smoothAMillionSteps[float64](t, 1e-13) })
	t.Run("float32", func(t *testing.T) { smoothAMillionSteps[float32](t, 1e-5) })
}

func smoothAMillionSteps[T engine.Float](t *testing.T, tolerance float64) {
	const steps = 1_000_000
	var post gaussian.Posterior[T]
	one := engine.SharedScalar[T](1)
	model := gaussian.StateSpace[T]{F: one, Q: one, Sensors: gaussian.Linear[T]{H: one, RDiag: engine.SharedScalar[T](2)}}
	series := engine.SharedVector(slices.Repeat([]T{7}, steps))
	require.NoError(t, gaussian.Smooth(t.Context(), open[T](t), &post, gaussian.Normal[T]{Mean: one, Cov: one}, model, series, gaussian.WithDiffuse(one)))
	assert.InDelta(t, 2.0/3, post.Cov.Data()[steps/2], tolerance)
	assert.InDelta(t, 7, slices.Min(post.Mean.Data()), tolerance)
	assert.InDelta(t, 7, slices.Max(post.Mean.Data()), tolerance)
}

// A long series is taken in blocks. The model forgets, so a short window of it gives the same results away from where it was cut.
func TestLongSeriesAgreeWithTheirWindows(t *testing.T) {
	const steps, window, margin = 17_003, 600, 150
	ctx, e, r := t.Context(), open[float64](t), easy{rand.New(rand.NewPCG(5, 5))}
	y, drift := r.matrix(steps, 1).Data(), r.matrix(steps, 2).Data()
	for i := 3; i < steps; i += 1 + r.IntN(20) {
		y[i] = nan
	}
	for name, c := range map[string]struct {
		variance, noise float64
		option          engine.Option
	}{
		"resumed": {1, 1, gaussian.WithResume()}, "vague": {1e12, 1, engine.WithCondition(new(batch))},
		"diffuse": {0, 1, gaussian.WithDiffuse(number(1))}, "exact": {1, 0, nil},
	} {
		prior := normal{Mean: vector(0, 0), Cov: square(c.variance, 0, 0, c.variance)}
		model := stateSpace{F: square(0.8, 1, 0, 0.3), Q: square(1, 0.4, 0.4, 0.16), Sensors: linear{H: engine.SharedMatrix([]float64{1, 0}, 1, 2), RDiag: number(c.noise)}}
		results := func(from, to int) []batch {
			var smoothed estimates
			var slopes gaussian.Slopes[float64]
			options := []engine.Option{c.option, gaussian.WithDrift(engine.SharedMatrix(drift[2*from:2*to], to-from, 2))}
			require.NoError(t, gaussian.Smooth(ctx, e, &smoothed, prior, model, tall(y[from:to]...), options...), name)
			require.NoError(t, gaussian.Gradient(ctx, e, &slopes, prior, model, tall(y[from:to]...), options...), name)
			return []batch{smoothed.Mean, smoothed.Cov, slopes.Mean, slopes.ByDrift, slopes.BySeries}
		}
		whole := results(0, steps)
		for from, compared := range map[int][2]int{0: {0, window - margin}, steps / 2: {margin, window - margin}, steps - window: {margin, window}} {
			for i, part := range results(from, from+window) {
				size := len(part.Data()) / window
				want := part.Data()[compared[0]*size : compared[1]*size]
				require.InDeltaSlice(t, want, whole[i].Data()[(from+compared[0])*size:][:len(want)], 1e-8, "%s: result %d from step %d", name, i, from)
			}
		}
	}
}

func TestLongSeriesSumTheirGradient(t *testing.T) {
	const count, steps, h = 3, 25_000, 1e-5
	y := easy{rand.New(rand.NewPCG(6, 6))}.matrix(steps, 1)
	model := stateSpace{F: number(0.5), Q: engine.Scalars([]float64{1 - h, 1, 1 + h}), Sensors: linear{H: number(1), RDiag: number(2)}}
	var out gaussian.Slopes[float64]
	require.NoError(t, gaussian.Gradient(t.Context(), open[float64](t), &out, normal{Mean: number(0), Cov: number(1e12)}, model, y, gaussian.WithNoiseOnly()))
	require.Equal(t, count, out.Redone)
	assert.InEpsilon(t, (out.LogEvidence.Data()[2]-out.LogEvidence.Data()[0])/(2*h), out.ByQ.Data()[1], 1e-8)
}

// Without noise the filtered variance falls below every float, and the smoother has to climb back from there.
func TestSmoothsAStateThatDiesAway(t *testing.T) {
	const steps, f = 300, 0.16
	var post estimates
	model := stateSpace{F: number(f), Q: number(0), Sensors: linear{H: number(1), RDiag: number(1)}}
	require.NoError(t, gaussian.Smooth(t.Context(), open[float64](t), &post, normal{Mean: number(0), Cov: number(1)}, model, repeated(1, steps)))
	variance := 1 / (1 + 1/(1-f*f))
	assert.InEpsilon(t, variance, post.Cov.Data()[0], 1e-12)
	assert.InEpsilon(t, variance/(1-f), post.Mean.Data()[0], 1e-12)
}
