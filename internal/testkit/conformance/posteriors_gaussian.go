package conformance

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/program"
)

func intoPosterior[T engine.Float](withGain bool, call caller[T, gaussian.Posterior[T]]) func() destination[T] {
	return destined(func(p *gaussian.Posterior[T]) (*[]engine.Status, []field[T]) {
		fields := []field[T]{{"mean", &p.Mean}, {"cov", &p.Cov}, {"log_evidence", &p.LogEvidence}, {"observed", &p.Observed}}
		if withGain {
			fields = append(fields, field[T]{"gain", &p.Gain})
		}
		return &p.Status, fields
	}, call)
}

func (t trial) path() engine.Option { return engine.WithPath(engine.Path(t.IntN(3))) }

// A form is the arguments mean, cov, precision, z_diag and u, of which one way is present.
type form []argument

// anyForm picks among the first ways to give a covariance.
func (t trial) anyForm(ways int) form {
	n, way := t.n, t.IntN(ways)
	return form{
		dense("mean", n, 1, signed), triangular("cov", n, dominant).onlyIf(way == 0), triangular("precision", n, dominant).onlyIf(way == 1),
		dense("z_diag", []int{1, n}[t.IntN(2)], 1, positive).onlyIf(way == 2), dense("u", n, t.other(1), small).onlyIf(way == 2),
	}
}

func (f form) define(in []matrix) normal {
	n := in[0].rows
	switch {
	case f[1].source != nil:
		return normal{in[0], in[1].mirrored()}
	case f[2].source != nil:
		return normal{in[0], in[2].mirrored().inverseTimes(identity(n)).symmetrised()}
	}
	return normal{in[0], diagonal(n, in[3]).plus(in[4].gram())}
}

func asNormal[T engine.Float](in []engine.Batch[T]) gaussian.Normal[T] {
	return gaussian.Normal[T]{Mean: in[0], Cov: in[1], Precision: in[2], ZDiag: in[3], U: in[4]}
}

func poseLogPDF[T engine.Float](t trial) problem[T] {
	x, path := t.anyForm(3), t.path()
	y, gaps := t.observations("y", t.n, 1)
	for k := range x {
		x[k].gappy = gaps
	}
	return problem[T]{
		arguments: append(x, y),
		destination: destined(func(d *gaussian.Density[T]) (*[]engine.Status, []field[T]) {
			return &d.Status, []field[T]{{"logpdf", &d.LogPDF}, {"observed", &d.Observed}}
		}, func(ctx context.Context, e *engine.Engine[T], out *gaussian.Density[T], in []engine.Batch[T]) error {
			return gaussian.LogPDF(ctx, e, out, asNormal(in), in[5], path)
		}),
		define: func(in []matrix) []matrix {
			prior := x.define(in)
			return prior.given(prior, prior.cov, in[5]).results()[2:]
		},
	}
}

func intoPrediction[T engine.Float](withCross bool, call caller[T, gaussian.Prediction[T]]) func() destination[T] {
	return destined(func(p *gaussian.Prediction[T]) (*[]engine.Status, []field[T]) {
		fields := []field[T]{{"mean", &p.Mean}, {"cov", &p.Cov}}
		if withCross {
			fields = append(fields, field[T]{"cross", &p.Cross})
		}
		return &p.Status, fields
	}, call)
}

func poseMarginal[T engine.Float](t trial) problem[T] {
	keep := t.Perm(t.n)[:(t.n+1)/2]
	return problem[T]{
		arguments: []argument{dense("mean", t.n, 1, signed).withGaps(true), triangular("cov", t.n, dominant).withGaps(true)},
		destination: intoPrediction(false, func(ctx context.Context, e *engine.Engine[T], out *gaussian.Prediction[T], in []engine.Batch[T]) error {
			return gaussian.Marginal(ctx, e, out, gaussian.Normal[T]{Mean: in[0], Cov: in[1]}, keep)
		}),
		define: func(in []matrix) []matrix {
			kept := normal{in[0], in[1].mirrored()}.marginal(keep)
			return []matrix{kept.mean, kept.cov}
		},
	}
}

func poseCondition[T engine.Float](t trial) problem[T] {
	x := t.anyForm(2)
	order, listed := t.Perm(t.n), t.n
	byIndex := x[1].source != nil && t.coin()
	if byIndex {
		listed = t.n / 2
	} else {
		order = upTo(t.n)
	}
	y, gaps := t.observations("y", listed, 1)
	x[0].gappy, x[1].gappy = gaps && byIndex, gaps && byIndex
	return problem[T]{
		arguments: append(x, y),
		destination: intoPosterior(false, func(ctx context.Context, e *engine.Engine[T], out *gaussian.Posterior[T], in []engine.Batch[T]) error {
			if byIndex {
				return gaussian.ConditionOn(ctx, e, out, asNormal(in), order[:listed], in[5])
			}
			return gaussian.Condition(ctx, e, out, asNormal(in), in[5])
		}),
		define: func(in []matrix) []matrix {
			prior := x.define(in)
			post := prior.given(prior.marginal(order[:listed]), prior.cov.someRows(order[:listed]), in[5])
			if byIndex {
				post.normal = post.marginal(slices.Sorted(slices.Values(order[listed:])))
			}
			return post.results()
		},
	}
}

func poseProduct[T engine.Float](t trial) problem[T] {
	return poseTwo(t, gaussian.Product[T], dominant, func(first, second normal) (normal, float64) {
		post := first.given(normal{first.mean, first.cov.plus(second.cov)}, first.cov, second.mean)
		return post.normal, post.logEvidence
	})
}

func poseQuotient[T engine.Float](t trial) problem[T] {
	wider := func(r *rand.Rand, n, _ int) matrix { return dominant(r, n, n).plus(identity(n).scaled(4)) }
	return poseTwo(t, gaussian.Quotient[T], wider, func(first, second normal) (normal, float64) {
		one := identity(t.n)
		cov := first.cov.inverseTimes(one).minus(second.cov.inverseTimes(one)).inverseTimes(one).symmetrised()
		x := normal{cov.times(first.cov.inverseTimes(first.mean).minus(second.cov.inverseTimes(second.mean))), cov}
		return x, first.logDensity(x.mean) - second.logDensity(x.mean) - x.logDensity(x.mean)
	})
}

type combination[T engine.Float] func(context.Context, *engine.Engine[T], *gaussian.Scaled[T], gaussian.Normal[T], gaussian.Normal[T], ...engine.Option) error

func poseTwo[T engine.Float](t trial, combine combination[T], secondCov source, define func(first, second normal) (normal, float64)) problem[T] {
	return problem[T]{
		arguments: []argument{
			dense("mean1", t.n, 1, signed), triangular("cov1", t.n, dominant), dense("mean2", t.n, 1, signed), triangular("cov2", t.n, secondCov),
		},
		destination: destined(func(s *gaussian.Scaled[T]) (*[]engine.Status, []field[T]) {
			return &s.Status, []field[T]{{"mean", &s.Mean}, {"cov", &s.Cov}, {"log_z", &s.LogZ}}
		}, func(ctx context.Context, e *engine.Engine[T], out *gaussian.Scaled[T], in []engine.Batch[T]) error {
			return combine(ctx, e, out, gaussian.Normal[T]{Mean: in[0], Cov: in[1]}, gaussian.Normal[T]{Mean: in[2], Cov: in[3]})
		}),
		define: func(in []matrix) []matrix {
			x, logZ := define(normal{in[0], in[1].mirrored()}, normal{in[2], in[3].mirrored()})
			return []matrix{x.mean, x.cov, scalar(logZ)}
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}

// samplesGaussians includes a covariance that is zero in its first row, which takes the pivoted factorization.
func (s *suite[T]) samplesGaussians(t trial) {
	n, draws, seed := t.n, 2*t.n+8, t.Uint64()
	singular := func(r *rand.Rand, n, _ int) matrix {
		m := dominant(r, n, n).t()
		clear(m.row(0))
		return m.t()
	}
	for _, x := range []form{t.anyForm(2), append(form{dense("mean", n, 1, signed), triangular("cov", n, singular)}, make(form, 3)...)} {
		w := problem[T]{arguments: x}.draw(t, t.count(n*draws), 0)
		var out gaussian.Draws[T]
		require.NoError(t, gaussian.Sample(t.Context(), s.engine, &out, asNormal(w.batches(t)), draws, seed))
		for member, in := range w.members {
			s.requireDrawnFrom(t, x.define(in), memberOf(out.X, member), seed, member)
		}
	}
}

// requireDrawnFrom recovers, from draws that are μ + Aε for known ε, a root A of the covariance.
func (s *suite[T]) requireDrawnFrom(t trial, want normal, got matrix, seed uint64, member int) {
	draws, n := got.rows, want.mean.rows
	noise := tabulate(draws, n, func(i, j int) float64 { return program.Draw(seed, member, 0, i*n+j) })
	centred := tabulate(draws, n, func(i, j int) float64 { return got.at(i, j) - want.mean.data[j] })
	root := noise.t().gram().inverseTimes(noise.t().times(centred)).t()
	require.Empty(t, departure(noise.times(root.t()), centred, s.tolerance(n)*centred.largest()), "member %d", member)
	require.Empty(t, departure(root.gram(), want.cov, s.tolerance(n)*2), "member %d", member)
}
