package cuda

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/engine"
)

// tour makes every kind of call, and checks each answer that it gets.
func tour(t *testing.T, eng *engine.Engine[float64]) error {
	for _, p := range []problem[float64]{newProblem[float64](20, 5).spoiled(), newProblem[float64](1, 5)} {
		resident, err := p.uploaded(eng)
		for i, op := range []operation[float64]{solve, general[float64], lowRank[float64]} {
			if err != nil {
				break
			}
			var got answer[float64]
			if got, err = op.answer(t.Context(), eng, []problem[float64]{p, resident}[i%2]); err == nil {
				op.expected(t, p).matches(t, got)
			}
		}
		if err := cmp.Or(err, resident.close()); err != nil {
			return err
		}
	}
	return nil
}

// Whichever call fails, the result is an error and never a wrong answer, the engine goes on working, and nothing leaks.
func TestAnyCallMayFail(t *testing.T) {
	const unknown = 999
	common := []string{
		"cuDevicePrimaryCtxRetain", "cuStreamCreate", "cuMemAlloc_v2", "cuMemHostAlloc", "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2",
		"cuMemsetD8Async", "cuStreamSynchronize", "cuModuleLoadData", "cuModuleGetFunction", "cuLaunchKernel",
	}
	own := map[Route][]string{
		Fused: {"cuFuncSetAttribute"},
		Vendor: {
			"cublasCreate_v2", "cublasSetStream_v2", "cusolverDnCreate", "cusolverDnCreateParams", "cusolverDnSetStream",
			"cusolverDnDpotrfBatched", "cusolverDnXpotrf_bufferSize", "cusolverDnXpotrf", "cusolverDnDgetrf_bufferSize", "cusolverDnDgetrf",
			"cublasDgetrfBatched", "cublasDtrsmBatched", "cublasDtrsm_v2", "cublasDgemmStridedBatched",
		},
	}
	forEachRoute(t, func(t *testing.T, route Route) {
		for _, symbol := range append(own[route], common...) {
			t.Run(symbol, func(t *testing.T) {
				onSimulator(t)
				after := 0
				for failAndRecover(t, route, symbol, after, unknown) {
					after = 4*after + 1
				}
				assert.Positive(t, after, "the tour never makes this call")
			})
		}
	})
}

// failAndRecover reports whether the tour reached the failure.
func failAndRecover(t *testing.T, route Route, symbol string, after, status int) bool {
	simulator.Fail(symbol, after, status)
	b, err := New(WithRoute(route))
	var eng *engine.Engine[float64]
	if err == nil {
		cramp(b.(*backend))
		eng = engine.New[float64](b)
		defer func() { assert.NoError(t, eng.Close()) }()
		err = tour(t, eng)
	}
	if !simulator.Withdraw(symbol) {
		require.NoError(t, err)
		return false
	}
	assert.ErrorContains(t, err, fmt.Sprint(status), "after %d calls", after)
	if eng != nil {
		solve.agrees(t, eng, newProblem[float64](20, 5))
	}
	return true
}

func TestAFailedAllocationIsTriedAgain(t *testing.T) {
	for symbol, c := range map[string]struct{ after, status int }{
		"cuMemAlloc_v2": {0, 2}, "cuMemHostAlloc": {1, 2}, "cublasDtrsmBatched": {0, 3}, "cusolverDnCreate": {0, 2}, "cublasCreate_v2": {0, 1},
	} {
		t.Run(symbol, func(t *testing.T) {
			onSimulator(t)
			eng, p := engine.New[float64](newBackend(t, WithRoute(Vendor))), newProblem[float64](400, 5)
			simulator.Fail(symbol, c.after, c.status)
			got, err := solve.answer(t.Context(), eng, p)
			require.True(t, simulator.Withdraw(symbol))
			require.NoError(t, err)
			solve.expected(t, p).matches(t, got)
		})
	}
}

func TestAStickyErrorIsLatched(t *testing.T) {
	const illegalAddress = 700
	for symbol, after := range map[string]int{"cuStreamSynchronize": 0, "cuLaunchKernel": 1, "cublasDtrsmBatched": 1} {
		t.Run(symbol, func(t *testing.T) {
			onSimulator(t)
			eng, p := engine.New[float64](newBackend(t, WithRoute(Vendor))), newProblem[float64](20, 5)
			simulator.Fail(symbol, after, illegalAddress)
			_, first := solve.answer(t.Context(), eng, p)
			require.ErrorIs(t, first, driver.ErrSticky)
			assert.ErrorContains(t, first, "illegal address")
			assert.ErrorContains(t, first, "until the process restarts")

			assert.Equal(t, map[string]int{"cuCtxPushCurrent_v2": 0}, calls(func() {
				_, later := solve.answer(t.Context(), eng, p)
				assert.EqualError(t, later, first.Error())
			}, "cuCtxPushCurrent_v2"))
		})
	}
}
