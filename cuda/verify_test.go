package cuda

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// forgetVerdicts gives a test a folder of verdicts of its own, beside the kernels that are compiled already.
func forgetVerdicts(t *testing.T) {
	usual := verdicts
	verdicts.Name = "verdicts-" + filepath.Base(filepath.Dir(t.TempDir()))
	path, err := verdicts.Path("")
	require.NoError(t, err)
	t.Cleanup(func() {
		verdicts = usual
		assert.NoError(t, os.RemoveAll(filepath.Dir(path)))
	})
}

// verified reports whether opening a card ran the test, and how it ended.
func verified(options ...Option) (tested bool, err error) {
	const launch = "cuLaunchKernel"
	return calls(func() {
		b, failure := NewVerified[float64](options...)
		if err = failure; err == nil {
			err = b.Close()
		}
	}, launch)[launch] > 0, err
}

func TestACardIsTestedOnce(t *testing.T) {
	onSimulator(t)
	forgetVerdicts(t)
	expect := func(want bool, why string, options ...Option) {
		tested, err := verified(options...)
		require.NoError(t, err)
		assert.Equal(t, want, tested, why)
	}
	simulator.Fail("cublasDtrsmBatched", 0, 999)
	_, err := verified()
	require.ErrorContains(t, err, "status 999")
	expect(true, "a failure that is no wrong answer is not remembered")
	expect(false, "a pass is")
	expect(true, "another card", WithCard(1))
	t.Setenv("NVIDIA_TF32_OVERRIDE", "1")
	expect(true, "other arithmetic")
}

func TestAWrongAnswerIsRemembered(t *testing.T) {
	for symbol, route := range map[string]string{"cublasDtrsmBatched": "vendor", "cuMemcpyHtoDAsync_v2": "fused"} {
		t.Run(route, func(t *testing.T) {
			onSimulator(t)
			forgetVerdicts(t)
			simulator.Ignore(symbol, true)
			_, first := verified()
			simulator.Ignore(symbol, false)
			require.ErrorContains(t, first, "failed its test: on the "+route+" route, a wrong answer")

			tested, second := verified()
			assert.False(t, tested)
			assert.EqualError(t, second, first.Error())
		})
	}
}
