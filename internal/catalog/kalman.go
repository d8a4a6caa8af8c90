package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// linearOperands are a prior on x and the model y = Hx + offset + noise, followed by others.
func linearOperands(others ...Operand) []Operand {
	return slices.Concat([]Operand{
		meanOperand, covOperand,
		{Name: "h", Axes: "k,n", About: "one row for each sensor"},
		{Name: "r", Axes: "k,k", About: "covariance of their noise", Traits: Symmetric},
		{Name: "r_diag", Axes: "k", About: "its diagonal, for independent noise", Traits: Repeated, InsteadOf: "r"},
		{Name: "offset", Axes: "k", About: "added to Hx", Traits: Optional},
	}, others)
}

var kalmanOperations = []*Operation{
	{
		Name:              "predict",
		Short:             "Find the distribution of Hx + offset + noise",
		Long:              "Finds the distribution of y = Hx + offset + noise: N(Hμ + offset, HΣHᵀ + R).",
		Example:           "schur predict mean='[1,2]' cov='[[2,1],[1,3]]' h='[[1,1]]' r_diag=0.5 --cross",
		Operands:          linearOperands(),
		parameters:        []Parameter{switchFor("cross", "add the covariance of x with y", gaussian.WithCross())},
		results:           momentResults("k", Result{Name: "cross", Axes: "n,k", About: "ΣHᵀ", When: "--cross"}),
		bind:              binders{predict[float64], predict[float32]},
		TrustsCovariances: true,
	},
	{
		Name:  "update",
		Short: "Update a normal distribution with linear readings",
		Long: `Finds the posterior of x given y = Hx + offset + noise. The dense path is the Kalman update, which
factors a k×k matrix; the lowrank path is Bayesian linear regression, which factors an n×n one.
The covariances may be singular, and the prior vague.`,
		Example:    "schur update mean='[0,0]' cov='[[1,0],[0,1]]' h='[[1,0],[1,1]]' r_diag=0.5 y='[[2,3],[2,null]]'",
		Operands:   linearOperands(observations("y", "k")),
		parameters: []Parameter{switchFor("gain", "add the Kalman gain", gaussian.WithGain()), pathParameter, jitterParameter},
		results: momentResults("n", evidenceResult,
			Result{Name: "gain", Axes: "n,k", About: "ΣHᵀ(HΣHᵀ + R)⁻¹", When: "--gain"}, observedResult, jitterResult),
		bind:              binders{update[float64], update[float32]},
		solvesAgainst:     "HΣHᵀ + R",
		TrustsCovariances: true,
	},
	{
		Name:  "filter",
		Short: "Run a Kalman filter over a series",
		Long: `Filters a state that moves as x′ = Fx + noise and is read as Hx + offset + noise. The prior is that
of the first step. The covariances may be singular, and the prior vague.`,
		Example: "schur filter mean='[0]' cov='[[1e12]]' f='[[1]]' q='[[1469.1]]' h='[[1]]' r='[[15099]]' series='[[1120],[1160],[null],[1210]]'",
		Operands: linearOperands(
			Operand{Name: "f", Axes: "n,n", About: "transition"},
			Operand{Name: "q", Axes: "n,n", About: "covariance of its noise", Traits: Symmetric},
			observations("series", "T,k")),
		parameters: []Parameter{switchFor("last", "keep only the final step", gaussian.WithLastOnly()), jitterParameter},
		results: []Result{
			{Name: "mean", Axes: "T,n", About: "filtered means", When: "--last false"},
			{Name: "cov", Axes: "T,n,n", About: "filtered covariances", When: "--last false"},
			{Name: "mean", Axes: "n", About: "the final mean", When: "--last"},
			{Name: "cov", Axes: "n,n", About: "the final covariance", When: "--last"},
			evidenceResult, observedResult, jitterResult,
		},
		bind:              binders{filter[float64], filter[float32]},
		solvesAgainst:     "HΣHᵀ + R, at the worst step",
		TrustsCovariances: true,
	},
}

func (c *Call[T]) linear() gaussian.Linear[T] {
	return gaussian.Linear[T]{H: c.In["h"], R: c.In["r"], RDiag: c.In["r_diag"], Offset: c.In["offset"]}
}

func predict[T engine.Float](c *Call[T]) computation {
	out := c.prediction()
	return func(ctx context.Context) error {
		return gaussian.Predict(ctx, c.engine, out, c.normal(), c.linear())
	}
}

func update[T engine.Float](c *Call[T]) computation {
	out := c.posterior()
	c.path = &out.Path
	return func(ctx context.Context) error {
		return gaussian.Update(ctx, c.engine, out, c.normal(), c.linear(), c.In["y"])
	}
}

func filter[T engine.Float](c *Call[T]) computation {
	out := c.posterior()
	return func(ctx context.Context) error {
		model := gaussian.StateSpace[T]{F: c.In["f"], Q: c.In["q"], Sensors: c.linear()}
		return gaussian.Filter(ctx, c.engine, out, c.normal(), model, c.In["series"])
	}
}
