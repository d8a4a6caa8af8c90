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
