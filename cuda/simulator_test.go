package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/internal/program"
)

// The other tests mean something only if the simulator notices faults, so these commit them on purpose.

func provoking(t *testing.T) *backend {
	t.Helper()
	need(t, "simulator", simulator != nil)
	fmt.Fprintf(os.Stderr, "%s means to provoke the simulator.\n", t.Name())
	return newBackend(t)
}

func TestSimulatorCatchesFaultyKernels(t *testing.T) {
	const illegalAddress, misaligned, launchFailed = 700, 716, 719
	for name, c := range map[string]struct {
		body string
		code int
	}{
		"sound":                  {"s[t] = t; __syncthreads(); g[t] = s[63 - t] + __shfl_xor_sync(~0u, t, 1);", 0},
		"no barrier":             {"s[t] = t; g[t] = s[63 - t];", launchFailed},
		"only a warp's barrier":  {"s[t] = t; __syncwarp(); g[t] = s[63 - t];", launchFailed},
		"a shuffle as a barrier": {"g[t] = s[t ^ 1]; __shfl_xor_sync(~0u, t, 1); s[t] = 0;", launchFailed},
		"a race in global":       {"g[0] = t;", launchFailed},
		"a skipped shuffle":      {"if (t != 3) __shfl_xor_sync(~0u, t, 1); __syncwarp();", launchFailed},
		"past an allocation":     {"g[t + 1] = 0;", illegalAddress},
		"past shared memory":     {"s[t + 1] = 0;", illegalAddress},
		"misaligned":             {"if (t == 0) *(double*)(address + 4) = 0;", misaligned},
	} {
		t.Run(name, func(t *testing.T) {
			b := provoking(t)
			kernel := b.binary(`extern __shared__ unsigned char shared_memory[];
extern "C" __global__ void __launch_bounds__(64) faulty(long long address) {
  double *g = (double*)address, *s = (double*)shared_memory;
  int t = threadIdx.x;
  `+c.body+"}", 64*8)
			err := b.exclusive(t.Context(), func() error {
				block, err := b.reserve(64 * 8)
				require.NoError(t, err)
				require.NoError(t, b.lanes[0].launch(kernel, "faulty", 1, 64, []int64{int64(block)}))
				return b.lanes[0].wait()
			})
			code := 0
			if failure, failed := errors.AsType[*driver.Error](err); failed {
				code = failure.Code
			}
			assert.Equal(t, c.code, code, "%v", err)
		})
	}
}

func TestSimulatorRefusesAMisalignedBatch(t *testing.T) {
	b := provoking(t)
	c := &chunk{execution: &execution{plan: &plan{backend: b, program: new(program.Program)}}, lane: b.lanes[0], count: 2}
	c.batch.Count = 2
	err := b.exclusive(t.Context(), func() error {
		c.try(c.lane.openLibraries)
		as, outs := c.pointers(c.rows(c.scratch(2, 3).T(), 0, 2)), c.pointers(c.rows(c.scratch(4, 4).T(), 1, 2))
		c.call(func(r linalg.Routines) error { return r.GemmBatched(2, 2, 2, 1, as, as, 0, outs, 2) })
		return cmp.Or(c.err, c.lane.wait())
	})
	assert.ErrorContains(t, err, "misaligned address")
}

func TestSimulatorIsStricterThanACard(t *testing.T) {
	b := provoking(t)
	_, err := b.card.Alloc(8)
	assert.ErrorContains(t, err, "invalid context")

	l := b.lanes[0]
	err = b.exclusive(t.Context(), func() error {
		block, err := b.reserve(8)
		require.NoError(t, err)
		assert.Panics(t, func() {
			defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
			t.Log(**(**byte)(unsafe.Pointer(&block)))
		}, "the host cannot read device memory")

		staged, err := l.pinned(2)
		require.NoError(t, err)
		require.NoError(t, b.card.ToHost(staged, block, l.queue()))
		assert.Equal(t, []byte{0, 0}, staged, "work waits for a synchronisation")
		require.NoError(t, l.wait())
		assert.Equal(t, []byte{0xFF, 0xFF}, staged, "new memory is poisoned")

		require.NoError(t, b.card.ToDevice(block, make([]byte, 8), l.queue()))
		return l.wait()
	})
	assert.ErrorIs(t, err, driver.ErrSticky, "a queued copy from Go memory")
}
