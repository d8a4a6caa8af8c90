package cuda

import (
	"cmp"
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// What NVIDIA's documentation leaves open about its libraries. Only a GPU can settle these;
// on the simulator they check no more than themselves.

// The backend never makes such a call. If this passes, linalg.MaxBatch may rise.
func TestUnconfirmedCallsAbove65535(t *testing.T) {
	onCard(t)
	count := 200_000
	if simulator != nil {
		count = 200 // it refuses what is in doubt
	}
	withShared := func(ctx context.Context, eng *engine.Engine[float64], out *engine.Solution[float64], p problem[float64]) error {
		w := engine.SharedMatrix([]float64{2, 1, 1, 2}, 2, 2)
		return eng.Woodbury(ctx, out, engine.LowRankSum[float64]{ZDiag: engine.SharedScalar(1.0), U: p.a, W: w}, p.y)
	}
	for name, op := range map[string]operation[float64]{
		"potrf,trsm": solve, "getrf": general[float64], "gemmStrided": lowRank[float64], "gemmBatched": withShared,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBackend(t, WithRoute(Vendor))
			b.limits.batch = count
			op.agrees(t, engine.New[float64](b), newProblem[float64](count, 2))
		})
	}
}

// With an odd order, float32 matrices are only 4-byte aligned.
func TestUnconfirmedOddOrdersInFloat32(t *testing.T) {
	onCard(t)
	eng := engine.New[float32](newBackend(t, WithRoute(Vendor)))
	for _, n := range []int{1, 3, 7, 33} {
		for _, op := range []operation[float32]{definite[float32], general[float32], lowRank[float32]} {
			op.agrees(t, eng, newProblem[float32](9, n))
		}
	}
}

// bareChunk runs work with a chunk that belongs to no job, for calling the libraries directly.
func bareChunk(t testing.TB, b *backend, count int, work func(*chunk)) {
	e := &execution{plan: &plan{backend: b, program: new(program.Program)}, job: new(run.Job)}
	c := &chunk{execution: e, lane: b.lanes[0], count: count, batch: codegen.Batch{Count: int64(count)}}
	require.NoError(t, b.exclusive(t.Context(), func() error {
		c.try(c.lane.openLibraries)
		work(c)
		return cmp.Or(c.err, c.lane.wait())
	}))
}

// sharedProducts multiplies one n×n matrix into each member's, by a call that the backend never makes. The operands
// start that many entries past an aligned address. A misaligned access would spoil the process, so the bundle runs each case alone.
func sharedProducts[T engine.Float](t *testing.T, shift int, gemm func(c *chunk, shared, own, out codegen.Operand)) {
	const count = 100
	onCard(t)
	b := newBackend(t)
	for _, n := range []int{4, 16, 64} {
		own, got := newProblem[T](count, n).a.Data(), make([]T, count*n*n)
		bareChunk(t, b, count, func(c *chunk) {
			c.program.Element = program.ElementOf[T]()
			shifted := func() codegen.Operand { return dense(c.borrow(c.bytes(len(own)+shift)).Add(c.bytes(shift)), n, n).T() }
			a, out := shifted(), shifted()
			c.try(func() error { return c.lane.upload(stored(a).At, all(own)) })
			shared := a
			shared.Each = 0
			gemm(c, shared, a, out)
			c.try(func() error { return c.lane.download(all(got), stored(out).At) })
		})
		for at, entry := range got {
			var want T
			for k := range n {
				want += own[k*n+at%n] * own[at/n*n+k]
			}
			require.InDelta(t, want, entry, 100*program.ElementOf[T]().Epsilon(), "n = %d, entry %d", n, at)
		}
	}
}

// If this passes, chunk.aligned may go.
func TestUnconfirmedMisalignedPointers(t *testing.T) {
	gemm := func(c *chunk, shared, own, out codegen.Operand) {
		as, bs, outs, n := c.pointers(shared), c.pointers(own), c.pointers(out), out.Rows
		c.call(func(r linalg.Routines) error { return r.GemmBatched(n, n, n, 1, as, bs, 0, outs, c.count) })
	}
	shift := 1
	if simulator != nil {
		shift = 0 // it refuses what is in doubt
	}
	sharedProducts[float64](t, shift, gemm)
	sharedProducts[float32](t, shift, gemm)
}

// If this passes, a shared operand needs no array of pointers.
func TestUnconfirmedStrideOf0(t *testing.T) {
	if simulator != nil {
		t.Skip("the simulator refuses what is in doubt")
	}
	gemm := func(c *chunk, shared, own, out codegen.Operand) {
		a, n := stored(shared), out.Rows
		a.Stride = 0
		c.call(func(r linalg.Routines) error {
			return r.GemmStrided(n, n, n, 1, a, stored(own), 0, stored(out), c.count)
		})
	}
	sharedProducts[float64](t, 0, gemm)
	sharedProducts[float32](t, 0, gemm)
}

// The backend trusts neither info nor a failed factor, but it does need a failure to leave the other members alone.
func TestUnconfirmedFailuresInPotrfBatched(t *testing.T) {
	const count = 64
	onCard(t)
	b := newBackend(t)
	factor := func(p problem[float64], n int) (factors []float64, infos []int32) {
		factors, infos = make([]float64, count*n*n), make([]int32, count)
		bareChunk(t, b, count, func(c *chunk) {
			a := c.scratch(n, n)
			info, _ := c.ints(1)
			c.try(func() error { return c.lane.upload(stored(a).At, all(p.a.Data())) })
			as := c.pointers(a)
			c.call(func(r linalg.Routines) error { return r.PotrfBatched(n, as, info, count) })
			c.try(func() error {
				return cmp.Or(c.lane.download(all(factors), stored(a).At), c.lane.download(all(infos), info))
			})
		})
		return factors, infos
	}
	bad := map[int]float64{1: math.NaN(), 3: math.Inf(1), 5: -1, 7: 0}
	for _, n := range []int{2, 16, 70} {
		p := newProblem[float64](count, n)
		healthy, _ := factor(p, n)
		for member, entry := range bad {
			p.a.At(member)[0] = entry
		}
		factors, infos := factor(p, n)
		for member := range count {
			if entry, spoiled := bad[member]; spoiled {
				t.Logf("n = %d, first entry %v: info %d", n, entry, infos[member])
				continue
			}
			assert.Zero(t, infos[member])
			for i := range n {
				row := (member*n + i) * n
				assert.InDeltaSlice(t, healthy[row:row+i+1], factors[row:row+i+1], 1e-14, "n = %d, member %d", n, member)
			}
		}
	}
}
