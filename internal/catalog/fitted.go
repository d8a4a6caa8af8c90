package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/run"
)

var (
	processOperand = Operand{Name: "process", Axes: "d", About: "what gp-fit or gp-model-fit gave", Traits: Kept}
	processResult  = Result{Name: "process", Axes: "d", About: "the fitted process", Kept: true}
)

var fittedOperations = slices.Concat(
	askedOfData(processQueries),
	[]*Operation{
		{
			Name:          "gp-fit",
			Short:         "Condition a process on readings, and keep it",
			Long:          "Conditions a Gaussian process on noisy readings: exactly in O(n³), or through m inducing points in O(nm²).",
			Operands:      placed(append(regressionOperands(), inducingOperand)),
			parameters:    []Parameter{kernelParameter, approxParameter, looParameter, jitterParameter},
			results:       append([]Result{processResult}, summaryResults...),
			bind:          binders{fitProcess[float64], fitProcess[float32]},
			check:         checkApproximation,
			solvesAgainst: "the readings' covariance",
		},
		{
			Name:  "process-add",
			Short: "Condition a fitted process on more readings",
			Long:  "Adds readings without factoring again: O(n²) for each, or O(m²) with inducing points.",
			Operands: []Operand{
				processOperand, {Name: "x", Axes: "n,d", About: "the new points"}, observations("y", "n"),
				{Name: "noise", Axes: "n", About: "variance of each reading", Traits: Repeated},
			},
			results: []Result{processResult, evidenceResult, observedResult},
			bind:    binders{addToProcess[float64], addToProcess[float32]},
		},
		{
			Name:       "process-predict",
			Short:      "Predict from a fitted process",
			Long:       "Finds the posterior at the test points, in O(n²) each.",
			Operands:   asGiven([]Operand{processOperand, testOperand}),
			parameters: []Parameter{fullCovParameter},
			results:    predictionResults,
			bind:       binders{predictProcess[float64], predictProcess[float32]},
		},
	},
	askedOfFit(processQueries),
)

// processQueries each become two operations: gp-NAME fits the readings first, and process-NAME takes a fit that was kept.
var processQueries = []Operation{
	{
		Name:       "sample",
		Short:      "Draw a process at some points",
		Long:       "Draws the posterior process jointly at the test points, in O(t³). They may be as close as you like.",
		Example:    "x_test='[[0.5],[1.5]]' --draws 3 --seed 7",
		Operands:   []Operand{testOperand},
		parameters: drawParameters,
		results:    []Result{drawsResult("t")},
		bind:       binders{sampleProcess[float64], sampleProcess[float32]},
	},
	{
		Name:     "ei",
		Short:    "Score points by a process's expected improvement",
		Long:     "Finds log E max(f(x) − best, 0) at each test point, which stays finite where the improvement underflows.",
		Example:  "x_test='[[0.5],[3]]' best=2",
		Operands: []Operand{testOperand, {Name: "best", About: "the value to beat", Traits: Wide}},
		results:  []Result{{Name: "log_ei", Axes: "t", About: "logarithm of the expected improvement"}},
		bind:     binders{processImprovement[float64], processImprovement[float32]},
	},
	{
		Name:    "emax",
		Short:   "Score pairs of points by a process's expected maximum",
		Long:    "Finds E max(f(a), f(b)) for each pair of rows, counting their correlation.",
		Example: "a='[[0.5]]' b='[[3]]'",
		Operands: []Operand{
			{Name: "a", Axes: "t,d", About: "the first point of each pair", Traits: Wide | Centred},
			{Name: "b", Axes: "t,d", About: "the second", Traits: Wide | Centred},
		},
		results: []Result{{Name: "mean", Axes: "t", About: "mean of the maximum"}},
		bind:    binders{processMaximum[float64], processMaximum[float32]},
	},
}

func askedOfData(queries []Operation) (all []*Operation) {
	for _, op := range queries {
		op.Name, op.check = "gp-"+op.Name, checkApproximation
		op.Example = "schur " + op.Name + " x='[[0],[1],[2]]' y='[1,2,0]' lengthscale=1 variance=1 noise=0.1 " + op.Example
		op.Operands = append(regressionOperands(op.Operands...), inducingOperand)
		op.parameters = append([]Parameter{kernelParameter, approxParameter, jitterParameter}, op.parameters...)
		op.results = append(slices.Clip(op.results), summaryResults[len(summaryResults)-1])
		op.bind = binders{afterFitting(op.bind.float64), afterFitting(op.bind.float32)}
		all = append(all, &op)
	}
	return all
}

func askedOfFit(queries []Operation) (all []*Operation) {
	for _, op := range queries {
		op.Name, op.Example, op.Operands = "process-"+op.Name, "", asGiven(append([]Operand{processOperand}, op.Operands...))
		all = append(all, &op)
	}
	return all
}

// placed leaves points where they were given, as a fit that is kept needs them.
func placed(operands []Operand) []Operand {
	for i, o := range operands {
		if o.Is(Centred) {
			operands[i].Traits = o.Traits&^Centred | Placed
		}
	}
	return operands
}

// asGiven keeps the operands in the call's precision, which is that of a fit that was kept.
func asGiven(operands []Operand) []Operand {
	for i := range operands {
		operands[i].Traits &^= Wide | Centred
	}
	return operands
}

func afterFitting[T engine.Float](query binder[T]) binder[T] {
	return func(c *Call[T]) computation {
		fit := fitProcess(c)
		jitter := c.out["jitter"]
		ask := query(c)
		c.out["jitter"] = jitter
		return func(ctx context.Context) error {
			if err := fit(ctx); !run.Completed(err) {
				return err
			}
			return ask(ctx)
		}
	}
}

func (c *Call[T]) fitted() *gp.Fitted[T] {
	out := new(gp.Fitted[T])
	c.into(out, &out.Status, summaryPlaces(&out.Summary))
	return out
}

func fitProcess[T engine.Float](c *Call[T]) computation {
	out := c.fitted()
	c.refuse = c.refuseSharedLengthscale
	return c.keep("process", out, func(ctx context.Context) error { return gp.Fit(ctx, c.engine, out, c.prior(), c.data()) })
}

func addToProcess[T engine.Float](c *Call[T]) computation {
	out := c.fitted()
	return c.keep("process", out, taking(c, "process", func(ctx context.Context, fit gp.Fitted[T]) error {
		return gp.Add(ctx, c.engine, out, fit, c.data())
	}))
}

func predictProcess[T engine.Float](c *Call[T]) computation {
	out := c.processPrediction()
	return taking(c, "process", func(ctx context.Context, fit gp.Fitted[T]) error {
		return gp.Predict(ctx, c.engine, out, fit, c.In["x_test"])
	})
}

func sampleProcess[T engine.Float](c *Call[T]) computation {
	out := c.single("draws")
	draws, seed := c.draws()
	return taking(c, "process", func(ctx context.Context, fit gp.Fitted[T]) error {
		return gp.Sample(ctx, c.engine, out, fit, c.In["x_test"], draws, seed)
	})
}

func processImprovement[T engine.Float](c *Call[T]) computation {
	out := c.single("log_ei")
	return taking(c, "process", func(ctx context.Context, fit gp.Fitted[T]) error {
		return gp.LogExpectedImprovement(ctx, c.engine, out, fit, c.In["x_test"], c.In["best"])
	})
}

func processMaximum[T engine.Float](c *Call[T]) computation {
	out := c.single("mean")
	return taking(c, "process", func(ctx context.Context, fit gp.Fitted[T]) error {
		return gp.ExpectedMax(ctx, c.engine, out, fit, c.In["a"], c.In["b"])
	})
}
