package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// The conformance suite's sizes stop short of where a member is cut into panels and shared
// among threads. These lie beyond each such edge.
func TestLargeMembersAgreeWithGonumOnAnyNumberOfThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Run("float64", largeMembers[float64])
	t.Run("float32", largeMembers[float32])
}

func largeMembers[T engine.Float](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// A square one has its eigenvalues between about 1 and 3, as a symmetric matrix too.
	matrix := func(rows, cols int) engine.Batch[T] {
		data := make([]T, rows*cols)
		for i := range data {
			data[i] = T(random.NormFloat64() / math.Sqrt(4*float64(rows)))
			if rows == cols && i%(cols+1) == 0 {
				data[i] += 2
			}
		}
		return engine.Matrices(data, 1, rows, cols)
	}
	ctx, cases := t.Context(), map[string]func(*engine.Engine[T], *engine.Solution[T]) error{}
	for _, shape := range [][2]int{{128, 301}, {320, 1}, {321, 2}, {384, 37}, {709, 333}} {
		a, y := matrix(shape[0], shape[0]), matrix(shape[0], shape[1])
		cases[fmt.Sprint("solve", shape)] = func(e *engine.Engine[T], out *engine.Solution[T]) error { return e.Solve(ctx, out, a, y) }
		cases[fmt.Sprint("general", shape)] = func(e *engine.Engine[T], out *engine.Solution[T]) error { return e.SolveGeneral(ctx, out, a, y) }
	}
	a, y := matrix(2101, 2101), matrix(2101, 1)
	cases["solve in bands"] = func(e *engine.Engine[T], out *engine.Solution[T]) error { return e.Solve(ctx, out, a, y) }
	for _, shape := range [][2]int{{2049, 40}, {5003, 41}, {70_001, 19}, {2500, 330}} {
		z := make([]T, shape[0])
		for i := range z {
			z[i] = T(0.5 + random.Float64())
		}
		m, y := engine.LowRankSum[T]{ZDiag: engine.SharedVector(z), U: matrix(shape[0], shape[1])}, matrix(shape[0], 1)
		cases[fmt.Sprint("woodbury", shape)] = func(e *engine.Engine[T], out *engine.Solution[T]) error { return e.Woodbury(ctx, out, m, y) }
	}

	for name, call := range cases {
		t.Run(name, func(t *testing.T) {
			solve := func(backend engine.Backend) (out engine.Solution[T]) {
				e := engine.New[T](backend)
				require.NoError(t, call(e, &out))
				require.NoError(t, e.Close())
				return out
			}
			want := solve(cpu.Gonum())
			rows, _ := want.X.Dims()
			tolerance := 4 * math.Sqrt(float64(rows)) * program.ElementOf[T]().Epsilon()
			for _, isa := range cpu.ISAs() {
				t.Setenv("SCHUR_CPU", isa.Name)
				alone, together := solve(cpu.New(cpu.WithThreads(1))), solve(cpu.New(cpu.WithThreads(3)))
				require.Less(t, distance(alone.X.Data(), want.X.Data()), tolerance, isa.Name)
				require.InDelta(t, want.LogDet.Data()[0], alone.LogDet.Data()[0], tolerance*float64(rows), isa.Name)
				require.Zero(t, distance(together.X.Data(), alone.X.Data()), isa.Name)
			}
		})
	}
}

func TestALargeFactorFailsInAnyPanel(t *testing.T) {
	t.Run("panels", func(t *testing.T) { failsInAnyPanel(t, 361) })
	t.Run("bands", func(t *testing.T) { failsInAnyPanel(t, 2049) })
}

func failsInAnyPanel(t *testing.T, n int) {
	negative := []int{0, 200, n - 1, n} // the last member has no such entry
	data := make([]float64, len(negative)*n*n)
	for member, bad := range negative {
		for i := range n {
			data[member*n*n+i*(n+1)] = 4
			if i == bad {
				data[member*n*n+i*(n+1)] = -4
			}
		}
	}
	for _, isa := range cpu.ISAs() {
		t.Setenv("SCHUR_CPU", isa.Name)
		var out engine.Cholesky[float64]
		err := engine.New[float64](cpu.New()).Cholesky(t.Context(), &out, engine.Matrices(data, len(negative), n, n))
		require.EqualError(t, err, "3 of 4 members failed: not positive definite (members 0, 1, 2)", isa.Name)
		require.InEpsilon(t, float64(n)*math.Log(4), out.LogDet.Data()[3], 1e-14, isa.Name)
	}
}

// distance returns the largest difference, over the largest entry wanted.
func distance[T engine.Float](got, want []T) float64 {
	var difference, size float64
	for i := range want {
		difference, size = max(difference, math.Abs(float64(got[i]-want[i]))), max(size, math.Abs(float64(want[i])))
	}
	return difference / size
}

func TestAnInstructionSetThatIsMissingIsRefused(t *testing.T) {
	t.Setenv("SCHUR_CPU", "mmx")
	var out engine.Cholesky[float64]
	err := engine.New[float64](cpu.New()).Cholesky(t.Context(), &out, engine.SharedScalar(4.0))
	require.ErrorContains(t, err, `SCHUR_CPU is "mmx"`)
	require.ErrorContains(t, err, "portable")
}

func TestLargeElementwiseStepsAreExactOnAnyNumberOfThreads(t *testing.T) {
	t.Run("float64", largeElementwise[float64])
	t.Run("float32", largeElementwise[float32])
}

func largeElementwise[T engine.Float](t *testing.T) {
	for _, shape := range [][2]int{{515, 515}, {1, 200_003}, {70_001, 3}, {100, 1500}} {
		rows, cols := shape[0], shape[1]
		data := make([]T, rows*cols)
		for i := range data {
			data[i] = T(i + 1)
		}
		steps := []func(program.Value) program.Value{
			func(a program.Value) program.Value { return a.T().Clone() },
			func(a program.Value) program.Value { return a.Add(a.Rows(program.At(0))).Sub(a.Cols(program.At(0))) },
		}
		if rows == cols {
			steps = append(steps,
				func(a program.Value) program.Value { return a.Sub(a.T()) },
				func(a program.Value) program.Value { return a.AsSymmetric().Map(program.Add, a.T()).Full() },
				func(a program.Value) program.Value { return a.T().LowerTriangle().Full() },
			)
		}
		for i, step := range steps {
			t.Setenv("SCHUR_CPU", "portable")
			want := evaluate(t, nil, data, rows, cols, step)
			for _, isa := range cpu.ISAs() {
				t.Setenv("SCHUR_CPU", isa.Name)
				for _, threads := range []int{1, 3} {
					got := evaluate(t, cpu.WithThreads(threads), data, rows, cols, step)
					require.True(t, slices.Equal(got, want), "step %d of %v, %s, %d threads", i, shape, isa.Name, threads)
				}
			}
		}
	}
}
