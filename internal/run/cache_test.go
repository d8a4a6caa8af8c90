package run

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
)

// cached returns a function that finds the entry for a variant of a trivial call.
func cached() func(variant int) *entry {
	r, call := New[float64](nil), &Call[float64]{Name: "nothing"}
	return func(variant int) *entry { return r.entry(call, planKey{variant: variant}, func(*program.Builder) {}) }
}

func TestOnlyTheLeastRecentlyUsedPlanIsEvicted(t *testing.T) {
	find := cached()
	var first []*entry
	for variant := range mostPlans + 1 {
		first = append(first, find(variant))
	}
	for variant := 1; variant <= mostPlans; variant++ {
		require.Same(t, first[variant], find(variant))
	}
	assert.NotSame(t, first[0], find(0))
}

func TestAHotPlanSurvivesAnyNumberOfOthers(t *testing.T) {
	find := cached()
	hot := find(0)
	for variant := 1; variant < 3*mostPlans; variant++ {
		if find(variant); variant%(mostPlans-1) == 0 {
			require.Same(t, hot, find(0))
		}
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { find(0) }))
}
