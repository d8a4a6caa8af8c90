package gp_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/gp"
)

func grid(n int, step float64) batch {
	points := make([]float64, n)
	for i := range points {
		points[i] = float64(i) * step
	}
	return vector(points...)
}

func TestOurOwnCovarianceCanBeSampled(t *testing.T) {
	ctx, e, out := t.Context(), open(t), new(prediction)
	for _, noise := range []float64{1e-4, 1e-6, 1e-8, 1e-10} {
		for _, n := range []int{10, 40} {
			x := grid(n, 4/float64(n))
			prior, data := gp.Prior[float64]{Lengthscale: number(1), Variance: number(1)}, gp.Data[float64]{X: x, Y: x, Noise: number(noise)}
			require.NoError(t, gp.Regress(ctx, e, out, prior, data, grid(60, 0.06), gp.WithFullCov()))
			err := gaussian.Sample(ctx, e, new(gaussian.Draws[float64]), gaussian.Normal[float64]{Mean: out.Mean, Cov: out.Cov}, 2, 0)
			assert.NoError(t, err, "noise %g, %d points", noise, n)
		}
	}
}

func TestOurOwnSinglePrecisionCovarianceCanBeSampled(t *testing.T) {
	ctx, e, out := t.Context(), engine.New[float32](cpu.New()), new(gp.Prediction[float32])
	defer func() { require.NoError(t, e.Close()) }()
	x, test, one := engine.SharedFromGonum[float32](grid(30, 0.17).Dense(0)), engine.SharedFromGonum[float32](grid(100, 0.05).Dense(0)), engine.SharedScalar[float32](1)
	for _, noise := range []float32{1e-2, 1e-3, 1e-4, 1e-5} {
		prior, data := gp.Prior[float32]{Lengthscale: one, Variance: one}, gp.Data[float32]{X: x, Y: x, Noise: engine.SharedScalar(noise)}
		require.NoError(t, gp.Regress(ctx, e, out, prior, data, test, gp.WithFullCov()))
		err := gaussian.Sample(ctx, e, new(gaussian.Draws[float32]), gaussian.Normal[float32]{Mean: out.Mean, Cov: out.Cov}, 2, 0)
		assert.NoError(t, err, "noise %g", noise)
	}
}

func TestAShortLengthscaleLeavesNoSubnormalNumbers(t *testing.T) {
	var fit gp.Fitted[float64]
	x := grid(200, 1)
	for _, kernel := range []gp.Kernel{gp.RBF, gp.Matern52} {
		for _, lengthscale := range []float64{3, 0.3, 0.01} {
			prior := gp.Prior[float64]{Kernel: kernel, Lengthscale: number(lengthscale), Variance: number(1)}
			require.NoError(t, gp.Fit(t.Context(), open(t), &fit, prior, gp.Data[float64]{X: x, Y: x, Noise: number(0.1)}))
			text, err := json.Marshal(fit)
			require.NoError(t, err)
			var stored struct{ L batch }
			require.NoError(t, json.Unmarshal(text, &stored))
			require.Len(t, stored.L.Data(), 200*200)
			squareUnderflows := func(l float64) bool { return l != 0 && math.Abs(l) < 0x1p-511 }
			assert.False(t, slices.ContainsFunc(stored.L.Data(), squareUnderflows), "kernel %d, lengthscale %g", kernel, lengthscale)
		}
	}
}

func TestRepeatedPointsWithoutNoiseFail(t *testing.T) {
	const count, n = 200, 12
	p, out := newProblem(3, n), new(prediction)
	x := engine.Matrices(p.uniform(count, n, 0, 8).Data(), count, n, 1)
	for member := range count {
		x.At(member)[n-1-member%3] = x.At(member)[member%5]
	}
	prior := gp.Prior[float64]{Lengthscale: number(1), Variance: number(1.7)}
	require.Error(t, gp.Regress(t.Context(), open(t), out, prior, gp.Data[float64]{X: x, Y: grid(n, 1), Noise: number(0)}, vector(1)))
	assert.Equal(t, slices.Repeat([]engine.Status{engine.NotPositiveDefinite}, count), out.Status)
}
