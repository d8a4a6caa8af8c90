package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Series holds finite readings Y at the rows of X, and the rows At which to predict.
type Series struct {
	X, Y, At []float64
	Errors   []float64 // each reading's known standard deviation, besides the noise that is learnt; or nil
}

// column returns dimension k of every x.
func (s Series) column(k, dimensions int) []float64 {
	values := make([]float64, len(s.Y))
	for i := range values {
		values[i] = s.X[i*dimensions+k]
	}
	return values
}

// rows returns a series with some of the readings, in the given order.
func (s Series) rows(rows []int) Series {
	some, dimensions := Series{At: s.At}, len(s.X)/len(s.Y)
	for _, i := range rows {
		some.X, some.Y = append(some.X, s.X[i*dimensions:][:dimensions]...), append(some.Y, s.Y[i])
		if s.Errors != nil {
			some.Errors = append(some.Errors, s.Errors[i])
		}
	}
	return some
}

var errKnownErrors = errors.New("needs a known error for each reading that is finite and not negative")

// transformed returns the series that is modelled. To first order, the deviation of a logarithm is the relative one.
func (s Series) transformed(logarithm bool) (Series, error) {
	if s.Errors != nil && (len(s.Errors) != len(s.Y) || slices.ContainsFunc(s.Errors, func(e float64) bool { return !(e >= 0) || math.IsInf(e, 0) })) {
		return Series{}, errKnownErrors
	}
	if !logarithm {
		return s, nil
	}
	if s.Errors != nil {
		s.Errors = floats.DivTo(make([]float64, len(s.Y)), s.Errors, s.Y)
	}
	s.Y = slices.Clone(s.Y)
	for i, y := range s.Y {
		if y <= 0 {
			return Series{}, fmt.Errorf("has the reading %g, which has no logarithm", y)
		}
		s.Y[i] = math.Log(y)
	}
	return s, nil
}
