package run

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cached returns a function that finds the procedure for a variant of a call.
func cached() func(variant int) *procedure {
	var cache procedureCache
	key := make([]byte, 8)
	return func(variant int) *procedure {
		binary.LittleEndian.PutUint64(key, uint64(variant))
		return cache.find(key, Choices{})
	}
}

func TestOnlyTheLeastRecentlyUsedPlanIsEvicted(t *testing.T) {
	find := cached()
	var first []*procedure
	for variant := range mostProcedures + 1 {
		first = append(first, find(variant))
	}
	for variant := 1; variant <= mostProcedures; variant++ {
		require.Same(t, first[variant], find(variant))
	}
	assert.NotSame(t, first[0], find(0))
}

func TestAHotPlanSurvivesAnyNumberOfOthers(t *testing.T) {
	find := cached()
	hot := find(0)
	for variant := 1; variant < 3*mostProcedures; variant++ {
		if find(variant); variant%(mostProcedures-1) == 0 {
			require.Same(t, hot, find(0))
		}
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { find(0) }))
}
