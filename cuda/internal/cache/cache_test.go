package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLeastRecentlyUsedFilesAreEvicted(t *testing.T) {
	folder := t.TempDir()
	for hour, name := range []string{"b", "d", "a", "c"} {
		path := filepath.Join(folder, name)
		require.NoError(t, write(path, []byte(name)))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(int64(hour)*3600, 0)))
	}
	evict(folder, 2*blockBytes)
	left, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(folder, "a"), filepath.Join(folder, "c")}, left)
}
