package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTracksKnowTheirOwnError(t *testing.T) {
	s, err := run(4000, 25)
	require.NoError(t, err)
	assert.InDelta(t, 0.954, s.covered, 0.012)
	assert.Less(t, s.miss, 1.1)
	assert.Greater(t, s.wild, 20)
	assert.Equal(t, s.wild, s.wildRejected)
	assert.Less(t, s.othersRejected, 4)
}
