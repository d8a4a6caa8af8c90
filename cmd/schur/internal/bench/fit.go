package bench

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Speedup returns how many times faster the O(nm²) side was, or 0 if a side was skipped.
func (p Point) Speedup() float64 {
	if !p.Sides[Cubic].Timed() || !p.Sides[Linear].Timed() {
		return 0
	}
	return p.Sides[Cubic].Median / p.Sides[Linear].Median
}

// Regret returns how many times slower auto's side was than the faster one: 1 if it chose
// rightly, and 0 if there was no choice or no comparison.
func (s Sweep) Regret(p Point) float64 {
	switch speedup := p.Speedup(); {
	case p.Auto == "" || speedup == 0:
		return 0
	case p.Auto == s.Sides[Cubic]:
		return max(speedup, 1)
	default:
		return max(1/speedup, 1)
	}
}

func (s *Sweep) fit() {
	s.Exponents = [2]float64{s.exponent(Cubic), s.exponent(Linear)}
	s.Crossover = s.crossover()
}

// exponent fits only the largest sizes, since lower-order terms rule the others.
func (s Sweep) exponent(side int) float64 {
	const fitted = 3
	var logN, logTime []float64
	for _, p := range s.Points {
		if m := p.Sides[side]; m.Timed() {
			logN, logTime = append(logN, math.Log(float64(p.N))), append(logTime, math.Log(m.Median))
		}
	}
	if len(logN) < 2 {
		return 0
	}
	first := max(len(logN)-fitted, 0)
	_, slope := stat.LinearRegression(logN[first:], logTime[first:], nil, false)
	return slope
}

// crossover interpolates, on log-log axes, after the last size at which O(n³) is ahead.
func (s Sweep) crossover() float64 {
	for i := len(s.Points) - 1; i >= 0; i-- {
		before := s.Points[i]
		if before.Speedup() == 0 || before.Speedup() > 1 {
			continue
		}
		if i+1 == len(s.Points) || s.Points[i+1].Speedup() == 0 {
			return 0
		}
		after := s.Points[i+1]
		share := math.Log(before.Speedup()) / math.Log(before.Speedup()/after.Speedup())
		return float64(before.N) * math.Pow(float64(after.N)/float64(before.N), share)
	}
	return 0
}
