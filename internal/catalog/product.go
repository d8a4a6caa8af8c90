package catalog

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

var (
	twoNormals = []Operand{
		{Name: "mean1", Axes: "n", About: "mean of N₁"}, {Name: "cov1", Axes: "n,n", About: "its covariance", Traits: Symmetric},
		{Name: "mean2", Axes: "n", About: "mean of N₂"}, {Name: "cov2", Axes: "n,n", About: "its covariance", Traits: Symmetric},
	}
	scaledResults = momentResults("n", Result{Name: "log_z", About: "log Z"}, jitterResult)
)

var productOperations = []*Operation{
	{
		Name:              "product",
		Short:             "Multiply two normal densities",
		Long:              "Finds N and Z with N₁·N₂ = Z·N, in O(n³). Either covariance may be singular or vague.",
		Example:           "schur product mean1='[0]' cov1='[[0.25]]' mean2='[1]' cov2='[[0.25]]'",
		Operands:          twoNormals,
		parameters:        []Parameter{jitterParameter},
		results:           scaledResults,
		bind:              binders{combine(gaussian.Product[float64]), combine(gaussian.Product[float32])},
		solvesAgainst:     "cov1 + cov2",
		TrustsCovariances: true,
	},
	{
		Name:          "quotient",
		Short:         "Divide one normal density by another",
		Long:          "Finds N and Z with N₁/N₂ = Z·N, in O(n³). That is a Gaussian only if cov2 − cov1 is positive definite.",
		Example:       "schur quotient mean1='[0]' cov1='[[1]]' mean2='[1]' cov2='[[2]]'",
		Operands:      twoNormals,
		parameters:    []Parameter{jitterParameter},
		results:       scaledResults,
		bind:          binders{combine(gaussian.Quotient[float64]), combine(gaussian.Quotient[float32])},
		solvesAgainst: "cov2 − cov1",
	},
}

type combination[T engine.Float] func(context.Context, *engine.Engine[T], *gaussian.Scaled[T], gaussian.Normal[T], gaussian.Normal[T], ...engine.Option) error

func combine[T engine.Float](with combination[T]) binder[T] {
	return func(c *Call[T]) computation {
		out := new(gaussian.Scaled[T])
		c.into(out, &out.Status, results[T]{"mean": &out.Mean, "cov": &out.Cov, "log_z": &out.LogZ, "jitter": &out.Jitter})
		return func(ctx context.Context) error {
			first := gaussian.Normal[T]{Mean: c.In["mean1"], Cov: c.In["cov1"]}
			second := gaussian.Normal[T]{Mean: c.In["mean2"], Cov: c.In["cov2"]}
			return with(ctx, c.engine, out, first, second)
		}
	}
}
