package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// With so little staging memory, a copy of the whole batch would take dozens of calls.
func TestSelectedMembersAreFactoredInPlaceOnTheCard(t *testing.T) {
	onSimulator(t)
	const count, n, upload, download = 5000, 5, "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"
	b := newBackend(t, WithRoute(Vendor))
	cramp(b)
	eng, p, members := engine.New[float64](b), newProblem[float64](count, n).spoiled(), []int{4000, 1, 17}
	all, err := eng.Upload(p.a)
	require.NoError(t, err)

	out := engine.Cholesky[float64]{L: all.Select(members)}
	require.EqualError(t, eng.Cholesky(t.Context(), &out, out.L), "1 of 3 members failed: not positive definite (member 1)")
	got, err := eng.Download(all)
	require.NoError(t, err)
	for member := range count - 1 { // the last has a NaN
		if member != 4000 && member != 17 {
			require.Equal(t, p.a.At(member), got.At(member))
			continue
		}
		product := p.a.Clone().Dense(member)
		product.Mul(got.Dense(member), got.Dense(member).T())
		require.InDeltaSlice(t, p.a.At(member), product.RawMatrix().Data, 1e-14)
	}

	copies := func(larger engine.Batch[float64]) map[string]int {
		out.L = larger.Select([]int{3, 0})
		return calls(func() { require.NoError(t, eng.Cholesky(t.Context(), &out, out.L)) }, upload, download)
	}
	assert.Equal(t, copies(all.Select([]int{5, 6, 7, 8}).Clone()), copies(all), "as many for 4 members as for 5,000")
}
