package catalog

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/run"
)

var scoreOperations = []*Operation{
	{
		Name:  "score",
		Short: "Find each point's log densities under K Gaussians",
		Long: `Finds the log density of each point y under every component of a mixture: the E-step. Each covariance
is factored once. Only y may be a batch.`,
		Example: "schur score mean='[[0],[3]]' cov='[[[1]],[[2]]]' weights='[0.7,0.3]' y='[[0.5],[2.5],[9]]'",
		Operands: []Operand{
			{Name: "mean", Axes: "K,n", About: "each component's mean"},
			{Name: "cov", Axes: "K,n,n", About: "each one's covariance", Traits: Symmetric},
			{Name: "weights", Axes: "K", About: "each one's weight", Traits: Optional},
			observations("y", "n"),
		},
		parameters: []Parameter{
			switchFor("sum-only", "leave out the components' densities", gaussian.WithSumOnly()),
			switchFor("responsibilities", "add each component's probability, given the point", gaussian.WithResponsibilities()),
		},
		results: []Result{
			{Name: "logpdf", Axes: "K", About: "log density under each component", When: "--sum-only false"},
			{Name: "log_sum_exp", About: "log Σ weight·density", When: "weights"},
			{Name: "responsibility", Axes: "K", About: "probability of each component", When: "--responsibilities"}, observedResult,
		},
		bind: binders{score[float64], score[float32]},
		check: func(p *Problem) error {
			for _, flag := range []Condition{"--sum-only", "--responsibilities"} {
				if p.Holds(flag) && !p.Holds("weights") {
					return refuse("%s is given without weights; wanted weights[K]", flag)
				}
			}
			return p.requireShared("mean", "cov", "weights")
		},
	},
	{
		Name:              "predict-marginals",
		Short:             "Find the mean and variance of each entry of Hx + offset + noise",
		Long:              "Gives what predict does, but only the diagonal of the covariance, so that h may have any number of rows.",
		Example:           "schur predict-marginals mean='[1,2]' cov='[[2,1],[1,3]]' h='[[1,1],[1,-1],[0,2]]' r_diag=0.5",
		Operands:          linearOperands(),
		results:           []Result{{Name: "mean", Axes: "k", About: "mean"}, {Name: "variance", Axes: "k", About: "variance"}},
		bind:              binders{predictMarginals[float64], predictMarginals[float32]},
		TrustsCovariances: true,
	},
}

func score[T engine.Float](c *Call[T]) computation {
	out := new(gaussian.Scores[T])
	c.into(out, &out.Status, results[T]{
		"logpdf": &out.LogPDF, "log_sum_exp": &out.LogSumExp, "responsibility": &out.Responsibility, "observed": &out.Observed,
	})
	return func(ctx context.Context) error {
		count, n := c.In["mean"].Dims()
		components := gaussian.Normal[T]{Mean: unstacked(c.In["mean"], count, n, 1), Cov: unstacked(c.In["cov"], count, n, n)}
		return gaussian.Score(ctx, c.engine, out, gaussian.Mixture[T]{Components: components, Weights: unstacked(c.In["weights"], count, 1, 1)}, c.In["y"])
	}
}

// unstacked takes the matrices that lie one below another in a shared one as a batch.
func unstacked[T engine.Float](stack engine.Batch[T], count, rows, cols int) engine.Batch[T] {
	if stack.IsAbsent() {
		return stack
	}
	if storage := run.Batch[T](stack).Storage(); storage != nil {
		return engine.Batch[T](run.OnDevice[T](storage, run.Layout{Count: count, Rows: rows, Cols: cols}))
	}
	return engine.Matrices(stack.Data(), count, rows, cols)
}

func predictMarginals[T engine.Float](c *Call[T]) computation {
	out := new(gaussian.Marginals[T])
	c.into(out, &out.Status, results[T]{"mean": &out.Mean, "variance": &out.Variance})
	return func(ctx context.Context) error {
		return gaussian.PredictMarginals(ctx, c.engine, out, c.normal(), c.linear())
	}
}
