package conformance

import (
	"math"
	"slices"
	"strings"

	"github.com/schur/schur/engine"
)

// adjoints lists the operations that give derivatives, but for the filter's and gp-gradient.
func adjoints[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"solve-adjoint", poseSolveAdjoint[T]},
		{"cholesky-adjoint", poseCholeskyAdjoint[T]},
		{"woodbury-adjoint", poseWoodburyAdjoint[T]},
		{"logpdf-gradient", poseDensityGradient[T]},
		{"gp-adjoint", poseProcessAdjoint[T]},
	}
}

// derivatives names the result for each argument that is given.
func derivatives(arguments []argument) string {
	var names []string
	for _, a := range arguments {
		if a.source != nil {
			names = append(names, "grad_"+a.name)
		}
	}
	return strings.Join(names, " ")
}

// ofThoseGiven keeps the derivatives by those. That by one number which stands for a whole column is the column's sum.
func ofThoseGiven(arguments []argument, all ...matrix) (kept []matrix) {
	for k, a := range arguments {
		if a.source != nil && a.rows == 1 && all[k].rows != 1 {
			kept = append(kept, tabulate(1, all[k].rows, func(_, _ int) float64 { return 1 }).times(all[k]))
		} else if a.source != nil {
			kept = append(kept, all[k])
		}
	}
	return kept
}

func (m matrix) diagonal() matrix {
	return tabulate(m.rows, 1, func(i, _ int) float64 { return m.at(i, i) })
}

func (t trial) logDetBar() argument { return dense("logdet_bar", 1, 1, signed).onlyIf(t.IntN(4) > 0) }

func (t trial) solution() []argument {
	k := t.other(4)
	return []argument{dense("x", t.n, k, small), dense("x_bar", t.n, k, signed), t.logDetBar()}
}

// throughSolve takes M and the arguments of a solution, and returns the derivatives by M and by the right side.
func throughSolve(m matrix, in []matrix) (mBar, yBar matrix) {
	inverse := m.t().inverseTimes(identity(m.rows))
	yBar = inverse.times(in[1])
	return inverse.scaled(in[2].orZeros(1).data[0]).minus(yBar.times(in[0].t())), yBar
}

func poseSolveAdjoint[T engine.Float](t trial) problem[T] {
	a, general := triangular("a", t.n, dominant), t.coin()
	if general {
		a = dense("a", t.n, t.n, shuffled)
	}
	return problem[T]{
		arguments: append([]argument{a}, t.solution()...),
		via:       invoke("solve-adjoint", "grad_a grad_rhs").with("general", general),
		define: func(in []matrix) []matrix {
			if general {
				aBar, yBar := throughSolve(in[0], in[1:])
				return []matrix{aBar, yBar}
			}
			aBar, yBar := throughSolve(in[0].mirrored(), in[1:])
			return []matrix{aBar.symmetrised(), yBar}
		},
	}
}

// poseCholeskyAdjoint transposes dL = L·Φ(L⁻¹·dA·L⁻ᵀ), where Φ keeps the lower triangle and half of the diagonal.
func poseCholeskyAdjoint[T engine.Float](t trial) problem[T] {
	return problem[T]{
		arguments: []argument{triangular("l", t.n, dominant), triangular("l_bar", t.n, signed), t.logDetBar()},
		via:       invoke("cholesky-adjoint", "grad_a"),
		define: func(in []matrix) []matrix {
			l := in[0].zeroAbove()
			inverse, p := l.inverseTimes(identity(l.rows)), l.t().times(in[1].zeroAbove())
			phi := p.zeroAbove().minus(diagonal(p.rows, p.diagonal()).scaled(0.5))
			byLogDet := inverse.t().gram().scaled(in[2].orZeros(1).data[0])
			return []matrix{inverse.t().times(phi).times(inverse).plus(byLogDet).symmetrised()}
		},
		spoil: func(in []matrix) { zeroLastRows(in[0]) }, refusal: engine.NotPositiveDefinite,
	}
}

func poseWoodburyAdjoint[T engine.Float](t trial) problem[T] {
	sum := []func(trial) problem[T]{poseCovariance[T], poseLowRankSum[T]}[t.IntN(2)](t)
	operands := sum.arguments[:argY:argY]
	return problem[T]{
		arguments: append(operands, t.solution()...),
		via:       invoke("woodbury-adjoint", derivatives(operands)+" grad_rhs").with("path", sum.via.values["path"]),
		define: func(in []matrix) []matrix {
			u, w, v := lowRankFactors(in)
			mBar, yBar := throughSolve(lowRankSum(in), in[argY:])
			uBar, vBar := mBar.times(v).times(w.t()), mBar.t().times(u).times(w)
			if operands[argV].source == nil {
				uBar = uBar.plus(vBar)
			}
			return append(ofThoseGiven(operands, mBar.diagonal(), mBar, uBar, u.t().times(mBar).times(v), vBar), yBar)
		},
	}
}

// slopes returns the derivatives by the mean and by the covariance of the log density of y's observed entries.
func (x normal) slopes(y matrix) (byMean, byCov matrix) {
	observed := seen(y)
	pick, part := identity(y.rows).someRows(observed), x.marginal(observed)
	inverse := pick.t().times(part.cov.inverseTimes(pick))
	byMean = pick.t().times(part.cov.inverseTimes(y.someRows(observed).minus(part.mean)))
	return byMean, byMean.gram().minus(inverse).scaled(0.5).symmetrised()
}

func poseDensityGradient[T engine.Float](t trial) problem[T] {
	p := poseLogPDF[T](t)
	x, density := form(p.arguments[:5]), p.define
	p.via = invoke("logpdf", "logpdf observed "+derivatives(p.arguments)).with("gradient", true).with("path", p.via.values["path"])
	p.define = func(in []matrix) []matrix {
		prior := x.define(in)
		byMean, g := prior.slopes(in[5])
		byPrecision, byU := prior.cov.times(g).times(prior.cov).scaled(-1).symmetrised(), g.times(in[4].orZeros(g.rows)).scaled(2)
		return append(density(in), ofThoseGiven(p.arguments, byMean, g, byPrecision, g.diagonal(), byU, byMean.scaled(-1))...)
	}
	return p
}

func poseProcessAdjoint[T engine.Float](t trial) problem[T] {
	r := t.anyRegression(false)
	operands := r.arguments[:6]
	return problem[T]{
		arguments: r.arguments[:7],
		via:       r.invoke("gp-adjoint", "log_evidence "+derivatives(operands)),
		define: func(in []matrix) []matrix {
			x, variance, inLogarithms := in[0], in[4].data[0], r.slopes(in)
			byMean, g := r.prior(in, x, r.covariance(in, x, x).plus(diagonal(x.rows, in[2]))).slopes(in[1])
			lengthscale := func(k int) float64 { return in[3].data[k%in[3].rows] }
			byX := zeros(x.rows, x.cols)
			for at, weight := range g.data {
				i, j := at/x.rows, at%x.rows
				parts := tabulate(1, x.cols, func(_, k int) float64 { return (x.at(i, k) - x.at(j, k)) / lengthscale(k) })
				for k, part := range parts.data {
					byX.row(i)[k] -= 2 * weight * variance * r.steepness(math.Sqrt(parts.gram().data[0])) * part / lengthscale(k)
				}
			}
			byLengthscale := tabulate(in[3].rows, 1, func(k, _ int) float64 { return inLogarithms[1].data[k] / lengthscale(k) })
			all := ofThoseGiven(operands, byX, byMean.scaled(-1), g.diagonal(), byLengthscale, inLogarithms[2].scaled(1/variance), byMean)
			return slices.Insert(all, 0, inLogarithms[0])
		},
		spoil: negateLast(4), refusal: engine.NotPositiveDefinite,
	}
}
