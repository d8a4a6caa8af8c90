package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

var pairOperands = []Operand{
	{Name: "mean_a", About: "mean of A"}, {Name: "mean_b", About: "mean of B"},
	{Name: "var_a", About: "variance of A"}, {Name: "var_b", About: "variance of B"},
	{Name: "cov_ab", About: "their covariance, 0 by default", Traits: Optional},
}

var maximumOperations = []*Operation{
	{
		Name:     "emax",
		Short:    "Find the expected maximum of two normal variables",
		Long:     "Finds the exact mean and variance of max(A, B), by Clark's formula.",
		Example:  "schur emax mean_a=0 mean_b=0 var_a=1 var_b='[1,0.25]'",
		Operands: pairOperands,
		results: []Result{
			{Name: "mean", About: "mean of the maximum"}, {Name: "variance", About: "its variance"},
			{Name: "p_a", About: "P(A > B), ½ at a certain tie"},
		},
		bind: binders{emax[float64], emax[float32]},
	},
	{
		Name:              "emax-of-all",
		Short:             "Approximate the greatest entry of a normal vector",
		Long:              "Approximates the mean and variance of the greatest entry, by repeating Clark's formula, in O(n²).\nIt is exact up to n = 2.",
		Example:           "schur emax-of-all mean='[1,2,3]' cov='[[2,1,0],[1,3,1],[0,1,4]]'",
		Operands:          []Operand{meanOperand, covOperand},
		results:           []Result{{Name: "mean", About: "mean of the maximum"}, {Name: "variance", About: "its variance"}},
		bind:              binders{emaxOfAll[float64], emaxOfAll[float32]},
		TrustsCovariances: true,
	},
	{
		Name:     "max-density",
		Short:    "Find the density of the maximum of two normal variables",
		Long:     "Finds the density of max(A, B) at each of t values. Both variances must be positive.",
		Example:  "schur max-density mean_a=0 mean_b=0 var_a=1 var_b=1 at='[-1,0,1]'",
		Operands: append(slices.Clip(pairOperands), Operand{Name: "at", Axes: "t", About: "the values"}),
		results:  []Result{{Name: "density", Axes: "t", About: "density of the maximum"}},
		bind:     binders{maxDensity[float64], maxDensity[float32]},
	},
	{
		Name:     "knowledge-gradient",
		Short:    "Find what a reading of one of two options is worth",
		Long:     "Finds how much a noisy reading is expected to raise the greater of two means.",
		Example:  "schur knowledge-gradient mean_a=0 mean_b=0.5 var_a=4 var_b=1 noise=1",
		Operands: append(slices.Clip(pairOperands), Operand{Name: "noise", About: "variance of the reading"}),
		results: []Result{
			{Name: "of_a", About: "the worth of reading A"}, {Name: "of_b", About: "of reading B"}, {Name: "of_both", About: "of learning both exactly"},
		},
		bind: binders{knowledgeGradient[float64], knowledgeGradient[float32]},
	},
	{
		Name:    "ei",
		Short:   "Find the expected improvement of a normal variable",
		Long:    "Finds E max(X − best, 0) and its logarithm, which stays finite where that underflows.",
		Example: "schur ei mean='[-1,-40]' variance=1 best=0",
		Operands: []Operand{
			{Name: "mean", About: "mean of X"}, {Name: "variance", About: "its variance"}, {Name: "best", About: "the value to beat"},
		},
		results: []Result{
			{Name: "ei", About: "expected improvement"},
			{Name: "log_ei", About: "its logarithm; −inf only if improvement is impossible"},
		},
		bind: binders{ei[float64], ei[float32]},
	},
}

func (c *Call[T]) pair() gaussian.Pair[T] {
	return gaussian.Pair[T]{MeanA: c.In["mean_a"], MeanB: c.In["mean_b"], VarA: c.In["var_a"], VarB: c.In["var_b"], CovAB: c.In["cov_ab"]}
}

func (c *Call[T]) maximum() *gaussian.Maximum[T] {
	out := new(gaussian.Maximum[T])
	c.into(out, &out.Status, results[T]{"mean": &out.Mean, "variance": &out.Variance, "p_a": &out.ProbA})
	return out
}

func emax[T engine.Float](c *Call[T]) computation {
	out := c.maximum()
	return func(ctx context.Context) error { return gaussian.Max(ctx, c.engine, out, c.pair()) }
}

func emaxOfAll[T engine.Float](c *Call[T]) computation {
	out := c.maximum()
	return func(ctx context.Context) error { return gaussian.MaxOfAll(ctx, c.engine, out, c.normal()) }
}

func maxDensity[T engine.Float](c *Call[T]) computation {
	out := c.single("density")
	return func(ctx context.Context) error { return gaussian.MaxDensity(ctx, c.engine, out, c.pair(), c.In["at"]) }
}

func knowledgeGradient[T engine.Float](c *Call[T]) computation {
	out := new(gaussian.Knowledge[T])
	c.into(out, &out.Status, results[T]{"of_a": &out.OfA, "of_b": &out.OfB, "of_both": &out.OfBoth})
	return func(ctx context.Context) error {
		return gaussian.KnowledgeGradient(ctx, c.engine, out, c.pair(), c.In["noise"])
	}
}

func ei[T engine.Float](c *Call[T]) computation {
	out := new(gaussian.Improvement[T])
	c.into(out, &out.Status, results[T]{"ei": &out.EI, "log_ei": &out.LogEI})
	return func(ctx context.Context) error {
		return gaussian.ExpectedImprovement(ctx, c.engine, out, c.In["mean"], c.In["variance"], c.In["best"])
	}
}
