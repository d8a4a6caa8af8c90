package npy

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHeaderIsNumPys(t *testing.T) {
	var file bytes.Buffer
	require.NoError(t, writeNPY(&file, New("", Shape{1}, []int32{7})))
	header := "{'descr': '<i4', 'fortran_order': False, 'shape': (1,), }"
	assert.Equal(t, Magic+"\x01\x00\x76\x00"+header+strings.Repeat(" ", 117-len(header))+"\n\x07\x00\x00\x00", file.String())
}

func TestReadsInParts(t *testing.T) {
	stored, want, got := make([]float64, 3*BlockValues), make([]float32, 3*BlockValues), make([]float32, 3*BlockValues)
	for i := range want {
		stored[i], want[i] = float64(i), float32(i)
	}
	reader := New("a", Shape{len(want)}, stored).Reader()
	for part := range slices.Chunk(got, BlockValues+7) {
		require.NoError(t, Read(t.Context(), reader, part))
	}
	assert.Equal(t, want, got)
	assert.ErrorIs(t, Read(t.Context(), reader, got[:1]), io.ErrUnexpectedEOF)
}
