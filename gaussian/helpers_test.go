package gaussian_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

func open[T engine.Float](t testing.TB) *engine.Engine[T] {
	e := engine.New[T](cpu.New())
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

func fill(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

func identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

type (
	batch  = engine.Batch[float64]
	normal = gaussian.Normal[float64]
	linear = gaussian.Linear[float64]
)

var (
	nan    = math.NaN()
	number = engine.SharedScalar[float64]
)

func vector(values ...float64) batch { return engine.SharedVector(values) }

func square(values ...float64) batch {
	n := int(math.Sqrt(float64(len(values))))
	return engine.SharedMatrix(values, n, n)
}

func repeated(x float64, n int) batch { return vector(slices.Repeat([]float64{x}, n)...) }

// easy makes well-conditioned operands from a seed.
type easy struct{ *rand.Rand }

func (r easy) matrix(rows, cols int) batch {
	return engine.SharedFromGonum[float64](fill(rows, cols, func(_, _ int) float64 { return r.NormFloat64() }))
}

func (r easy) normal(n int) normal {
	var cov mat.Dense
	root := r.matrix(n, n).Dense(0)
	cov.Mul(root, root.T())
	cov.Add(&cov, identity(n))
	return normal{Mean: r.matrix(n, 1), Cov: engine.SharedFromGonum[float64](&cov)}
}

// forAll checks a property on problems of up to 12 dimensions.
func forAll(t *testing.T, property func(t *rapid.T, r easy, n int)) {
	require.NoError(t, flag.Set("rapid.seed", "4"))
	require.NoError(t, flag.Set("rapid.checks", "30"))
	rapid.Check(t, func(t *rapid.T) {
		property(t, easy{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}, rapid.IntRange(1, 12).Draw(t, "n"))
	})
}

func requireNear(t require.TestingT, want, got batch, delta float64) {
	require.Len(t, got.Data(), len(want.Data()))
	require.InDeltaSlice(t, want.Data(), got.Data(), delta)
}

func requireSameNormal(t require.TestingT, want, got normal, delta float64) {
	requireNear(t, want.Mean, got.Mean, delta)
	requireNear(t, want.Cov, got.Cov, delta)
}

// requireStatuses takes the error of a call in which some members must fail.
func requireStatuses(t *testing.T, err error, got []engine.Status, want ...engine.Status) {
	t.Helper()
	require.ErrorAs(t, err, new(*engine.BatchError))
	require.Equal(t, want, got)
}
