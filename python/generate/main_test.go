package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePackageFollowsTheCatalogue(t *testing.T) {
	texts, err := files()
	require.NoError(t, err)
	require.NotEmpty(t, texts)
	for name, text := range texts {
		written, err := os.ReadFile(filepath.Join("..", "schur", name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(text, written), "python/schur/%s is out of date: run make generate", name)
	}
}
