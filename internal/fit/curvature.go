package fit

import "math"

// inverseCurvature guesses the inverse Hessian of the negated evidence at a point. The evidence is a ridge
// along the lengthscale, on which maxima can lie close together, and a steepest step leaps past them.
//
// The guess is the covariance of the estimates. The process takes up about one reading for each lengthscale
// of the span, and those settle its lengthscales and variance. The others settle the noise.
func (s *subject) inverseCurvature(at point) []float64 {
	n, explained := float64(s.readings()), 1.0
	for k, a := range s.axes {
		explained *= 1 + math.Exp(a.span-at[k])
	}
	explained = min(explained, n/2)
	// The logarithm of a variance from m readings has the variance 2/m. The process's is less sure, as its readings are noisy.
	ofLengthscale, ofVariance, ofNoise := 1/explained, 4/explained, 2/(n-explained)

	size := len(at)
	inverse := make([]float64, size*size)
	for k := range s.axes {
		inverse[k*size+k] = ofLengthscale
	}
	variance, ratio := size-2, size-1 // the ratio is the noise less the variance
	inverse[variance*size+variance], inverse[variance*size+ratio] = ofVariance, -ofVariance
	inverse[ratio*size+variance], inverse[ratio*size+ratio] = -ofVariance, ofVariance+ofNoise
	return inverse
}
