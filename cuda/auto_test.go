package cuda_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur"
	"github.com/schur/schur/cuda/internal/sim"
)

func TestAutoPassesOverACardThatIsWrong(t *testing.T) {
	simulator, err := sim.Open()
	if err != nil {
		t.Skip("found no simulator; make test-cuda provides it")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	simulator.Ignore("cublasDtrsmBatched", true)
	defer simulator.Ignore("cublasDtrsmBatched", false)

	double, err := schur.Open[float64]("auto")
	require.NoError(t, err)
	assert.Regexp(t, "^cpu", double.Name())
	single, err := schur.Open[float32]("auto")
	require.NoError(t, err)
	assert.Regexp(t, "^cuda:0", single.Name(), "each precision has its own verdict")
	assert.NoError(t, double.Close())
	assert.NoError(t, single.Close())
}
