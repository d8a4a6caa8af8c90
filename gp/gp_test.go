package gp_test

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

type (
	batch      = engine.Batch[float64]
	prediction = gp.Prediction[float64]
)

var (
	nan    = math.NaN()
	number = engine.SharedScalar[float64]
)

func vector(values ...float64) batch { return engine.SharedVector(values) }

func open(t testing.TB) *engine.Engine[float64] {
	e := engine.New[float64](cpu.New())
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

func requireNear(t require.TestingT, want, got batch, delta float64) {
	require.Len(t, got.Data(), len(want.Data()))
	require.InDeltaSlice(t, want.Data(), got.Data(), delta)
}

// A problem is one member, in two dimensions, with a few gaps.
type problem struct {
	*rand.Rand
	prior gp.Prior[float64]
	data  gp.Data[float64]
	test  batch
}

func (p problem) uniform(rows, cols int, low, high float64) batch {
	values := make([]float64, rows*cols)
	for i := range values {
		values[i] = low + (high-low)*p.Float64()
	}
	return engine.SharedMatrix(values, rows, cols)
}

func newProblem(seed uint64, n int) problem {
	p := problem{Rand: rand.New(rand.NewPCG(seed, 0))}
	p.prior = gp.Prior[float64]{
		Kernel: gp.Kernel(p.IntN(4)), Lengthscale: p.uniform(1+p.IntN(2), 1, 0.5, 1), Variance: p.uniform(1, 1, 0.5, 3),
		Mean: p.uniform(1, 1, -1, 1), Approximation: gp.Approximation(p.IntN(3)),
	}
	p.data = gp.Data[float64]{X: p.uniform(n, 2, 0, 4), Y: p.uniform(n, 1, -2, 2), Noise: p.uniform(n, 1, 0.1, 0.5)}
	p.test = p.uniform(3, 2, 0, 4)
	for range n / 4 {
		p.data.Y.Data()[p.IntN(n)] = nan
	}
	return p
}

// perhapsSparse gives half of the problems inducing points.
func (p problem) perhapsSparse() problem {
	if p.IntN(2) == 0 {
		p.prior.Inducing = p.uniform(1+p.IntN(5), 2, 0, 4)
	}
	return p
}

func (p problem) regress(t interface {
	require.TestingT
	Context() context.Context
}, e *engine.Engine[float64], options ...engine.Option) (out prediction) {
	require.NoError(t, gp.Regress(t.Context(), e, &out, p.prior, p.data, p.test, options...))
	return out
}

func forAll(t *testing.T, property func(*rapid.T, problem)) {
	require.NoError(t, flag.Set("rapid.seed", "4"))
	require.NoError(t, flag.Set("rapid.checks", "30"))
	rapid.Check(t, func(t *rapid.T) {
		property(t, newProblem(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 20).Draw(t, "n")))
	})
}

func TestReadingsAtOnePoint(t *testing.T) {
	const n, noise = 7, 0.1 * 0.1
	p := problem{prior: gp.Prior[float64]{Lengthscale: number(1), Variance: number(1)}, test: number(0)}
	p.data = gp.Data[float64]{X: vector(make([]float64, n)...), Y: vector(make([]float64, n)...), Noise: number(noise)}
	out := p.regress(t, open(t))
	assert.InEpsilon(t, noise/(noise+n), out.Variance.Data()[0], 1e-12)
	assert.InDelta(t, 12.841842, out.LogEvidence.Data()[0]+n*math.Log(2*math.Pi)/2, 5e-7)
}

func TestInducingPointsAtTheDataGiveTheExactProcess(t *testing.T) {
	e := open(t)
	forAll(t, func(t *rapid.T, p problem) {
		exact := p.regress(t, e, gp.WithFullCov())
		p.prior.Inducing = p.data.X
		sparse := p.regress(t, e, gp.WithFullCov())
		requireNear(t, exact.Mean, sparse.Mean, 1e-8)
		requireNear(t, exact.Cov, sparse.Cov, 1e-8)
		requireNear(t, exact.LogEvidence, sparse.LogEvidence, 1e-8)
	})
}

func (p problem) requireLeftOutEqualsRefit(t *rapid.T, e *engine.Engine[float64], tolerance float64) {
	all, y := p.regress(t, e, gp.WithLeaveOneOut()), p.data.Y.Data()
	p.test = p.data.X
	for i := range y {
		if math.IsNaN(y[i]) {
			require.True(t, math.IsNaN(all.LOOMean.Data()[i]) && math.IsNaN(all.LOOVariance.Data()[i]))
			continue
		}
		p.data.Y = vector(slices.Replace(slices.Clone(y), i, i+1, nan)...)
		refit := p.regress(t, e)
		require.InDelta(t, refit.Mean.Data()[i], all.LOOMean.Data()[i], tolerance)
		require.InDelta(t, refit.Variance.Data()[i]+p.data.Noise.Data()[i], all.LOOVariance.Data()[i], tolerance)
	}
}

func TestLeavingOneOutEqualsRefitting(t *testing.T) {
	e := open(t)
	forAll(t, func(t *rapid.T, p problem) { p.perhapsSparse().requireLeftOutEqualsRefit(t, e, 1e-10) })
}

// A reading without noise defeats both Woodbury's identity and the formula of leverages.
func TestInducingPointsTakeAnExactReading(t *testing.T) {
	e := open(t)
	forAll(t, func(t *rapid.T, p problem) {
		p.prior.Inducing, p.prior.Approximation = engine.SharedMatrix(slices.Concat(p.data.X.Data()[:2], []float64{5, 5}), 2, 2), gp.DTC
		p.data.Y.Data()[0], p.data.Noise.Data()[0], p.test = 1.5, 0, p.prior.Inducing
		out := p.regress(t, e)
		require.InDelta(t, 1.5, out.Mean.Data()[0], 1e-13)
		require.InDelta(t, 0, out.Variance.Data()[0], 1e-13)
		p.requireLeftOutEqualsRefit(t, e, 1e-10)
	})
}

func TestCrowdedInducingPointsGetJitter(t *testing.T) {
	e, p := open(t), newProblem(1, 30)
	p.prior.Kernel, p.prior.Lengthscale = gp.RBF, number(3)
	exact := p.regress(t, e)
	p.prior.Inducing = p.uniform(80, 2, 0, 4)
	sparse := p.regress(t, e)
	assert.InEpsilon(t, 1e-12*p.prior.Variance.Data()[0], sparse.Jitter.Data()[0], 1e-9)
	requireNear(t, exact.Mean, sparse.Mean, 1e-7)
	requireNear(t, exact.LogEvidence, sparse.LogEvidence, 1e-7)
}

func TestGradientMatchesDifferences(t *testing.T) {
	const step = 1e-5
	e := open(t)
	forAll(t, func(t *rapid.T, p problem) {
		var slopes gp.Slopes[float64]
		require.NoError(t, gp.Gradient(t.Context(), e, &slopes, p.prior, p.data))
		difference := func(scaled []float64) float64 {
			evidenceAfter := func(logFactor float64) float64 {
				floats.Scale(math.Exp(logFactor), scaled)
				return p.regress(t, e).LogEvidence.Data()[0]
			}
			above, below := evidenceAfter(step), evidenceAfter(-2*step)
			require.InDelta(t, evidenceAfter(step), slopes.LogEvidence.Data()[0], 1e-11)
			return (above - below) / (2 * step)
		}
		require.InDelta(t, difference(p.prior.Variance.Data()), slopes.ByLogVariance.Data()[0], 1e-7)
		require.InDelta(t, difference(p.data.Noise.Data()), slopes.ByLogNoise.Data()[0], 1e-7)
		require.Len(t, slopes.ByLogLengthscale.Data(), len(p.prior.Lengthscale.Data()))
		for k, slope := range slopes.ByLogLengthscale.Data() {
			require.InDelta(t, difference(p.prior.Lengthscale.Data()[k:k+1]), slope, 1e-7)
		}
	})
}

func TestEachBadMemberGetsItsReason(t *testing.T) {
	for _, inducing := range []batch{{}, vector(0, 1)} {
		prior := gp.Prior[float64]{
			Lengthscale: engine.Scalars([]float64{1, 1, -1, 0, 1, 1, 1, 1}), Variance: engine.Scalars([]float64{1, 0, 1, 1, -1, 1, 1, 1}),
			Mean: number(5), Inducing: inducing,
		}
		data := gp.Data[float64]{
			X:     engine.Vectors([]float64{0, nan, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, math.Inf(1), 0, 1}, 8, 2),
			Y:     engine.Vectors([]float64{7, nan, 7, 2, 7, 2, 7, 2, 7, 2, 7, 2, 7, 2, 7, math.Inf(1)}, 8, 2),
			Noise: engine.Vectors([]float64{1, nan, 1, 1, 1, 1, 1, 1, 1, 1, 1, -0.01, 1, 1, 1, 1}, 8, 2),
		}
		var out prediction
		require.ErrorAs(t, gp.Regress(t.Context(), open(t), &out, prior, data, number(0)), new(*engine.BatchError))
		refused := slices.Repeat([]engine.Status{engine.NotPositiveDefinite}, 4)
		assert.Equal(t, slices.Concat([]engine.Status{0, 0}, refused, []engine.Status{engine.NotFinite, engine.NotFinite}), out.Status)
		assert.InDeltaSlice(t, []float64{6, 5}, out.Mean.Data()[:2], 1e-14)
		assert.InDeltaSlice(t, []float64{0.5, 0}, out.Variance.Data()[:2], 1e-14)
	}
}

func TestBadOperandsAreNamed(t *testing.T) {
	ctx, e, p, out := t.Context(), open(t), newProblem(1, 4), new(prediction)
	var fit gp.Fitted[float64]
	require.NoError(t, gp.Fit(ctx, e, &fit, p.prior, p.data))
	for message, err := range map[string]error{
		"no kernel 9":             gp.Regress(ctx, e, out, gp.Prior[float64]{Kernel: 9}, p.data, p.test),
		"no approximation 9":      gp.Regress(ctx, e, out, gp.Prior[float64]{Approximation: 9}, p.data, p.test),
		"X is missing":            gp.Fit(ctx, e, &fit, p.prior, gp.Data[float64]{}),
		"has not been fitted":     gp.Predict(ctx, e, out, gp.Fitted[float64]{}, p.test),
		"xTest has 1 columns":     gp.Predict(ctx, e, out, fit, vector(1, 2)),
		"destination is nil":      gp.Add(ctx, e, nil, fit, p.data),
		"Inducing must be absent": gp.Gradient(ctx, e, new(gp.Slopes[float64]), gp.Prior[float64]{Inducing: p.test}, p.data),
	} {
		assert.ErrorIs(t, err, engine.ErrOperand, message)
		assert.ErrorContains(t, err, message)
	}
	require.NoError(t, gp.Predict(ctx, e, out, fit, p.test), "a refused call leaves the fit as it was")
	requireNear(t, p.regress(t, e).Mean, out.Mean, 1e-11)
}
