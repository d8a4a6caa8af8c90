//go:build linux && !race

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// invokeUnder runs a command line in a process of its own, under a flag of ulimit.
func invokeUnder(t *testing.T, limit string, args ...string) transcript {
	t.Helper()
	t.Setenv("GOMAXPROCS", "2") // each thread takes address space
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", "ulimit " + limit + ` && exec schur "$@"`, "sh"}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // the status tells
	return transcript{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Both limits leave the heap between half a gigabyte and one.
var ulimits = []string{"-v 2700000", "-d 900000"}

func TestUlimitEndsInARefusal(t *testing.T) {
	const n = 14_000 // the covariance of so many points takes 1.6 GB
	points := "[" + strings.Repeat("[0],", n-1) + "[0]]"
	readings := strings.NewReplacer("[0]", "0").Replace(points)
	for _, limit := range ulimits {
		for name, args := range map[string][]string{
			"results":   {"sample", "mean=[0]", "cov=[[1]]", "--draws", fmt.Sprint(n * n)},
			"workspace": {"gp", "x=" + points, "y=" + readings, "x_test=[[1]]", "lengthscale=1", "variance=1", "noise=1"},
		} {
			got := invokeUnder(t, limit, append(args, "--backend", "cpu")...)
			assert.Equal(t, exitBadInput, got.status, "%s under %s", name, limit)
			assert.Regexp(t, `^schur \w+: .*too large for memory.*\n$`, got.stderr, "%s under %s", name, limit)
		}
		got := invokeUnder(t, limit, "sample", "mean=[0]", "cov=[[1]]", "--draws", "1000000", "--backend", "cpu")
		assert.Equal(t, exitSolved, got.status, "what fits under %s\n%s", limit, got.stderr)
	}
}

// tightUlimit leaves the heap about a tenth of a gigabyte.
const tightUlimit = "-d 300000"

func TestFailuresBeyondMemoryAreCountedOrRefused(t *testing.T) {
	const members = 3_000_000
	path := filepath.Join(t.TempDir(), "zeros.npy")
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, 1, 1), }", members))
	require.NoError(t, os.WriteFile(path, append([]byte("\x93NUMPY\x01\x00\x76\x00"+header), make([]byte, 4*members)...), 0o600))
	args := []string{"cholesky", "a=" + path, "--backend", "cpu", "--precision", "float32"}

	streamed := invokeUnder(t, tightUlimit, args...)
	assert.Equal(t, exitSomeFailed, streamed.status)
	assert.Contains(t, streamed.stderr, "3000000 of 3000000 members failed")

	whole := invokeUnder(t, tightUlimit, append(args, "--repeat", "1")...)
	assert.Equal(t, exitBadInput, whole.status)
	assert.Regexp(t, `^schur cholesky: the list of 3000000 members .* too large for memory\n$`, whole.stderr)
}

func TestTextBeyondMemoryIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"tall.csv":  strings.Repeat("1\n", 5_000_000),
		"wide.csv":  strings.Repeat(strings.Repeat("1,", 9_999)+"1\n", 1500),
		"long.json": "[" + strings.Repeat("1,", 20_000_000) + "1]",
	} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		got := invokeUnder(t, tightUlimit, "ei", "mean="+path, "variance=1", "best=0")
		assert.Equal(t, exitBadInput, got.status, name)
		assert.Regexp(t, `^schur ei: .*too large for memory.*\n$`, got.stderr, name)
	}
}

func TestSeriesBeyondMemoryAreRefused(t *testing.T) {
	text := []byte("group,x,y\n")
	for row := range 200_000 {
		text = fmt.Appendf(text, "%d,%d,%d\n", row/4, row%4, row%11)
	}
	path := filepath.Join(t.TempDir(), "many.csv")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	got := invokeUnder(t, tightUlimit, "fit", path, "--x", "x", "--y", "y", "--group", "group", "--backend", "cpu")
	assert.Equal(t, exitBadInput, got.status)
	assert.Regexp(t, `^schur fit: fitting 50000 series .*too large for memory\n$`, got.stderr)
}
