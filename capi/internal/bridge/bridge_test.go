package bridge

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/memory"
)

// Python's tests hold the interface to its contract, through the C library.

func bufferOf[E any](s ...E) Buffer {
	return Buffer{unsafe.Pointer(&s[0]), uintptr(len(s)) * unsafe.Sizeof(s[0])}
}

func TestPanicsBecomeErrors(t *testing.T) {
	code, message := Guard(func() error { panic("a slip") })
	assert.Equal(t, Failed, code)
	assert.Contains(t, message, "a slip")
	code, _ = Guard(func() error { panic(memory.Shortage(1)) })
	assert.Equal(t, NoMemory, code)
}

func TestEveryKeptResultCanBeLoaded(t *testing.T) {
	for _, op := range catalog.All() {
		for _, r := range op.Results() {
			assert.True(t, !r.Kept || emptyStates[float64]()[r.Name] != nil, "%s of %s", r.Name, op.Name)
		}
	}
}

func BenchmarkOneSmallSolve(b *testing.B) {
	const request = `{"operation": "solve", "operands": {"a": [2,2], "y": [2]}}`
	buffers := []Buffer{bufferOf(4.0, 2, 2, 5), bufferOf(8.0, 12), bufferOf(0.0, 0), bufferOf(0.0), bufferOf(engine.Solved)}
	b.ReportAllocs()
	for b.Loop() {
		if err := Run(request, buffers, 0, 0); err != nil {
			b.Fatal(err)
		}
	}
	require.InDeltaSlice(b, []float64{1, 2}, elements[float64](buffers[2]), 1e-12)
}
