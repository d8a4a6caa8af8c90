package workload

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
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
	twoNormals = slices.Concat(normal, []operand{each("mean2", n, 1, standard), each("cov2", n, n, definite(6))})
)

// Regression is Bayesian linear regression on n readings, with m features and a standard normal prior.
var Regression = &Operation{
	Name: "regression", Sizes: []Size{{64, 4}, {1024, 32}}, Loop: loop.Regression,
	operands: []operand{
		each("r_diag", n, 1, variances), each("h", n, m, unitRows), each("y", n, 1, standard),
		shared("mean", m, 1, constant(0)), shared("cov", m, m, identity),
	},
	float64: update[float64], float32: update[float32],
}

var gaussians = []*Operation{
	{
		Name: "logpdf", Sizes: orders,
		operands: slices.Concat(normal, []operand{each("y", n, 1, standard)}),
		float64:  logPDF[float64], float32: logPDF[float32],
	},
	{
		Name: "sample", Sizes: orders, indexed: true,
		operands: normal,
		float64:  sample[float64], float32: sample[float32],
	},
	{
		Name: "marginal", Sizes: orders,
		operands: normal,
		float64:  marginal[float64], float32: marginal[float32],
	},
	{
		Name: "condition", Sizes: orders,
		operands: slices.Concat(normal, []operand{each("y", n, 1, everyOther)}),
		float64:  condition[float64], float32: condition[float32],
	},
	{
		Name: "predict", Sizes: pairs,
		operands: slices.Concat(normal, sensors),
		float64:  predict[float64], float32: predict[float32],
	},
	{
		Name: "update", Sizes: []Size{{4, 2}, {32, 16}}, Loop: loop.Update,
		operands: slices.Concat(normal, sensors, []operand{each("y", m, 1, standard)}),
		float64:  update[float64], float32: update[float32],
	},
	Regression,
	{
		Name: "filter", Sizes: []Size{{4, 2}, {16, 8}},
		operands: slices.Concat(normal, sensors,
			[]operand{each("f", n, n, small), each("q", n, n, covariance), each("series", filterSteps, m, standard)}),
		float64: filter[float64](), float32: filter[float32](),
	},
	lastOfFilter("filter-last", covariance),
	lastOfFilter("filter-vague", vague),
	{
		Name: "product", Sizes: orders,
		operands: twoNormals,
		float64:  combining(gaussian.Product[float64]), float32: combining(gaussian.Product[float32]),
	},
	{
		Name: "quotient", Sizes: orders,
		operands: twoNormals,
		float64:  combining(gaussian.Quotient[float64]), float32: combining(gaussian.Quotient[float32]),
	},
	{
		Name: "emax", Sizes: scalars,
		operands: []operand{
			each("mean_a", 1, 1, standard), each("mean_b", 1, 1, standard), each("var_a", 1, 1, variances), each("var_b", 1, 1, variances),
		},
		float64: expectedMax[float64], float32: expectedMax[float32],
	},
	{
		Name: "ei", Sizes: scalars,
		operands: []operand{each("mean", 1, 1, standard), each("variance", 1, 1, variances), each("best", 1, 1, standard)},
		float64:  improvement[float64], float32: improvement[float32],
	},
}

// lastOfFilter is a filter over a long series that keeps only its last step.
func lastOfFilter(name string, priorCov func(draw)) *Operation {
	return &Operation{
		Name: name, Sizes: []Size{{2, 1}, {4, 2}, {8, 4}}, Loop: loop.Filter,
		operands: slices.Concat([]operand{each("mean", n, 1, standard), each("cov", n, n, priorCov)}, sensors,
			[]operand{each("f", n, n, persistent), each("q", n, n, covariance), each("series", longSeries, m, standard)}),
		float64: filter[float64](gaussian.WithLastOnly()), float32: filter[float32](gaussian.WithLastOnly()),
	}
}

func (c *call[T]) normal() gaussian.Normal[T] {
	return gaussian.Normal[T]{Mean: c.in["mean"], Cov: c.in["cov"]}
}

func (c *call[T]) sensors() gaussian.Linear[T] {
	return gaussian.Linear[T]{H: c.in["h"], R: c.in["r"], RDiag: c.in["r_diag"]}
}

func (c *call[T]) givesNormal(out *gaussian.Normal[T]) {
	c.gives("mean", &out.Mean)
	c.gives("cov", &out.Cov)
}

func (c *call[T]) posterior() *gaussian.Posterior[T] {
	out := new(gaussian.Posterior[T])
	c.givesNormal(&out.Normal)
	c.gives("log_evidence", &out.LogEvidence)
	c.taken = &out.Path
	return out
}

func (c *call[T]) prediction() *gaussian.Prediction[T] {
	out := new(gaussian.Prediction[T])
	c.givesNormal(&out.Normal)
	return out
}

func logPDF[T engine.Float](c *call[T]) func(context.Context) error {
	out, x, y := new(gaussian.Density[T]), c.normal(), c.in["y"]
	c.gives("logpdf", &out.LogPDF)
	return func(ctx context.Context) error { return gaussian.LogPDF(ctx, c.Engine, out, x, y) }
}

func sample[T engine.Float](c *call[T]) func(context.Context) error {
	const seed = 1
	out, x := new(gaussian.Draws[T]), c.normal()
	c.gives("draws", &out.X)
	return func(ctx context.Context) error { return gaussian.Sample(ctx, c.Engine, out, x, drawsEach, seed) }
}

func marginal[T engine.Float](c *call[T]) func(context.Context) error {
	out, x := c.prediction(), c.normal()
	var keep []int
	for i := 0; i < c.problem.N; i += 2 {
		keep = append(keep, i)
	}
	return func(ctx context.Context) error { return gaussian.Marginal(ctx, c.Engine, out, x, keep) }
}

func condition[T engine.Float](c *call[T]) func(context.Context) error {
	out, x, y := c.posterior(), c.normal(), c.in["y"]
	return func(ctx context.Context) error { return gaussian.Condition(ctx, c.Engine, out, x, y) }
}

func predict[T engine.Float](c *call[T]) func(context.Context) error {
	out, x, model := c.prediction(), c.normal(), c.sensors()
	return func(ctx context.Context) error { return gaussian.Predict(ctx, c.Engine, out, x, model) }
}

func update[T engine.Float](c *call[T]) func(context.Context) error {
	out, prior, model, y := c.posterior(), c.normal(), c.sensors(), c.in["y"]
	return func(ctx context.Context) error { return gaussian.Update(ctx, c.Engine, out, prior, model, y, c.path) }
}

func filter[T engine.Float](options ...engine.Option) binder[T] {
	return func(c *call[T]) func(context.Context) error {
		out, prior, series := c.posterior(), c.normal(), c.in["series"]
		model := gaussian.StateSpace[T]{F: c.in["f"], Q: c.in["q"], Sensors: c.sensors()}
		return func(ctx context.Context) error {
			return gaussian.Filter(ctx, c.Engine, out, prior, model, series, options...)
		}
	}
}

type combination[T engine.Float] func(context.Context, *engine.Engine[T], *gaussian.Scaled[T], gaussian.Normal[T], gaussian.Normal[T], ...engine.Option) error

func combining[T engine.Float](combine combination[T]) binder[T] {
	return func(c *call[T]) func(context.Context) error {
		out, first, second := new(gaussian.Scaled[T]), c.normal(), gaussian.Normal[T]{Mean: c.in["mean2"], Cov: c.in["cov2"]}
		c.givesNormal(&out.Normal)
		c.gives("log_z", &out.LogZ)
		return func(ctx context.Context) error { return combine(ctx, c.Engine, out, first, second) }
	}
}

func expectedMax[T engine.Float](c *call[T]) func(context.Context) error {
	out := new(gaussian.Maximum[T])
	pair := gaussian.Pair[T]{MeanA: c.in["mean_a"], MeanB: c.in["mean_b"], VarA: c.in["var_a"], VarB: c.in["var_b"]}
	c.gives("mean", &out.Mean)
	c.gives("variance", &out.Variance)
	c.gives("p_a", &out.ProbA)
	return func(ctx context.Context) error { return gaussian.Max(ctx, c.Engine, out, pair) }
}

func improvement[T engine.Float](c *call[T]) func(context.Context) error {
	out, mean, variance, best := new(gaussian.Improvement[T]), c.in["mean"], c.in["variance"], c.in["best"]
	c.gives("ei", &out.EI)
	c.gives("log_ei", &out.LogEI)
	return func(ctx context.Context) error {
		return gaussian.ExpectedImprovement(ctx, c.Engine, out, mean, variance, best)
	}
}
