package memory

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACancelledCallerDoesNotWaitForItsArray(t *testing.T) {
	done, cleared := make(chan struct{}), make(chan struct{})
	defer close(cleared)
	assert.Nil(t, await(done, func() []float64 {
		close(done)
		<-cleared
		return []float64{0}
	}))
}

func TestAnArrayFromTheBackgroundIsWholeAndNoLongerPending(t *testing.T) {
	s, err := Allocate[float32](t.Context().Done(), slowToClear/4)
	require.NoError(t, err)
	assert.Len(t, s, slowToClear/4)
	assert.Zero(t, pending.Load())
}
