package cpu

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// These tests count the work that is done after a cancellation, where a clock would be unreliable.

type grid = plain.Matrix[float32]

func filled(rows, cols int, x float32) grid {
	return grid{Data: slices.Repeat([]float32{x}, rows*cols), Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

func repeated(rows, cols int, x float32) grid {
	return grid{Data: []float32{x}, Rows: rows, Cols: cols}
}

func countOf(data []float32, x float32) (n int) {
	for _, entry := range data {
		if entry == x {
			n++
		}
	}
	return n
}

func cancelled(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

// compiled returns a plan whose inputs and outputs are all called "a".
func compiled(t *testing.T, b *backend, in program.Operand, write func(*program.Builder)) run.Plan {
	in.Name = "a"
	plan, err := b.Compile(program.Build("test", program.Signature{Element: program.Float32, Inputs: []program.Operand{in}, Outputs: []string{"a"}}, write))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return plan
}

func jobOf(count int, in, out []float32) *run.Job {
	return &run.Job{
		Inputs: []run.Memory{{Host: memory.Bytes(in)}}, Outputs: []run.Memory{{Host: memory.Bytes(out)}},
		Count: count, Status: make([]program.Status, count),
	}
}

func TestEveryLargeStepStopsMidway(t *testing.T) {
	const n, untouched = 768, 7
	type kernels = interp.Kernels[float32]
	ones, tall := filled(n, n, 1), filled(n*n, 1, 1)
	var sampler interp.Sampler[float32]
	steps := map[string]func(k kernels, w *team.Watch, out grid){
		"copy":            func(k kernels, _ *team.Watch, out grid) { k.Copy(program.Full, out, ones) },
		"transposed copy": func(k kernels, _ *team.Watch, out grid) { k.Copy(program.Full, out, ones.T()) },
		"mirror":          func(k kernels, _ *team.Watch, out grid) { k.Copy(program.Mirror, out, ones) },
		"map":             func(k kernels, _ *team.Watch, out grid) { k.Map(program.Neg, program.Full, out, []grid{ones}) },
		"product":         func(k kernels, _ *team.Watch, out grid) { k.Product(program.Full, 0, out, ones, ones, grid{}) },
		"distance": func(k kernels, _ *team.Watch, out grid) {
			k.Distance(program.Full, out, ones, ones, filled(n, 1, 1))
		},
		"cholesky": func(k kernels, _ *team.Watch, out grid) { k.Cholesky(out.T()) },
		"lu":       func(k kernels, _ *team.Watch, out grid) { k.LU(out.T(), filled(n, 1, 0)) },
		"solve":    func(k kernels, _ *team.Watch, out grid) { k.Solve(false, false, out, ones) },
		"gather":   func(_ kernels, w *team.Watch, out grid) { plain.Gather(w, out, ones, repeated(n, 1, 0)) },
		"normal":   func(_ kernels, w *team.Watch, out grid) { sampler.Normal(w, out, 1, 0, []int{0}, 0) },
		"scatter": func(_ kernels, w *team.Watch, out grid) {
			rows := filled(n, 1, 0)
			for i := range rows.Data {
				rows.Data[i] = float32(i)
			}
			plain.Scatter(w, out, ones, rows)
		},
	}
	column := func(m grid) grid { return grid{Data: m.Data, Rows: n * n, Cols: 1, RowStride: 1, ColStride: 1} }
	steps["map of one row"] = func(k kernels, _ *team.Watch, out grid) {
		k.Map(program.Neg, program.Full, column(out).T(), []grid{tall.T()})
	}
	steps["reduce"] = func(k kernels, _ *team.Watch, out grid) { k.Reduce(program.Sum, column(out), []grid{tall}) }
	steps["reduce of repeats"] = func(k kernels, _ *team.Watch, out grid) {
		k.Reduce(program.Sum, column(out), []grid{repeated(n*n, 2, 1)})
	}
	steps["smallest"] = func(_ kernels, w *team.Watch, out grid) { plain.Smallest(w, column(out), tall) }

	for _, b := range []*backend{Gonum().(*backend), New().(*backend)} {
		for name, step := range steps {
			all, c := team.Team{Size: 1, Done: cancelled(t).Done()}, newWorkspace[float32](1, b.isa.Sets[program.Float32], b.jit)
			c.cooperate(all)
			c.workers[0].plain.Watch = all.Watch()
			sampler = c.workers[0].sampler
			out := filled(n, n, untouched)
			step(c.workers[0].kernels, new(all.Watch()), out)
			assert.Greater(t, countOf(out.Data, untouched), n*n*3/4, "%s on %s", name, b.name)
		}
	}
}

func TestACallsCancellationReachesItsKernels(t *testing.T) {
	const n = 512
	for _, b := range []*backend{Gonum(WithThreads(1)).(*backend), New(WithThreads(1)).(*backend)} {
		plan := compiled(t, b, program.Operand{Rows: n, Cols: n, Shared: true}, func(b *program.Builder) { b.Output("a", b.Matrix("a").Neg()) })
		_, err := plan.Run(cancelled(t), jobOf(1, filled(n, n, 1).Data, filled(n, n, 0).Data))
		require.ErrorIs(t, err, context.Canceled)
		workspace := b.float32s.take().shared
		done := countOf(workspace[:cap(workspace)], -1)
		assert.Positive(t, done, b.name)
		assert.Less(t, done, n*n/4, b.name)
	}
}

func TestAWorkspaceThatIsGivenUpCountsAsCancelledNotAsTooLarge(t *testing.T) {
	const n = 2500
	plan := compiled(t, New().(*backend), program.Operand{Rows: 1, Cols: 1, Shared: true}, func(b *program.Builder) {
		square := b.Matrix("a").Repeated(n, n).Clone()
		b.Output("a", square.Times(square).Rows(program.At(0)).Cols(program.At(0)))
	})
	_, err := plan.Run(cancelled(t), jobOf(1, []float32{1}, []float32{0}))
	assert.Equal(t, context.Canceled, err)
}

// No loop here is long, but together they are.
func TestNestedLoopsStopSoonInEachFamily(t *testing.T) {
	const turns, members = 100, 16
	for _, name := range []string{"lanes", "blocked"} {
		b := New(Families[name], WithThreads(1)).(*backend)
		if b.isa.Sets[program.Float32] == nil {
			t.Skip("no vector kernels")
		}
		ctx, cancel := context.WithCancel(t.Context())
		set, calls := *b.isa.Sets[program.Float32], 0
		root := set.Map[program.Sqrt][0]
		set.Map[program.Sqrt][0] = func(args *abi.Args, frame *abi.Frame) {
			calls++
			cancel()
			root(args, frame)
		}
		b.isa.Sets[program.Float32] = &set
		plan := compiled(t, b, program.Operand{Rows: 1, Cols: 20}, func(b *program.Builder) {
			x := b.Matrix("a").Clone()
			b.Loop(turns, func(program.Span) { b.Loop(turns, func(program.Span) { x.Set(x.Sqrt()) }) })
			b.Output("a", x)
		})
		_, err := plan.Run(ctx, jobOf(members, filled(members, 20, 1).Data, filled(members, 20, 0).Data))
		require.ErrorIs(t, err, context.Canceled, name)
		assert.Less(t, calls, 2*turns, name)
	}
}
