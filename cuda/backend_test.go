package cuda

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// calls returns how often work calls each symbol.
func calls(work func(), symbols ...string) map[string]int {
	counts := map[string]int{}
	for _, symbol := range symbols {
		counts[symbol] = -simulator.Calls(symbol)
	}
	work()
	for _, symbol := range symbols {
		counts[symbol] += simulator.Calls(symbol)
	}
	return counts
}

func TestWhatAWarmResidentCallAsksOfTheCard(t *testing.T) {
	const launch, download = "cuLaunchKernel", "cuMemcpyDtoHAsync_v2"
	fused := map[string]int{
		launch: 1, download: 1, "cuMemcpyHtoDAsync_v2": 0, "cuStreamSynchronize": 1, "cuMemAlloc_v2": 0, "cuMemHostAlloc": 0, "cuModuleLoadData": 0,
	}
	for name, c := range map[string]struct {
		route    Route
		op       operation[float64]
		count, n int
		want     map[string]int
	}{
		"fused":           {Fused, solve, 40, 5, fused},
		"auto":            {Auto, solve, 40, 5, fused},
		"shared steps":    {Auto, sharedMatrix, 40, 5, map[string]int{launch: 2, "cuMemcpyHtoDAsync_v2": 1, "cuStreamSynchronize": 1}},
		"shared, batched": {Vendor, sharedMatrix, 40, 5, map[string]int{"cusolverDnXpotrf": 1, "cuStreamSynchronize": 1}},
		"fused LU":        {Fused, general[float64], 40, 5, fused},
		"batched":         {Vendor, solve, 40, 5, map[string]int{"cusolverDnDpotrfBatched": 1, "cublasDtrsmBatched": 2, download: 1, "cuMemAlloc_v2": 0}},
		"single":          {Vendor, solve, 1, 5, map[string]int{"cusolverDnXpotrf": 1, "cublasDtrsm_v2": 2}},
		"batched LU":      {Vendor, general[float64], 40, 5, map[string]int{"cublasDgetrfBatched": 1}},
		"few large LU":    {Vendor, general[float64], 2, 64, map[string]int{"cusolverDnDgetrf": 2}},
		"products":        {Vendor, lowRank[float64], 40, 5, map[string]int{"cublasDgemmStridedBatched": 3}},
		"too big to fuse": {Fused, solve, 2, 190, map[string]int{"cusolverDnDpotrfBatched": 1, "cublasDtrsm_v2": 4}},
	} {
		t.Run(name, func(t *testing.T) {
			onSimulator(t)
			eng, p := engine.New[float64](newBackend(t, WithRoute(c.route))), newProblem[float64](c.count, c.n)
			c.op.agrees(t, eng, p)
			resident, err := p.uploaded(eng)
			require.NoError(t, err)
			var out engine.Solution[float64]
			work := func() { require.NoError(t, c.op(t.Context(), eng, &out, resident)) }
			work()
			assert.Equal(t, c.want, calls(work, slices.Collect(maps.Keys(c.want))...))
			assert.Nil(t, out.X.Data(), "the result stays on the card")
		})
	}
}

// sharedMatrix solves with one matrix from the host.
func sharedMatrix(ctx context.Context, eng *engine.Engine[float64], out *engine.Solution[float64], p problem[float64]) error {
	return eng.Solve(ctx, out, engine.SharedMatrix(newProblem[float64](1, 5).a.Data(), 5, 5), p.y)
}

func TestAFailedSharedStepFailsEveryMember(t *testing.T) {
	indefinite := operation[float64](func(ctx context.Context, eng *engine.Engine[float64], out *engine.Solution[float64], p problem[float64]) error {
		return eng.Solve(ctx, out, engine.SharedMatrix(make([]float64, 25), 5, 5), p.y)
	})
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		b := newBackend(t, WithRoute(route))
		cramp(b)
		for _, count := range []int{3, 400} { // one chunk, and several
			for _, op := range []operation[float64]{indefinite, sharedMatrix} {
				op.agrees(t, engine.New[float64](b), newProblem[float64](count, 5))
			}
		}
	})
}

func TestALongSumOfFewMembersMakesABatch(t *testing.T) {
	onSimulator(t)
	const count, rows, cols, terms = 2, 3, 2, 5*runLength + 7
	integers := func(count, rows, cols int) run.Batch[float32] { // whose sums are exact
		values := make([]float32, count*rows*cols)
		for i := range values {
			values[i] = float32(i*i%11 - 5)
		}
		return run.OnHost(values, run.Layout{Count: count, Rows: rows, Cols: cols, Shared: count == 1})
	}
	for _, a := range []run.Batch[float32]{integers(count, terms, rows), integers(1, terms, rows)} {
		products := func(backend run.Backend) []float32 {
			var out engine.Result[float32]
			call := run.Begin(engine.New[float32](backend), "products")
			call.Read(run.In("a", "k,m", run.Required, a), run.In("b", "k,n", run.Required, integers(count, terms, cols)))
			require.NoError(t, run.Single(t.Context(), &out, call, func(run.Choices) []run.Route {
				return run.Stages(func(b *program.Builder) {
					at, y := b.Matrix("a").T(), b.Matrix("b")
					b.Output("x", at.Times(y).Scale(3).MinusProduct(at, y))
				})
			}))
			return out.X.Data()
		}
		const strided, pointers = "cublasSgemmStridedBatched", "cublasSgemmBatched"
		made := calls(func() { assert.Equal(t, products(cpu.Gonum()), products(newBackend(t, WithRoute(Vendor)))) }, strided, pointers)
		assert.Equal(t, 2*(count+1), made[strided]+made[pointers], "a call for each member, and one for the rest")
	}
}

// Each operand is a block that starts one entry into a matrix whose rows are 32 bytes apart.
func TestBatchedRoutinesGetAlignedMatrices(t *testing.T) {
	onCard(t)
	const count, n = 5, 4
	a := newProblem[float64](count, n).a.Data()
	answer := func(backend run.Backend) []float64 {
		var out engine.Result[float64]
		call := run.Begin(engine.New[float64](backend), "blocks")
		call.Read(run.In("a", "n,n", run.Required, run.OnHost(a, run.Layout{Count: count, Rows: n, Cols: n})),
			run.In("s", "n,n", run.Required, run.OnHost(a[:n*n], run.Layout{Count: 1, Rows: n, Cols: n, Shared: true})))
		require.NoError(t, run.Single(t.Context(), &out, call, func(run.Choices) []run.Route {
			return run.Stages(func(b *program.Builder) {
				inner := func(v program.Value) program.Value { return v.Block(program.Range(1, n), program.Range(1, n)) }
				own, shared, x := inner(b.Matrix("a")), inner(b.Matrix("s")), b.Matrix("a").Scale(2)
				inner(x).AddProduct(shared, own)
				inner(x).SubtractProduct(own.LowerTriangle().Solve(own), shared.T())
				b.Output("x", x)
			})
		}))
		return out.X.Data()
	}
	assert.InDeltaSlice(t, answer(cpu.Gonum()), answer(newBackend(t, WithRoute(Vendor))), 1e-14)
}

func TestAResidentFactorServesManySolves(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		eng, p := engine.New[float64](newBackend(t, WithRoute(route))), newProblem[float64](20, 5)
		resident, err := p.uploaded(eng)
		require.NoError(t, err)
		var factor engine.Cholesky[float64]
		require.NoError(t, eng.Cholesky(t.Context(), &factor, resident.a))
		require.Nil(t, factor.L.Data())
		reuse := operation[float64](func(ctx context.Context, eng *engine.Engine[float64], out *engine.Solution[float64], p problem[float64]) error {
			return eng.CholeskySolve(ctx, out, factor, p.y)
		})
		for _, operands := range []problem[float64]{p, resident} {
			got, err := reuse.answer(t.Context(), eng, operands)
			require.NoError(t, err)
			solve.expected(t, p).matches(t, got)
		}
		require.NoError(t, factor.Close())
		_, err = reuse.answer(t.Context(), eng, p)
		assert.ErrorContains(t, err, "after its Close")
	})
}

func TestBatchesBeyond65535(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		eng := engine.New[float32](newBackend(t, WithRoute(route)))
		operation[float32](definite[float32]).agrees(t, eng, newProblem[float32](66_000, 1).spoiled())
	})
}

// The members are 2²⁸ entries apart, so a 32-bit offset would put member 16 on top of member 0.
func TestOffsetsBeyond32Bits(t *testing.T) {
	const count, side = 17, 1 << 14
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		if simulator != nil {
			resize(t, 32<<30)
		}
		b := newBackend(t, WithRoute(route))
		if b.card.Memory < 20<<30 {
			t.Skip("the card is too small")
		}
		// Build would refuse to write one entry of an output, and all of them would take too long.
		copyCorner := func(in, out run.Memory, huge program.Role) {
			signature := program.Signature{Element: program.Float32, Inputs: []program.Operand{{Name: "in", Rows: 1, Cols: 1}}, Outputs: []string{"out"}}
			p := program.Build("corner", signature, func(b *program.Builder) { b.Output("out", b.Matrix("in")) })
			p.Member[0].Views(func(v *program.View) {
				if buffer := &p.Buffers[v.Buffer]; buffer.Role == huge {
					buffer.Rows, buffer.Cols, v.Origin = side, side, program.Point{Row: side - 1, Col: side - 1}
				}
			})
			plan, err := b.Compile(p)
			require.NoError(t, err)
			failed, err := plan.Run(t.Context(), &run.Job{Inputs: []run.Memory{in}, Outputs: []run.Memory{out}, Count: count, Status: make([]program.Status, count)})
			require.NoError(t, err)
			require.Zero(t, failed)
		}
		huge, err := b.Allocate(count * side * side * 4)
		require.NoError(t, err)
		marks, read := newProblem[float32](count, 1).y.Data(), make([]float32, count)
		copyCorner(run.Memory{Host: memory.Bytes(marks)}, run.Memory{Device: huge}, program.Output)
		copyCorner(run.Memory{Device: huge}, run.Memory{Host: memory.Bytes(read)}, program.Input)
		assert.Equal(t, marks, read)
	})
}

// resize changes the simulated cards' memory for one test.
func resize(t *testing.T, bytes int) {
	cards, err := Inspect()
	require.NoError(t, err)
	simulator.SetMemory(bytes)
	t.Cleanup(func() { simulator.SetMemory(cards.Cards[0].Memory) })
}

func TestOutOfMemoryShrinksTheChunk(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onSimulator(t)
		eng := engine.New[float64](newBackend(t, WithRoute(route)))
		resize(t, 16<<10) // as if another process had taken the rest
		p := newProblem[float64](300, 5).spoiled()
		got, err := solve.answer(t.Context(), eng, p)
		require.NoError(t, err)
		solve.expected(t, p).matches(t, got)

		_, err = eng.Upload(p.a)
		assert.ErrorIs(t, err, engine.ErrTooLarge)
		_, err = solve.answer(t.Context(), eng, newProblem[float64](2, 50))
		assert.ErrorIs(t, err, engine.ErrTooLarge)
		solve.agrees(t, eng, newProblem[float64](10, 5))
	})
}

// Whatever room is left, the libraries' handles get theirs first, and memory that lies idle is freed for them.
func TestTheFirstLibraryCallOnAFullCard(t *testing.T) {
	p := newProblem[float64](40, 5)
	want := solve.expected(t, p)
	for room := 8 << 10; room < 24<<10; room += 1 << 10 {
		t.Run(fmt.Sprint(room), func(t *testing.T) {
			onSimulator(t)
			b := newBackend(t, WithRoute(Vendor))
			resize(t, room)
			idle, err := b.Allocate(room)
			require.NoError(t, err)
			require.NoError(t, idle.Close())
			got, err := solve.answer(t.Context(), engine.New[float64](b), p)
			require.NoError(t, err)
			want.matches(t, got)
		})
	}
}

func TestLongCopiesArriveWhole(t *testing.T) {
	onCard(t)
	eng, values := engine.New[float64](newBackend(t)), make([]float64, 1_500_001)
	for i := range values {
		values[i] = float64(i)
	}
	resident, err := eng.Upload(engine.Scalars(values))
	require.NoError(t, err)
	back, err := eng.Download(resident)
	require.NoError(t, err)
	assert.True(t, slices.Equal(values, back.Data()))
}

func TestThirtyTwoGoroutinesAtOnce(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		var engines []*engine.Engine[float64]
		for range 2 {
			b := newBackend(t, WithRoute(route))
			cramp(b)
			engines = append(engines, engine.New[float64](b))
		}
		var group sync.WaitGroup
		for i := range 32 {
			op := []operation[float64]{solve, general[float64], lowRank[float64]}[i%3]
			group.Go(func() { op.agrees(t, engines[i%2], newProblem[float64](3+i, 5).spoiled()) })
		}
		group.Wait()
	})
}

// expiring is a context that is cancelled once it has been asked often enough.
type expiring struct {
	context.Context
	questions int
}

func (e *expiring) Err() error {
	if e.questions--; e.questions < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationStopsBetweenChunks(t *testing.T) {
	forEachRoute(t, func(t *testing.T, route Route) {
		onCard(t)
		b, p := newBackend(t, WithRoute(route)), newProblem[float64](500, 5)
		cramp(b)
		eng := engine.New[float64](b)
		_, err := solve.answer(&expiring{t.Context(), 4}, eng, p)
		require.ErrorIs(t, err, context.Canceled)
		solve.agrees(t, eng, p)
	})
}

func TestOptions(t *testing.T) {
	onSimulator(t)
	second := engine.New[float64](newBackend(t, WithCard(1)))
	assert.Equal(t, "cuda:1 (simulator 1 (not a GPU))", second.Name())
	solve.agrees(t, second, newProblem[float64](3, 5))

	_, err := New(WithCard(2))
	assert.ErrorContains(t, err, "there is no card 2; the driver sees 2")

	t.Setenv(routeVariable, "vendor")
	assert.Equal(t, Vendor, newBackend(t).route)
	t.Setenv(routeVariable, "fast")
	_, err = New()
	assert.ErrorContains(t, err, `SCHUR_CUDA_ROUTE) is "fast"`)
}

// Were this left to the first compilation, auto would take a card on which every call fails.
func TestACardThatIsNewerThanTheCompiler(t *testing.T) {
	onSimulator(t)
	d, err := driver.Open()
	require.NoError(t, err)
	sameGeneration, err := openToolkit(d, driver.Properties{Arch: 93})
	require.NoError(t, err)
	assert.Equal(t, 90, sameGeneration.target)

	_, err = openToolkit(d, driver.Properties{Arch: 100})
	assert.ErrorContains(t, err, "cannot compile for compute capability 10.0; install a newer CUDA")
}

func TestUsableVersions(t *testing.T) {
	for _, c := range []struct {
		driver, arch int
		want         []int
	}{{13000, 90, []int{13, 12}}, {12040, 90, []int{12}}, {13000, 70, []int{12}}, {11080, 80, nil}, {12040, 61, nil}} {
		got, err := usableVersions(c.driver, c.arch)
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.want == nil, err != nil)
	}
}
