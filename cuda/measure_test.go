package cuda

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

func TestEventsEncloseWorkThatCallsTheBackend(t *testing.T) {
	onCard(t)
	const pause = 10 * time.Millisecond
	b := newBackend(t)
	elapsed, err := run.Stopwatch(b).Time(func() error {
		time.Sleep(pause)
		_, err := b.Allocate(8)
		return err
	})
	require.NoError(t, err)
	assert.Greater(t, elapsed, pause/2)

	broken := errors.New("broken")
	_, err = b.Time(func() error { return broken })
	assert.ErrorIs(t, err, broken)
}

func TestGaugeMeasuresEveryRate(t *testing.T) {
	onCard(t)
	b := newBackend(t)
	require.Implements(t, (*run.Gauge)(nil), b)
	rates, err := b.gauge(program.Float32, 1, 4096, 4096)
	require.NoError(t, err)
	assert.Positive(t, min(rates.Flops, rates.Memory, rates.Upload, rates.Download))
}

func TestPeakDoesTheArithmeticThatGaugeCounts(t *testing.T) {
	onCard(t)
	const turns = 3
	b, totals := newBackend(t), make([]float64, peakThreads)
	block, err := b.Allocate(8 * len(totals))
	require.NoError(t, err)
	require.NoError(t, b.exclusive(t.Context(), func() error {
		args := []int64{int64(block.(*storage).address), turns, 1}
		return errors.Join(b.lanes[0].launch(b.binary(peak(program.Float64), 0), "schur_peak", 1, peakThreads, args), b.lanes[0].wait())
	}))
	require.NoError(t, block.Download(memory.Bytes(totals)))
	for thread, total := range totals {
		require.EqualValues(t, peakSums*(thread+turns*peakUnrolled)+peakSums*(peakSums-1)/2, total)
	}
}

func TestToolkitCompilesThePeakKernel(t *testing.T) {
	compiler := realToolkit(t).compiler
	for _, element := range []program.Element{program.Float64, program.Float32} {
		compiles(t, compiler, peak(element), 90)
	}
}
