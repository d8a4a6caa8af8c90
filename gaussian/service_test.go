package gaussian_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/testkit/conformance"
)

// tracks returns count members with 4 states, and 2 sensors with their readings.
func tracks(count int) (normal, linear, batch) {
	r := easy{rand.New(rand.NewPCG(7, 7))}
	x := r.normal(4)
	x.Cov = engine.Matrices(slices.Repeat(x.Cov.Data(), count), count, 4, 4)
	return x, linear{H: r.matrix(2, 4), RDiag: number(1)}, engine.Vectors(r.matrix(count, 2).Data(), count, 2)
}

func TestAWarmCallAllocatesNothing(t *testing.T) {
	conformance.SkipUnderRaceDetector(t)
	prior, sensors, y := tracks(1)
	ctx, e, post := t.Context(), open[float64](t), new(gaussian.Posterior[float64])
	assert.Zero(t, testing.AllocsPerRun(2000, func() { require.NoError(t, gaussian.Update(ctx, e, post, prior, sensors, y)) }))
}

func TestRecyclingFeedsBackWithoutAllocating(t *testing.T) {
	conformance.SkipUnderRaceDetector(t)
	prior, sensors, y := tracks(40)
	ctx, e := t.Context(), open[float64](t)
	fresh, recycled, recycling := gaussian.Posterior[float64]{Normal: prior}, gaussian.Posterior[float64]{Normal: prior}, e.With(engine.WithRecycling())
	before := prior.Clone()
	step := func() { require.NoError(t, gaussian.Update(ctx, recycling, &recycled, recycled.Normal, sensors, y)) }
	for range 5 {
		step()
		require.NoError(t, gaussian.Update(ctx, e, &fresh, fresh.Normal, sensors, y))
		requireSameNormal(t, fresh.Normal, recycled.Normal, 0)
	}
	requireSameNormal(t, before, prior, 0)
	assert.Zero(t, testing.AllocsPerRun(2000, step))
}

func TestAFailedTrackKeepsItsStatus(t *testing.T) {
	prior, sensors, y := tracks(2)
	prior.Cov.At(1)[0] = -1
	ctx, e, post, ahead := t.Context(), open[float64](t), gaussian.Posterior[float64]{Normal: prior}, new(gaussian.Prediction[float64])
	dynamics := linear{H: engine.SharedFromGonum[float64](identity(4)), RDiag: number(1)}
	for range 3 {
		requireStatuses(t, gaussian.Predict(ctx, e, ahead, post.Normal, dynamics), ahead.Status, engine.Solved, engine.NotPositiveDefinite)
		requireStatuses(t, gaussian.Update(ctx, e, &post, ahead.Normal, sensors, y), post.Status, engine.Solved, engine.NotPositiveDefinite)
	}
}

func TestAPosteriorSurvivesJSON(t *testing.T) {
	prior, sensors, y := tracks(3)
	var post, back gaussian.Posterior[float64]
	require.NoError(t, gaussian.Update(t.Context(), open[float64](t), &post, prior, sensors, y, gaussian.WithGain()))
	text, err := json.Marshal(post)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &back))
	assert.Equal(t, post, back)
}

// The careful start ends at different steps for these members, and each must agree with single updates.
func TestAVagueFilterAgreesWithUpdatesWhereverItsReadingsBegin(t *testing.T) {
	const steps = 200
	ctx, e, r := t.Context(), open[float64](t), easy{rand.New(rand.NewPCG(8, 8))}
	prior := normal{Mean: vector(0, 0), Cov: square(1e7, 0, 0, 1e7)}
	model := gaussian.StateSpace[float64]{F: square(1, 1, 0, 1), Q: square(0.1, 0, 0, 0.01), Sensors: linear{H: engine.SharedMatrix([]float64{1, 0}, 1, 2), RDiag: number(1)}}
	starts := []int{0, 1, 5, 40, 150}
	series := engine.Matrices(r.matrix(len(starts), steps).Data(), len(starts), steps, 1)
	for member, start := range starts {
		copy(series.At(member), slices.Repeat([]float64{nan}, start))
	}
	var all gaussian.Posterior[float64]
	require.NoError(t, gaussian.Filter(ctx, e, &all, prior, model, series))
	assert.Equal(t, len(starts), all.Redone)
	for member := range starts {
		post, ahead, logEvidence := new(gaussian.Posterior[float64]), gaussian.Prediction[float64]{Normal: prior.Clone()}, 0.0
		for step, y := range series.At(member) {
			require.NoError(t, gaussian.Update(ctx, e, post, ahead.Normal, model.Sensors, number(y)))
			require.NoError(t, gaussian.Predict(ctx, e, &ahead, post.Normal, linear{H: model.F, R: model.Q}))
			logEvidence += post.LogEvidence.Data()[0]
			if step > starts[member] {
				require.InDeltaSlice(t, post.Mean.Data(), all.Mean.At(member)[2*step:][:2], 1e-5)
				require.InDeltaSlice(t, post.Cov.Data(), all.Cov.At(member)[4*step:][:4], 1e-5)
			}
		}
		assert.InDelta(t, logEvidence, all.LogEvidence.At(member)[0], 1e-5)
	}
}
