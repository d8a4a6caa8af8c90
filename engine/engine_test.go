package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/engine"
)

// The mathematics is tested by package conformance, on every backend. What is here depends on none.

func TestABadOperandIsNamed(t *testing.T) {
	ctx, e, out := t.Context(), open(t), &solution{}
	a, y := ones(2, 3, 3), ones(2, 3, 1)
	ragged := engine.FromGonum[float64](mat.NewDense(1, 1, nil), mat.NewDense(2, 2, nil))
	for want, err := range map[string]error{
		"y is missing: it should have shape [n,k]":                  e.Solve(ctx, out, a, batch{}),
		"a is 3×2, but should be square":                            e.Solve(ctx, out, ones(2, 3, 2), y),
		"y has length 4, but a needs it to be n = 3":                e.Solve(ctx, out, a, ones(2, 4, 1)),
		"batch sizes differ: a has 2 members, but y has 1":          e.Solve(ctx, out, a, ones(1, 3, 1)),
		"a has 18 numbers, which is not 2×3×4":                      e.Solve(ctx, out, engine.Matrices(a.Data(), 2, 3, 4), y),
		"a has 18 numbers, which is not 2×-3×-3":                    e.Solve(ctx, out, engine.Matrices(a.Data(), 2, -3, -3), y),
		"a has 0 numbers, which is not 65536×16777216×16777216":     e.Solve(ctx, out, engine.Matrices[float64](nil, 1<<16, 1<<24, 1<<24), y),
		"y has 0 numbers, which is not 1×0×9223372036854775807":     e.Solve(ctx, out, ones(1, 0, 0), engine.SharedMatrix[float64](nil, 0, math.MaxInt64)),
		"a has a 2×2 matrix as member 1, but a 1×1 one as member 0": e.Solve(ctx, out, ragged, y),
		"a has nil as member 0":                                     e.Solve(ctx, out, engine.FromGonum[float64, *mat.Dense](nil), y),
		"y has nil as member 0":                                     e.Solve(ctx, out, a, engine.SharedFromGonum[float64](nil)),
		"the destination is nil":                                    e.Solve(ctx, nil, a, y),
		"y has length 3, but A and D need it to be p+q = 6":         e.BlockSolve(ctx, out, blocks{A: a, B: a, D: a}, y),
		"C has 2 columns, but A needs it to have p = 3":             e.BlockInverse(ctx, out, blocks{A: a, B: a, C: ones(2, 3, 2), D: a}),
		"give exactly one of ZDiag and Z":                           e.Woodbury(ctx, out, sum{U: y}, y),
		"ZDiag is 3×3, but should be a vector of length n":          e.Woodbury(ctx, out, sum{ZDiag: a, U: y}, y),
		"woodbury has no path Path(9)":                              e.Woodbury(ctx, out, sum{ZDiag: y, U: y}, y, engine.WithPath(9)),
		"a Woodbury factorization takes ZDiag, and neither Z nor V": e.WoodburyFactor(ctx, &engine.WoodburyFactor[float64]{}, sum{Z: a, U: y}),
		"the Woodbury factorization has not been computed":          e.WoodburySolve(ctx, out, engine.WoodburyFactor[float64]{}, y),
		"the number of draws is -1, but should be at least 0":       e.CholeskySample(ctx, &engine.Result[float64]{}, engine.Cholesky[float64]{L: a}, -1, 0),
	} {
		assert.EqualError(t, err, want)
		assert.ErrorIs(t, err, engine.ErrOperand, want)
	}
}

func TestWorkBeyondAnyMemoryIsRefused(t *testing.T) {
	ctx, e, out, result := t.Context(), open(t), &solution{}, &engine.Result[float64]{}
	tall, none := engine.SharedMatrix[float64](nil, 1<<32, 0), engine.Matrices[float64](nil, 1<<50, 0, 0)
	one, dense := engine.SharedScalar(1.0), engine.WithPath(engine.Dense)
	for name, err := range map[string]error{
		"a dense path":      e.Woodbury(ctx, out, sum{ZDiag: one, U: ones(1, 1<<20, 1)}, ones(1, 1<<20, 1), dense),
		"an overflowing n²": e.Woodbury(ctx, out, sum{ZDiag: one, U: tall}, tall, dense),
		"empty members":     e.Complement(ctx, result, blocks{A: none, B: none, D: none}),
		"draws":             e.CholeskySample(ctx, result, engine.Cholesky[float64]{L: one}, math.MaxInt, 0),
	} {
		assert.ErrorIs(t, err, engine.ErrTooLarge, name)
	}
}

func TestAnEngineWithoutABackendIsClosed(t *testing.T) {
	closed := open(t)
	require.NoError(t, closed.Close())
	for _, e := range []*engine.Engine[float64]{closed, engine.New[float64](nil), {}, nil} {
		require.ErrorIs(t, e.Solve(t.Context(), &solution{}, ones(1, 1, 1), ones(1, 1, 1)), engine.ErrClosed)
		_, err := e.Upload(ones(1, 1, 1))
		require.ErrorIs(t, err, engine.ErrClosed)
		require.NoError(t, e.Close())
		assert.Equal(t, e == closed, e.Name() != "")
	}
}

func TestWoodburyTakesTheCheaperPath(t *testing.T) {
	const count, n = 50, 40
	diagonal, z := engine.SharedScalar(1.0), engine.SharedFromGonum[float64](mat.NewDiagDense(n, ones(1, n, 1).Data()))
	for name, c := range map[string]struct {
		m    sum
		want engine.Path
	}{
		"few columns":      {sum{ZDiag: diagonal, U: ones(count, n, 2)}, engine.LowRank},
		"many columns":     {sum{ZDiag: diagonal, U: ones(count, n, 2*n)}, engine.Dense},
		"a shared dense Z": {sum{Z: z, U: ones(count, n, 1)}, engine.LowRank},
		"a dense Z each":   {sum{Z: engine.Matrices(slices.Repeat(z.Data(), count), count, n, n), U: ones(count, n, 1)}, engine.Dense},
	} {
		var out solution
		require.NoError(t, open(t).Woodbury(t.Context(), &out, c.m, ones(count, n, 1)))
		assert.Equal(t, c.want, out.Path, name)
	}
}

func TestOverflowIsNotFinite(t *testing.T) {
	var out solution
	err := open(t).Solve(t.Context(), &out, engine.Scalars([]float64{1e-200, 1}), engine.SharedScalar(1e200))
	require.EqualError(t, err, "1 of 2 members failed: not finite (member 0)")
}

func TestAResultIsClearedOfWhatTheLastCallLeft(t *testing.T) {
	ctx, e, a := t.Context(), open(t), ones(2, 1, 1)
	var out solution
	require.NoError(t, e.SolveGeneral(ctx, &out, a, a))
	require.NoError(t, e.Solve(ctx, &out, a, a, engine.WithJitter(), nil))
	assert.True(t, out.Sign.IsAbsent())
	assert.Equal(t, []float64{0, 0}, out.Jitter.Data())
	require.NoError(t, e.Solve(ctx, &out, a, a))
	assert.True(t, out.Jitter.IsAbsent())
}

func TestMembersAreViews(t *testing.T) {
	data := []float64{1, 2, 3, 4}
	b := engine.Vectors(data, 2, 2)
	b.Dense(1).Set(0, 0, 9)
	assert.Equal(t, []float64{9, 4}, b.At(1))
	assert.Equal(t, data, engine.SharedVector(data).At(7))
	assert.Nil(t, b.At(2))
	assert.Nil(t, b.At(-1))
	assert.True(t, b.Dense(2).IsEmpty())
	assert.Equal(t, []float32{1, 9, 2, 4}, engine.FromGonum[float32](mat.NewDense(2, 2, data).T()).Data())
}

// Each pivot of N loses only four digits here, but the losses multiply. The last row of U is all
// but zero, so that a right side there shows no more of them than a zero one does.
func TestWoodburyDeterminantSurvivesGradedNoise(t *testing.T) {
	const n = 6
	z, u := make([]float64, n), make([]float64, n*n)
	for i := range n {
		z[i], u[i*n+i] = math.Pow(1.3e-4, float64(n-1-i)), 0.7
		if i+2 < n {
			u[i*n+i+1] = 0.9
		}
	}
	u[n*n-1] = 1e-12
	e := open(t)
	m, y := sum{ZDiag: engine.SharedVector(z), U: engine.SharedMatrix(u, n, n)}, engine.Vectors(make([]float64, 2*n), 2, n)
	y.At(1)[n-1] = 1

	var dense, lowRank solution
	var factor engine.WoodburyFactor[float64]
	require.NoError(t, e.Woodbury(t.Context(), &dense, m, y, engine.WithPath(engine.Dense)))
	require.NoError(t, e.Woodbury(t.Context(), &lowRank, m, y, engine.WithPath(engine.LowRank)))
	require.NoError(t, e.WoodburyFactor(t.Context(), &factor, m))
	assert.InDeltaSlice(t, dense.LogDet.Data(), lowRank.LogDet.Data(), 1e-12)
	assert.InDelta(t, dense.LogDet.Data()[0], factor.LogDet.Data()[0], 1e-12)
}

// Z = 11ᵀ + δI + aaᵀ is all but singular in one direction. The columns of U, like a, add up to zero
// as a graph's edges do, so that neither a constant right side nor a zero one excites it.
func TestWoodburyDeterminantSurvivesABalancedSingularZ(t *testing.T) {
	const delta = 1e-13
	z := []float64{2 + delta, 0, 1, 0, 2 + delta, 1, 1, 1, 1 + delta}
	m := sum{Z: engine.SharedMatrix(z, 3, 3), U: engine.SharedMatrix([]float64{0.75, 0, 0, 1.25, -0.75, -1.25}, 3, 2)}
	e, y := open(t), engine.Vectors([]float64{0, 0, 0, 1, 1, 1}, 2, 3)
	var dense, lowRank solution
	require.NoError(t, e.Woodbury(t.Context(), &dense, m, y, engine.WithPath(engine.Dense)))
	require.NoError(t, e.Woodbury(t.Context(), &lowRank, m, y, engine.WithPath(engine.LowRank)))
	assert.InDeltaSlice(t, dense.LogDet.Data(), lowRank.LogDet.Data(), 1e-12)
}
