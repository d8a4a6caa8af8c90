package engine_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
)

type (
	batch    = engine.Batch[float64]
	solution = engine.Solution[float64]
	sum      = engine.LowRankSum[float64]
	blocks   = engine.Partitioned[float64]
)

func open(t *testing.T) *engine.Engine[float64] { return openIn[float64](t) }

func openIn[T engine.Float](t *testing.T) *engine.Engine[T] {
	e := engine.New[T](cpu.New())
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

func inBothPrecisions(t *testing.T, double, single func(*testing.T)) {
	t.Run("float64", double)
	t.Run("float32", single)
}

// byPrecision returns the first number in float64, and the second in float32.
func byPrecision[T engine.Float](double, single float64) float64 {
	if _, isSingle := any(T(0)).(float32); isSingle {
		return single
	}
	return double
}

func ones(count, rows, cols int) batch {
	return engine.Matrices(slices.Repeat([]float64{1}, count*rows*cols), count, rows, cols)
}

func fill(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

func identity(n int) *mat.Dense {
	return fill(n, n, func(i, j int) float64 { return map[int]float64{0: 1}[i-j] })
}

func normals(r *rand.Rand, rows, cols int) *mat.Dense {
	return fill(rows, cols, func(_, _ int) float64 { return r.NormFloat64() })
}

func times(factors ...mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Product(factors...)
	return &product
}

// corner returns the same block of each matrix.
func corner[T engine.Float](members []*mat.Dense, top, bottom, left, right int) engine.Batch[T] {
	var parts []mat.Matrix
	for _, m := range members {
		parts = append(parts, m.Slice(top, bottom, left, right))
	}
	return engine.FromGonum[T](parts...)
}

// partition splits each matrix after p rows and columns.
func partition[T engine.Float](p int, members ...*mat.Dense) engine.Partitioned[T] {
	n, _ := members[0].Dims()
	return engine.Partitioned[T]{
		A: corner[T](members, 0, p, 0, p), B: corner[T](members, 0, p, p, n), C: corner[T](members, p, n, 0, p), D: corner[T](members, p, n, p, n),
	}
}

func relativeError(want, got mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(want, got)
	return mat.Norm(&difference, 2) / mat.Norm(want, 2)
}
