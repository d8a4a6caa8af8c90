package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/testkit/conformance"
)

func TestCallsOfOneShapeKeepTheirOwnPlans(t *testing.T) {
	type (
		runner   = *engine.Engine[float64]
		result   = engine.Result[float64]
		cholesky = engine.Cholesky[float64]
	)
	ctx, used, y := t.Context(), open(t), ones(1, 2, 1)
	a, d := engine.SharedMatrix([]float64{4, 1, 1, 3}, 2, 2), engine.SharedMatrix([]float64{9, 2, 2, 7}, 2, 2)
	m, lowRank := blocks{A: a, B: ones(1, 2, 2), D: d}, sum{ZDiag: y, U: a}
	var l cholesky
	var factor engine.WoodburyFactor[float64]
	require.NoError(t, used.Cholesky(ctx, &l, a))
	require.NoError(t, used.WoodburyFactor(ctx, &factor, lowRank))

	for name, call := range map[string]func(e runner, out *result) error{
		"CholeskySample of 1": func(e runner, out *result) error { return e.CholeskySample(ctx, out, l, 1, 7) },
		"CholeskySample of 2": func(e runner, out *result) error { return e.CholeskySample(ctx, out, l, 2, 7) },
		"WoodburySample of 1": func(e runner, out *result) error { return e.WoodburySample(ctx, out, factor, 1, 7) },
		"WoodburySample of 2": func(e runner, out *result) error { return e.WoodburySample(ctx, out, factor, 2, 7) },
		"Complement":          func(e runner, out *result) error { return e.Complement(ctx, out, m) },
		"ComplementOfD":       func(e runner, out *result) error { return e.ComplementOfD(ctx, out, m) },
	} {
		conformance.AsOnNewEngine(t, used, open(t), name, call)
	}
	for i, option := range []engine.Option{nil, engine.WithJitter(), engine.WithPath(engine.Dense), engine.WithPath(engine.LowRank)} {
		with := fmt.Sprint(" with option ", i)
		conformance.AsOnNewEngine(t, used, open(t), "Solve"+with, func(e runner, out *solution) error { return e.Solve(ctx, out, a, y, option) })
		conformance.AsOnNewEngine(t, used, open(t), "Woodbury"+with, func(e runner, out *solution) error { return e.Woodbury(ctx, out, lowRank, y, option) })
		conformance.AsOnNewEngine(t, used, open(t), "Cholesky"+with, func(e runner, out *cholesky) error { return e.Cholesky(ctx, out, a, option) })
		conformance.AsOnNewEngine(t, used, open(t), "CholeskyAppend"+with, func(e runner, out *cholesky) error {
			return e.CholeskyAppend(ctx, out, l, m.B, d, option)
		})
	}
}
