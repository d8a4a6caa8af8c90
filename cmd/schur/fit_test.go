package main

import (
	"encoding/csv"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFitReachesTheEvidenceOfScikitLearn(t *testing.T) {
	// From scikit-learn 1.9.1: ConstantKernel * RBF + WhiteKernel on each firm's centred readings, with 8 starts for each column.
	for x, evidence := range map[string][]float64{
		"year":          {-125.97706, -118.80698, -94.74043, -90.56421, -78.17481, -74.18974, -77.42532, -76.00243, -73.36756, -24.51165, -48.5285},
		"value,capital": {-141.34186, -124.49592, -97.88674, -85.8515, -76.17789, -75.76064, -77.83735, -82.4423, -74.19862, -32.23917, -47.35269},
	} {
		picture := filepath.Join(t.TempDir(), "firms.png")
		got := invoke(t, "fit", "../../examples/grunfeld.csv", "--x", x, "--y", "invest", "--group", "firm", "--json", "--plot", picture)
		require.Equal(t, exitSolved, got.status, got.stderr)
		var reply struct {
			Groups []struct {
				LogEvidence float64 `json:"log_evidence"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &reply))
		require.Len(t, reply.Groups, len(evidence))
		for i, group := range reply.Groups {
			assert.Greater(t, group.LogEvidence, evidence[i]-1e-5, "firm %d against %s", i, x)
			if x == "year" {
				assert.InDelta(t, evidence[i], group.LogEvidence, 1e-5)
			}
		}
		content, err := os.ReadFile(picture)
		require.NoError(t, err)
		_, err = png.Decode(strings.NewReader(string(content)))
		assert.NoError(t, err)
	}
}

func TestFitFillsAWeekThatIsHeldOut(t *testing.T) {
	record, err := os.ReadFile("../../examples/co2.csv")
	require.NoError(t, err)
	weeks := strings.SplitAfter(string(record), "\n")[:150]
	date, truth, _ := strings.Cut(strings.TrimSpace(weeks[100]), ",")
	weeks[100] = date + ",\n"
	in, out := filepath.Join(t.TempDir(), "co2.csv"), filepath.Join(t.TempDir(), "filled.csv")
	require.NoError(t, os.WriteFile(in, []byte(strings.Join(weeks, "")), 0o600))

	got := invoke(t, "fit", in, "--x", "date", "--y", "co2", "-o", out)
	require.Equal(t, exitSolved, got.status, got.stderr)
	assert.Contains(t, got.stdout, "lengthscale (days)")
	content, err := os.ReadFile(out)
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, len(weeks))
	require.Equal(t, []string{date, ""}, rows[100][:2])

	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		return value
	}
	cell := map[string]float64{}
	for i, name := range rows[0][2:] {
		cell[name] = number(rows[100][2+i])
	}
	assert.InDelta(t, cell["mean"], cell["filled"], 0)
	assert.InDelta(t, cell["mean"]-1.96*cell["sd"], cell["lower"], 1e-4)
	assert.InDelta(t, cell["mean"]+1.96*cell["reading_sd"], cell["reading_upper"], 1e-4)
	assert.InDelta(t, number(truth), cell["mean"], 1.96*cell["reading_sd"])
	assert.Less(t, cell["sd"], cell["reading_sd"])
	assert.Less(t, cell["reading_sd"], 0.5)
}
