package render

import (
	"encoding/json"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/bench"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/testkit/workload"
)

var oneThread = bench.Conditions{Precision: "float64", Threads: 1}

func measured(contender string, median float64) *bench.Measurement {
	return &bench.Measurement{
		Operation: "solve", Size: workload.Size{N: 8}, Contender: contender, Conditions: oneThread, Count: 4, Repeats: 5,
		Samples: []float64{0.9 * median, 1.1 * median}, Median: median, Spread: 0.1, Error: 3e-16, Flops: 400, Bytes: 20, Memory: 1500,
	}
}

func example() *bench.Report {
	return &bench.Report{
		Sweeps: []bench.Sweep{
			{Name: "woodbury", Sides: [2]string{"dense", "lowrank"}, M: 2, Batch: 4, Exponents: [2]float64{0, 1.02}, Points: []bench.Point{
				{N: 8, Sides: [2]*bench.Measurement{measured("dense", 3e-6), measured("lowrank", 1e-6)}, Auto: "dense"},
				{N: 64, Sides: [2]*bench.Measurement{nil, measured("lowrank", 8e-6)}, Skipped: [2]string{"too slow"}},
			}},
			{Name: "gp", Points: []bench.Point{{N: 8, Skipped: [2]string{"too large", "too large"}}}},
		},
		Ceilings:   []bench.Ceiling{{Conditions: oneThread, Rates: run.Rates{Flops: 8e9, Memory: 1e9}}},
		Throughput: []*bench.Measurement{measured("cpu", 1e-7), {Operation: "ei", Contender: "cuda fused resident"}},
		Peers: [][]*bench.Measurement{
			{measured("schur", 1e-7), measured("JAX", 5e-7), measured("PyTorch", 2e-7)},
			{measured("schur", 1e-7), measured("JAX", 5e-8)},
		},
	}
}

func rendered(t *testing.T, write func(io.Writer, *bench.Report) error) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, write(&text, example()))
	return text.String()
}

func TestTablesSayWhatWasFound(t *testing.T) {
	text := strings.Join(strings.Fields(rendered(t, Text)), " ")
	for _, want := range []string{
		"8 3.00 µs ±10% 3e-16 1.50 kB 1.00 µs ±10% 3e-16 1.50 kB 3.00× dense ✗",
		"Time grows as n^1.02 (lowrank).", "its worst choice cost 3.00×, at n = 8", "Skipped dense from n = 64 (too slow)",
		"solve:8 cpu float64 1 thread 4 100 ns ±10% 4.00 0.200 50% FMA 3e-16",
		"cuda fused resident simulator 0 – – – –",
		"solve:8 100 ns ±10% 5.00× ±10% 2.00× ±10% 2.00× PyTorch", "0.500× ±10% – 0.500× JAX", "fastest in 1 of 2 rows",
	} {
		assert.Contains(t, text, want)
	}
}

func TestUnitsRoundUpIntoTheNext(t *testing.T) {
	for time, want := range map[float64]string{999.7e-9: "1.00 µs", 9.999e-3: "10.0 ms", 1e-10: "0.100 ns", 1234: "1234 s"} {
		assert.Equal(t, want, seconds(time))
	}
}

func TestBenchstatGetsEverySample(t *testing.T) {
	text := rendered(t, Benchstat)
	assert.Contains(t, text, "\nBenchmarkThroughput/op=solve/n=8/m=0/by=cpu/precision=float64/threads=1 20 110 ns/op\n")
	assert.Equal(t, 2*(3+1+5), strings.Count(text, "\nBenchmark"))
}

func TestJSONHoldsTheWholeReport(t *testing.T) {
	var read bench.Report
	require.NoError(t, json.Unmarshal([]byte(rendered(t, JSON)), &read))
	assert.Equal(t, example(), &read)
}

func TestThePageShowsEachPlot(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Folder(dir, example()))
	page, err := os.ReadFile(filepath.Join(dir, "report.md"))
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(string(page), "!["))
	for _, name := range []string{"crossover-4.png", "roofline.png", "peers.png"} {
		assert.Contains(t, string(page), "("+name+")")
		picture, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		_, err = png.DecodeConfig(strings.NewReader(string(picture)))
		assert.NoError(t, err, name)
	}
}
