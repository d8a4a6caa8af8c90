package gaussian_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

type (
	stateSpace = gaussian.StateSpace[float64]
	estimates  = gaussian.Posterior[float64]
)

var inf = math.Inf(1)

func tall(values ...float64) batch { return engine.SharedMatrix(values, len(values), 1) }

// trend is a level and its slope, of which the level is read.
func trend() (normal, stateSpace) {
	return normal{Mean: vector(0, 0), Cov: square(9, 0, 0, 9)},
		stateSpace{F: square(1, 1, 0, 1), Q: square(0.3, 0, 0, 0.01), Sensors: linear{H: engine.SharedMatrix([]float64{1, 0}, 1, 2), RDiag: number(2)}}
}

// stack returns as many matrices as there are steps, one below another.
func stack(steps int, one func() batch) batch {
	var all []float64
	for range steps {
		all = append(all, one().Data()...)
	}
	rows, cols := one().Dims()
	return engine.SharedMatrix(all, steps*rows, cols)
}

func TestGradientAgreesWithDifferences(t *testing.T) {
	const n, k, steps = 3, 2, 7
	ctx, e := t.Context(), open[float64](t)
	for variant := range 16 {
		r := easy{rand.New(rand.NewPCG(uint64(variant), 1))}
		entries, resumed, diffuse, independent := 1+variant&1*(steps-1), variant&2 != 0, variant&4 != 0, variant&8 != 0
		vectors := func(length int) batch {
			if entries == 1 {
				return r.matrix(length, 1)
			}
			return r.matrix(steps, length)
		}
		covariances := func(order int) batch { return stack(entries, func() batch { return r.normal(order).Cov }) }
		prior, series, drift := r.normal(n), r.matrix(steps, k), vectors(n)
		model := stateSpace{F: r.matrix(entries*n, n), Q: covariances(n), Sensors: linear{H: r.matrix(entries*k, n), R: covariances(k), Offset: vectors(k)}}
		if independent {
			model.Sensors.R, model.Sensors.RDiag = batch{}, vectors(k)
			for i, x := range model.Sensors.RDiag.Data() {
				model.Sensors.RDiag.Data()[i] = 0.5 + x*x
			}
		}
		series.Data()[1], series.Data()[6], series.Data()[7] = nan, nan, nan
		options := []engine.Option{gaussian.WithDrift(drift), gaussian.WithLastOnly()}
		if resumed {
			options = append(options, gaussian.WithResume())
		}
		if diffuse {
			options = append(options, gaussian.WithDiffuse(vector(1, 0, 1)))
		}
		var got, noise gaussian.Slopes[float64]
		require.NoError(t, gaussian.Gradient(ctx, e, &got, prior, model, series, options...))
		require.NoError(t, gaussian.Gradient(ctx, e, &noise, prior, model, series, append(options, gaussian.WithNoiseOnly())...))
		requireNear(t, got.ByQ, noise.ByQ, 1e-9)
		require.True(t, noise.ByF.IsAbsent())

		evidence := func() float64 {
			var post estimates
			require.NoError(t, gaussian.Filter(ctx, e, &post, prior, model, series, options...))
			return post.LogEvidence.Data()[0]
		}
		for name, pair := range map[string][2]batch{
			"mean": {prior.Mean, got.ByMean}, "Cov": {prior.Cov, got.ByCov}, "f": {model.F, got.ByF}, "Q": {model.Q, got.ByQ},
			"drift": {drift, got.ByDrift}, "h": {model.Sensors.H, got.ByH}, "R": {model.Sensors.R, got.ByR},
			"rDiag": {model.Sensors.RDiag, got.ByRDiag}, "offset": {model.Sensors.Offset, got.ByOffset}, "series": {series, got.BySeries},
		} {
			require.Len(t, pair[1].Data(), len(pair[0].Data()), name)
			_, cols := pair[0].Dims()
			for at, x := range pair[0].Data() {
				weight := 1.0
				if i, j := at/cols%cols, at%cols; slices.Contains([]string{"Cov", "Q", "R"}, name) && i != j {
					weight = map[bool]float64{true: 2}[i > j] // only the lower triangle is read
				}
				const h = 1e-6
				pair[0].Data()[at] = x + h
				above := evidence()
				pair[0].Data()[at] = x - h
				want := (above - evidence()) / (2 * h)
				pair[0].Data()[at] = x
				require.InDelta(t, want, weight*pair[1].Data()[at], 1e-6*max(1, math.Abs(want)), "variant %d, %s[%d]", variant, name, at)
			}
		}
	}
}

func TestWhatIsUndeterminedIsInfinite(t *testing.T) {
	ctx, e := t.Context(), open[float64](t)
	prior, model := trend()
	prior.Cov = square(inf, nan, nan, -1) // ignored
	all := gaussian.WithDiffuse(number(1))
	var post estimates
	require.NoError(t, gaussian.Filter(ctx, e, &post, prior, model, tall(1, nan, 5), all, gaussian.WithInnovations()))
	assert.Equal(t, []float64{2, 0, 0, inf, inf, inf, inf, inf}, post.Cov.Data()[:8])
	assert.InDeltaSlice(t, []float64{1, 0, 1, 0, 5, 2}, post.Mean.Data(), 1e-14)
	assert.InDeltaSlice(t, []float64{1, nan, 4}, post.Innovation.Data(), 1e-14)
	assert.InDeltaSlice(t, []float64{-math.Log(2*math.Pi) / 2, 0, -math.Log(2*math.Pi*4) / 2}, post.StepLogEvidence.Data(), 1e-14)

	require.NoError(t, gaussian.Smooth(ctx, e, &post, prior, model, tall(nan, 3, nan), all, gaussian.WithVariances()))
	assert.InDeltaSlice(t, []float64{inf, inf, 2, inf, inf, inf}, post.Variance.Data(), 1e-14)
	assert.Equal(t, []float64{inf}, post.LogEvidence.Data())
	assert.True(t, post.Cov.IsAbsent())
}

// A regression is a state that does not move, with its features in H.
func TestDiffuseRegressorsMayHaveAnyUnits(t *testing.T) {
	ctx, e := t.Context(), open[float64](t)
	regress := func(x ...float64) (post estimates, err error) {
		var h []float64
		for _, feature := range x {
			h = append(h, 1, feature)
		}
		model := stateSpace{F: square(1, 0, 0, 1), Q: square(0, 0, 0, 0), Sensors: linear{H: engine.SharedMatrix(h, len(x), 2), RDiag: number(1)}}
		err = gaussian.Filter(ctx, e, &post, normal{Mean: vector(0, 0), Cov: model.Q}, model, tall(1, 3, 4, 8), gaussian.WithDiffuse(number(1)), gaussian.WithLastOnly())
		return post, err
	}
	for _, unit := range []float64{1e-14, 1, 1e14} {
		post, err := regress(unit, unit, 2*unit, 4*unit)
		require.NoError(t, err)
		assert.InEpsilonSlice(t, []float64{4, 2 / unit}, []float64{4 + post.Mean.Data()[0], post.Mean.Data()[1]}, 1e-12, "unit %g", unit)
	}
	post, err := regress(1e9, 1e9+10, 1e9+20, 1e9+40)
	requireStatuses(t, err, post.Status, engine.Inaccurate)
}

func TestResumingSkipsNoStep(t *testing.T) {
	ctx, e := t.Context(), open[float64](t)
	prior, model := trend()
	var whole, part estimates
	require.NoError(t, gaussian.Filter(ctx, e, &whole, prior, model, tall(1, 2, nan, 5, 8), gaussian.WithLastOnly()))
	require.NoError(t, gaussian.Filter(ctx, e, &part, prior, model, tall(1, 2), gaussian.WithLastOnly()))
	first := part.LogEvidence.Data()[0]
	require.NoError(t, gaussian.Filter(ctx, e, &part, part.Normal, model, tall(nan, 5, 8), gaussian.WithLastOnly(), gaussian.WithResume()))
	requireSameNormal(t, whole.Normal, part.Normal, 1e-13)
	assert.InDelta(t, whole.LogEvidence.Data()[0], first+part.LogEvidence.Data()[0], 1e-13)
}

func TestStepsThatDoNotCountAreIgnored(t *testing.T) {
	ctx, e := t.Context(), open[float64](t)
	for _, variance := range []float64{1, 1e14} {
		prior := normal{Mean: number(0), Cov: number(variance)}
		var want, got estimates
		require.NoError(t, gaussian.Smooth(ctx, e, &want, prior, stateSpace{F: number(1), Q: number(2), Sensors: linear{H: number(1), R: number(3)}}, tall(1, nan, 4)))
		model := stateSpace{F: tall(1, 1, nan), Q: tall(2, 2, nan), Sensors: linear{H: tall(1, nan, 1), R: tall(3, nan, 3)}}
		require.NoError(t, gaussian.Smooth(ctx, e, &got, prior, model, tall(1, nan, 4), engine.WithCheck()))
		requireSameNormal(t, want.Normal, got.Normal, 1e-14)
		requireStatuses(t, gaussian.Smooth(ctx, e, &got, prior, model, tall(1, 2, 4)), got.Status, engine.NotFinite)
	}
}

func TestJitterRescuesAChangingModel(t *testing.T) {
	var post estimates
	model := stateSpace{F: number(1), Q: number(4), Sensors: linear{H: tall(1, 1, 1, 1), RDiag: number(0)}}
	series := engine.SharedMatrix([]float64{1, 1, 2, 2}, 2, 2)
	model.Sensors.R, model.Sensors.RDiag = engine.SharedMatrix(slices.Repeat([]float64{0}, 8), 4, 2), batch{}
	require.NoError(t, gaussian.Smooth(t.Context(), open[float64](t), &post, normal{Mean: number(0), Cov: number(1)}, model, series, engine.WithJitter()))
	assert.InEpsilon(t, 4e-12, post.Jitter.Data()[0], 1e-9)
	requireNear(t, vector(1, 2), post.Mean, 1e-9)
}

func TestSeriesOfNoStepsOrOne(t *testing.T) {
	ctx, e := t.Context(), open[float64](t)
	prior, model := trend()
	for _, series := range []batch{tall(), tall(1)} {
		for _, option := range []engine.Option{nil, gaussian.WithResume(), gaussian.WithDiffuse(vector(1, 0))} {
			var smoothed estimates
			var filtered gaussian.Slopes[float64]
			require.NoError(t, gaussian.Smooth(ctx, e, &smoothed, prior, model, series, option))
			require.NoError(t, gaussian.Gradient(ctx, e, &filtered, prior, model, series, option))
			requireSameNormal(t, filtered.Normal, smoothed.Normal, 1e-14)
		}
	}
}

func TestSeriesRefusals(t *testing.T) {
	prior, model := trend()
	short := model
	short.F = stack(2, func() batch { return model.F })
	skew := model
	skew.Q = engine.SharedMatrix([]float64{1, 0, 0, 1, 1, 0.5, 0, 1, 1, 0, 0, 1}, 6, 2)
	for message, c := range map[string]struct {
		model  stateSpace
		option engine.Option
	}{
		"F (for each step) has 4 rows, but series and Mean need it to have T*n = 6": {short, nil},
		"in member 0, entry [2,1] is 0.5":                                           {skew, engine.WithCheck()},
		"diffuse holds 2":                                                           {model, gaussian.WithDiffuse(vector(1, 2))},
		"drift has length 4":                                                        {model, gaussian.WithDrift(vector(1, 2, 3, 4))},
		"the batch of WithDrift is not in the engine's precision":                   {model, gaussian.WithDrift(engine.SharedVector([]float32{1, 2}))},
	} {
		err := gaussian.Smooth(t.Context(), open[float64](t), new(estimates), prior, c.model, tall(1, 2, 3), c.option)
		require.ErrorIs(t, err, engine.ErrOperand)
		assert.ErrorContains(t, err, message)
	}
}

func TestAGateKeepsThePriorOfABadReading(t *testing.T) {
	ctx, e := t.Context(), open[float64](t)
	y := engine.Vectors([]float64{3, nan, 9, 9, -inf, 1, 1e300, -1e300}, 4, 2)
	sensors := linear{H: tall(1, 1), RDiag: number(1)}
	for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
		var post estimates
		require.NoError(t, gaussian.Update(ctx, e, &post, normal{Mean: number(0), Cov: number(1)}, sensors, y, gaussian.WithGate(9), engine.WithPath(path)))
		assert.InDeltaSlice(t, []float64{4.5, 54, inf, inf}, post.Mahalanobis.Data(), 1e-13)
		assert.InDeltaSlice(t, []float64{1.5, 0, 0, 0}, post.Mean.Data(), 1e-15)
		assert.Equal(t, []float64{1, 0, 0, 0}, post.Observed.Data())

		require.NoError(t, gaussian.Update(ctx, e, &post, normal{Mean: number(0), Cov: number(1e15)}, sensors, y, gaussian.WithGate(9), engine.WithPath(path)))
		assert.InDeltaSlice(t, []float64{1, 0.5, 1e15, 1e15}, post.Cov.Data(), 1e-13)
	}
	err := gaussian.Update(ctx, e, new(estimates), normal{Mean: number(0), Cov: number(1)}, sensors, y, gaussian.WithGate(nan))
	assert.ErrorContains(t, err, "the gate is NaN")
}

func TestTrackingAllocatesNothingAndKeepsItsTracksOnAnError(t *testing.T) {
	const count = 70
	ctx, e := t.Context(), open[float64](t)
	_, still := trend()
	model := gaussian.Motion[float64]{F: engine.SharedMatrix([]float64{1, 0, 0, 1, 0, 1, 0, 0}, 4, 2), Q: still.Q, Sensors: still.Sensors}
	tracks := estimates{Normal: normal{Mean: engine.Vectors(make([]float64, 2*count), count, 2), Cov: engine.Matrices(make([]float64, 4*count), count, 2, 2)}}
	dt, y := engine.Scalars(slices.Repeat([]float64{0.5}, count)), engine.Scalars(slices.Repeat([]float64{1, nan}, count/2))
	tick := func() {
		copy(tracks.Cov.At(4), []float64{1e12, 0, 0, 1e12})
		if err := gaussian.Track(ctx, e, &tracks, tracks.Normal, model, dt, y, gaussian.WithGate(16)); err != nil || tracks.Redone != 1 {
			panic(fmt.Sprint(err, tracks.Redone))
		}
	}
	tick()
	tick()
	assert.Zero(t, testing.AllocsPerRun(20, tick))
	before := tracks.Normal.Clone()
	require.ErrorIs(t, gaussian.Track(ctx, e, &tracks, tracks.Normal, model, dt, vector(1, 2)), engine.ErrOperand)
	requireSameNormal(t, before, tracks.Normal, 0)
}
