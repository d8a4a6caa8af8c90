package gp_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/testkit/conformance"
)

func TestCallsOfOneShapeKeepTheirOwnPlans(t *testing.T) {
	type (
		runner = *engine.Engine[float64]
		result = engine.Result[float64]
	)
	ctx, used, p := t.Context(), open(t), newProblem(1, 3)
	inducing := p.uniform(2, 2, 0, 4)
	for _, choice := range []gp.Prior[float64]{
		{Kernel: gp.RBF}, {Kernel: gp.Matern32},
		{Kernel: gp.RBF, Inducing: inducing}, {Kernel: gp.Matern32, Inducing: inducing}, {Inducing: inducing, Approximation: gp.FITC},
	} {
		prior := p.prior
		prior.Kernel, prior.Inducing, prior.Approximation = choice.Kernel, choice.Inducing, choice.Approximation
		named := func(call ...any) string {
			return fmt.Sprintln(call, "kernel", prior.Kernel, "approximation", prior.Approximation, "exact", prior.Inducing.IsAbsent())
		}
		var fit gp.Fitted[float64]
		require.NoError(t, gp.Fit(ctx, open(t), &fit, prior, p.data))

		for i, option := range []engine.Option{nil, gp.WithFullCov(), gp.WithLeaveOneOut(), engine.WithJitter()} {
			conformance.AsOnNewEngine(t, used, open(t), named("Regress with option", i), func(e runner, out *prediction) error {
				return gp.Regress(ctx, e, out, prior, p.data, p.test, option)
			})
			conformance.AsOnNewEngine(t, used, open(t), named("Fit with option", i), func(e runner, out *gp.Fitted[float64]) error {
				return gp.Fit(ctx, e, out, prior, p.data, option)
			})
			conformance.AsOnNewEngine(t, used, open(t), named("Predict with option", i), func(e runner, out *prediction) error {
				return gp.Predict(ctx, e, out, fit, p.test, option)
			})
		}
		for name, call := range map[string]func(e runner, out *result) error{
			"Sample of 2":            func(e runner, out *result) error { return gp.Sample(ctx, e, out, fit, p.test, 2, 7) },
			"Sample of 3":            func(e runner, out *result) error { return gp.Sample(ctx, e, out, fit, p.test, 3, 7) },
			"Sample by another seed": func(e runner, out *result) error { return gp.Sample(ctx, e, out, fit, p.test, 3, 8) },
			"ExpectedMax":            func(e runner, out *result) error { return gp.ExpectedMax(ctx, e, out, fit, p.test, p.data.X) },
			"LogExpectedImprovement": func(e runner, out *result) error {
				return gp.LogExpectedImprovement(ctx, e, out, fit, p.test, number(0))
			},
		} {
			conformance.AsOnNewEngine(t, used, open(t), named(name), call)
		}
		conformance.AsOnNewEngine(t, used, open(t), named("Add"), func(e runner, out *gp.Fitted[float64]) error {
			return gp.Add(ctx, e, out, fit, p.data)
		})
		if prior.Inducing.IsAbsent() {
			conformance.AsOnNewEngine(t, used, open(t), named("Gradient"), func(e runner, out *gp.Slopes[float64]) error {
				return gp.Gradient(ctx, e, out, prior, p.data)
			})
		}
	}
}
