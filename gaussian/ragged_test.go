package gaussian_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/testkit/conformance"
)

// byUpdate solves one member of a regression alone, by the Kalman update.
func byUpdate(t *testing.T, e *engine.Engine[float64], prior normal, m compressed, features batch, noise float64, member int) (post gaussian.Posterior[float64]) {
	_, n := features.Dims()
	var h []float64
	for _, row := range m.columns[m.offsets[member]:m.offsets[member+1]] {
		h = append(h, features.Data()[row*n:][:n]...)
	}
	y := vector(m.values[m.offsets[member]:m.offsets[member+1]]...)
	require.NoError(t, gaussian.Update(t.Context(), e, &post, prior, linear{H: engine.SharedMatrix(h, len(h)/n, n), RDiag: number(noise)}, y))
	return post
}

func TestRegressIsAnUpdateOfEachMember(t *testing.T) {
	const n = 5
	e, r := open[float64](t), easy{rand.New(rand.NewPCG(2, 0))}
	m := compressed{offsets: []int{0, 2, 2, 3, 3003, 3012, 3015}}
	for range 3015 {
		m.columns, m.values = append(m.columns, r.IntN(40)), append(m.values, r.NormFloat64())
	}
	m.columns[3014] = m.columns[3013] // a repeated reading, which a vague prior makes singular in function space
	diagonal := func(entries ...float64) batch { return engine.SharedFromGonum[float64](mat.NewDiagDense(n, entries)) }
	features, some := r.matrix(40, n), r.normal(n)
	for name, c := range map[string]struct {
		precision, cov batch
		redone         [2]int // without the covariance, and with it
	}{
		"covariance": {cov: some.Cov},
		"singular":   {cov: diagonal(1, 0, 2, 0, 3), redone: [2]int{6, 6}},
		"vague":      {diagonal(1e-12, 1e-12, 1e-12, 1e-12, 1e-12), diagonal(1e12, 1e12, 1e12, 1e12, 1e12), [2]int{1, 3}},
	} {
		prior := normal{Mean: some.Mean, Precision: c.precision}
		if c.precision.IsAbsent() {
			prior.Cov = c.cov
		}
		var posts [2]gaussian.Posterior[float64]
		var conditions [2]batch
		for i, option := range []engine.Option{nil, gaussian.WithFullCov()} {
			require.NoError(t, gaussian.Regress(t.Context(), e, &posts[i], prior, m.over(features, 0.5), option, engine.WithCondition(&conditions[i])))
			assert.Equal(t, c.redone[i], posts[i].Redone, name)
		}
		for member := range 6 {
			want := byUpdate(t, e, normal{Mean: some.Mean, Cov: c.cov}, m, features, 0.5, member)
			assert.InDeltaSlice(t, want.Cov.Data(), posts[1].Cov.At(member), 1e-10*slices.Max(want.Cov.Data()), name)
			scale := 1.0
			if member == 5 { // its mean is ill conditioned, and good only in proportion to its deviation
				scale = math.Sqrt(slices.Max(want.Cov.Data()))
			}
			for i, post := range posts {
				assert.InDeltaSlice(t, want.Mean.Data(), post.Mean.At(member), 1e-9*scale, name)
				assert.InDelta(t, want.LogEvidence.Data()[0], post.LogEvidence.At(member)[0], 1e-7, name)
				if name != "singular" {
					assert.InEpsilon(t, mat.Cond(want.Cov.Dense(0), 2), conditions[i].At(member)[0], 0.5, name)
				}
			}
		}
	}
}

func TestRegressWritesSelectedMembers(t *testing.T) {
	e, data := open[float64](t), compressed{[]int{0, 1, 3}, []int{0, 0, 0}, []float64{4, 3, 3}}.over(number(1), 1)
	all := normal{Mean: engine.Scalars([]float64{0, 9, 2}), Cov: engine.Scalars([]float64{1, 9, 1})}
	post := gaussian.Posterior[float64]{Normal: all.Select([]int{2, 0})}
	err := gaussian.Regress(t.Context(), e, &post, post.Normal, data)
	require.ErrorContains(t, err, "the destination of cov selects members, but this call has no such result")
	require.NoError(t, gaussian.Regress(t.Context(), e, &post, post.Normal, data, gaussian.WithFullCov(), gaussian.WithoutEvidence()))
	requireSameNormal(t, normal{Mean: vector(2, 9, 3), Cov: vector(1.0/3, 9, 0.5)}, all, 1e-15)
	assert.True(t, post.LogEvidence.IsAbsent())
}

func TestRegressFailsOnlyTheMembersAtFault(t *testing.T) {
	data := gaussian.Ragged[float64]{
		Features: engine.Scalars([]float64{1, nan}), Offsets: []int{0, 1, 2, 3, 4, 6}, Columns: []int{0, 1, 0, 0, 1, 0},
		Values: vector(2, 2, math.Inf(1), 2, nan, 2), Noise: vector(1, 1, 1, -1, nan, 1),
	}
	var post gaussian.Posterior[float64]
	err := gaussian.Regress(t.Context(), open[float64](t), &post, normal{Precision: number(1)}, data)
	requireStatuses(t, err, post.Status, engine.Solved, engine.NotFinite, engine.NotFinite, engine.NotPositiveDefinite, engine.Solved)
	assert.InDelta(t, 1, post.Mean.At(4)[0], 1e-15, "what belongs to a gap is ignored")
	assert.True(t, math.IsNaN(post.Mean.At(3)[0]))
	assert.True(t, post.Cov.IsAbsent())
}

func TestRegressRefuses(t *testing.T) {
	type ragged = gaussian.Ragged[float64]
	e := open[float64](t)
	for message, spoil := range map[string]func(*ragged, *normal){
		"Offsets should start with 0":                    func(r *ragged, _ *normal) { r.Offsets = nil },
		"Offsets falls from 3 to 2 at entry 2":           func(r *ragged, _ *normal) { r.Offsets[1] = 3 },
		"Offsets ends with 1, but there are 2":           func(r *ragged, _ *normal) { r.Offsets[2] = 1 },
		"Columns holds 2 at entry 1, but Features has 2": func(r *ragged, _ *normal) { r.Columns[1] = 2 },
		"Columns holds -1":                               func(r *ragged, _ *normal) { r.Columns[0] = -1 },
		"Values should be a shared vector of length 2":   func(r *ragged, _ *normal) { r.Values = number(1) },
		"Noise is missing":                               func(r *ragged, _ *normal) { r.Noise = batch{} },
		"Features has 2 columns, but Precision needs":    func(_ *ragged, x *normal) { x.Precision = number(1) },
		"Offsets has 2 members, but Mean has 1":          func(_ *ragged, x *normal) { x.Mean = engine.Vectors([]float64{0, 0}, 1, 2) },
	} {
		data, prior := compressed{[]int{0, 1, 2}, []int{0, 1}, []float64{1, 2}}.over(square(1, 0, 0, 1), 1), normal{Precision: square(1, 0, 0, 1)}
		spoil(&data, &prior)
		err := gaussian.Regress(t.Context(), e, new(gaussian.Posterior[float64]), prior, data)
		assert.ErrorIs(t, err, engine.ErrOperand)
		assert.ErrorContains(t, err, message)
	}
}

// The features are the last result, which the next must not overwrite.
func TestRegressGivesTheSameBitsOnAnyThreads(t *testing.T) {
	r := easy{rand.New(rand.NewPCG(3, 0))}
	m, _ := longTailed(r.Rand, 2000, 2000, 15_000)
	start, prior := r.matrix(2000, 4), normal{Precision: engine.SharedFromGonum[float64](identity(4))}
	var results [2]gaussian.Posterior[float64]
	for i := range results {
		e, post := engine.New[float64](cpu.New(cpu.WithThreads(1+2*i))), &results[i]
		require.NoError(t, gaussian.Regress(t.Context(), e, post, prior, m.over(start, 1)))
		first, kept := post.Mean, post.Mean.Clone()
		require.NoError(t, gaussian.Regress(t.Context(), e, post, prior, m.over(first, 1)))
		require.Equal(t, kept.Data(), first.Data())

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, gaussian.Regress(cancelled, e, new(gaussian.Posterior[float64]), prior, m.over(start, 1)), context.Canceled)
		require.NoError(t, e.Close())
	}
	require.Equal(t, results[0].Mean.Data(), results[1].Mean.Data())
}

func TestSelectedMembersAreUpdatedInPlace(t *testing.T) {
	e, ctx := open[float64](t), t.Context()
	all := normal{Mean: engine.Scalars([]float64{0, 0, 0, 0}), Cov: engine.Scalars([]float64{1, 1, 1e30, 1})}
	some, model := all.Select([]int{3, 2, 0}).Select([]int{1, 0}), linear{H: number(1), RDiag: number(1)}
	post, y := gaussian.Posterior[float64]{Normal: some}, engine.Scalars([]float64{6, 4, nan}).Select([]int{0, 1})
	require.NoError(t, gaussian.Update(ctx, e, &post, some, model, y))
	assert.Equal(t, 1, post.Redone, "the careful method reads the prior as it was")
	assert.InDeltaSlice(t, []float64{0, 0, 6, 2}, all.Mean.Data(), 1e-14)
	assert.InDeltaSlice(t, []float64{1, 1, 1, 0.5}, all.Cov.Data(), 1e-14)

	before := all.Clone()
	for message, to := range map[string]normal{
		"destination of mean selects member 4 of a batch of 4": all.Select([]int{0, 4}),
		"destination of mean selects member 1 twice":           all.Select([]int{1, 1}),
		"selects 1 members of 1×1, but the call has 2":         all.Select([]int{1}),
		"destination of cov selects from a shared batch":       normal{Mean: all.Mean, Cov: number(1)}.Select([]int{0, 1}),
	} {
		assert.ErrorContains(t, gaussian.Update(ctx, e, &gaussian.Posterior[float64]{Normal: to}, some, model, y), message)
	}
	assert.ErrorContains(t, gaussian.Update(ctx, e, &post, all.Select([]int{0, -1}), model, y), "Mean selects member -1")
	assert.Equal(t, before.Mean.Data(), all.Mean.Data())

	fedBack := gaussian.Posterior[float64]{Normal: before}
	require.NoError(t, gaussian.Update(ctx, e, &fedBack, before.Select([]int{1, 1}), model, y))
	assert.InDeltaSlice(t, []float64{3, 2}, fedBack.Mean.Data(), 1e-14)
	assert.Equal(t, all.Mean.Data(), before.Mean.Data(), "a batch that an operand selects from is an operand")

	conformance.SkipUnderRaceDetector(t)
	plain := normal{Mean: engine.Scalars([]float64{0, 0, 0}), Cov: engine.Scalars([]float64{1, 1, 1})}.Select([]int{2, 0})
	post.Normal = plain
	assert.Zero(t, testing.AllocsPerRun(10, func() { check(gaussian.Update(ctx, e, &post, plain, model, y)) }))
}

func TestScoreOfFarPointsAndBadComponents(t *testing.T) {
	e, y := open[float64](t), engine.Scalars([]float64{1e3, nan})
	mixture := gaussian.Mixture[float64]{Components: normal{Mean: engine.Scalars([]float64{0, 1}), Cov: number(1)}, Weights: number(0.5)}
	var scores gaussian.Scores[float64]
	require.NoError(t, gaussian.Score(t.Context(), e, &scores, mixture, y))
	assert.InDeltaSlice(t, []float64{-999*999/2.0 - math.Log(2*math.Sqrt(2*math.Pi)), 0}, scores.LogSumExp.Data(), 1e-9)

	require.NoError(t, gaussian.Score(t.Context(), e, &scores, mixture, y, gaussian.WithResponsibilities()))
	assert.Equal(t, []float64{0, 1, 0.5, 0.5}, scores.Responsibility.Data())

	require.NoError(t, gaussian.Score(t.Context(), e, &scores, mixture, engine.Scalars([]float64{nan, 0.5, 0.5}), gaussian.WithSumOnly()))
	assert.Equal(t, 1, scores.Redone, "a few gaps do not slow the other points")
	assert.InDeltaSlice(t, []float64{0, -1.0439385332, -1.0439385332}, scores.LogSumExp.Data(), 1e-10)

	lost := gaussian.Mixture[float64]{Components: normal{Mean: engine.Scalars([]float64{0, math.Inf(1)}), Cov: number(1)}, Weights: number(0.5)}
	err := gaussian.Score(t.Context(), e, &scores, lost, y, gaussian.WithSumOnly())
	requireStatuses(t, err, scores.Status, engine.NotFinite, engine.Solved)

	mixture.Components.Cov = engine.Scalars([]float64{1, -1})
	err = gaussian.Score(t.Context(), e, &scores, mixture, y)
	requireStatuses(t, err, scores.Status, engine.NotPositiveDefinite, engine.Solved)
	mixture.Weights = engine.Scalars([]float64{1, 2, 3})
	assert.ErrorContains(t, gaussian.Score(t.Context(), e, &scores, mixture, y), "Mean has 2 components, but Weights has 3")
}

func TestMarginalsOfManyRowsAreThePredictionsDiagonal(t *testing.T) {
	const k = 600
	e, r := open[float64](t), easy{rand.New(rand.NewPCG(4, 0))}
	x, model := r.normal(3), linear{H: r.matrix(k, 3), RDiag: number(0.5), Offset: r.matrix(k, 1)}
	var whole gaussian.Prediction[float64]
	var each gaussian.Marginals[float64]
	require.NoError(t, gaussian.Predict(t.Context(), e, &whole, x, model))
	require.NoError(t, gaussian.PredictMarginals(t.Context(), e, &each, x, model))
	requireNear(t, whole.Mean, each.Mean, 1e-12)
	for i, variance := range each.Variance.Data() {
		require.InEpsilon(t, whole.Cov.Data()[i*(k+1)], variance, 1e-13)
	}
}

// BenchmarkUpdateInPlace updates 8 members of 8 dimensions, among ever more.
func BenchmarkUpdateInPlace(b *testing.B) {
	const n, selected = 8, 8
	e, r := open[float64](b), easy{rand.New(rand.NewPCG(5, 0))}
	model, y := linear{H: r.matrix(1, n), RDiag: number(1)}, engine.Scalars(make([]float64, selected))
	for _, count := range []int{100, 1_000_000} {
		all := normal{Mean: engine.Vectors(make([]float64, count*n), count, n), Cov: engine.Matrices(slices.Repeat(identity(n).RawMatrix().Data, count), count, n, n)}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var post gaussian.Posterior[float64]
			members := make([]int, selected)
			for b.Loop() {
				for i := range members {
					members[i] = selected*r.IntN(count/selected) + i
				}
				post.Normal = all.Select(members)
				check(gaussian.Update(b.Context(), e, &post, post.Normal, model, y))
			}
		})
	}
}

// BenchmarkScore scores 20,000 points under 64 components of 32 dimensions, with and without a gap in every hundredth.
func BenchmarkScore(b *testing.B) {
	const count, components, n = 20_000, 64, 32
	e, r := open[float64](b), easy{rand.New(rand.NewPCG(6, 0))}
	mixture := gaussian.Mixture[float64]{Weights: number(1), Components: normal{
		Mean: engine.Vectors(r.matrix(components, n).Data(), components, n),
		Cov:  engine.Matrices(slices.Repeat(r.normal(n).Cov.Data(), components), components, n, n),
	}}
	y := engine.Vectors(r.matrix(count, n).Data(), count, n)
	for _, name := range []string{"complete", "gaps"} {
		for point := 0; name == "gaps" && point < count; point += 100 {
			y.At(point)[r.IntN(n)] = nan
		}
		b.Run(name, func(b *testing.B) {
			var scores gaussian.Scores[float64]
			for b.Loop() {
				check(gaussian.Score(b.Context(), e, &scores, mixture, y, gaussian.WithResponsibilities()))
			}
		})
	}
}

func TestAFewGapsLeaveASharedCovarianceShared(t *testing.T) {
	y := make([]float64, 2*64)
	y[2] = math.NaN()
	x := gaussian.Normal[float64]{Mean: engine.SharedVector([]float64{0, 0}), Cov: engine.SharedMatrix([]float64{1, 0, 0, 1}, 2, 2)}
	var density gaussian.Density[float64]
	require.NoError(t, gaussian.LogPDF(t.Context(), open[float64](t), &density, x, engine.Vectors(y, 64, 2)))
	assert.Equal(t, 1, density.Redone)
	assert.InDeltaSlice(t, []float64{-math.Log(2 * math.Pi), -math.Log(2*math.Pi) / 2}, density.LogPDF.Data()[:2], 1e-14)
}
