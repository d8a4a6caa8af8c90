package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A point holds the logarithms of the hyperparameters, for readings of unit variance: each factor's lengthscale
// in each dimension, then each term's variance, then the noise over their sum. That ratio sets the condition
// number, so a bound on it keeps the evidence accurate.
type point []float64

func (k Kernel) logLengthscales(p point) []float64 { return p[:len(p)-len(k)-1] }
func (k Kernel) logVariances(p point) []float64    { return p[len(p)-len(k)-1 : len(p)-1] }
func (k Kernel) logVariance(p point) float64       { return floats.LogSumExp(k.logVariances(p)) }
func (k Kernel) noise(p point) float64             { return math.Exp(k.logVariance(p) + p[len(p)-1]) }

// share returns a term's part of the variance.
func (k Kernel) share(p point, term int) float64 {
	return math.Exp(k.logVariances(p)[term] - k.logVariance(p))
}

func appendExp(dst, logarithms []float64) []float64 {
	for _, logarithm := range logarithms {
		dst = append(dst, math.Exp(logarithm))
	}
	return dst
}

// The box that is searched.
const (
	shortestLengthscale = 1e-2 // times the least gap between values of x: the readings are then independent
	longestLengthscale  = 1e6  // times their range
	widestRatio         = 1e10 // either way: of a variance to that of the readings, and of the noise to the variance

	// A periodic factor's lengthscale is an angle. One far under the usual gap would take months of
	// unequal length for different phases, and one far over a radian leaves a plain sine.
	sharpestSeason, smoothestSeason = 0.25, 100
	ignoredLengthscale              = 1e12 // with which a periodic factor ignores a dimension
)

// limits returns the least and the greatest logarithm of the factor's lengthscale in dimension k.
func (f Factor) limits(k int, a axis) (lower, upper float64) {
	lower, upper = a.leastGap+math.Log(shortestLengthscale), a.span+math.Log(longestLengthscale)
	switch {
	case f.isPeriodic() && k > 0:
		return math.Log(ignoredLengthscale), math.Log(ignoredLengthscale)
	case f.isPeriodic():
		return math.Log(sharpestSeason) + min(0, a.usualGap+math.Log(2*math.Pi/f.Period)), math.Log(smoothestSeason)
	case k == 0 && f.shortest > 0:
		return math.Log(f.shortest), max(upper, math.Log(f.shortest))
	}
	return lower, upper
}
