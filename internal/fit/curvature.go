package fit

import "math"

// inverseCurvature guesses the inverse Hessian of the negated evidence at a point. The evidence is a ridge
// along the lengthscale, on which maxima can lie close together, and a steepest step leaps past them.
//
// The guess is the covariance of the estimates. A term takes up about one reading for each lengthscale
// of the span, and those settle its lengthscales and variance. The others settle the noise.
func (s *subject) inverseCurvature(at point) []float64 {
	size, d, n := len(at), len(s.axes), float64(s.readings())
	inverse := make([]float64, size*size)
	first, variance, ratio, allExplained := 0, size-1-len(s.kernel), size-1, 0.0
	for t, term := range s.kernel {
		explained := 1.0
		for i, f := range term {
			for k, a := range s.axes {
				if f.isPeriodic() {
					a.span = math.Log(2 * math.Pi)
				}
				explained *= 1 + math.Exp(a.span-at[first+i*d+k])
			}
		}
		explained = min(explained, n/2)
		for range len(term) * d {
			inverse[first*size+first] = 1 / explained
			first++
		}
		// The logarithm of a variance from m readings has the variance 2/m. A term's is less sure, as its readings are noisy.
		// The ratio is the noise less the variances, each by its share.
		ofVariance, share, v := 4/explained, s.kernel.share(at, t), variance+t
		inverse[v*size+v], inverse[v*size+ratio], inverse[ratio*size+v] = ofVariance, -share*ofVariance, -share*ofVariance
		inverse[ratio*size+ratio] += share * share * ofVariance
		allExplained += explained
	}
	inverse[ratio*size+ratio] += 2 / (n - min(allExplained, n/2))
	return inverse
}
