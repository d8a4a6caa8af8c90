package main

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// linearOperands are a prior on x and the model y = Hx + offset + noise, followed by others.
func linearOperands(others ...operand) []operand {
	return slices.Concat([]operand{
		meanOperand, covOperand,
		{name: "h", axes: "k,n", about: "one row for each sensor"},
		{name: "r", axes: "k,k", about: "covariance of their noise", traits: symmetric},
		{name: "r_diag", axes: "k", about: "its diagonal, for independent noise", traits: repeated, insteadOf: "r"},
		{name: "offset", axes: "k", about: "added to Hx", traits: optional},
	}, others)
}

func (c *call[T]) linear() gaussian.Linear[T] {
	return gaussian.Linear[T]{H: c.in["h"], R: c.in["r"], RDiag: c.in["r_diag"], Offset: c.in["offset"]}
}

var predictOp = &operation{
	name:     "predict",
	short:    "Find the distribution of Hx + offset + noise",
	long:     "Finds the distribution of y = Hx + offset + noise: N(Hμ + offset, HΣHᵀ + R).",
	example:  "schur predict mean='[1,2]' cov='[[2,1],[1,3]]' h='[[1,1]]' r_diag=0.5 --cross",
	operands: linearOperands(),
	flags:    []flag{switchFlag("cross", "add the covariance of x with y")},
	results:  momentResults("k", result{name: "cross", axes: "n,k", about: "ΣHᵀ", when: "--cross"}),
	float64:  predict[float64],
	float32:  predict[float32],

	checksCovariances: true,
}

func predict[T engine.Float](c *call[T]) computation {
	out := c.prediction()
	c.optionIf("--cross", gaussian.WithCross())
	return func(ctx context.Context) error {
		return gaussian.Predict(ctx, c.engine, out, c.normal(), c.linear(), c.options...)
	}
}

var updateOp = &operation{
	name:  "update",
	short: "Update a normal distribution with linear readings",
	long: `Finds the posterior of x given y = Hx + offset + noise. The dense path is the Kalman update, which
factors a k×k matrix; the lowrank path is Bayesian linear regression, which factors an n×n one.
The covariances may be singular, and the prior vague.`,
	example:  "schur update mean='[0,0]' cov='[[1,0],[0,1]]' h='[[1,0],[1,1]]' r_diag=0.5 y='[[2,3],[2,null]]'",
	operands: linearOperands(observations("y", "k")),
	flags:    []flag{switchFlag("gain", "add the Kalman gain"), pathFlag, jitterFlag},
	results: momentResults("n", evidenceResult,
		result{name: "gain", axes: "n,k", about: "ΣHᵀ(HΣHᵀ + R)⁻¹", when: "--gain"}, observedResult, jitterResult),
	float64: update[float64],
	float32: update[float32],

	solvesAgainst:     "HΣHᵀ + R",
	checksCovariances: true,
}

func update[T engine.Float](c *call[T]) computation {
	out := c.posterior()
	c.path = &out.Path
	c.optionIf("--gain", gaussian.WithGain())
	return func(ctx context.Context) error {
		return gaussian.Update(ctx, c.engine, out, c.normal(), c.linear(), c.in["y"], c.options...)
	}
}

var filterOp = &operation{
	name:  "filter",
	short: "Run a Kalman filter over a series",
	long: `Filters a state that moves as x′ = Fx + noise and is read as Hx + offset + noise. The prior is that
of the first step. The covariances may be singular, and the prior vague.`,
	example: "schur filter mean='[0]' cov='[[1e12]]' f='[[1]]' q='[[1469.1]]' h='[[1]]' r='[[15099]]' series='[[1120],[1160],[null],[1210]]'",
	operands: linearOperands(
		operand{name: "f", axes: "n,n", about: "transition"},
		operand{name: "q", axes: "n,n", about: "covariance of its noise", traits: symmetric},
		observations("series", "T,k")),
	flags: []flag{switchFlag("last", "keep only the final step"), jitterFlag},
	results: []result{
		{name: "mean", axes: "T,n", about: "filtered means", when: "--last false"},
		{name: "cov", axes: "T,n,n", about: "filtered covariances", when: "--last false"},
		{name: "mean", axes: "n", about: "the final mean", when: "--last"},
		{name: "cov", axes: "n,n", about: "the final covariance", when: "--last"},
		evidenceResult, observedResult, jitterResult,
	},
	float64: filter[float64],
	float32: filter[float32],

	solvesAgainst:     "HΣHᵀ + R, at the worst step",
	checksCovariances: true,
}

func filter[T engine.Float](c *call[T]) computation {
	out := c.posterior()
	c.optionIf("--last", gaussian.WithLastOnly())
	return func(ctx context.Context) error {
		model := gaussian.StateSpace[T]{F: c.in["f"], Q: c.in["q"], Sensors: c.linear()}
		return gaussian.Filter(ctx, c.engine, out, c.normal(), model, c.in["series"], c.options...)
	}
}
