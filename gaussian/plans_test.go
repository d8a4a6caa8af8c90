package gaussian_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/testkit/conformance"
)

func TestCallsOfOneShapeKeepTheirOwnPlans(t *testing.T) {
	type (
		runner     = *engine.Engine[float64]
		posterior  = gaussian.Posterior[float64]
		prediction = gaussian.Prediction[float64]
		scaled     = gaussian.Scaled[float64]
	)
	ctx, used, unused, r := t.Context(), open[float64](t), func() runner { return open[float64](t) }, easy{rand.New(rand.NewPCG(1, 0))}
	x, wide := r.normal(3), normal{Mean: r.matrix(3, 1), Cov: square(99, 0, 0, 0, 99, 0, 0, 0, 99)}
	model, y, series := linear{H: r.matrix(3, 3), RDiag: number(1)}, r.matrix(3, 1), r.matrix(2, 3)

	for _, indices := range [][]int{{0, 1}, {1, 0}, {0, 2}} {
		conformance.AsOnNewEngine(t, used, unused(), fmt.Sprint("Marginal of ", indices), func(e runner, out *prediction) error {
			return gaussian.Marginal(ctx, e, out, x, indices)
		})
		conformance.AsOnNewEngine(t, used, unused(), fmt.Sprint("ConditionOn ", indices), func(e runner, out *posterior) error {
			return gaussian.ConditionOn(ctx, e, out, x, indices, vector(1, 2))
		})
	}
	for _, gaps := range [][]float64{{1, 2, 3, 4, 5, 6}, {1, nan, 3, 4, nan, 6}, {nan, 2, 3, nan, 5, 6}, {1, nan, 3, nan, 5, 6}} {
		conformance.AsOnNewEngine(t, used, unused(), fmt.Sprint("Condition on ", gaps), func(e runner, out *posterior) error {
			return gaussian.Condition(ctx, e, out, x, engine.Vectors(gaps, 2, 3))
		})
	}
	for i, option := range []engine.Option{
		nil, engine.WithJitter(), gaussian.WithCross(), gaussian.WithGain(), gaussian.WithLastOnly(), engine.WithPath(engine.LowRank),
	} {
		with := fmt.Sprint(" with option ", i)
		for name, call := range map[string]func(e runner, out *posterior) error{
			"Condition": func(e runner, out *posterior) error { return gaussian.Condition(ctx, e, out, x, y, option) },
			"ConditionOn": func(e runner, out *posterior) error {
				return gaussian.ConditionOn(ctx, e, out, x, []int{0}, number(1), option)
			},
			"Update": func(e runner, out *posterior) error { return gaussian.Update(ctx, e, out, x, model, y, option) },
			"Filter": func(e runner, out *posterior) error {
				return gaussian.Filter(ctx, e, out, x, gaussian.StateSpace[float64]{F: model.H, Q: x.Cov, Sensors: model}, series, option)
			},
		} {
			conformance.AsOnNewEngine(t, used, unused(), name+with, call)
		}
		conformance.AsOnNewEngine(t, used, unused(), "Product"+with, func(e runner, out *scaled) error {
			return gaussian.Product(ctx, e, out, x, wide, option)
		})
		conformance.AsOnNewEngine(t, used, unused(), "Quotient"+with, func(e runner, out *scaled) error {
			return gaussian.Quotient(ctx, e, out, x, wide, option)
		})
		conformance.AsOnNewEngine(t, used, unused(), "Predict"+with, func(e runner, out *prediction) error {
			return gaussian.Predict(ctx, e, out, x, model, option)
		})
		conformance.AsOnNewEngine(t, used, unused(), "LogPDF"+with, func(e runner, out *gaussian.Density[float64]) error {
			return gaussian.LogPDF(ctx, e, out, x, y, option)
		})
		for draws := range 2 {
			conformance.AsOnNewEngine(t, used, unused(), "Sample"+with, func(e runner, out *gaussian.Draws[float64]) error {
				return gaussian.Sample(ctx, e, out, x, 1+draws, 7, option)
			})
		}
	}
}
