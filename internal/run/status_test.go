package run_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

func TestStatusesOnADeviceAreClearedOnlyAfterAFailure(t *testing.T) {
	r := run.New[float64](newDevice())
	solve := func(l *ladder, resident bool, values ...float64) []program.Status {
		a := scalars(values...)
		if resident {
			var err error
			a, err = r.Upload(a)
			require.NoError(t, err)
		}
		require.True(t, run.Completed(l.run(t.Context(), r, a)))
		return l.status
	}
	solved := make([]program.Status, 4)
	var l ladder
	assert.Equal(t, solved[:3], solve(&l, true, 0, 0, 0))

	l.status[0] = program.Singular
	assert.Equal(t, program.Singular, solve(&l, true, 0, 0, 0)[0], "a call that follows a success touches no status")

	for _, resident := range []bool{true, false} {
		alias := ladder{status: l.status}
		assert.Equal(t, program.NotFinite, solve(&alias, resident, 0, 0, math.NaN())[2])
		assert.Equal(t, solved[:2], solve(&l, true, 0, 0), "a failure in a copy of the result counts")
		assert.Equal(t, solved[:3], solve(&l, true, 0, 0, 0), "and so does one beyond a shorter batch")
	}
	assert.Equal(t, solved, solve(&l, true, 0, 0, 0, 0))

	l.status[0] = program.Singular
	assert.Equal(t, solved, solve(&l, false, 0, 0, 0, 0), "a call on the host always clears them")
}
