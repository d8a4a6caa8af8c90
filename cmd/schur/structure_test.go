package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMisfitLooksAtEveryEntry(t *testing.T) {
	const n = 67 // past two bands
	a := make([]float32, n*n)
	for _, mirrored := range []bool{true, false} {
		for i := range n {
			for j := range i {
				a[j*n+i] = 1
				row, column, found := misfit(a, n, mirrored, 1e-6)
				require.True(t, found && row == i && column == j, "entry %d,%d", j, i)
				a[j*n+i] = 0
			}
		}
	}
}

func TestSymmetryIsJudgedAtTheScaleOfTheDiagonal(t *testing.T) {
	for _, c := range []struct {
		a       []float64
		refused bool
	}{
		{[]float64{1e8, 0.9e-6, 0, 1e-8}, false},
		{[]float64{1e8, 1.1e-6, 0, 1e-8}, true},
		{[]float64{1e300, 1e299, 0, 1e300}, true},
		{[]float64{0, 1 + 1e-15, 1, 0}, false},
	} {
		_, _, found := misfit(c.a, 2, true, 1e-6)
		assert.Equal(t, c.refused, found, c.a)
	}
}
