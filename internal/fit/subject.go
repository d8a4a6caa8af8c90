package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/schur/schur/internal/bfgs"
)

// A subject is a series that is being fitted.
type subject struct {
	Series // with Y and Errors standardised
	model  *Model
	unit   float64 // the deviation of the readings

	kernel   Kernel
	trend    polynomial
	axes     []axis
	box      bfgs.Box
	searches []*bfgs.Search
	summits  []point // the best few distinct ends of the searches, from the best
}

// An axis describes the values of one dimension of x, in logarithms.
type axis struct{ leastGap, usualGap, span float64 }

var (
	errConstantY = errors.New("has the same y throughout")
	errConstantX = errors.New("has the same x throughout")
	errRange     = errors.New("has values whose squares are beyond the range of float64")
)

func (f Fitter) newSubject(series Series, model *Model) (*subject, error) {
	if err := f.checkLength(len(series.Y)); err != nil {
		return nil, err
	}
	if floats.Min(series.Y) == floats.Max(series.Y) {
		return nil, errConstantY
	}
	mean, unit := stat.PopMeanStdDev(series.Y, nil)
	if !inRange(math.Log(unit)) {
		return nil, errRange
	}
	s := &subject{Series: series, model: model, unit: unit, kernel: f.Kernel}
	s.Y, model.PriorMean = make([]float64, len(series.Y)), mean
	for i, y := range series.Y {
		s.Y[i] = (y - mean) / unit
	}
	if model.Log = f.Log; series.Errors != nil {
		s.Errors = floats.ScaleTo(make([]float64, len(series.Y)), 1/unit, series.Errors)
		model.UsualError = slices.Sorted(slices.Values(series.Errors))[len(series.Y)/2]
	}
	for k := range f.Dimensions {
		a, distinct := s.measure(k, f.Dimensions)
		if !inRange(a.leastGap) || !inRange(a.span) {
			return nil, errRange
		}
		if s.axes = append(s.axes, a); !distinct {
			model.Constant = append(model.Constant, k)
		}
	}
	if len(model.Constant) == f.Dimensions {
		return nil, errConstantX
	}
	s.trend = newPolynomial(f.Trend, series, f.Dimensions)
	if fewest := FewestReadings + s.basis(); s.readings() < fewest {
		return nil, fmt.Errorf("needs at least %d readings for a %s trend, and has %d", fewest, TrendNames[f.Trend], s.readings())
	}
	for _, factor := range f.Kernel.factors() {
		for k, a := range s.axes {
			s.bound(factor.limits(k, a))
		}
	}
	for range len(f.Kernel) + 1 {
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

// sortedGaps returns the gaps between neighbouring distinct values, from the least.
func sortedGaps(values []float64) []float64 {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	gaps := floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	slices.Sort(gaps)
	return gaps
}

func (s *subject) readings() int { return len(s.Y) }

func (s *subject) basis() int { return len(s.trend.monomials) }

func (s *subject) targets() int { return len(s.At) / len(s.axes) }

func (s *subject) fail(err error) { *s.model = Model{Err: err} }
