package gaussian_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

func pair(meanA, meanB, varA, varB, cov float64) gaussian.Pair[float64] {
	return gaussian.Pair[float64]{MeanA: number(meanA), MeanB: number(meanB), VarA: number(varA), VarB: number(varB), CovAB: number(cov)}
}

func maximum(t *testing.T, p gaussian.Pair[float64]) (mean, variance, chanceA float64) {
	var out gaussian.Maximum[float64]
	require.NoError(t, gaussian.Max(t.Context(), open[float64](t), &out, p))
	return out.Mean.Data()[0], out.Variance.Data()[0], out.ProbA.Data()[0]
}

func TestWorkedMaxima(t *testing.T) {
	mean, variance, _ := maximum(t, pair(0, 0, 1, 1, 0))
	assert.InDelta(t, 0.564190, mean, 5e-7)
	assert.InDelta(t, 0.681690, variance, 5e-7)

	mean, _, _ = maximum(t, pair(3, 3, 1, 0.5*0.5, 0))
	assert.InDelta(t, 0.446031, mean-3, 5e-7)

	mean, variance, chanceA := maximum(t, pair(2, 2, 3, 3, 3))
	assert.Equal(t, []float64{2, 3, 0.5}, []float64{mean, variance, chanceA})

	_, _, chanceA = maximum(t, pair(-30, 0, 1, 0, 0))
	assert.InEpsilon(t, math.Erfc(30/math.Sqrt2)/2, chanceA, 1e-12)
}

func TestTheDensityOfAMaximumHasClarksMoments(t *testing.T) {
	const step = 1.0 / 2048
	x := floats.Span(make([]float64, 32/step), -16+step/2, 16-step/2)
	for _, p := range []gaussian.Pair[float64]{pair(0, 0, 1, 1, 0), pair(1, -0.5, 0.3, 2, 0.6), pair(0, 0, 1, 1, -1), pair(1, 0, 1, 4, 2)} {
		var out engine.Result[float64]
		require.NoError(t, gaussian.MaxDensity(t.Context(), open[float64](t), &out, p, vector(x...)))
		mean, variance, _ := maximum(t, p)
		moments := make([]float64, 3)
		for i, density := range out.X.Data() {
			floats.AddScaled(moments, density*step, []float64{1, x[i], (x[i] - mean) * (x[i] - mean)})
		}
		assert.InDeltaSlice(t, []float64{1, mean, variance}, moments, 1e-7)
	}
}

func TestMaxOfAll(t *testing.T) {
	e := open[float64](t)
	moments := func(x normal) []float64 {
		var out gaussian.Maximum[float64]
		require.NoError(t, gaussian.MaxOfAll(t.Context(), e, &out, x))
		return []float64{out.Mean.Data()[0], out.Variance.Data()[0]}
	}
	mean, variance, _ := maximum(t, pair(1, 0, 2, 3, 1))
	assert.Equal(t, []float64{1, 2}, moments(normal{Mean: number(1), Cov: number(2)}))
	assert.InDeltaSlice(t, []float64{mean, variance}, moments(normal{Mean: vector(1, 0), Cov: square(2, 1, 1, 3)}), 1e-14)

	// The exact moments for three standard normals, which the approximation misses by a little.
	exact := []float64{1.5 / math.SqrtPi, 1 + (math.Sqrt(3)/2-2.25)/math.Pi}
	assert.InDeltaSlice(t, exact, moments(normal{Mean: vector(0, 0, 0), Cov: square(1, 0, 0, 0, 1, 0, 0, 0, 1)}), 0.015)

	// A term that all entries share adds only its variance, if correlations are carried along rightly.
	alone := moments(normal{Mean: vector(0, 1, 0.5), Cov: square(1, 0, 0, 0, 2, 0, 0, 0, 3)})
	assert.InDeltaSlice(t, []float64{alone[0], alone[1] + 5}, moments(normal{Mean: vector(0, 1, 0.5), Cov: square(6, 5, 5, 5, 7, 5, 5, 5, 8)}), 1e-13)
}

// The reference averages the greater posterior mean over the reading.
func TestKnowledgeGradient(t *testing.T) {
	const meanA, meanB, varA, varB, cov, noise = 0.3, 0.5, 2, 0.5, 0.8, 0.7
	byReading := func(varRead, shiftA, shiftB float64) float64 {
		shiftA, shiftB = shiftA/math.Sqrt(varRead+noise), shiftB/math.Sqrt(varRead+noise)
		better := func(z float64) float64 { return max(meanA+shiftA*z, meanB+shiftB*z) * distuv.UnitNormal.Prob(z) }
		kink := (meanB - meanA) / (shiftA - shiftB)
		return quad.Fixed(better, -12, kink, 100, nil, 0) + quad.Fixed(better, kink, 12, 100, nil, 0) - meanB
	}
	var out gaussian.Knowledge[float64]
	p := pair(meanA, meanB, varA, varB, cov)
	require.NoError(t, gaussian.KnowledgeGradient(t.Context(), open[float64](t), &out, p, number(noise)))
	mean, _, _ := maximum(t, p)
	assert.InDelta(t, byReading(varA, varA, cov), out.OfA.Data()[0], 1e-12)
	assert.InDelta(t, byReading(varB, cov, varB), out.OfB.Data()[0], 1e-12)
	assert.InDelta(t, mean-meanB, out.OfBoth.Data()[0], 1e-14)
}

func TestLogImprovementFarIntoTheTail(t *testing.T) {
	t.Run("float64", func(t *testing.T) { improveFarOut[float64](t, 1e-14) })
	t.Run("float32", func(t *testing.T) { improveFarOut[float32](t, 2e-6) })
}

// E max(Z − a, 0) is φ(a)/a² times ∫ u·exp(−u − u²/2a²) du over u > 0.
func improveFarOut[T engine.Float](t *testing.T, tolerance float64) {
	means := []T{-1, -5, -9.5, -10, -30, -72, -74, -1e3, -1e6, -1e15}
	var out gaussian.Improvement[T]
	err := gaussian.ExpectedImprovement(t.Context(), open[T](t), &out, engine.Scalars(means), engine.SharedScalar[T](1), engine.SharedScalar[T](0))
	require.NoError(t, err)
	for i, mean := range means {
		a := -float64(mean)
		integral := quad.Fixed(func(u float64) float64 { return u * math.Exp(-u-u*u/(2*a*a)) }, 0, 45, 100, nil, 0)
		assert.InEpsilon(t, distuv.UnitNormal.LogProb(a)+math.Log(integral/(a*a)), out.LogEI.Data()[i], tolerance, "at %v", mean)
	}
}

func TestImprovementThatOverflowsIsNotCalledImpossible(t *testing.T) {
	var out gaussian.Improvement[float64]
	err := gaussian.ExpectedImprovement(t.Context(), open[float64](t), &out, number(-1e200), engine.Scalars([]float64{0, 1}), number(0))
	requireStatuses(t, err, out.Status, engine.Solved, engine.NotFinite)
	assert.Equal(t, math.Inf(-1), out.LogEI.Data()[0])
}
