//go:build unix

package draft

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func earlierFile(t *testing.T, mode fs.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), mode))
	require.NoError(t, os.Chmod(path, mode))
	return path
}

func TestNothingLiesBesideTheOutputDuringTheWork(t *testing.T) {
	dir := t.TempDir()
	file, err := Create(filepath.Join(dir, "out"))
	require.NoError(t, err)
	defer file.Close()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAnEarlierFileKeepsItsPermissions(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		path := earlierFile(t, mode)
		file, err := Create(path)
		require.NoError(t, err)
		require.NoError(t, file.Fill(t.Context(), func(io.Writer) error { return nil }))
		require.NoError(t, file.Publish())
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
		assert.Zero(t, info.Size())
	}
}

func TestAReadOnlyFileIsNotReplaced(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	_, err := Create(earlierFile(t, 0o444))
	assert.ErrorIs(t, err, fs.ErrPermission)
}
