package cuda

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/sim"
)

// simulator is nil unless SCHUR_CUDA_PATH leads to it.
var simulator, _ = sim.Open()

var routes = []Route{Vendor, Fused}

// need skips a test that lacks something, unless SCHUR_TEST_NEEDS promises that very thing.
func need(t testing.TB, what string, present bool) {
	t.Helper()
	switch {
	case present:
	case strings.Contains(os.Getenv("SCHUR_TEST_NEEDS"), what):
		t.Fatalf("found no %s", what)
	default:
		t.Skipf("found no %s; make test-cuda provides the simulator and the toolkit", what)
	}
}

// onCard starts a test that runs on a GPU or on the simulator, where it must also break no rule and leak nothing.
func onCard(t testing.TB) {
	t.Helper()
	_, err := driver.Open()
	need(t, "card", err == nil)
	if simulator != nil {
		live, violations := simulator.Live(), simulator.Violations()
		t.Cleanup(func() {
			assert.Equal(t, live, simulator.Live(), "objects that are still alive")
			assert.Equal(t, violations, simulator.Violations(), "broken rules")
		})
	}
}

// onSimulator starts a test that needs the simulator's controls.
func onSimulator(t testing.TB) {
	t.Helper()
	need(t, "simulator", simulator != nil)
	onCard(t)
}

func newBackend(t testing.TB, options ...Option) *backend {
	t.Helper()
	b, err := New(options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b.(*backend)
}

// cramp makes even a small job take several chunks, and a copy several pieces.
func cramp(b *backend) {
	b.limits = limits{staging: 16 << 10, workspace: 256 << 10, batch: 16, modules: 8}
}

func forEachRoute(t *testing.T, test func(*testing.T, Route)) {
	for _, route := range routes {
		t.Run(string(route), func(t *testing.T) { test(t, route) })
	}
}
