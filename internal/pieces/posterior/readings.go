package posterior

import "github.com/schur/schur/internal/program"

// Readings are Y = Hx + noise, with independent noises.
type Readings struct {
	H, Y  program.Value
	Noise program.Value // the variances, which may be zero, or one for all
	Sizes program.Value // of the terms that made up each entry of H, or H itself
	// NoiseError, unless it is the zero Value, says how far rounding may have moved each variance.
	NoiseError program.Value
}

// An Innovation is one reading less its prediction, and what goes with it. If the prediction's
// variance is κ·Variance, with κ → ∞, its Precision is zero.
type Innovation struct{ Value, Variance, Precision, Gain program.Value }

// InTurn hands the readings to take, one at a time. It returns their log evidence, for count
// observed ones, and their squared Mahalanobis distance from their prediction.
func (r Readings) InTurn(count program.Value, take func(i program.Span, one Readings) Innovation) (logEvidence, mahalanobis program.Value) {
	b, k := count.Builder(), r.H.Height()
	RequireVariances(r.Noise)
	squares, variances := b.Blank(k, 1), b.Blank(k, 1)
	b.Loop(k, func(i program.Span) {
		one := Readings{H: r.H.Rows(i), Y: r.Y.Rows(i), Noise: r.Noise.Repeated(k, 1).Rows(i), Sizes: r.Sizes.Rows(i)}
		if r.NoiseError.Builder() != nil {
			one.NoiseError = r.NoiseError.Rows(i)
		}
		v := take(i, one)
		squares.Rows(i).Set(v.Value.Mul(v.Precision).Mul(v.Value))
		variances.Rows(i).Set(v.Variance)
	})
	mahalanobis = squares.Sum()
	return LogDensity(mahalanobis, variances.SumLog(), count), mahalanobis
}

// unless returns the readings, or if skip is not zero, ones that say nothing.
func (r Readings) unless(skip program.Value) Readings {
	zero := skip.Builder().Const(0)
	r.H, r.Y, r.Noise = skip.Select(zero, r.H), skip.Select(zero, r.Y), skip.Select(skip.Builder().Const(1), r.Noise)
	if r.NoiseError.Builder() != nil {
		r.NoiseError = skip.Select(zero, r.NoiseError)
	}
	return r
}
