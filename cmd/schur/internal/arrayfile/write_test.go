package arrayfile

import (
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/npy"
)

func commit(ctx context.Context, t *testing.T, path string, arrays ...*npy.Array) error {
	t.Helper()
	output, err := Create(path)
	require.NoError(t, err)
	defer output.Close()
	return output.Commit(ctx, arrays)
}

func TestRoundTrip(t *testing.T) {
	arrays := []*npy.Array{
		npy.New("x", npy.Shape{3, npy.BlockValues / 2}, counting(1.0/3, 3*npy.BlockValues/2)),
		npy.New("narrow", npy.Shape{2}, []float32{0.5, float32(math.Inf(-1))}),
		npy.New("status", npy.Shape{}, []int32{3}),
		npy.New[float64]("none", npy.Shape{2, 0}, nil),
	}
	for _, name := range []string{"out.npz", "out.json"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, commit(t.Context(), t, path, arrays...))
		got := open(t, path)
		require.Len(t, got, len(arrays))
		for i, want := range arrays {
			assert.Equal(t, want.Name, got[i].Name)
			assert.Equal(t, want.Shape, got[i].Shape)
			assert.Equal(t, load[float64](t, want), load[float64](t, got[i]))
		}
	}
}

func TestJSONSpelling(t *testing.T) {
	var text strings.Builder
	require.NoError(t, WriteJSON(t.Context(), &text, []*npy.Array{
		npy.New("x", npy.Shape{2, 2}, []float32{0.1, float32(math.NaN()), float32(math.Inf(1)), 1e30}),
		npy.New("observed", npy.Shape{}, []int32{1e9}),
	}))
	assert.Equal(t, "{\n  \"x\": [[0.1, null], [\"inf\", 1e+30]],\n  \"observed\": 1000000000\n}\n", text.String())
}

func TestFailureLeavesTheEarlierFile(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	good := npy.New("good", npy.Shape{1}, []float64{1})
	bad := good.WithPayload(good.Shape, func() (io.Reader, error) { return iotest.ErrReader(syscall.EIO), nil })
	for _, name := range []string{"out.npz", "out.json"} {
		path := save(t, name, []byte("earlier"))
		require.ErrorIs(t, commit(cancelled, t, path, good), context.Canceled)
		require.ErrorIs(t, commit(t.Context(), t, path, good, bad), syscall.EIO)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "earlier", string(content))
		left, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Len(t, left, 1)
	}
}

func TestSpoolJoinsParts(t *testing.T) {
	dir := t.TempDir()
	spool, err := NewSpool(dir)
	require.NoError(t, err)
	require.NoError(t, spool.Append(npy.New("x", npy.Shape{2, 3}, counting(0.0, 6))))
	require.NoError(t, spool.Append(npy.New("x", npy.Shape{1, 3}, counting(6.0, 3))))
	assert.Equal(t, npy.Shape{3, 3}, spool.Array().Shape)
	assert.Equal(t, counting(0.0, 9), load[float64](t, spool.Array()))
	spool.Close()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
