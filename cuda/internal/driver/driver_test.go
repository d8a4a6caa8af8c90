package driver

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/native"
)

// The toolkit's stub has every symbol of the real driver, and answers 34 to cuInit.
func TestToolkitStubHasEverySymbol(t *testing.T) {
	stub := os.Getenv("SCHUR_TEST_DRIVER_STUB")
	if stub == "" {
		t.Skip("make test-cuda provides the driver's stub")
	}
	library, err := native.Open(stub)
	require.NoError(t, err)
	require.NoError(t, library.Bind(&new(Events).cu))
	_, err = start(library)
	assert.EqualError(t, err, "the NVIDIA driver did not start: cuInit: CUDA error 34 (this is the toolkit's stub library, not a driver)")
}

func TestKindsOfError(t *testing.T) {
	assert.ErrorIs(t, &Error{Code: 2}, ErrOutOfMemory)
	assert.NotErrorIs(t, &Error{Code: 2}, ErrSticky)
	assert.NotErrorIs(t, &Error{Code: 701}, ErrSticky)
	for _, code := range []int{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911} {
		assert.ErrorIs(t, &Error{Code: code}, ErrSticky)
	}
}
