package gaussian_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/program"
)

// A series is posed as mean, cov, H, R, readings, F, Q and the diffuse flags. A step whose readings are zero is a gap.
func (h hard) series(diffuse bool) []*mat.Dense {
	in := onFilter[float64]().pose(h)
	n, _ := in[0].Dims()
	_, k := in[4].Dims()
	steps := []int{8, 8, 8, 8, 8, 8, 8, 36}[h.IntN(8)]
	in[4] = h.normals(steps, k)
	for range h.IntN(3) {
		clear(in[4].RawRowView(h.IntN(steps)))
	}
	return append(in, fill(n, 1, func(_, _ int) float64 {
		if diffuse && h.IntN(3) > 0 {
			return 1
		}
		return 0
	}))
}

// At 120 digits a variance of kappa is as good as infinite.
const kappa = 1e40

func exactZeros(rows, cols int) exactMatrix { return exactly(mat.NewDense(rows, cols, nil)) }

func (m exactMatrix) halved() exactMatrix {
	half := identity(len(m))
	half.Scale(0.5, half)
	return exactly(half).times(m)
}

// exactSeries runs the textbook filter and Durbin and Koopman's backward recursion. It returns the smoothed states,
// and the derivatives by mean, cov, H, R, F and Q. The evidence is NaN if the series has no density, or leaves a state diffuse.
func exactSeries(in []exactMatrix) (all outcome) {
	h, noise, f, q, n := in[2], in[3], in[5], in[6], len(in[0])
	prior, flags := in[1].rounded(), in[7].rounded()
	for i := range n {
		if flags.At(i, 0) != 0 {
			prior.SetRow(i, make([]float64, n))
			prior.SetCol(i, make([]float64, n))
			prior.Set(i, i, kappa)
			all.logEvidence += math.Log(kappa) / 2
		}
	}
	var predicted, filtered []exactNormal
	x := exactNormal{in[0], exactly(prior), 0}
	for _, y := range in[4] {
		if predicted = append(predicted, x); y[0].Sign() != 0 {
			x = x.update(h, noise, exactMatrix{y}.t())
		}
		filtered, x = append(filtered, x), x.predict(f, q)
	}
	if all.logEvidence += x.logEvidence; math.IsNaN(x.logEvidence) {
		return all
	}
	r, big := exactZeros(n, 1), exactZeros(n, n)
	byH, byR, byF, byQ := exactZeros(len(h), n), exactZeros(len(h), len(h)), big, big
	for t, y := range slices.Backward(in[4]) {
		x, next := filtered[t], r
		cross := big.times(f).times(x.cov)
		byQ = byQ.plus(r.times(r.t()).minus(big).halved())
		r, big = f.t().times(r), f.t().times(big).times(f)
		mean, cov := x.mean.plus(x.cov.times(r)), x.cov.minus(x.cov.times(big).times(x.cov)).rounded()
		all.states, byF = append(all.states, outcome{mean: mean.rounded(), cov: cov}), byF.plus(next.times(mean.t())).minus(cross)
		if mat.Max(cov) > 1e-15*kappa {
			all.logEvidence = math.NaN()
		}
		if y[0].Sign() == 0 {
			continue
		}
		expected := predicted[t].predict(h, noise)
		precision, _ := expected.cov.inverse()
		gainT := precision.times(h).times(predicted[t].cov)
		u := precision.times(exactMatrix{y}.t().minus(expected.mean)).minus(gainT.times(r))
		byR = byR.plus(u.times(u.t()).minus(precision).minus(gainT.times(big).times(gainT.t())).halved())
		byH = byH.plus(u.times(mean.t())).minus(gainT).plus(gainT.times(f.t()).times(cross))
		keep := exactly(identity(n)).minus(gainT.t().times(h))
		r, big = r.plus(h.t().times(u)), keep.t().times(big).times(keep).plus(h.t().times(precision).times(h))
	}
	slices.Reverse(all.states)
	for _, slope := range []exactMatrix{r, r.times(r.t()).minus(big).halved(), byH, byR, byF, byQ} {
		all.slopes = append(all.slopes, slope.rounded())
	}
	all.units = slopeUnits(all, in[1].rounded())
	return all
}

// slopeUnits are the changes in the operands by which to judge the derivatives: a deviation of the prior for its
// mean and covariance, and for F and H what moves their product with an uncertain state by 1 at most.
func slopeUnits(all outcome, prior *mat.Dense) (units []*mat.Dense) {
	before := func(i int) float64 { return math.Sqrt(max(1, prior.At(i, i))) }
	perState := func(_, j int) float64 {
		variance := 1.0
		for _, state := range all.states {
			variance = max(variance, state.cov.At(j, j))
		}
		return 1 / math.Sqrt(variance)
	}
	one := func(_, _ int) float64 { return 1 }
	for i, unit := range []func(i, j int) float64{
		func(i, _ int) float64 { return before(i) }, func(i, j int) float64 { return before(i) * before(j) }, perState, one, perState, one,
	} {
		rows, cols := all.slopes[i].Dims()
		units = append(units, fill(rows, cols, unit))
	}
	return units
}

// seriesOperands undoes [hard.series].
func seriesOperands[T engine.Float](in []engine.Batch[T]) (gaussian.Normal[T], gaussian.StateSpace[T], engine.Batch[T], engine.Option) {
	series := in[4].Clone()
	for i, y := range series.Data() {
		if y == 0 {
			series.Data()[i] = T(nan)
		}
	}
	var diffuse engine.Option
	if slices.Contains(in[7].Data(), 1) {
		diffuse = gaussian.WithDiffuse(in[7])
	}
	return gaussian.Normal[T]{Mean: in[0], Cov: in[1]}, gaussian.StateSpace[T]{F: in[5], Q: in[6], Sensors: gaussian.Linear[T]{H: in[2], R: in[3]}}, series, diffuse
}

func onSmooth[T engine.Float](diffuse bool) attack[T] {
	return attack[T]{
		pose: func(h hard) []*mat.Dense { return h.series(diffuse) }, mayRefuse: diffuse, hasOutliers: true,
		define: func(in []exactMatrix) outcome {
			all := exactSeries(in)
			for t := range all.states { // smoothing can pin a state down far beyond the rounding of its readings
				all.states[t].resolution = math.Sqrt(program.ElementOf[T]().Epsilon()) / 10
			}
			return outcome{logEvidence: all.logEvidence, states: all.states}
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			var post gaussian.Posterior[T]
			prior, model, series, option := seriesOperands(in)
			err := gaussian.Smooth(ctx, e, &post, prior, model, series, option)
			got := outcome{logEvidence: float64(post.LogEvidence.Data()[0])}
			steps, n := post.Mean.Dims()
			for t := range steps {
				mean, cov := post.Mean.Dense(0).RowView(t), post.Cov.Dense(0).Slice(t*n, (t+1)*n, 0, n)
				got.states = append(got.states, outcome{mean: mat.DenseCopyOf(mean), cov: mat.DenseCopyOf(cov)})
			}
			return got, err
		},
	}
}

func onGradient[T engine.Float](diffuse, noiseOnly bool) attack[T] {
	chosen := func(slopes []*mat.Dense) []*mat.Dense {
		if noiseOnly && slopes != nil {
			return []*mat.Dense{slopes[3], slopes[5]}
		}
		return slopes
	}
	notorious := []uint64{25, 337}
	if !diffuse { // these have a vague state beside a known one
		notorious = append(notorious, 335, 2247)
	}
	return attack[T]{
		pose: func(h hard) []*mat.Dense { return h.series(diffuse) }, mayRefuse: diffuse, hasOutliers: true,
		notorious: notorious,
		define: func(in []exactMatrix) outcome {
			all := exactSeries(in)
			return outcome{logEvidence: all.logEvidence, slopes: chosen(all.slopes), units: chosen(all.units)}
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			var out gaussian.Slopes[T]
			prior, model, series, option := seriesOperands(in)
			options, slopes := []engine.Option{option, gaussian.WithLastOnly()}, []*engine.Batch[T]{&out.ByMean, &out.ByCov, &out.ByH, &out.ByR, &out.ByF, &out.ByQ}
			if noiseOnly {
				options, slopes = append(options, gaussian.WithNoiseOnly()), []*engine.Batch[T]{&out.ByR, &out.ByQ}
			}
			err := gaussian.Gradient(ctx, e, &out, prior, model, series, options...)
			got := outcome{logEvidence: float64(out.LogEvidence.Data()[0])}
			for _, slope := range slopes {
				got.slopes = append(got.slopes, slope.Dense(0))
			}
			return got, err
		},
	}
}

// onTrack takes one step of a series, with F and Q as the constants of their polynomials.
func onTrack[T engine.Float]() attack[T] {
	return attack[T]{
		pose: onFilter[T]().pose,
		define: func(in []exactMatrix) outcome {
			return exactNormal{in[0], in[1], 0}.predict(in[5], in[6]).update(in[2], in[3], in[4][:1].t()).outcome()
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			tracks := gaussian.Posterior[T]{Normal: gaussian.Normal[T]{Mean: in[0], Cov: in[1]}}
			_, k := in[4].Dims()
			model := gaussian.Motion[T]{F: in[5], Q: in[6], Sensors: gaussian.Linear[T]{H: in[2], R: in[3]}}
			err := gaussian.Track(ctx, e, &tracks, tracks.Normal, model, engine.SharedScalar[T](1), engine.SharedVector(in[4].Data()[:k]))
			return outcomeOf(tracks.Normal, tracks.LogEvidence), err
		},
	}
}

func TestSeriesGuardsHoldOnHardProblems(t *testing.T) {
	t.Run("float64", func(t *testing.T) { attackSeries[float64](t, 7e-8) })
	t.Run("float32", func(t *testing.T) { attackSeries[float32](t, 2e-3) })
}

func attackSeries[T engine.Float](t *testing.T, allowed float64) {
	for name, a := range map[string]attack[T]{
		"smooth": onSmooth[T](false), "smooth-diffuse": onSmooth[T](true), "track": onTrack[T](),
		"gradient": onGradient[T](false, false), "gradient-diffuse": onGradient[T](true, false), "noise": onGradient[T](false, true), "noise-diffuse": onGradient[T](true, true),
	} {
		t.Run(name, func(t *testing.T) { a.run(t, allowed) })
	}
}
