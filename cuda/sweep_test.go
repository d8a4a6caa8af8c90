package cuda

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// Only a test's own clock gets this far, so no sweep disturbs the tests that count or fail the driver's calls.
func init() { idlePeriod = 24 * time.Hour }

func TestIdleMemoryGoesBackToTheDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		onSimulator(t)
		b, p := newBackend(t), newProblem[float64](20, 5)
		eng := engine.New[float64](b)
		wait := func(d time.Duration) {
			time.Sleep(d)
			synctest.Wait()
		}
		frees := func(work func()) int {
			counts := calls(work, "cuMemFree_v2", "cuMemFreeHost")
			return counts["cuMemFree_v2"] + counts["cuMemFreeHost"]
		}
		kept, err := eng.Upload(p.a)
		require.NoError(t, err)
		solve.agrees(t, eng, p)
		assert.Zero(t, frees(func() {
			for range 4 {
				solve.agrees(t, eng, p)
				wait(idlePeriod * 3 / 4)
			}
		}), "while calls come")

		wait(2 * idlePeriod)
		assert.Zero(t, b.resident.Idle()+b.lanes[0].idle()+b.lanes[1].idle())
		assert.Nil(t, b.sweeper)
		require.NoError(t, kept.Close())
		assert.Equal(t, 1, frees(func() { wait(2 * idlePeriod) }), "a batch that was closed later")

		solve.agrees(t, eng, p)
		require.NoError(t, b.Close())
		assert.False(t, b.sweeper.Stop(), "it was running after Close")
	})
}

func TestTheLeastRecentlyUsedModuleIsUnloaded(t *testing.T) {
	onSimulator(t)
	b := newBackend(t)
	empty := func() *binary {
		return b.binary(`extern "C" __global__ void __launch_bounds__(32) empty(long long) {}`, 0)
	}
	hot := empty()
	loads := calls(func() {
		for range 5 {
			require.NoError(t, b.exclusive(t.Context(), func() error {
				for _, next := range []*binary{empty(), hot} {
					if _, err := b.modules.function(next, "empty"); err != nil {
						return err
					}
				}
				return b.modules.bound(3)
			}))
		}
	}, "cuModuleLoadData")
	assert.Equal(t, 1+5, loads["cuModuleLoadData"])
	assert.Len(t, b.modules.loaded, 2)
}
