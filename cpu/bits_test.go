package cpu_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// evaluate returns f of a batch of matrices with the given shape.
func evaluate[T program.Float](t *testing.T, option cpu.Option, data []T, rows, cols int, f func(program.Value) program.Value) []T {
	var out run.Batch[T]
	a := run.OnHost(data, run.Layout{Count: len(data) / (rows * cols), Rows: rows, Cols: cols})
	require.NoError(t, run.New[T](cpu.New(option)).Run(t.Context(), &run.Call[T]{
		Inputs:  []run.Input[T]{run.In("a", "n,m", run.Required, a)},
		Outputs: []run.Output[T]{run.Out("x", &out)},
		Status:  new([]program.Status),
		Routes:  run.Stages(func(b *program.Builder) { b.Output("x", f(b.Matrix("a"))) }),
	}))
	return out.Host()
}

// Threads cut a product of few rows into blocks of other widths, whose kernels apply the weights.
func TestAWeightedProductIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	const depth = 2000
	random, data := rand.New(rand.NewPCG(1, 2)), make([]float64, depth*220)
	for i := range data {
		data[i] = random.Float64()
	}
	for _, isa := range cpu.ISAs() {
		t.Setenv("SCHUR_CPU", isa.Name)
		for _, shape := range [][2]int{{5, 220}, {7, 200}} {
			rows, cols := shape[0], shape[1]
			on := func(threads int) []float64 {
				return evaluate(t, cpu.WithThreads(threads), data[:depth*cols], depth, cols, func(a program.Value) program.Value {
					return a.Cols(program.Range(0, rows)).T().Times(a, a.Cols(program.At(rows)))
				})
			}
			require.True(t, slices.Equal(on(1), on(2)), "%s, %v", isa.Name, shape)
		}
	}
}

func TestASumOfLogarithmsIgnoresItsNeighbours(t *testing.T) {
	t.Run("float64", sumOfLogarithms[float64])
	t.Run("float32", sumOfLogarithms[float32])
}

// The first and third entries multiply to just under the least normal number, and round up to
// it. A subnormal neighbour sends the whole vector down the path that keeps the last digit.
func sumOfLogarithms[T program.Float](t *testing.T) {
	tiny, epsilon := T(program.ElementOf[T]().Tiny()), T(program.ElementOf[T]().Epsilon())
	for _, isa := range cpu.ISAs() {
		t.Setenv("SCHUR_CPU", isa.Name)
		for _, neighbour := range []T{1, tiny / 4} {
			data := []T{
				2 - epsilon, 1, tiny / 2, 1 / tiny,
				1, 1, neighbour, 1,
			}
			sums := evaluate(t, cpu.Families["lanes"], data, 1, 4, func(a program.Value) program.Value { return a.PerRow(program.SumLog) })
			require.InEpsilon(t, -epsilon/2, sums[0], 0.01, "%s, beside %v", isa.Name, neighbour)
		}
	}
}
