package conformance

import (
	"math"

	"github.com/schur/schur/engine"
)

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
func normalPDF(x float64) float64 { return math.Exp(-x*x/2) / math.Sqrt(2*math.Pi) }

// improvement returns E max(X, 0) for X ~ N(mean, variance).
func improvement(mean, variance float64) float64 {
	s := math.Sqrt(variance)
	return mean*normalCDF(mean/s) + s*normalPDF(mean/s)
}

// greater returns Clark's mean and variance of the greater of two entries, and the chance that it is the first.
func (x normal) greater(i, j int) (mean, variance, chance float64) {
	a, b, va, vb := x.mean.data[i], x.mean.data[j], x.cov.at(i, i), x.cov.at(j, j)
	s := math.Sqrt(max(0, va+vb-2*x.cov.at(i, j)))
	p, q, bump := normalCDF((a-b)/s), normalCDF((b-a)/s), s*normalPDF((a-b)/s)
	mean = a*p + b*q + bump
	a, b = a-mean, b-mean // the second moment about zero would cancel
	return mean, (a*a+va)*p + (b*b+vb)*q + (a+b)*bump, p
}

// anyPair returns the arguments of two normal variables, and then the others.
func (t trial) anyPair(others ...argument) []argument {
	return append([]argument{
		dense("mean_a", 1, 1, uniform(-2, 2)), dense("mean_b", 1, 1, uniform(-2, 2)), dense("var_a", 1, 1, positive),
		dense("var_b", 1, 1, positive), dense("cov_ab", 1, 1, uniform(-0.4, 0.4)).onlyIf(t.coin()),
	}, others...)
}

func definePair(in []matrix) normal {
	cov := in[4].orZeros(1)
	return normal{matrix{2, 1, []float64{in[0].data[0], in[1].data[0]}}, joined(in[2], cov, cov, in[3])}
}

func poseMax[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: t.anyPair(),
		via:       invoke("emax", "mean variance p_a"),
		define: func(in []matrix) []matrix {
			mean, variance, chance := definePair(in).greater(0, 1)
			return []matrix{scalar(mean), scalar(variance), scalar(chance)}
		},
		spoil: negateLast(2), refusal: engine.NotPositiveDefinite,
	}
}

// poseMaxOfAll replaces each entry in turn by a normal with the moments of the greatest so far.
func poseMaxOfAll[T engine.Float](t trial) problem[T] {
	n := max(1, t.n)
	return problem[T]{
		arguments: []argument{dense("mean", n, 1, signed), triangular("cov", n, dominant)},
		via:       invoke("emax-of-all", "mean variance"),
		define: func(in []matrix) []matrix {
			x := normal{in[0].scaled(1), in[1].mirrored()}
			for i := 1; i < n; i++ {
				mean, variance, chance := x.greater(i-1, i)
				for j := i + 1; j < n; j++ {
					x.cov.set(i, j, chance*x.cov.at(i-1, j)+(1-chance)*x.cov.at(i, j))
				}
				x.mean.set(i, 0, mean)
				x.cov.set(i, i, variance)
			}
			return []matrix{scalar(x.mean.at(n-1, 0)), scalar(x.cov.at(n-1, n-1))}
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}

// poseMaxDensity adds, for each entry, its density times the chance that the other is then less.
func poseMaxDensity[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: t.anyPair(dense("at", max(1, t.n), 1, uniform(-3, 4))),
		via:       invoke("max-density", "density"),
		define: func(in []matrix) []matrix {
			x := definePair(in)
			return []matrix{tabulate(in[5].rows, 1, func(i, _ int) (density float64) {
				for k := range 2 {
					at, other := in[5].data[i], 1-k
					post := x.given(x.marginal([]int{k}), x.cov.someRows([]int{k}), scalar(at))
					density += math.Exp(post.logEvidence) * normalCDF((at-post.mean.data[other])/math.Sqrt(post.cov.at(other, other)))
				}
				return density
			})}
		},
		spoil: negateLast(2), refusal: engine.NotPositiveDefinite,
	}
}

// poseKnowledge uses that the posterior means are normal beforehand, with the covariance that a reading removes.
func poseKnowledge[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: t.anyPair(dense("noise", 1, 1, positive)),
		via:       invoke("knowledge-gradient", "of_a of_b of_both"),
		define: func(in []matrix) []matrix {
			x := definePair(in)
			worth := func(removed matrix) matrix {
				mean, _, _ := normal{x.mean, removed}.greater(0, 1)
				return scalar(mean - max(x.mean.data[0], x.mean.data[1]))
			}
			removedBy := func(k int) matrix {
				cross := x.cov.someRows([]int{k})
				return cross.t().gram().scaled(1 / (x.cov.at(k, k) + in[5].data[0]))
			}
			return []matrix{worth(removedBy(0)), worth(removedBy(1)), worth(x.cov)}
		},
		spoil: negateLast(5), refusal: engine.NotPositiveDefinite,
	}
}

func poseImprovement[T engine.Float](t trial) problem[T] {
	t.n = 1
	return problem[T]{
		arguments: []argument{dense("mean", t.n, 1, signed), dense("variance", t.n, 1, uniform(1, 2)), dense("best", 1, 1, uniform(-0.5, 0.5))},
		via:       invoke("ei", "ei log_ei"),
		define: func(in []matrix) []matrix {
			ei := tabulate(t.n, 1, func(i, _ int) float64 { return improvement(in[0].data[i]-in[2].data[0], in[1].data[i]) })
			return []matrix{ei, tabulate(t.n, 1, func(i, _ int) float64 { return math.Log(ei.data[i]) })}
		},
		spoil: negateLast(1), refusal: engine.NotPositiveDefinite,
	}
}
