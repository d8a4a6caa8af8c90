package workload

import (
	"slices"

	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/testkit/loop"
)

// What the sizes leave open.
const (
	filterSteps = 32
	longSeries  = 200 // as in bench/peers/job.h
	drawsEach   = 4
)

var (
	scalars = []Size{{}}

	normal  = []operand{each("mean", n, 1, standard), each("cov", n, n, covariance)}
	sensors = []operand{each("h", m, n, unitRows), each("r", m, m, covariance)}
	// The second is the wider, so that the quotient is a Gaussian.
	twoNormals = []operand{
		each("mean1", n, 1, standard), each("cov1", n, n, covariance), each("mean2", n, 1, standard), each("cov2", n, n, definite(6)),
	}
)

// Regression is Bayesian linear regression on n readings, with m features and a standard normal prior.
var Regression = &Operation{
	Name: "regression", calls: "update", Sizes: []Size{{64, 4}, {1024, 32}}, Loop: loop.Regression,
	operands: []operand{
		each("r_diag", n, 1, variances), each("h", n, m, unitRows), each("y", n, 1, standard),
		shared("mean", m, 1, constant(0)), shared("cov", m, m, identity),
	},
}

var gaussians = []*Operation{
	{
		Name: "logpdf", Sizes: orders,
		operands: slices.Concat(normal, []operand{each("y", n, 1, standard)}),
	},
	{
		Name: "sample", Sizes: orders, indexed: true, values: setting("draws", drawsEach),
		operands: normal,
	},
	{
		Name: "marginal", values: keepingEveryOther, Sizes: orders,
		operands: normal,
	},
	{
		Name: "condition", Sizes: orders,
		operands: slices.Concat(normal, []operand{each("y", n, 1, everyOther)}),
	},
	{
		Name: "predict", Sizes: pairs,
		operands: slices.Concat(normal, sensors),
	},
	{
		Name: "update", Sizes: []Size{{4, 2}, {32, 16}}, Loop: loop.Update,
		operands: slices.Concat(normal, sensors, []operand{each("y", m, 1, standard)}),
	},
	Regression,
	{
		Name: "filter", Sizes: []Size{{4, 2}, {16, 8}},
		operands: slices.Concat(normal, sensors,
			[]operand{each("f", n, n, small), each("q", n, n, covariance), each("series", filterSteps, m, standard)}),
	},
	lastOfFilter("filter-last", covariance),
	lastOfFilter("filter-vague", vague),
	{
		Name: "product", Sizes: orders,
		operands: twoNormals,
	},
	{
		Name: "quotient", Sizes: orders,
		operands: twoNormals,
	},
	{
		Name: "emax", Sizes: scalars,
		operands: []operand{
			each("mean_a", 1, 1, standard), each("mean_b", 1, 1, standard), each("var_a", 1, 1, variances), each("var_b", 1, 1, variances),
		},
	},
	{
		Name: "ei", Sizes: scalars,
		operands: []operand{each("mean", 1, 1, standard), each("variance", 1, 1, variances), each("best", 1, 1, standard)},
	},
}

// lastOfFilter is a filter over a long series that keeps only its last step.
func lastOfFilter(name string, priorCov func(draw)) *Operation {
	return &Operation{
		Name: name, calls: "filter", values: setting("last", true), Sizes: []Size{{2, 1}, {4, 2}, {8, 4}}, Loop: loop.Filter,
		operands: slices.Concat([]operand{each("mean", n, 1, standard), each("cov", n, n, priorCov)}, sensors,
			[]operand{each("f", n, n, persistent), each("q", n, n, covariance), each("series", longSeries, m, standard)}),
	}
}

func keepingEveryOther(size Size) catalog.Values {
	var keep []int
	for i := 0; i < size.N; i += 2 {
		keep = append(keep, i)
	}
	return catalog.Values{"keep": keep}
}
