package conformance

import (
	"math"
	"math/rand/v2"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// A regression is the arguments x, y, noise, lengthscale, variance, prior_mean, inducing and x_test.
type regression struct {
	arguments     []argument
	kernel        gp.Kernel
	approximation gp.Approximation
}

// alongLine spreads points evenly over a length of their first coordinate, so that few are close.
func alongLine(length float64) source {
	return func(r *rand.Rand, rows, cols int) matrix {
		m := signed(r, rows, cols).scaled(0.3)
		for i := range rows {
			m.row(i)[0] += length * float64(i) / float64(rows)
		}
		return m
	}
}

func (t trial) anyRegression(sparse bool) regression {
	n, d, m, length := t.n, 1+t.IntN(3), 1+t.n/3, float64(t.n)
	y, gaps := t.observations("y", n, 1)
	return regression{
		arguments: []argument{
			dense("x", n, d, alongLine(length)).withGaps(gaps), y, dense("noise", []int{1, n}[t.IntN(2)], 1, positive).withGaps(gaps),
			dense("lengthscale", []int{1, d}[t.IntN(2)], 1, uniform(0.6, 1)), dense("variance", 1, 1, positive),
			dense("prior_mean", 1, 1, signed).onlyIf(t.coin()), dense("inducing", m, d, alongLine(3*float64(m))).onlyIf(sparse),
			dense("x_test", t.other(4), d, alongLine(length)),
		},
		kernel: gp.Kernel(t.IntN(4)), approximation: gp.Approximation(t.IntN(3)),
	}
}

// invoke is for operations that take the regression's kernel.
func (r regression) invoke(chain, results string) invocation {
	v := invoke(chain, results).with("kernel", [...]string{gp.RBF: "rbf", gp.Matern12: "matern12", gp.Matern32: "matern32", gp.Matern52: "matern52"}[r.kernel])
	if r.sparse() {
		return v.with("approx", [...]string{gp.VFE: "vfe", gp.DTC: "dtc", gp.FITC: "fitc"}[r.approximation])
	}
	return v
}

func (r regression) sparse() bool { return r.arguments[6].source != nil }

// profile returns the kernel as a function of the scaled distance.
func (r regression) profile(distance float64) float64 {
	switch r.kernel {
	case gp.RBF:
		return math.Exp(-distance * distance / 2)
	case gp.Matern12:
		return math.Exp(-distance)
	case gp.Matern32:
		return (1 + math.Sqrt(3)*distance) * math.Exp(-math.Sqrt(3)*distance)
	}
	return (1 + math.Sqrt(5)*distance + 5*distance*distance/3) * math.Exp(-math.Sqrt(5)*distance)
}

func (r regression) covariance(in []matrix, a, b matrix) matrix {
	return tabulate(a.rows, b.rows, func(i, j int) float64 {
		distance := 0.0
		for k := range a.cols {
			distance = math.Hypot(distance, (a.at(i, k)-b.at(j, k))/in[3].data[k%in[3].rows])
		}
		return in[4].data[0] * r.profile(distance)
	})
}

// modelled returns the covariance, or Q in its place if there are inducing points.
func (r regression) modelled(in []matrix, a, b matrix) matrix {
	if !r.sparse() {
		return r.covariance(in, a, b)
	}
	return r.covariance(in, a, in[6]).times(r.covariance(in, in[6], in[6]).inverseTimes(r.covariance(in, in[6], b)))
}

func (r regression) prior(in []matrix, x, cov matrix) normal {
	return normal{tabulate(x.rows, 1, func(_, _ int) float64 { return in[5].orZeros(1).data[0] }), cov}
}

func (r regression) posterior(in []matrix) conditioned {
	x, y, test := in[0], in[1], in[7]
	cov, noise, penalty := r.modelled(in, x, x), diagonal(x.rows, in[2]), 0.0
	for _, i := range seen(y) {
		switch lost := in[4].data[0] - cov.at(i, i); {
		case r.sparse() && r.approximation == gp.FITC:
			noise.set(i, i, noise.at(i, i)+lost)
		case r.sparse() && r.approximation == gp.VFE:
			penalty += lost / noise.at(i, i) / 2
		}
	}
	post := r.prior(in, test, r.covariance(in, test, test)).given(r.prior(in, x, cov.plus(noise)), r.modelled(in, x, test), y)
	post.logEvidence -= penalty
	return post
}

// define returns the means, the variances, the evidence, the count and the covariance.
func (r regression) define(in []matrix) []matrix {
	post := r.posterior(in)
	results := post.results()
	results[1] = tabulate(post.cov.rows, 1, func(i, _ int) float64 { return post.cov.at(i, i) })
	return append(results, post.cov)
}

func poseRegress[T engine.Float](sparse bool) func(trial) problem[T] {
	return func(t trial) problem[T] {
		r := t.anyRegression(sparse)
		via := r.invoke("gp", "mean variance log_evidence observed")
		if t.coin() {
			via = r.invoke("gp", "mean variance log_evidence observed cov").with("full-cov", true)
		}
		return problem[T]{
			arguments: r.arguments,
			via:       via,
			define:    func(in []matrix) []matrix { return r.define(in)[:len(via.results)] },
			spoil:     negateLast(4), refusal: engine.NotPositiveDefinite,
		}
	}
}

// steepness returns −profile′(distance)/distance.
func (r regression) steepness(distance float64) float64 {
	switch {
	case distance == 0 || r.kernel == gp.RBF:
		return r.profile(distance)
	case r.kernel == gp.Matern12:
		return math.Exp(-distance) / distance
	case r.kernel == gp.Matern32:
		return 3 * math.Exp(-math.Sqrt(3)*distance)
	}
	return 5 * (1 + math.Sqrt(5)*distance) * math.Exp(-math.Sqrt(5)*distance) / 3
}

// slopes returns the evidence, and ½ tr((ααᵀ − K⁻¹)·∂K) for each logarithm.
func (r regression) slopes(in []matrix) []matrix {
	observed := seen(in[1])
	x, y, noise := in[0].someRows(observed), in[1].someRows(observed), diagonal(in[0].rows, in[2]).part(observed, observed)
	signal := r.covariance(in, x, x)
	readings := r.prior(in, x, signal.plus(noise))
	g := readings.cov.inverseTimes(y.minus(readings.mean)).gram().minus(readings.cov.inverseTimes(identity(x.rows)))
	byLengthscale, byVariance, byNoise := zeros(in[3].rows, 1), 0.0, 0.0
	for at, weight := range g.data {
		byVariance, byNoise = byVariance+weight*signal.data[at]/2, byNoise+weight*noise.data[at]/2
		parts := tabulate(1, x.cols, func(_, k int) float64 { return (x.at(at/x.rows, k) - x.at(at%x.rows, k)) / in[3].data[k%in[3].rows] })
		for k, part := range parts.data {
			byLengthscale.data[k%in[3].rows] += weight * in[4].data[0] * r.steepness(math.Sqrt(parts.gram().data[0])) * part * part / 2
		}
	}
	return []matrix{scalar(readings.logDensity(y)), byLengthscale, scalar(byVariance), scalar(byNoise)}
}

func poseGradient[T engine.Float](t trial) problem[T] {
	r := t.anyRegression(false)
	return problem[T]{
		arguments: r.arguments[:7],
		via:       r.invoke("gp-gradient", "log_evidence grad_log_lengthscale grad_log_variance grad_log_noise"),
		define:    r.slopes,
		spoil:     negateLast(4), refusal: engine.NotPositiveDefinite,
	}
}
