//go:build linux && !race

package main

import (
	"fmt"
	"os/exec"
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
