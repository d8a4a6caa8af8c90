package main

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

var emaxOp = &operation{
	name:    "emax",
	short:   "Find the expected maximum of two normal variables",
	long:    "Finds the exact mean and variance of max(A, B), by Clark's formula.",
	example: "schur emax mean_a=0 mean_b=0 var_a=1 var_b='[1,0.25]'",
	operands: []operand{
		{name: "mean_a", about: "mean of A"}, {name: "mean_b", about: "mean of B"},
		{name: "var_a", about: "variance of A"}, {name: "var_b", about: "variance of B"},
		{name: "cov_ab", about: "their covariance, 0 by default", traits: optional},
	},
	results: []result{
		{name: "mean", about: "mean of the maximum"}, {name: "variance", about: "its variance"},
		{name: "p_a", about: "P(A > B), ½ at a certain tie"},
	},
	float64: emax[float64],
	float32: emax[float32],
}

func emax[T engine.Float](c *call[T]) computation {
	out := new(gaussian.Maximum[T])
	c.out, c.status = map[string]*engine.Batch[T]{"mean": &out.Mean, "variance": &out.Variance, "p_a": &out.ProbA}, &out.Status
	return func(ctx context.Context) error {
		return gaussian.Max(ctx, c.engine, out, gaussian.Pair[T]{
			MeanA: c.in["mean_a"], MeanB: c.in["mean_b"], VarA: c.in["var_a"], VarB: c.in["var_b"], CovAB: c.in["cov_ab"],
		})
	}
}

var eiOp = &operation{
	name:    "ei",
	short:   "Find the expected improvement of a normal variable",
	long:    "Finds E max(X − best, 0) and its logarithm, which stays finite where that underflows.",
	example: "schur ei mean='[-1,-40]' variance=1 best=0",
	operands: []operand{
		{name: "mean", about: "mean of X"}, {name: "variance", about: "its variance"}, {name: "best", about: "the value to beat"},
	},
	results: []result{
		{name: "ei", about: "expected improvement"},
		{name: "log_ei", about: "its logarithm; −inf only if improvement is impossible"},
	},
	float64: ei[float64],
	float32: ei[float32],
}

func ei[T engine.Float](c *call[T]) computation {
	out := new(gaussian.Improvement[T])
	c.out, c.status = map[string]*engine.Batch[T]{"ei": &out.EI, "log_ei": &out.LogEI}, &out.Status
	return func(ctx context.Context) error {
		return gaussian.ExpectedImprovement(ctx, c.engine, out, c.in["mean"], c.in["variance"], c.in["best"])
	}
}
