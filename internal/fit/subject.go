package fit

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/schur/schur/internal/bfgs"
)

// A point holds the logarithms of the hyperparameters, for readings of unit variance: each
// lengthscale, then the variance, then noise/variance. That ratio sets the condition number,
// so a bound on it keeps the evidence accurate.
type point []float64

func (p point) logLengthscales() []float64 { return p[:len(p)-2] }
func (p point) variance() float64          { return math.Exp(p[len(p)-2]) }
func (p point) noise() float64             { return math.Exp(p[len(p)-2] + p[len(p)-1]) }

// The box that is searched.
const (
	shortestLengthscale = 1e-2 // times the least gap between values of x: the readings are then independent
	longestLengthscale  = 1e6  // times their range
	widestRatio         = 1e10 // either way: of the variance to that of the readings, and of the noise to the variance
)

// A subject is a series that is being fitted.
type subject struct {
	Series // with Y standardised
	model  *Model
	unit   float64 // the deviation of the readings

	axes     []axis
	box      bfgs.Box
	searches []*bfgs.Search
	best     point
}

// An axis describes the values of one dimension of x, in logarithms.
type axis struct{ leastGap, usualGap, span float64 }

var (
	errConstantY = errors.New("has the same y throughout")
	errConstantX = errors.New("has the same x throughout")
	errRange     = errors.New("has values whose squares are beyond the range of float64")
)

func newSubject(series Series, dimensions int, model *Model) (*subject, error) {
	if err := checkLength(len(series.Y)); err != nil {
		return nil, err
	}
	if floats.Min(series.Y) == floats.Max(series.Y) {
		return nil, errConstantY
	}
	mean, unit := stat.PopMeanStdDev(series.Y, nil)
	if !inRange(math.Log(unit)) {
		return nil, errRange
	}
	s := &subject{Series: series, model: model, unit: unit}
	s.Y, model.PriorMean = make([]float64, len(series.Y)), mean
	for i, y := range series.Y {
		s.Y[i] = (y - mean) / unit
	}
	for k := range dimensions {
		a, distinct := s.measure(k, dimensions)
		if !inRange(a.leastGap) || !inRange(a.span) {
			return nil, errRange
		}
		if s.axes = append(s.axes, a); !distinct {
			model.Constant = append(model.Constant, k)
		}
		s.bound(a.leastGap+math.Log(shortestLengthscale), a.span+math.Log(longestLengthscale))
	}
	if len(model.Constant) == dimensions {
		return nil, errConstantX
	}
	for range 2 {
		s.bound(-math.Log(widestRatio), math.Log(widestRatio))
	}
	return s, nil
}

// inRange reports whether the square of a number with this logarithm has room to be scaled.
func inRange(logarithm float64) bool { return math.Abs(logarithm) < 140*math.Ln10 }

func (s *subject) bound(lower, upper float64) {
	s.box.Lower, s.box.Upper = append(s.box.Lower, lower), append(s.box.Upper, upper)
}

// measure describes dimension k. If it is constant its lengthscale has no effect, and stays near 1.
func (s *subject) measure(k, dimensions int) (a axis, distinct bool) {
	values := s.column(k, dimensions)
	gaps := sortedGaps(values)
	if len(gaps) == 0 {
		return axis{}, false
	}
	return axis{math.Log(gaps[0]), math.Log(gaps[len(gaps)/2]), math.Log(floats.Max(values) - floats.Min(values))}, true
}

// column returns dimension k of every x.
func (s Series) column(k, dimensions int) []float64 {
	values := make([]float64, len(s.Y))
	for i := range values {
		values[i] = s.X[i*dimensions+k]
	}
	return values
}

// sortedGaps returns the gaps between neighbouring distinct values, from the least.
func sortedGaps(values []float64) []float64 {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	gaps := floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	slices.Sort(gaps)
	return gaps
}

func (s *subject) readings() int { return len(s.Y) }

func (s *subject) targets() int { return len(s.At) / len(s.axes) }

func (s *subject) fail(err error) { *s.model = Model{Err: err} }
