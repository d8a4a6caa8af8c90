package conformance

import (
	"math/rand/v2"
	"slices"

	"github.com/schur/schur/engine"
)

func (t trial) path() string { return engine.Path(t.IntN(3)).String() }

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

func poseLogPDF[T engine.Float](t trial) problem[T] {
	x, path := t.anyForm(3), t.path()
	y, gaps := t.observations("y", t.n, 1)
	for k := range x {
		x[k].gappy = gaps
	}
	return problem[T]{
		arguments: append(x, y),
		via:       invoke("logpdf", "logpdf observed").with("path", path),
		define: func(in []matrix) []matrix {
			prior := x.define(in)
			return prior.given(prior, prior.cov, in[5]).results()[2:]
		},
	}
}

func poseMarginal[T engine.Float](t trial) problem[T] {
	t.n = max(1, t.n)
	keep := t.Perm(t.n)[:(t.n+1)/2]
	return problem[T]{
		arguments: []argument{dense("mean", t.n, 1, signed).withGaps(true), triangular("cov", t.n, dominant).withGaps(true)},
		via:       invoke("marginal", "mean cov").with("keep", keep),
		define: func(in []matrix) []matrix {
			kept := normal{in[0], in[1].mirrored()}.marginal(keep)
			return []matrix{kept.mean, kept.cov}
		},
	}
}

func poseCondition[T engine.Float](t trial) problem[T] {
	x := t.anyForm(2)
	order, listed := t.Perm(t.n), t.n
	byIndex, via := x[1].source != nil && t.coin() && t.n > 1, invoke("condition", "mean cov log_evidence observed")
	if byIndex {
		listed = t.n / 2
		via = invoke("condition-on", "mean cov log_evidence observed").with("on", order[:listed])
	} else {
		order = upTo(t.n)
	}
	y, gaps := t.observations("y", listed, 1)
	x[0].gappy, x[1].gappy = gaps && byIndex, gaps && byIndex
	return problem[T]{
		arguments: append(x, y),
		via:       via,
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
	return poseTwo[T](t, "product", dominant, func(first, second normal) (normal, float64) {
		post := first.given(normal{first.mean, first.cov.plus(second.cov)}, first.cov, second.mean)
		return post.normal, post.logEvidence
	})
}

func poseQuotient[T engine.Float](t trial) problem[T] {
	wider := func(r *rand.Rand, n, _ int) matrix { return dominant(r, n, n).plus(identity(n).scaled(4)) }
	return poseTwo[T](t, "quotient", wider, func(first, second normal) (normal, float64) {
		one := identity(t.n)
		cov := first.cov.inverseTimes(one).minus(second.cov.inverseTimes(one)).inverseTimes(one).symmetrised()
		x := normal{cov.times(first.cov.inverseTimes(first.mean).minus(second.cov.inverseTimes(second.mean))), cov}
		return x, first.logDensity(x.mean) - second.logDensity(x.mean) - x.logDensity(x.mean)
	})
}

func poseTwo[T engine.Float](t trial, name string, secondCov source, define func(first, second normal) (normal, float64)) problem[T] {
	return problem[T]{
		arguments: []argument{
			dense("mean1", t.n, 1, signed), triangular("cov1", t.n, dominant), dense("mean2", t.n, 1, signed), triangular("cov2", t.n, secondCov),
		},
		via: invoke(name, "mean cov log_z"),
		define: func(in []matrix) []matrix {
			x, logZ := define(normal{in[0], in[1].mirrored()}, normal{in[2], in[3].mirrored()})
			return []matrix{x.mean, x.cov, scalar(logZ)}
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}
