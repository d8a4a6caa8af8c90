package catalog

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/shape"
)

func check[T engine.Float](traits Traits, n int, a []T) ([]T, error) {
	return CheckStructure(&Problem{}, Input{Operand: Operand{Name: "a", Traits: traits}, Member: shape.Shape{n, n}}, a, 0, 0)
}

func TestTheCheckLeavesItsInputAlone(t *testing.T) {
	a := []float64{1, math.Inf(1), 0, 1}
	checked, err := check(Symmetric, 2, a)
	require.NoError(t, err)
	assert.Equal(t, []float64{1, math.Inf(1), 0, 1}, a)
	assert.Equal(t, []float64{1, math.Inf(1), math.Inf(1), 1}, checked)
}

func TestTheCheckLooksAtEveryEntry(t *testing.T) {
	const n = 67 // past two bands
	a := make([]float32, n*n)
	for _, traits := range []Traits{Symmetric, Lower} {
		for i := range n {
			for j := range i {
				a[j*n+i] = 1
				_, err := check(traits, n, a)
				require.ErrorContains(t, err, fmt.Sprintf("entry [%d,%d] is 1", j, i))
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
		_, err := check(Symmetric, 2, c.a)
		assert.Equal(t, c.refused, err != nil, c.a)
	}
}
