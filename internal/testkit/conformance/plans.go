package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// AsOnNewEngine requires that a call gives the same result on an engine that has served others as
// on one that has not. Among calls of one shape, that finds an argument that the key of a cached
// plan leaves out. The result must hold no NaN.
func AsOnNewEngine[R any](t *testing.T, used, unused *engine.Engine[float64], name string, call func(e *engine.Engine[float64], out *R) error) {
	t.Helper()
	var want, got R
	require.NoError(t, call(unused, &want), name)
	require.NoError(t, call(used, &got), name)
	assert.Equal(t, want, got, name)
}
