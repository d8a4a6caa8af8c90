package fit

import (
	"fmt"
	"slices"
	"strings"
)

// mostStarts keeps a slip of the finger from exhausting memory.
const mostStarts = 1000

// Options choose a model in the words of a front end's user. Errors call them by the command's flags.
type Options struct {
	Kernel     string // as for [ParseKernel]
	Trend      string // one of [TrendNames]
	Periods    []string
	Log        bool
	Neighbours int
	Starts     int
}

// Fitter returns the model that the options describe, for a first dimension that holds dates or else numbers.
func (o Options) Fitter(dimensions int, dates bool) (Fitter, error) {
	trend := slices.Index(TrendNames, o.Trend)
	switch {
	case trend < 0:
		return Fitter{}, fmt.Errorf("--trend is %q; wanted one of %s", o.Trend, strings.Join(TrendNames, ", "))
	case o.Starts > mostStarts:
		return Fitter{}, fmt.Errorf("--starts is %d; the limit is %d", o.Starts, mostStarts)
	case o.Starts < 0 || o.Neighbours < 0:
		return Fitter{}, fmt.Errorf("--starts is %d and --neighbours is %d; neither may be negative", o.Starts, o.Neighbours)
	}
	kernel, err := ParseKernel(o.Kernel, dates)
	if err != nil {
		return Fitter{}, fmt.Errorf("--kernel %q: %w", o.Kernel, err)
	}
	for _, text := range o.Periods {
		period, err := ParsePeriod(text, dates)
		if err != nil {
			return Fitter{}, fmt.Errorf("--period: %w", err)
		}
		kernel = kernel.WithSeason(period)
	}
	return Fitter{Dimensions: dimensions, Kernel: kernel, Trend: Trend(trend), Log: o.Log, Neighbours: o.Neighbours, Starts: o.Starts}, nil
}
