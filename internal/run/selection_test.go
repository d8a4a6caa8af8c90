package run_test

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/store"
)

func downloaded(t *testing.T, b batch) []float64 {
	t.Helper()
	host, err := b.Downloaded()
	require.NoError(t, err)
	return host.Host()
}

func TestAResidentSelectionMovesOnlyItsMembers(t *testing.T) {
	const count = 10_000
	d := newDevice()
	r := run.New[float64](d)
	all, err := r.Upload(scalars(slices.Repeat([]float64{1}, count)...))
	require.NoError(t, err)

	d.moved.Store(0)
	l := ladder{x: all.Select([]int{count - 1, 2})}
	require.NoError(t, l.run(t.Context(), r, l.x))
	assert.EqualValues(t, 2*2*8, d.moved.Load(), "two members, in and out")
	assert.NotNil(t, l.twin.Storage(), "the other results stay on the device")
	assert.Equal(t, []float64{1, 1.1, 1.1}, downloaded(t, all.Select([]int{1, 2, count - 1})))

	clone := l.x.Clone()
	require.NotNil(t, clone.Storage())
	assert.Equal(t, []float64{1.1, 1.1}, downloaded(t, clone))

	var file bytes.Buffer
	var loaded engine.Batch[float64]
	require.NoError(t, store.Write(t.Context(), &file, engine.Batch[float64](l.x)))
	require.NoError(t, store.Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()), &loaded))
	assert.Equal(t, []float64{1.1, 1.1}, loaded.Data())

	require.NoError(t, l.run(t.Context(), r, scalars(0, 2)), "operands on the host")
	assert.Equal(t, []float64{2.2, 0}, downloaded(t, all.Select([]int{2, count - 1})))
	assert.ErrorContains(t, l.run(t.Context(), run.New[float64](newDevice()), scalars(0, 2)), "destination of x is in the memory of another engine")
	assert.ErrorContains(t, new(ladder).run(t.Context(), run.New[float64](newDevice()), l.x), "a is in the memory of another engine")

	require.NoError(t, run.Close([]run.Output[float64]{{Batch: &all}, {Batch: &clone}, {Batch: &l.twin}}))
	assert.ErrorIs(t, l.run(t.Context(), r, l.x), errFreed)
	require.NoError(t, l.twin.Close())
	assert.Zero(t, d.live.Load())
}

func TestAMemberThatFailsInPlaceStaysAsItWas(t *testing.T) {
	for _, resident := range []bool{false, true} {
		d := newDevice()
		r, all, other := run.New[float64](d), scalars(1, 7, 3, 2), scalars(5, 5, 5, 5)
		if resident {
			var err error
			all, err = r.Upload(all)
			require.NoError(t, err)
		}
		members := []int{3, 2, 0}
		l := ladder{x: all.Select(members), twin: other.Select(members)}
		require.EqualError(t, l.run(t.Context(), r, l.x), "1 of 3 members failed: singular (member 1)")
		assert.Equal(t, []float64{1.1, 7, 3, 2.2}, downloaded(t, all))
		assert.Equal(t, []float64{1.1, 5, 5, 2.2}, other.Host(), "all of its results stay")

		require.Error(t, l.run(t.Context(), r, scalars(0, 3, 0)))
		assert.True(t, math.IsNaN(downloaded(t, all)[2]), "a selection that is no operand gets NaN, like any destination")
		require.NoError(t, all.Close())
		assert.Zero(t, d.live.Load())
	}
}

func TestARaggedCallUpdatesResidentMembersInPlace(t *testing.T) {
	d := newDevice()
	e := engine.New[float64](d)
	means, err := e.Upload(engine.Scalars([]float64{1, 7, 2}))
	require.NoError(t, err)
	one, some := engine.SharedScalar(1.0), means.Select([]int{2, 0})
	post := gaussian.Posterior[float64]{Normal: gaussian.Normal[float64]{Mean: some}}
	data := gaussian.Ragged[float64]{Features: one, Offsets: []int{0, 1, 2}, Columns: []int{0, 0}, Values: engine.SharedVector([]float64{4, math.Inf(1)}), Noise: one}
	err = gaussian.Regress(t.Context(), e, &post, gaussian.Normal[float64]{Mean: some, Precision: one}, data)
	require.EqualError(t, err, "1 of 2 members failed: not finite (member 1)")
	assert.InDeltaSlice(t, []float64{1, 7, 3}, downloaded(t, batch(means)), 1e-15)
	assert.EqualValues(t, 1, d.live.Load())
}

func TestCallsOnDifferentMembersMayOverlapInTime(t *testing.T) {
	r, all := run.New[float64](cpu.New()), scalars(1, 2, 1, 2)
	var group sync.WaitGroup
	for _, members := range [][]int{{0, 3}, {2, 1}} {
		group.Go(func() {
			l := ladder{x: all.Select(members)}
			assert.NoError(t, l.run(t.Context(), r, l.x))
		})
	}
	group.Wait()
	assert.Equal(t, []float64{1.1, 2.2, 1.1, 2.2}, all.Host())
}
