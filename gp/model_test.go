package gp_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// newModel returns a seasonal model with one basis function, whose points have three columns.
func newModel(seed uint64, n int) (gp.Model[float64], problem) {
	p := newProblem(seed, n)
	p.data.X, p.test = p.uniform(n, 3, 1, 5), p.uniform(4, 3, 1, 5)
	return gp.Model[float64]{
		Terms: []gp.Term{{gp.Kernel(seed % 4)}, {gp.Periodic, gp.Matern52}}, Basis: 1,
		Variance: p.uniform(2, 1, 0.5, 2), Lengthscale: p.uniform(3, 2, 0.7, 2), Period: number(1.7), Mean: p.prior.Mean,
	}, p
}

func TestAModelsSlopesAreThoseOfItsEvidence(t *testing.T) {
	ctx, e := t.Context(), open(t)
	for seed := range uint64(8) {
		m, p := newModel(seed, 20)
		m.Neighbours = int(seed / 4 * 5)
		require.NoError(t, m.FixNeighbours(ctx, e, p.data))
		var slopes gp.Slopes[float64]
		require.NoError(t, m.Gradient(ctx, e, &slopes, p.data))
		slope := func(values []float64, move func(x, by float64) float64) (slope float64) {
			const step = 1e-5
			before := slices.Clone(values)
			for _, by := range []float64{step, -step} {
				for i := range values {
					values[i] = move(before[i], by)
				}
				var out prediction
				require.NoError(t, m.Regress(ctx, e, &out, p.data, p.test))
				slope += out.LogEvidence.Data()[0] / by / 2
			}
			copy(values, before)
			return slope
		}
		scale := func(x, by float64) float64 { return x * math.Exp(by) }
		for _, pair := range [][2]batch{{m.Variance, slopes.ByLogVariance}, {m.Lengthscale, slopes.ByLogLengthscale}, {m.Period, slopes.ByLogPeriod}} {
			for i := range pair[0].Data() {
				assert.InDelta(t, slope(pair[0].Data()[i:i+1], scale), pair[1].Data()[i], 1e-6)
			}
		}
		assert.InDelta(t, slope(p.data.Noise.Data(), scale), slopes.ByLogNoise.Data()[0], 1e-6)
		assert.InDelta(t, slope(p.data.Noise.Data(), func(x, by float64) float64 { return x + by }), slopes.ByAddedNoise.Data()[0], 1e-6)
	}
}

func TestEnoughNeighboursAreExact(t *testing.T) {
	m, p := newModel(1, 12) // of which some are gaps
	var exact, local prediction
	require.NoError(t, m.Regress(t.Context(), open(t), &exact, p.data, p.test, gp.WithLeaveOneOut()))
	m.Neighbours = 11
	require.NoError(t, m.Regress(t.Context(), open(t), &local, p.data, p.test, gp.WithLeaveOneOut()))
	all := func(p prediction) batch {
		return vector(slices.Concat(p.Mean.Data(), p.Variance.Data(), p.LogEvidence.Data(), p.LOOMean.Data(), p.LOOVariance.Data(), p.Coefficients.Data())...)
	}
	requireNear(t, all(exact), all(local), 1e-12)
}

// A basis function that only the first reading has explains that reading, and nothing else.
func TestAReadingThatAloneDeterminesTheTrendIsNotPredicted(t *testing.T) {
	for _, neighbours := range []int{0, 11} {
		m, p := newModel(1, 12)
		m.Neighbours, m.Lengthscale = neighbours, vector(1, 2, 3)
		x, y := p.data.X.Data(), p.data.Y.Data()
		for row := range y {
			x[3*row+2] = 0
		}
		x[2], y[0] = 1, 5
		var got, want prediction
		require.NoError(t, m.Regress(t.Context(), open(t), &got, p.data, p.test, gp.WithLeaveOneOut()))
		m.Basis, y[0] = 0, nan
		require.NoError(t, m.Regress(t.Context(), open(t), &want, p.data, p.test, gp.WithLeaveOneOut()))
		requireNear(t, want.LOOMean, got.LOOMean, 1e-12)
		requireNear(t, want.LOOVariance, got.LOOVariance, 1e-12)
	}
}

// Timestamps make 1 and x nearly parallel, and are many periods from zero.
func TestATrendAndASeasonAreExtrapolatedFromTimestamps(t *testing.T) {
	const start, hour, day = 1.7e9, 3600, 86400
	truth := func(x float64) float64 { return 5 + (x-start)/day + math.Sin(2*math.Pi*(x-start)/day) }
	var x, y []float64
	for i := range 96 {
		at := start + hour*float64(i)
		x, y = append(x, at, 1, at), append(y, truth(at))
	}
	m := gp.Model[float64]{Terms: []gp.Term{{gp.Periodic}}, Variance: number(1), Lengthscale: number(2), Period: number(day), Basis: 2}
	data, later := gp.Data[float64]{X: engine.SharedMatrix(x, len(y), 3), Y: vector(y...), Noise: number(1e-6)}, start+30.3*day
	var out prediction
	require.NoError(t, m.Regress(t.Context(), open(t), &out, data, engine.SharedMatrix([]float64{later, 1, later}, 1, 3)))
	assert.InDelta(t, truth(later), out.Mean.Data()[0], 1e-4)
	assert.InEpsilon(t, 1.0/day, out.Coefficients.Data()[1], 1e-6)
}

func TestAModelFailsWhereItHasNoAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*gp.Model[float64], *problem)
		want  engine.Status
	}{
		"a period of 0":     {func(m *gp.Model[float64], _ *problem) { m.Period = number(0) }, engine.NotPositiveDefinite},
		"no phase":          {func(m *gp.Model[float64], _ *problem) { m.Period = number(1e-16) }, engine.Inaccurate},
		"a NaN lengthscale": {func(m *gp.Model[float64], _ *problem) { m.Lengthscale.Data()[3] = nan }, engine.NotFinite},
		"a NaN test point":  {func(_ *gp.Model[float64], p *problem) { p.test.Data()[0] = nan }, engine.NotFinite},
		"no readings":       {func(_ *gp.Model[float64], p *problem) { p.data.Y = vector(slices.Repeat([]float64{nan}, 40)...) }, engine.NotPositiveDefinite},
		"dependent basis functions": {func(m *gp.Model[float64], p *problem) {
			m.Basis, m.Lengthscale = 2, vector(1, 1, 1)
			for row := range slices.Chunk(p.data.X.Data(), 3) {
				row[2] = row[1] / 3
			}
		}, engine.NotPositiveDefinite},
	} {
		for _, neighbours := range []int{0, 3} {
			m, p := newModel(2, 40)
			m.Neighbours = neighbours
			c.spoil(&m, &p)
			var out prediction
			assert.Error(t, m.Regress(t.Context(), open(t), &out, p.data, p.test), name)
			assert.Equal(t, []engine.Status{c.want}, out.Status, "%s, %d neighbours", name, neighbours)
		}
	}
}

func TestAModelThatDoesNotFitItsOperandsIsRefused(t *testing.T) {
	ctx, e := t.Context(), open(t)
	for want, spoil := range map[string]func(*gp.Model[float64]){
		"has no terms":                     func(m *gp.Model[float64]) { m.Terms = nil },
		"term 1 has no kernel":             func(m *gp.Model[float64]) { m.Terms[1] = nil },
		"there is no kernel 9":             func(m *gp.Model[float64]) { m.Terms[0][0] = 9 },
		"there are 2 terms":                func(m *gp.Model[float64]) { m.Variance = number(1) },
		"a row for each of the 3 factors":  func(m *gp.Model[float64]) { m.Lengthscale = vector(1, 1) },
		"1 factors are periodic":           func(m *gp.Model[float64]) { m.Period = batch{} },
		"at least one coordinate":          func(m *gp.Model[float64]) { m.Basis = 3 },
		"Neighbours is -1":                 func(m *gp.Model[float64]) { m.Neighbours = -1 },
		"neighbours of their own have no ": func(m *gp.Model[float64]) { m.Neighbours = 2 },
	} {
		m, p := newModel(0, 6)
		spoil(&m)
		err := m.Regress(ctx, e, new(prediction), p.data, p.test, gp.WithFullCov())
		assert.ErrorIs(t, err, engine.ErrOperand)
		assert.ErrorContains(t, err, want)
	}
	m, p := newModel(0, 6)
	m.Neighbours, p.prior.Kernel = 2, gp.Periodic
	assert.ErrorContains(t, m.Fit(ctx, e, new(gp.Fitted[float64]), p.data), "no factorization to keep")
	assert.ErrorContains(t, gp.Gradient(ctx, e, new(gp.Slopes[float64]), p.prior, p.data), "only a Model")
	require.NoError(t, m.FixNeighbours(ctx, e, p.data))
	_, longer := newModel(0, 9)
	assert.ErrorContains(t, m.Gradient(ctx, e, new(gp.Slopes[float64]), longer.data), "another length or other gaps")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	assert.ErrorIs(t, m.Regress(cancelled, e, new(prediction), p.data, p.test), context.Canceled)
}

func TestATieGoesToTheLowerIndex(t *testing.T) {
	m := gp.Model[float64]{Terms: []gp.Term{{gp.Matern12}}, Variance: number(1), Lengthscale: number(7), Neighbours: 1}
	data := gp.Data[float64]{X: engine.SharedMatrix([]float64{9, 9, 3, 4, 5, 0, 0, -5}, 4, 2), Y: vector(1, 2, 3, 4), Noise: number(0)}
	var out prediction
	require.NoError(t, m.Regress(t.Context(), open(t), &out, data, engine.SharedMatrix([]float64{0, 0}, 1, 2), gp.WithoutEvidence()))
	assert.InDelta(t, 2*math.Exp(-5.0/7), out.Mean.Data()[0], 1e-15)
	assert.True(t, out.LogEvidence.IsAbsent())
}

func TestNeighbourhoodsTakeJitterAndReportTheirCondition(t *testing.T) {
	m := gp.Model[float64]{Terms: []gp.Term{{gp.RBF}}, Variance: number(1), Lengthscale: number(1), Neighbours: 2}
	data := gp.Data[float64]{X: vector(0, 1, 1, 2), Y: vector(1, 2, 2, 3), Noise: number(0)}
	var out prediction
	var condition batch
	require.Error(t, m.Regress(t.Context(), open(t), &out, data, vector(1)))
	require.NoError(t, m.Regress(t.Context(), open(t), &out, data, vector(1), engine.WithJitter(), engine.WithCondition(&condition)))
	assert.InDelta(t, 2, out.Mean.Data()[0], 1e-6)
	assert.InDelta(t, 1e-12, out.Jitter.Data()[0], 1e-20)
	assert.Greater(t, condition.Data()[0], 1e11)
	assert.Equal(t, 1, out.Redone)
}

// A Matérn ½ process on a line is Markov, so in that order any number of neighbours is exact. The readings fill several chunks.
func TestVecchiaIsExactForAMarkovProcessOnAnyThreads(t *testing.T) {
	const n = 12_000
	p, x, want, previous := newProblem(3, 1), make([]float64, n), 0.0, 0.0
	y := p.uniform(n, 1, -1, 1)
	for i, reading := range y.Data() {
		x[i] = float64(i)
		kept := math.Exp(-0.5) * float64(min(i, 1))
		innovation, variance := reading-kept*previous, 1-kept*kept
		want, previous = want-(innovation*innovation/variance+math.Log(2*math.Pi*variance))/2, reading
	}
	m := gp.Model[float64]{Terms: []gp.Term{{gp.Matern12}}, Variance: number(1), Lengthscale: number(2), Neighbours: 16}
	var outs [2]prediction
	for i := range outs {
		e := engine.New[float64](cpu.New(cpu.WithThreads(1 + 2*i)))
		require.NoError(t, m.Regress(t.Context(), e, &outs[i], gp.Data[float64]{X: vector(x...), Y: y, Noise: number(0)}, vector(x...)))
		require.NoError(t, e.Close())
	}
	assert.InEpsilon(t, want, outs[0].LogEvidence.Data()[0], 1e-12)
	requireNear(t, y, outs[0].Mean, 1e-12)
	assert.Equal(t, outs[0], outs[1])
}

func TestAFittedModelSurvivesJSONAndGrows(t *testing.T) {
	ctx, e := t.Context(), open(t)
	m, p := newModel(1, 12)
	part := func(from, to int) gp.Data[float64] {
		return gp.Data[float64]{X: engine.SharedMatrix(p.data.X.Data()[3*from:3*to], to-from, 3), Y: vector(p.data.Y.Data()[from:to]...), Noise: vector(p.data.Noise.Data()[from:to]...)}
	}
	var fit, back gp.Fitted[float64]
	var want, got prediction
	require.NoError(t, m.Regress(ctx, e, &want, p.data, p.test))
	require.NoError(t, m.Fit(ctx, e, &fit, part(0, 8)))
	m.Terms[0][0] = gp.RBF // the fit has its own
	text, err := json.Marshal(fit)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"Terms":[[1],[4,3]],"Basis":1`)
	require.NoError(t, json.Unmarshal(text, &back))
	require.NoError(t, gp.Add(ctx, e, &back, back, part(8, 12)))
	require.NoError(t, gp.Predict(ctx, e, &got, back, p.test))
	for _, pair := range [][2]batch{{want.Mean, got.Mean}, {want.Variance, got.Variance}, {want.LogEvidence, back.LogEvidence}, {want.Coefficients, back.Coefficients}} {
		requireNear(t, pair[0], pair[1], 1e-12)
	}

	const draws = 20_000
	var sampled, best engine.Result[float64]
	require.NoError(t, gp.Sample(ctx, e, &sampled, back, p.test, draws, 1))
	squares := 0.0
	for draw := range slices.Chunk(sampled.X.Data(), 4) {
		squares += math.Pow(draw[0]-want.Mean.Data()[0], 2)
	}
	assert.InEpsilon(t, want.Variance.Data()[0], squares/draws, 0.04)
	require.NoError(t, gp.ExpectedMax(ctx, e, &best, back, p.test, p.test))
	requireNear(t, want.Mean, best.X, 1e-6)
}
