package conformance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// query asks a question of the regression, in one operation or of a fit that was kept.
func (t trial) query(r regression, question, results string) invocation {
	return r.invoke([]string{"gp-", "gp-fit process-"}[t.IntN(2)]+question, results)
}

// poseFitted fits, adds the same data once more, and predicts: that halves the noise.
func poseFitted[T engine.Float](t trial) problem[T] {
	r := t.anyRegression(t.coin())
	r.approximation = gp.DTC
	return problem[T]{
		arguments: r.arguments,
		via:       r.invoke("gp-fit process-add process-predict", "mean variance"),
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
		via:       t.query(r, "ei", "log_ei"),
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
	r.arguments[7].name = "a"
	rivals := r.arguments[7]
	rivals.name, rivals.source = "b", func(random *rand.Rand, rows, cols int) matrix {
		return r.arguments[7].source(random, rows, cols).plus(oneOf(1)(random, rows, cols))
	}
	return problem[T]{
		arguments: append(r.arguments, rivals),
		via:       t.query(r, "emax", "mean"),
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
			arguments: append(r.arguments[:7], dense("x_test", 0, r.arguments[0].cols, signed).withGaps(true)),
			via:       r.invoke("gp", "loo_mean loo_variance").with("loo", true),
			define: func(in []matrix) []matrix {
				means, variances := zeros(t.n, 1), zeros(t.n, 1)
				for i := range t.n {
					without := append(slices.Clone(in[:7]), in[0].someRows([]int{i}))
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
