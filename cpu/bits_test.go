package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// evaluate returns f of a batch of matrices with the given shape.
func evaluate[T program.Float](t *testing.T, option cpu.Option, data []T, rows, cols int, f func(program.Value) program.Value) []T {
	var out engine.Result[T]
	call := run.Begin(engine.New[T](cpu.New(option)), "evaluate")
	call.Read(run.In("a", "n,m", run.Required, engine.Matrices(data, len(data)/(rows*cols), rows, cols)))
	require.NoError(t, run.Single(t.Context(), &out, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) { b.OutputUnchecked("x", f(b.Matrix("a"))) })
	}))
	return out.X.Data()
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
	for _, family := range []string{"lanes", "jit"} {
		t.Run(family+"-float64", func(t *testing.T) { sumOfLogarithms[float64](t, cpu.Families[family]) })
		t.Run(family+"-float32", func(t *testing.T) { sumOfLogarithms[float32](t, cpu.Families[family]) })
	}
}

// Two entries multiply to just under the least normal number, and round up to it. A subnormal
// neighbour sends the whole vector down the path that keeps the last digit.
func sumOfLogarithms[T program.Float](t *testing.T, family cpu.Option) {
	tiny, epsilon := T(program.ElementOf[T]().Tiny()), T(program.ElementOf[T]().Epsilon())
	for _, isa := range cpu.ISAs() {
		t.Setenv("SCHUR_CPU", isa.Name)
		for _, row := range [][]T{
			{2 - epsilon, tiny / 2, 1 / tiny},
			{2 - epsilon, tiny / 2, 1 / tiny, 1},
			{1 / tiny, 1, 2 - epsilon, tiny / 2},
			{2 - epsilon, 1, 1, 1, tiny / 2, 1, 1, 1, 1 / tiny},
		} {
			for _, neighbour := range []T{1, tiny / 4} {
				data := slices.Concat(row, slices.Repeat([]T{neighbour}, len(row)))
				sums := evaluate(t, family, data, 1, len(row), sumLogRows)
				require.InEpsilon(t, -epsilon/2, sums[0], 0.01, "%s, %v beside %v", isa.Name, row, neighbour)
			}
		}
	}
}

func sumLogRows(a program.Value) program.Value { return a.PerRow(program.SumLog) }

func TestASumOfLogarithmsSurvivesAnyFourEntries(t *testing.T) {
	for _, family := range []string{"lanes", "jit"} {
		t.Run(family+"-float64", func(t *testing.T) { extremeLogarithms[float64](t, cpu.Families[family]) })
		t.Run(family+"-float32", func(t *testing.T) { extremeLogarithms[float32](t, cpu.Families[family]) })
	}
}

// Kernels multiply four entries at a time, and any of those products may leave the normal numbers.
func extremeLogarithms[T program.Float](t *testing.T, family cpu.Option) {
	tiny, epsilon := program.ElementOf[T]().Tiny(), program.ElementOf[T]().Epsilon()
	entries := []float64{0, tiny / 3, -1.3 * math.Sqrt(tiny) / 64, 1.7, 3 / math.Sqrt(tiny), -1.1 / tiny, math.Inf(-1), -math.NaN()}
	var data []T
	var want []float64
	for choice := range 1 << 12 {
		row, sum := make([]T, 4), 0.0
		for i := range row {
			row[i] = T(entries[choice>>(3*i)&7])
			mantissa, exponent := math.Frexp(math.Abs(float64(row[i])))
			sum += math.Log(mantissa) + float64(exponent)*math.Ln2
		}
		for range abi.MaxLanes { // so that no neighbour chooses the path
			data, want = append(data, row...), append(want, sum)
		}
	}
	for _, isa := range cpu.ISAs() {
		t.Setenv("SCHUR_CPU", isa.Name)
		for i, got := range evaluate(t, family, data, 1, 4, sumLogRows) {
			if gap := math.Abs(float64(got) - want[i]); !(gap <= -8*epsilon*math.Log(tiny)) {
				require.Equal(t, fmt.Sprint(want[i]), fmt.Sprint(got), "%s, %v", isa.Name, data[4*i:][:4])
			}
		}
	}
}
