package optimize_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/optimize"
)

// hills has its top at (member, 1), and fails where the second variable is not positive.
func hills(trials []optimize.Trial) error {
	for i, t := range trials {
		x, y := t.X[0]-float64(t.Member), t.X[1]
		trials[i].Value = -x*x + math.Log(y) - y
		t.Gradient[0], t.Gradient[1] = -2*x, 1/y-1
	}
	return nil
}

func TestEachMemberFindsItsOwnMaximum(t *testing.T) {
	maxima, err := optimize.Maximize(t.Context(), hills, [][]float64{{0, 1}, {5, 9}, {0, -1}, {-4, 0.01}}, optimize.Bounds{})
	require.NoError(t, err)
	for _, member := range []int{0, 1, 3} {
		assert.InDeltaSlice(t, []float64{float64(member), 1}, maxima[member].X, 1e-4)
		assert.InDelta(t, -1, maxima[member].Value, 1e-9)
		assert.True(t, maxima[member].Converged)
	}
	assert.Equal(t, 1, maxima[0].Evaluations)
	assert.True(t, math.IsNaN(maxima[2].Value) && math.IsNaN(maxima[2].X[0]) && !maxima[2].Converged, "it fails at its start")
}

func TestBoundsHold(t *testing.T) {
	maxima, err := optimize.Maximize(t.Context(), hills, [][]float64{{3, 0}}, optimize.Bounds{Lower: []float64{math.Inf(-1), 2}})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0, 2}, maxima[0].X, 1e-5)
	assert.True(t, maxima[0].Converged)

	for message, bounds := range map[string]optimize.Bounds{
		"2 variables, but there are 1 lower": {Lower: []float64{0}},
		"variable 1 has the bounds 3 and 2":  {Lower: []float64{0, 3}, Upper: []float64{1, 2}},
	} {
		_, err = optimize.Maximize(t.Context(), hills, [][]float64{{3, 0}}, bounds)
		assert.ErrorContains(t, err, message)
	}
}

func TestAnEndlessSlopeDoesNotConverge(t *testing.T) {
	maxima, err := optimize.Maximize(t.Context(), func(trials []optimize.Trial) error {
		trials[0].Value, trials[0].Gradient[0] = trials[0].X[0], 1
		return nil
	}, [][]float64{{0}}, optimize.Bounds{})
	require.NoError(t, err)
	assert.False(t, maxima[0].Converged)
}

func TestAnErrorLeavesTheBestSoFar(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, want := range []error{broken, context.Canceled} {
		calls := 0
		maxima, err := optimize.Maximize(ctx, func(trials []optimize.Trial) error {
			if calls++; calls == 3 && errors.Is(want, broken) {
				return broken
			} else if calls == 3 {
				cancel()
			}
			return hills(trials)
		}, [][]float64{{9, 9}}, optimize.Bounds{})
		require.ErrorIs(t, err, want)
		assert.Less(t, maxima[0].X[0], 9.0)
		assert.False(t, maxima[0].Converged)
	}
}
