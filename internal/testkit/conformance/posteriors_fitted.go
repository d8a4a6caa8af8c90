package conformance

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// completed reports whether a call that returned err has written its results.
func completed(err error) bool {
	_, someFailed := errors.AsType[*engine.BatchError](err)
	return err == nil || someFailed
}

// afterFit returns the call that fits the regression, and then uses the fit.
func afterFit[T engine.Float, R any](r regression, use func(context.Context, *engine.Engine[T], *R, gp.Fitted[T], []engine.Batch[T]) error) caller[T, R] {
	return func(ctx context.Context, e *engine.Engine[T], out *R, in []engine.Batch[T]) error {
		prior, data := asRegression(r, in)
		var fit gp.Fitted[T]
		if err := gp.Fit(ctx, e, &fit, prior, data); !completed(err) {
			return err
		}
		return errors.Join(use(ctx, e, out, fit, in), fit.Close())
	}
}

// poseFitted fits, adds the same data once more, and predicts: that halves the noise.
func poseFitted[T engine.Float](t trial) problem[T] {
	r := t.anyRegression(t.coin())
	r.approximation = gp.DTC
	return problem[T]{
		arguments: r.arguments,
		destination: intoRegression(2, afterFit(r, func(ctx context.Context, e *engine.Engine[T], out *gp.Prediction[T], fit gp.Fitted[T], in []engine.Batch[T]) error {
			_, data := asRegression(r, in)
			if err := gp.Add(ctx, e, &fit, fit, data); !completed(err) {
				return err
			}
			return errors.Join(gp.Predict(ctx, e, out, fit, in[7]), fit.Close())
		})),
		define: func(in []matrix) []matrix {
			in = slices.Clone(in)
			in[2] = in[2].scaled(0.5)
			return r.define(in)[:2]
		},
		spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
	}
}

// withCandidates returns a regression with at least two test points.
func (t trial) withCandidates(sparse bool) regression {
	r := t.anyRegression(sparse)
	r.arguments[7].rows = max(2, r.arguments[7].rows)
	return r
}

func poseLogImprovement[T engine.Float](t trial) problem[T] {
	r := t.withCandidates(t.coin())
	return problem[T]{
		arguments: append(r.arguments, dense("best", 1, 1, uniform(-1, 0))),
		destination: result(afterFit(r, func(ctx context.Context, e *engine.Engine[T], out *engine.Result[T], fit gp.Fitted[T], in []engine.Batch[T]) error {
			return gp.LogExpectedImprovement(ctx, e, out, fit, in[7], in[8])
		})),
		define: func(in []matrix) []matrix {
			post := r.posterior(in)
			return []matrix{tabulate(in[7].rows, 1, func(i, _ int) float64 {
				return math.Log(improvement(post.mean.data[i]-in[8].data[0], post.cov.at(i, i)))
			})}
		},
		spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
	}
}

// poseExpectedMax pairs each test point with one about a lengthscale along, so that they are correlated.
func poseExpectedMax[T engine.Float](t trial) problem[T] {
	r := t.withCandidates(t.coin())
	rivals := r.arguments[7]
	rivals.name, rivals.source = "b", func(random *rand.Rand, rows, cols int) matrix {
		return r.arguments[7].source(random, rows, cols).plus(oneOf(1)(random, rows, cols))
	}
	return problem[T]{
		arguments: append(r.arguments, rivals),
		destination: result(afterFit(r, func(ctx context.Context, e *engine.Engine[T], out *engine.Result[T], fit gp.Fitted[T], in []engine.Batch[T]) error {
			return gp.ExpectedMax(ctx, e, out, fit, in[7], in[8])
		})),
		define: func(in []matrix) []matrix {
			both := matrix{2 * rivals.rows, rivals.cols, slices.Concat(in[7].data, in[8].data)}
			post := r.posterior(append(in[:7:7], both))
			return []matrix{tabulate(rivals.rows, 1, func(i, _ int) float64 {
				mean, _, _ := post.greater(i, rivals.rows+i)
				return mean
			})}
		},
		spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
	}
}

// samplesProcesses gives every other member a repeated test point, which takes the pivoted factorization.
func (s *suite[T]) samplesProcesses(t trial) {
	r := t.withCandidates(t.coin())
	points, seed := min(r.arguments[7].rows, t.n+1), t.Uint64()
	r.arguments[7].rows = points
	w := problem[T]{arguments: r.arguments}.draw(t, max(2, t.count(t.n*t.n*8)), 0)
	for member := 1; member < len(w.members); member += 2 {
		copy(w.members[member][7].row(1), w.members[member][7].row(0))
	}
	var out engine.Result[T]
	sample := afterFit(r, func(ctx context.Context, e *engine.Engine[T], out *engine.Result[T], fit gp.Fitted[T], in []engine.Batch[T]) error {
		return gp.Sample(ctx, e, out, fit, in[7], 2*points+8, seed)
	})
	require.NoError(t, sample(t.Context(), s.engine, &out, w.batches(t)))
	for member, in := range w.members {
		s.requireDrawnFrom(t, r.posterior(in).normal, memberOf(out.X, member), seed, member)
	}
}

// poseLeaveOneOut is defined by a regression without each reading. With inducing points, the first
// reading is at times exact, so that its leverage is 1 and it must be set aside.
func poseLeaveOneOut[T engine.Float](sparse bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		t.n = min(t.n, 13) // the definition takes n⁴ operations
		r := t.anyRegression(sparse)
		r.arguments[1] = dense("y", t.n, 1, signed).withGaps(true) // at a gap the results are NaN, so it gets none
		if sparse && t.n > 1 {
			r.approximation = gp.DTC
			r.arguments[2].rows, r.arguments[2].source = t.n, func(random *rand.Rand, rows, cols int) matrix {
				noise := positive(random, rows, cols)
				noise.data[0] *= float64(random.IntN(2))
				return noise
			}
		}
		return problem[T]{
			arguments: r.arguments[:7],
			destination: destined(func(p *gp.Prediction[T]) (*[]engine.Status, []field[T]) {
				return &p.Status, []field[T]{{"loo_mean", &p.LOOMean}, {"loo_variance", &p.LOOVariance}}
			}, func(ctx context.Context, e *engine.Engine[T], out *gp.Prediction[T], in []engine.Batch[T]) error {
				prior, data := asRegression(r, in)
				return gp.Regress(ctx, e, out, prior, data, engine.SharedMatrix[T](nil, 0, r.arguments[0].cols), gp.WithLeaveOneOut())
			}),
			define: func(in []matrix) []matrix {
				means, variances := zeros(t.n, 1), zeros(t.n, 1)
				for i := range t.n {
					without := append(slices.Clone(in), in[0].someRows([]int{i}))
					without[1] = in[1].scaled(1)
					without[1].data[i] = nan
					post := r.posterior(without)
					means.data[i], variances.data[i] = post.mean.data[0], post.cov.data[0]+in[2].data[i%in[2].rows]
				}
				return []matrix{means, variances}
			},
			spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
		}
	}
}
