package bench

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/workload"
)

func TestALineNamesTheRouteThatRanOnCUDA(t *testing.T) {
	if _, err := cuda.Inspect(); err != nil && os.Getenv("SCHUR_TEST_NEEDS") == "" {
		t.Skip("found no card; make test-cuda provides the simulator")
	}
	setup := Setup{Backend: "cuda", Element: program.Float64, Route: cuda.Fused, Resident: true}
	for row, want := range map[string]string{"solve:4": "cuda fused resident", "solve:190": "cuda unfused resident"} {
		tasks, err := workload.Tasks(row)
		require.NoError(t, err)
		p, err := tasks[0].Generate(t.Context(), 1)
		require.NoError(t, err)
		results, err := Method{}.Race(t.Context(), setup.Enter(p))
		require.NoError(t, err)
		assert.Equal(t, want, results[0].Contender)
	}
}
