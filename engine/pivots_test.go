package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/engine"
)

// wilkinson is well conditioned, but partial pivoting multiplies its last column by 1 + below at each step.
func wilkinson(n int, below float64) *mat.Dense {
	return fill(n, n, func(i, j int) float64 {
		switch {
		case i == j || j == n-1:
			return 1
		case i > j:
			return -below
		}
		return 0
	})
}

// multipleShooting discretises the boundary value problem y′ = Ay with A = [[−1/6, 1], [1, −1/6]] (Wright, 1993).
func multipleShooting(intervals int) *mat.Dense {
	var step mat.Dense
	step.Exp(mat.NewDense(2, 2, []float64{-0.05, 0.3, 0.3, -0.05}))
	n := 2 * (intervals + 1)
	m := identity(n)
	m.Set(0, n-2, 1)
	m.Set(1, n-1, 1)
	for at := 2; at < n; at += 2 {
		m.Slice(at, at+2, at-2, at).(*mat.Dense).Scale(-1, &step)
	}
	return m
}

func TestGrowingPivotsCostNoAccuracy(t *testing.T) {
	inBothPrecisions(t, solvesDespiteGrowth[float64], solvesDespiteGrowth[float32])
}

func solvesDespiteGrowth[T engine.Float](t *testing.T) {
	ctx, e, r, tolerance := t.Context(), openIn[T](t), rand.New(rand.NewPCG(1, 1)), byPrecision[T](1e-11, 1e-3)
	for name, m := range map[string]*mat.Dense{
		"wilkinson 20": wilkinson(20, 1), "wilkinson 64": wilkinson(64, 1), "overflowing": wilkinson(140, 1),
		"milder": wilkinson(90, 0.4), "shooting": multipleShooting(80),
	} {
		n, _ := m.Dims()
		x, u := normals(r, n, 1), normals(r, n, 2)
		u.Scale(0.01, u)
		var less, lessIdentity mat.Dense
		less.Sub(m, times(u, u.T()))
		lessIdentity.Sub(m, identity(n))
		shared := engine.SharedFromGonum[T]
		a, y, zero := shared(m), shared(times(m, x)), shared(mat.NewDense(n, 1, nil))

		var qr mat.QR
		var triangle mat.Dense
		qr.Factorize(m)
		qr.RTo(&triangle)
		logDet, _ := mat.LogDet(&triangle)

		var out engine.Solution[T]
		woodbury := func(m engine.LowRankSum[T], path engine.Path) func() error {
			return func() error { return e.Woodbury(ctx, &out, m, y, engine.WithPath(path)) }
		}
		for way, solve := range map[string]func() error{
			"general":     func() error { return e.SolveGeneral(ctx, &out, a, y) },
			"large A":     func() error { return e.BlockSolve(ctx, &out, partition[T](n-1, m), y) },
			"halves":      func() error { return e.BlockSolve(ctx, &out, partition[T](n/2, m), y) },
			"large D":     func() error { return e.BlockSolve(ctx, &out, partition[T](1, m), y) },
			"in Z":        woodbury(engine.LowRankSum[T]{Z: a, U: zero}, engine.LowRank),
			"in Z, dense": woodbury(engine.LowRankSum[T]{Z: a, U: zero}, engine.Dense),
			"in the sum":  woodbury(engine.LowRankSum[T]{Z: shared(&less), U: shared(u)}, engine.Auto),
			"in U":        woodbury(engine.LowRankSum[T]{ZDiag: engine.SharedScalar[T](1), U: shared(&lessIdentity), V: shared(identity(n))}, engine.LowRank),
			"in U, dense": woodbury(engine.LowRankSum[T]{ZDiag: engine.SharedScalar[T](1), U: shared(&lessIdentity), V: shared(identity(n))}, engine.Dense),
		} {
			require.NoError(t, solve(), "%s, %s", name, way)
			assert.Less(t, relativeError(x, out.X.Dense(0)), tolerance, "%s, %s", name, way)
			assert.InDelta(t, logDet, float64(out.LogDet.Data()[0]), tolerance*10, "%s, %s", name, way)
			assert.InDelta(t, 1, float64(out.Sign.Data()[0]), 0, "%s, %s", name, way)
		}

		require.NoError(t, e.BlockInverse(ctx, &out, partition[T](n/2, m)), name)
		assert.Less(t, relativeError(identity(n), times(out.X.Dense(0), m)), tolerance, name)
		var result engine.Result[T]
		b := normals(r, n, n)
		require.NoError(t, e.Complement(ctx, &result, engine.Partitioned[T]{A: a, B: shared(times(m, b)), C: shared(identity(n)), D: shared(mat.NewDense(n, n, nil))}), name)
		b.Scale(-1, b)
		assert.Less(t, relativeError(b, result.X.Dense(0)), tolerance, name)
		require.NoError(t, e.PushThrough(ctx, &result, shared(&lessIdentity), shared(identity(n))), name)
		assert.Less(t, relativeError(&lessIdentity, times(m, result.X.Dense(0))), tolerance, name)
	}
}

func TestSingularGramMatricesFail(t *testing.T) {
	inBothPrecisions(t, refusesSingularGrams[float64], refusesSingularGrams[float32])
}

func refusesSingularGrams[T engine.Float](t *testing.T) {
	ctx, e, r := t.Context(), openIn[T](t), rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{3, 10, 30} {
		var roots, grams, products []*mat.Dense
		for range 400 {
			root := normals(r, n, n-1)
			roots, grams, products = append(roots, root), append(grams, times(root, root.T())), append(products, times(root, normals(r, n-1, n)))
		}
		a, y := engine.FromGonum[T](grams...), engine.SharedFromGonum[T](normals(r, n, 1))
		symmetric, loadings := partition[T](n/2, grams...), engine.LowRankSum[T]{ZDiag: engine.SharedScalar[T](0), U: engine.FromGonum[T](roots...)}
		symmetric.C = engine.Batch[T]{}
		var (
			out    engine.Solution[T]
			result engine.Result[T]
			factor engine.Cholesky[T]
		)
		expect := func(way string, want engine.Status, err error) {
			t.Helper()
			failed, wrong := new(engine.BatchError), func(f engine.Failure) bool { return f.Status != want }
			if assert.ErrorAs(t, err, &failed, "%s, n = %d", way, n) {
				assert.Zero(t, len(grams)-len(slices.DeleteFunc(failed.Failures, wrong)), "%s, n = %d", way, n)
			}
		}
		expect("cholesky", engine.NotPositiveDefinite, e.Cholesky(ctx, &factor, a))
		expect("solve", engine.NotPositiveDefinite, e.Solve(ctx, &out, a, y))
		require.NoError(t, e.Cholesky(ctx, &factor, symmetric.A))
		expect("append", engine.NotPositiveDefinite, e.CholeskyAppend(ctx, &factor, factor, symmetric.B, symmetric.D))
		expect("general", engine.Singular, e.SolveGeneral(ctx, &out, a, y))
		expect("unsymmetric", engine.Singular, e.SolveGeneral(ctx, &out, engine.FromGonum[T](products...), y))
		expect("blocks", engine.Singular, e.BlockSolve(ctx, &out, symmetric, y))
		expect("unsymmetric blocks", engine.Singular, e.BlockSolve(ctx, &out, partition[T](n/2, products...), y))
		expect("inverse", engine.Singular, e.BlockInverse(ctx, &out, symmetric))
		expect("complement", engine.Singular, e.Complement(ctx, &result, engine.Partitioned[T]{A: a, B: y, D: engine.SharedScalar[T](1)}))
		for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
			expect(fmt.Sprint("loadings, ", path), engine.Singular, e.Woodbury(ctx, &out, loadings, y, engine.WithPath(path)))
			inZ := engine.LowRankSum[T]{Z: a, U: corner[T](roots, 0, n, 0, 1)}
			expect(fmt.Sprint("in Z, ", path), engine.Singular, e.Woodbury(ctx, &out, inZ, y, engine.WithPath(path)))
		}
	}
}

// Small whole numbers cancel exactly here and there, which leaves pivots whose own terms are only rounding error.
func TestSingularMatricesOfWholeNumbersFail(t *testing.T) {
	inBothPrecisions(t, refusesWholeNumbers[float64], refusesWholeNumbers[float32])
}

func refusesWholeNumbers[T engine.Float](t *testing.T) {
	ctx, e, r := t.Context(), openIn[T](t), rand.New(rand.NewPCG(9, 9))
	whole := func(rows, cols int) *mat.Dense {
		return fill(rows, cols, func(_, _ int) float64 { return float64(r.IntN(15) - 7) })
	}
	for _, n := range []int{3, 4, 6} {
		members := make([]*mat.Dense, 4000)
		for i := range members {
			members[i] = times(whole(n, n-1), whole(n-1, n))
		}
		out, y := new(engine.Solution[T]), engine.SharedFromGonum[T](normals(r, n, 1))
		require.Error(t, e.SolveGeneral(ctx, out, engine.FromGonum[T](members...), y))
		assert.Equal(t, -1, slices.Index(out.Status, engine.Solved), "general, n = %d", n)
		require.Error(t, e.BlockSolve(ctx, out, partition[T](n/2, members...), y))
		assert.Equal(t, -1, slices.Index(out.Status, engine.Solved), "blocks, n = %d", n)
	}
}

// withSpectrum returns a symmetric matrix whose eigenvalues fall evenly from 1 to 1/condition.
func withSpectrum(r *rand.Rand, n int, condition float64) *mat.Dense {
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(normals(r, n, n))
	qr.QTo(&q)
	spectrum := identity(n)
	for i := range n {
		spectrum.Set(i, i, math.Pow(condition, -float64(i)/float64(n-1)))
	}
	return times(&q, spectrum, q.T())
}

func TestIllConditionedMatricesAreStillSolved(t *testing.T) {
	inBothPrecisions(t, solvesIllConditioned[float64], solvesIllConditioned[float32])
}

func solvesIllConditioned[T engine.Float](t *testing.T) {
	ctx, e, r := t.Context(), openIn[T](t), rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{4, 30} {
		var members []*mat.Dense
		for range 50 {
			members = append(members, withSpectrum(r, n, byPrecision[T](1e13, 1e5)))
		}
		a, y, out := engine.FromGonum[T](members...), engine.SharedFromGonum[T](normals(r, n, 1)), new(engine.Solution[T])
		require.NoError(t, e.Solve(ctx, out, a, y))
		assert.Positive(t, out.Redone, "they took the rank test")
		require.NoError(t, e.SolveGeneral(ctx, out, a, y))
		require.NoError(t, e.BlockSolve(ctx, out, partition[T](n/2, members...), y))

		require.NoError(t, e.Solve(ctx, out, engine.FromGonum[T](withSpectrum(r, n, 100)), y))
		assert.Zero(t, out.Redone, "a healthy member pays nothing")
	}
}

func TestTheConditionNumberIsEstimatedWhereverAMatrixIsSolvedAgainst(t *testing.T) {
	const n, want = 12, 1e7
	ctx, r := t.Context(), rand.New(rand.NewPCG(4, 4))
	m, shared := withSpectrum(r, n, want), engine.SharedFromGonum[float64]
	var (
		estimate batch
		out      solution
		result   engine.Result[float64]
		factor   engine.Cholesky[float64]
		kept     engine.WoodburyFactor[float64]
	)
	e, a, y := open(t).With(engine.WithCondition(&estimate)), shared(m), ones(1, n, 1)
	expect := func(way string, err error) {
		t.Helper()
		require.NoError(t, err, way)
		require.Len(t, estimate.Data(), 1, way)
		assert.True(t, want/2 < estimate.Data()[0] && estimate.Data()[0] < want*1.001, "%s: %g", way, estimate.Data()[0])
		estimate = batch{}
	}
	expect("solve", e.Solve(ctx, &out, a, y))
	expect("general", e.SolveGeneral(ctx, &out, a, y))
	expect("blocks", e.BlockSolve(ctx, &out, partition[float64](5, m), y))
	expect("inverse", e.BlockInverse(ctx, &out, partition[float64](5, m)))
	expect("complement", e.Complement(ctx, &result, blocks{A: a, B: y, D: ones(1, 1, 1)}))
	expect("dense Z", e.Woodbury(ctx, &out, sum{Z: a, U: shared(mat.NewDense(n, 1, nil))}, y))
	expect("cholesky", e.Cholesky(ctx, &factor, a))
	expect("from the factor", e.CholeskySolve(ctx, &out, factor, y))
	lowRank := sum{ZDiag: engine.SharedScalar(n / (want - 1)), U: y}
	expect("low rank", e.Woodbury(ctx, &out, lowRank, y))
	expect("factored low rank", e.WoodburyFactor(ctx, &kept, lowRank))
	expect("from that factor", e.WoodburySolve(ctx, &out, kept, y))

	var narrow engine.Batch[float32]
	assert.ErrorIs(t, e.Solve(ctx, &out, a, y, engine.WithCondition(&narrow)), engine.ErrOperand)
}

func TestAddingToAFactorCannotFail(t *testing.T) {
	inBothPrecisions(t, addsToFactors[float64], addsToFactors[float32])
}

func addsToFactors[T engine.Float](t *testing.T) {
	ctx, e, r := t.Context(), openIn[T](t), rand.New(rand.NewPCG(5, 5))
	for _, tiny := range []float64{1e-3, 1e-9, 1e-30} {
		const n = 5
		l, plus, out := identity(n), normals(r, n, 2), new(engine.Cholesky[T])
		l.Scale(tiny, l)
		require.NoError(t, e.CholeskyUpdate(ctx, out, engine.Cholesky[T]{L: engine.SharedFromGonum[T](l)}, engine.SharedFromGonum[T](plus), engine.Batch[T]{}), tiny)

		// det(s²I + PPᵀ) = s²⁽ⁿ⁻²⁾·det(s²I + PᵀP)
		core := times(plus.T(), plus)
		core.Add(core, times(l, l).Slice(0, 2, 0, 2))
		assert.InDelta(t, 2*(n-2)*math.Log(tiny)+math.Log(mat.Det(core)), float64(out.LogDet.Data()[0]), byPrecision[T](1e-9, 1e-3), tiny)
	}

	// A factor may start from zero, once enough has been added.
	empty, out := engine.Cholesky[T]{L: engine.SharedMatrix(make([]T, 4), 2, 2)}, new(engine.Cholesky[T])
	require.NoError(t, e.CholeskyUpdate(ctx, out, empty, engine.SharedMatrix([]T{3, 4, 0, 5}, 2, 2), engine.Batch[T]{}))
	assert.InDeltaSlice(t, []T{5, 0, 4, 3}, out.L.Data(), 1e-5)
	require.Error(t, e.CholeskyUpdate(ctx, out, empty, engine.SharedMatrix([]T{0.3, 0.7}, 2, 1), engine.Batch[T]{}))
	assert.Equal(t, []engine.Status{engine.NotPositiveDefinite}, out.Status)
}
