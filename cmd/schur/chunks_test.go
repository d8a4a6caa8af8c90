package main

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/npy"
)

// streamInChunksOf makes every batch stream, for the rest of the test.
func streamInChunksOf(t *testing.T, bytes float64) {
	above, chunk := streamAbove, chunkBytes
	t.Cleanup(func() { streamAbove, chunkBytes = above, chunk })
	streamAbove, chunkBytes = 0, bytes
}

// choleskyOf returns a problem whose operand has a shape, and no values.
func choleskyOf(t *testing.T, repeat int, shape ...int) *problem {
	t.Helper()
	p, err := pose(catalog.Find("cholesky"), map[string]*npy.Array{"a": npy.New[float64]("a", shape, nil)}, nil, &settings{repeat: repeat})
	require.NoError(t, err)
	return p
}

func TestOnlyLargeBatchesStream(t *testing.T) {
	size, err := choleskyOf(t, 0, 1000, 32, 32).chunkSize(8)
	require.NoError(t, err)
	assert.Equal(t, 1000, size)

	size, err = choleskyOf(t, 0, 1e12, 32, 32).chunkSize(8)
	require.NoError(t, err)
	assert.InEpsilon(t, chunkBytes, size*2*32*32*8, 0.01)
}

func TestWhatCannotBeHeldIsRefusedFromItsShape(t *testing.T) {
	for message, p := range map[string]*problem{
		"the problem is too large": choleskyOf(t, 0, math.MaxInt, math.MaxInt),
		"one member":               choleskyOf(t, 0, 2, 1e7, 1e7),
		"--repeat":                 choleskyOf(t, 1, 1e12, 32, 32),
	} {
		_, err := p.chunkSize(8)
		assert.ErrorContains(t, err, message)
	}
}

func TestStreamedFailuresKeepTheirIndex(t *testing.T) {
	streamInChunksOf(t, 1)
	got := invoke(t, "cholesky", "a=[[[4]],[[1]],[[-1]],[[9]]]", "--json")
	assert.Equal(t, exitSomeFailed, got.status)
	assert.Contains(t, got.stdout, `"l": [[[2]], [[1]], [[null]], [[3]]]`)
	assert.Contains(t, got.stderr, "1 of 4 members failed: not positive definite (member 2)")
}

func TestAStreamCutShortLeavesTheEarlierFile(t *testing.T) {
	streamInChunksOf(t, 1)
	path := writeJSON(t, []byte("earlier"))

	got := invoke(t, "cholesky", "a=[[[1,0],[0,1]],[[1,0],[0,1]],[[1,0],[1,2]]]", "-o", path)
	assert.Equal(t, exitBadInput, got.status)
	assert.Contains(t, got.stderr, "a (member 2) is not symmetric")

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	assert.Equal(t, exitTrouble, execute(interrupted, []string{"cholesky", "a=[[[4]],[[1]]]", "-o", path}, io.Discard, io.Discard))

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "earlier", string(content))
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestFortranOrderIsHeldWholeWhileTheRestStreams(t *testing.T) {
	streamInChunksOf(t, 1)
	got := invoke(t, "solve", "a=[[[1,0],[0,1]],[[4,0],[0,4]],[[16,0],[0,16]]]", "y=testdata/fortran.npy", "--json")
	assert.Contains(t, got.stdout, `"x": [[1, 2], [3, 4], [5, 6]]`)
}

func TestABatchMayBeEmpty(t *testing.T) {
	got := invoke(t, "solve", "a=[[1,0],[0,1]]", "y=testdata/empty.npy", "--json")
	assert.JSONEq(t, `{"x": [], "logdet": [], "status": []}`, got.stdout)
	assert.Contains(t, invoke(t, "solve", "a=[[1,0],[0,1]]", "y=testdata/empty.npy").stdout, "0 members")
}

func TestChunksReadAheadKeepTheirMembers(t *testing.T) {
	const count = 100
	squares := make([][][]int, count)
	for i := range count {
		squares[i] = [][]int{{(i + 1) * (i + 1)}}
	}
	a, err := json.Marshal(squares)
	require.NoError(t, err)
	streamInChunksOf(t, 150)
	var got struct{ L [][][]float64 }
	require.NoError(t, json.Unmarshal([]byte(invoke(t, "cholesky", "a="+string(a), "--json").stdout), &got))
	require.Len(t, got.L, count)
	for i, l := range got.L {
		assert.InEpsilon(t, i+1, l[0][0], 1e-15)
	}
}

func TestDrawsDoNotDependOnTheChunks(t *testing.T) {
	process := []string{"x=[[0],[1700000000]]", "y=[[1,2],[3,4],[5,6]]", "x_test=[[1]]", "variance=1", "noise=1", "lengthscale=[[1e12],[1],[1]]"}
	for _, args := range [][]string{
		{"sample", "mean=[[0],[1],[2]]", "cov=[[1]]"},
		{"cholesky-sample", "l=[[[1]],[[2]],[[3]]]"},
		append([]string{"gp-sample", "--precision", "float32"}, process...),
	} {
		t.Run(args[0], func(t *testing.T) {
			args = append(args, "--draws", "2", "--json")
			whole := invoke(t, args...)
			require.Equal(t, exitSolved, whole.status, whole.stderr)
			streamInChunksOf(t, 1)
			assert.Equal(t, whole, invoke(t, args...))
		})
	}
}
