package bench

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/run"
)

func taking(seconds float64) *Measurement {
	m := new(Measurement)
	m.add(seconds)
	return m
}

func sweepOf(cubic, linear func(n float64) float64) Sweep {
	s := Sweep{Sides: [2]string{"dense", "lowrank"}}
	for n := 4.0; n <= 1024; n *= 2 {
		s.Points = append(s.Points, Point{N: int(n), Sides: [2]*Measurement{taking(cubic(n)), taking(linear(n))}})
	}
	s.Points[len(s.Points)-1].Sides[Cubic] = nil
	s.fit()
	return s
}

func cube(n float64) float64 { return n * n * n }

func TestFitsFindTheExponentsAndTheCrossover(t *testing.T) {
	s := sweepOf(func(n float64) float64 { return max(cube(n), 1e3) }, func(n float64) float64 { return 50 * 50 * n })
	assert.InDeltaSlice(t, []float64{3, 1}, s.Exponents[:], 1e-9)
	assert.InDelta(t, 50, s.Crossover, 1e-9)

	assert.Zero(t, sweepOf(cube, math.Sqrt).Crossover, "O(nm²) is always ahead")
	assert.Zero(t, sweepOf(cube, func(n float64) float64 { return 1e9 * n }).Crossover, "it never is")
}

func TestRegretIsWhatAutoLost(t *testing.T) {
	s := Sweep{Sides: [2]string{"dense", "lowrank"}}
	sides := [2]*Measurement{taking(6), taking(2)}
	for auto, want := range map[string]float64{"dense": 3, "lowrank": 1, "": 0} {
		assert.InDelta(t, want, s.Regret(Point{Sides: sides, Auto: auto}), 0, auto)
	}
}

func TestASweepSkipsWhatWouldTakeTooLong(t *testing.T) {
	r := Report{Method: Method{Rounds: 1}}
	for _, rivalry := range Rivalries {
		course := Course{Rivalry: rivalry, Setup: Setup{Threads: 1}, N: []int{1 << 12}, M: 3, Batch: 1, Limit: time.Second}
		require.NoError(t, r.MeasurePaths(t.Context(), []Course{course}))
		point := r.Sweeps[len(r.Sweeps)-1].Points[0]
		assert.Equal(t, [2]string{"too slow", ""}, point.Skipped)
		assert.True(t, point.Sides[Linear].Timed())
		assert.Positive(t, point.Sides[Linear].Memory)
	}
	assert.Equal(t, "lowrank", r.Sweeps[0].Points[0].Auto)

	latest := taking(1)
	latest.N = 10
	assert.InDelta(t, 5*8, Course{Batch: 5}.expected(Cubic, latest, 20), 0)
	assert.InDelta(t, 2, Course{Batch: Full}.expected(Linear, latest, 20), 0)
}

func TestShareIsOfTheLowestRoof(t *testing.T) {
	r := Report{Ceilings: []Ceiling{{Rates: run.Rates{Flops: 100, Memory: 10, Upload: 1, Download: 2}}}}
	for bound, m := range map[string]Measurement{
		"FMA":      {Flops: 200, Bytes: 10},
		"memory":   {Flops: 100, Bytes: 20},
		"transfer": {Flops: 100, Bytes: 5, Uploaded: 1, Downloaded: 4},
	} {
		m.add(8)
		share, found := r.Share(&m)
		assert.Equal(t, bound, found)
		assert.InDelta(t, 0.25, share, 0, bound)
	}
}
