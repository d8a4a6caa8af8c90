package engine_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/engine"
)

type cholesky = engine.Cholesky[float64]

// goodAndBad returns two members, of which the second is indefinite.
func goodAndBad() batch { return engine.Matrices([]float64{4, 2, 2, 5, 1, 2, 2, 1}, 2, 2, 2) }

func roundTrip[R any](t *testing.T, result R) (back R) {
	t.Helper()
	text, err := json.Marshal(result)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &back))
	again, err := json.Marshal(back)
	require.NoError(t, err)
	require.JSONEq(t, string(text), string(again))
	return back
}

func TestBatchesSurviveJSON(t *testing.T) {
	awkward := []float64{0.1, math.Inf(1), math.Inf(-1), math.SmallestNonzeroFloat64, math.MaxFloat64, math.Copysign(0, -1)}
	for _, b := range []batch{{}, engine.Matrices(awkward, 1, 2, 3), engine.SharedVector(awkward), engine.Vectors([]float64{}, 0, 3)} {
		back := roundTrip(t, b)
		assert.Equal(t, b.IsAbsent(), back.IsAbsent())
		assert.Equal(t, b.IsShared(), back.IsShared())
		assert.Equal(t, b.Count(), back.Count())
		require.Len(t, back.Data(), len(b.Data()))
		for i, x := range b.Data() {
			assert.Equal(t, math.Float64bits(x), math.Float64bits(back.Data()[i]))
		}
	}
	assert.Equal(t, []float32{0.1, 1e-45}, roundTrip(t, engine.Scalars([]float32{0.1, 1e-45})).Data())
	assert.Error(t, json.Unmarshal([]byte(`{"count":2,"rows":2,"cols":1,"data":[1,2,3]}`), new(batch)))
}

func TestFactorizationsSurviveJSON(t *testing.T) {
	ctx, e, y := t.Context(), open(t), ones(2, 2, 1)
	var factor cholesky
	var want, got solution
	require.Error(t, e.Cholesky(ctx, &factor, goodAndBad()))
	require.Error(t, e.CholeskySolve(ctx, &want, factor, y))
	require.Error(t, e.CholeskySolve(ctx, &got, roundTrip(t, factor), y))
	assert.Equal(t, want.X.At(0), roundTrip(t, got).X.At(0))
	assert.Equal(t, []engine.Status{engine.Solved, engine.NotPositiveDefinite}, got.Status)
	assert.True(t, math.IsNaN(roundTrip(t, got).X.At(1)[0]))

	var kept engine.WoodburyFactor[float64]
	require.NoError(t, e.WoodburyFactor(ctx, &kept, sum{ZDiag: engine.Scalars([]float64{1, 1e-14}), U: goodAndBad()}))
	require.NoError(t, e.WoodburySolve(ctx, &want, kept, y))
	require.NoError(t, e.WoodburySolve(ctx, &got, roundTrip(t, kept), y))
	assert.Equal(t, want.X.Data(), got.X.Data())
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"Format":2}`), &kept), "format 2")
}

// This is diag(1, 2) + uuᵀ with u = (1, 1), as format 1 holds it.
const woodburyFormat1 = `{"Format":1,"LogDet":{"count":1,"rows":1,"cols":1,"shared":true,"data":[1.6094379124341005]},
"Sign":{"count":1,"rows":1,"cols":1,"shared":true,"data":[1]},"Status":"AA==","Redone":0,
"Sum":{"ZDiag":{"count":1,"rows":2,"cols":1,"shared":true,"data":[1,2]},"Z":null,
"U":{"count":1,"rows":2,"cols":1,"shared":true,"data":[1,1]},"W":null,"V":null},
"Core":{"count":1,"rows":1,"cols":1,"shared":true,"data":[1.5811388300841898]},"Loadings":null}`

func TestAStoredWoodburyFactorStillSolves(t *testing.T) {
	var kept engine.WoodburyFactor[float64]
	var out solution
	require.NoError(t, json.Unmarshal([]byte(woodburyFormat1), &kept))
	require.NoError(t, open(t).WoodburySolve(t.Context(), &out, kept, engine.SharedVector([]float64{4, 7})))
	assert.InDeltaSlice(t, []float64{1, 2}, out.X.Data(), 1e-14)
}

func TestFeedingAResultBackLeavesAllOfTheOldOne(t *testing.T) {
	ctx, e := t.Context(), open(t)
	var f cholesky
	require.NoError(t, e.Cholesky(ctx, &f, engine.Scalars([]float64{4, 9})))
	old, want := f, f.Clone()
	require.Error(t, e.CholeskyUpdate(ctx, &f, f, batch{}, engine.Scalars([]float64{1, 4})))
	assert.Equal(t, want, old)
	assert.InDelta(t, math.Log(3), f.LogDet.Data()[0], 1e-15)
}

func TestACloneOutlivesTheNextCall(t *testing.T) {
	ctx, e := t.Context(), open(t)
	var out solution
	require.NoError(t, e.Solve(ctx, &out, engine.Scalars([]float64{4}), ones(1, 1, 1)))
	clone := out.Clone()
	require.Error(t, e.Solve(ctx, &out, engine.Scalars([]float64{-1}), ones(1, 1, 1)))
	assert.Equal(t, []float64{0.25}, clone.X.Data())
	assert.Equal(t, []engine.Status{engine.Solved}, clone.Status)

	var kept engine.WoodburyFactor[float64]
	u := ones(1, 2, 1)
	require.NoError(t, e.WoodburyFactor(ctx, &kept, sum{ZDiag: engine.SharedScalar(2.0), U: u}))
	independent := kept.Clone()
	clear(u.Data())
	require.NoError(t, e.WoodburySolve(ctx, &out, independent, ones(1, 2, 1)))
	assert.InDeltaSlice(t, []float64{0.25, 0.25}, out.X.Data(), 1e-15)
}

func TestAFailedMemberKeepsItsStatus(t *testing.T) {
	ctx, e, want := t.Context(), open(t), []engine.Status{engine.Solved, engine.NotPositiveDefinite}
	var f cholesky
	var out, next solution
	require.Error(t, e.Cholesky(ctx, &f, goodAndBad()))
	for range 2 {
		require.Error(t, e.CholeskyUpdate(ctx, &f, f, ones(2, 2, 1), batch{}))
		assert.Equal(t, want, f.Status)
	}
	require.Error(t, e.CholeskySolve(ctx, &out, f, ones(2, 2, 1)))
	require.Error(t, e.SolveGeneral(ctx, &next, goodAndBad(), out.X))
	assert.Equal(t, want, next.Status)

	copy(out.X.At(1), []float64{1, 1})
	assert.NoError(t, e.SolveGeneral(ctx, &next, goodAndBad(), out.X), "until the caller mends it")
}

func TestTheCheckNoticesAnUpperTriangle(t *testing.T) {
	ctx, e, out := t.Context(), open(t), new(solution)
	upper := mat.NewSymDense(2, nil)
	upper.SetSym(0, 0, 4)
	upper.SetSym(0, 1, 2)
	upper.SetSym(1, 1, 5)
	raw, y := engine.SharedMatrix(upper.RawSymmetric().Data, 2, 2), ones(1, 2, 1)
	assert.ErrorContains(t, e.Solve(ctx, out, raw, y, engine.WithCheck()), "a is not symmetric: in member 0, entry [0,1] is 2, and [1,0] is 0")
	assert.ErrorContains(t, e.With(engine.WithCheck()).CholeskySolve(ctx, out, cholesky{L: raw}, y), "L is not lower triangular")
	assert.NoError(t, e.Solve(ctx, out, engine.SharedFromGonum[float64](upper), y, engine.WithCheck()))
}
