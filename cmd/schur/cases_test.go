package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

var backends = []string{"cpu", "gonum"}

// A referenceCase is a command line, with results computed from the dense definitions at 250 digits
// or with words that its refusal must hold.
type referenceCase struct {
	Op, Name      string
	Flags         []string
	Input, Expect json.RawMessage
	Refused       []string

	// A member's result is right within Tolerance times its largest entry (with Each, times that
	// entry; for a logarithm, times at least 1), plus Absolute.
	Tolerance, Absolute float64
	Each                bool
	MayFail             bool `json:"may_fail"`
}

var logarithms = []string{"logdet", "logpdf", "log_evidence", "step_log_evidence", "log_z", "log_ei"}

func TestReferenceCases(t *testing.T) {
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) { runReferenceCases(t, "--backend", backend) })
	}
}

func TestReferenceCasesStreamed(t *testing.T) {
	streamInChunksOf(t, 700)
	runReferenceCases(t, "--backend", "cpu")
}

func runReferenceCases(t *testing.T, flags ...string) {
	paths, err := filepath.Glob("testdata/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		lines, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range bytes.Lines(lines) {
			var c referenceCase
			require.NoError(t, json.Unmarshal(line, &c))
			t.Run(c.Op+" "+c.Name, func(t *testing.T) { c.run(t, flags) })
		}
	}
}

func (c referenceCase) run(t *testing.T, flags []string) {
	ran := invoke(t, slices.Concat([]string{c.Op, writeJSON(t, c.Input), "--json"}, c.Flags, flags)...)
	if c.Refused != nil {
		assert.Equal(t, exitBadInput, ran.status)
		for _, word := range c.Refused {
			assert.Contains(t, strings.ToLower(ran.stderr), word)
		}
		return
	}
	require.Contains(t, []int{exitSolved, exitSomeFailed}, ran.status, ran.stderr)
	got := readArrays(t, writeJSON(t, json.RawMessage(ran.stdout)))
	statuses := got["status"].values
	assert.Equal(t, floats.Sum(statuses) > 0, ran.status == exitSomeFailed)
	for name, want := range readArrays(t, writeJSON(t, c.Expect)) {
		require.Equal(t, want.shape, got[name].shape, name)
		size := len(want.values) / len(statuses)
		for member, status := range statuses {
			if status == 0 || !c.MayFail {
				c.compare(t, name, member, got[name].values[member*size:][:size], want.values[member*size:][:size])
			}
		}
	}
}

func (c referenceCase) compare(t *testing.T, name string, member int, got, want []float64) {
	floor, largest := 0.0, 0.0
	if slices.Contains(logarithms, name) {
		floor = 1
	}
	for _, w := range want {
		if math.Abs(w) > largest && !math.IsInf(w, 0) {
			largest = math.Abs(w)
		}
	}
	for i, w := range want {
		scale := largest
		if c.Each {
			scale = math.Abs(w)
		}
		near := !math.IsInf(w, 0) && math.Abs(got[i]-w) <= c.Tolerance*max(scale, floor)+c.Absolute
		require.True(t, near || got[i] == w || math.IsNaN(got[i]) && math.IsNaN(w),
			"%s of member %d: entry %d is %v, not %v", name, member, i, got[i], w)
	}
}

// The known result is in examples/README.md.
func TestCO2Models(t *testing.T) {
	y := readArrays(t, co2Models)["y"].values
	for _, backend := range backends {
		path := filepath.Join(t.TempDir(), "out.npz")
		require.Equal(t, transcript{}, invoke(t, "woodbury", co2Models, "--backend", backend, "-o", path))
		got := readArrays(t, path)
		var quadratics, evidences []float64
		for member, logdet := range got["logdet"].values {
			quadratics = append(quadratics, floats.Dot(y, got["x"].values[member*len(y):][:len(y)]))
			evidences = append(evidences, -(quadratics[member]+logdet+float64(len(y))*math.Log(2*math.Pi))/2)
		}
		require.Equal(t, 135, floats.MaxIdx(evidences))
		assert.InDelta(t, -2176.55748, evidences[135], 1e-5)
		assert.InDelta(t, -1980.38477, got["logdet"].values[135], 1e-5)
		assert.InDelta(t, 2244.22327, quadratics[135], 1e-5)
	}
}
