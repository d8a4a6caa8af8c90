package bfgs

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

type function func(x []float64) (value float64, gradient []float64)

func minimise(f function, start []float64, box Box) *Search {
	return finish(New(start, nil, box), f)
}

func finish(s *Search, f function) *Search {
	for !s.Done {
		s.Tell(f(s.Trial))
	}
	return s
}

func rosenbrock(x []float64) (float64, []float64) {
	valley, along := x[1]-x[0]*x[0], 1-x[0]
	return 100*valley*valley + along*along, []float64{-400*x[0]*valley - 2*along, 200 * valley}
}

var wide = Box{[]float64{-10, -10}, []float64{10, 10}}

func TestFollowsACurvedValley(t *testing.T) {
	s := minimise(rosenbrock, []float64{-1.2, 1}, wide)
	assert.InDeltaSlice(t, []float64{1, 1}, s.Best, 1e-4)
	assert.Less(t, s.Trials, 70)
}

func TestStopsAtABound(t *testing.T) {
	for _, start := range [][]float64{{-1.2, 1}, {3, 3}, {0.5, -4}} {
		s := minimise(rosenbrock, start, Box{[]float64{-10, -10}, []float64{0.5, 10}})
		assert.InDeltaSlice(t, []float64{0.5, 0.25}, s.Best, 1e-5, "from %v", start)
	}
}

func TestAFailureShortensTheStep(t *testing.T) {
	failures := 0
	s := minimise(func(x []float64) (float64, []float64) {
		if x[0] > 0.3 {
			failures++
			return math.NaN(), []float64{0, 0}
		}
		return 10*(x[0]-0.25)*(x[0]-0.25) + x[1]*x[1], []float64{20 * (x[0] - 0.25), 2 * x[1]}
	}, []float64{0, 0.1}, wide)
	assert.Positive(t, failures)
	assert.InDeltaSlice(t, []float64{0.25, 0}, s.Best, 1e-5)
}

func TestAFailedStartFindsNothing(t *testing.T) {
	s := minimise(func([]float64) (float64, []float64) { return math.NaN(), []float64{0, 0} }, []float64{0, 0}, wide)
	assert.Equal(t, math.Inf(1), s.Value)
}

func TestLeavesAPlateau(t *testing.T) {
	s := minimise(func(x []float64) (float64, []float64) {
		depth := math.Exp(-x[0]*x[0] - x[1]*x[1])
		return -depth, []float64{2 * x[0] * depth, 2 * x[1] * depth}
	}, []float64{3, 1}, wide)
	assert.InDeltaSlice(t, []float64{0, 0}, s.Best, 1e-4)
	assert.Less(t, s.Trials, 40)
}

// trough is ½xᵀAx, with A the inverse of troughInverse.
func trough(x []float64) (float64, []float64) {
	gradient := []float64{101*x[0] - 10*x[1], x[1] - 10*x[0]}
	return (x[0]*gradient[0] + x[1]*gradient[1]) / 2, gradient
}

var troughInverse = []float64{1, 10, 10, 101}

func TestARightGuessAtTheCurvatureTakesOneStep(t *testing.T) {
	s := finish(New([]float64{1, -1}, troughInverse, wide), trough)
	assert.InDeltaSlice(t, []float64{0, 0}, s.Best, 1e-12)
	assert.Equal(t, 2, s.Trials)
}

func TestAGuessThatLeadsIntoABoundIsDropped(t *testing.T) {
	s := finish(New([]float64{0.09, 1}, troughInverse, Box{[]float64{-10, 1 - 1e-9}, []float64{10, 10}}), trough)
	assert.InDeltaSlice(t, []float64{10.0 / 101, 1}, s.Best, 1e-6)
}
