package conformance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schur/schur/engine"
)

func fastPosteriors[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"logpdf", poseLogPDF[T]},
		{"marginal", poseMarginal[T]},
		{"condition", poseCondition[T]},
		{"predict", posePredict[T]},
		{"update", poseKalmanUpdate[T](false)},
		{"filter", poseFilter[T](false)},
		{"product", poseProduct[T]},
		{"quotient", poseQuotient[T]},
		{"emax", poseMax[T]},
		{"ei", poseImprovement[T]},
		{"gp", poseRegress[T](false)},
		{"gp-inducing", poseRegress[T](true)},
		{"gp-gradient", poseGradient[T]},
		{"emax-of-all", poseMaxOfAll[T]},
		{"max-density", poseMaxDensity[T]},
		{"knowledge-gradient", poseKnowledge[T]},
	}
}

// slowPosteriors take several stages or calls, and are only held to their definitions.
func slowPosteriors[T engine.Float]() []operation[T] {
	return []operation[T]{
		{"update-exact-sensor", poseKalmanUpdate[T](true)},
		{"filter-exact-sensor", poseFilter[T](true)},
		{"gp-fitted", poseFitted[T]},
		{"gp-log-ei", poseLogImprovement[T]},
		{"gp-emax", poseExpectedMax[T]},
		{"gp-leave-one-out", poseLeaveOneOut[T](false)},
		{"gp-leave-one-out-inducing", poseLeaveOneOut[T](true)},
	}
}

// posteriors checks the packages gaussian and gp. Their programs are long and their steps are
// covered elsewhere, so they take few sizes. A brief suite tries each operation once, at its
// smallest size, and with a stride in one precision only.
func (s *suite[T]) posteriors(t *testing.T) {
	fast, slow := fastPosteriors[T](), append(slowPosteriors[T](), adjoints[T]()...)
	few := s.Sizes[:1]
	if s.isBrief() {
		all := append(fast, slow...)
		slow = nil
		for i := int(s.element) % max(1, s.Stride); i < len(all); i += max(1, s.Stride) {
			slow = append(slow, all[i])
		}
	} else {
		thinned := *s
		thinned.Sizes = slices.DeleteFunc(slices.Clone(s.Sizes), func(n int) bool { return n > 129 })
		thinned.Stride = 2 * s.Stride
		thinned.operations(t, fast)
		few = slices.DeleteFunc(thinned.sizesFor(0), func(n int) bool { return n > 33 })
	}
	for _, op := range slow {
		s.sweep(t, op.name, few, func(t trial) { s.matchesDefinition(t, op.pose(t)) })
	}
	for _, op := range samplers[T]() {
		s.sweep(t, op.name, few, func(t trial) { s.drawsFromDistribution(t, op.pose(t)) })
	}
	s.models(t)
	s.series(t)
	s.sweep(t, "stray-gap", s.Sizes[:1], s.findsStrayGap)
}

// observations returns an argument with no gaps, the same in every member, or each member's
// own, and reports whether it may have any.
func (t trial) observations(name string, rows, cols int) (argument, bool) {
	holes := oneOf(0, 0, nan)
	kind, common := t.IntN(3), holes(t.Rand, rows, cols)
	from := func(r *rand.Rand, rows, cols int) matrix {
		return signed(r, rows, cols).plus([]matrix{zeros(rows, cols), common, holes(r, rows, cols)}[kind])
	}
	return argument{name: name, rows: rows, cols: cols, source: from, gappy: true}, kind > 0
}

// withGaps marks an argument whose entries may belong to gaps.
func (a argument) withGaps(gaps bool) argument {
	a.gappy = gaps
	return a
}

func zeros(rows, cols int) matrix { return matrix{rows, cols, make([]float64, rows*cols)} }

func upTo(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// seen lists the entries of y that are not NaN.
func seen(y matrix) []int {
	return slices.DeleteFunc(upTo(len(y.data)), func(i int) bool { return math.IsNaN(y.data[i]) })
}

func (m matrix) part(rows, cols []int) matrix {
	return tabulate(len(rows), len(cols), func(i, j int) float64 { return m.at(rows[i], cols[j]) })
}

func (m matrix) someRows(rows []int) matrix { return m.part(rows, upTo(m.cols)) }

// symmetrised removes the asymmetry that rounding left.
func (m matrix) symmetrised() matrix { return m.plus(m.t()).scaled(0.5) }

// orZeros returns m, or zeros if it is an absent argument.
func (m matrix) orZeros(rows int) matrix {
	if m.data == nil {
		return zeros(rows, 1)
	}
	return m
}

// A normal is a distribution, by the textbook.
type normal struct{ mean, cov matrix }

func (x normal) logDensity(y matrix) float64 {
	residual := y.minus(x.mean)
	weighted, logDet, _ := x.cov.solve(residual)
	return -(residual.t().times(weighted).data[0] + logDet + float64(y.rows)*math.Log(2*math.Pi)) / 2
}

func (x normal) marginal(indices []int) normal {
	return normal{x.mean.someRows(indices), x.cov.part(indices, indices)}
}

// conditioned is a normal after some readings.
type conditioned struct {
	normal
	logEvidence float64
	observed    int
	gain        matrix // with a column for each reading, observed or not
}

// given conditions x on those entries of y that are not NaN, where y has the distribution of
// and the covariance cross with x.
func (x normal) given(of normal, cross, y matrix) conditioned {
	observed := seen(y)
	of, cross = of.marginal(observed), cross.someRows(observed)
	gain := of.cov.inverseTimes(cross).t()
	post := conditioned{
		normal:      normal{x.mean.plus(gain.times(y.someRows(observed).minus(of.mean))), x.cov.minus(gain.times(cross)).symmetrised()},
		logEvidence: of.logDensity(y.someRows(observed)), observed: len(observed),
	}
	post.gain = gain.times(identity(y.rows).someRows(observed))
	return post
}

func (c conditioned) results() []matrix {
	return []matrix{c.mean, c.cov, scalar(c.logEvidence), scalar(float64(c.observed))}
}
