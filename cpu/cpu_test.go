package cpu_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
)

func TestAnyLimitOnThreadsIsAccepted(t *testing.T) {
	e := engine.New[float64](cpu.New(cpu.WithThreads(math.MaxInt)))
	var out engine.Solution[float64]
	require.NoError(t, e.Solve(t.Context(), &out, engine.Scalars([]float64{4, 16}), engine.SharedScalar(8.0)))
	require.Equal(t, []float64{2, 0.5}, out.X.Data())
	require.NoError(t, e.Close())
}
