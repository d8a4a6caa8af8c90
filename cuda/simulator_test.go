package cuda

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/driver"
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
