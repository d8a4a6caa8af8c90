// Package optimize maximises many smooth functions at once, such as the log evidence of each
// member of a batch. The searches go in step, so one call of an engine evaluates them all.
package optimize

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/internal/bfgs"
)

// A Trial asks for one member's function at one point.
type Trial struct {
	Member int       // the index of its start
	X      []float64 // the point, which must not be changed

	// The objective sets these. Unless they are finite, the search tries a shorter step.
	Value    float64
	Gradient []float64 // as long as X

	_ struct{}
}

// An Objective evaluates the trials, one for each search that has not ended, in the order of
// their members. It must not keep them. An error ends all the searches.
type Objective func(trials []Trial) error

// Bounds keep each variable within an interval. A nil slice, or an infinity, is no bound.
type Bounds struct {
	Lower, Upper []float64

	_ struct{}
}

// A Maximum is the highest point that a search found, which may be only a local maximum.
type Maximum struct {
	X           []float64 // NaN if the objective failed at the start
	Value       float64   // likewise
	Evaluations int
	// Converged says that the gradient is under 10⁻⁶, or that the next step promises less than 10⁻¹¹ of
	// the value. It is false after 300 evaluations, and if the objective fails wherever the search turns.
	Converged bool
}

// Maximize climbs from each start by the BFGS method, in O(d²) operations a step for d variables.
// No step changes a variable by more than 2, so scale them to be about 1, or take their logarithms.
// If it returns an error, such as the objective's or the context's, the maxima are the best so far.
func Maximize(ctx context.Context, f Objective, starts [][]float64, bounds Bounds) ([]Maximum, error) {
	searches, trials := make([]*bfgs.Search, len(starts)), make([]Trial, len(starts))
	for member, start := range starts {
		box, err := bounds.around(start)
		if err != nil {
			return nil, fmt.Errorf("optimize: start %d: %w", member, err)
		}
		searches[member] = bfgs.New(start, nil, box)
		trials[member] = Trial{Member: member, X: searches[member].Trial, Gradient: make([]float64, len(start))}
	}
	var err error
	for len(trials) > 0 && err == nil {
		if err = step(ctx, f, searches, trials); err == nil {
			trials = slices.DeleteFunc(trials, func(t Trial) bool { return searches[t.Member].Done })
		}
	}
	maxima := make([]Maximum, len(starts))
	for member, s := range searches {
		maxima[member] = Maximum{s.Best, -s.Value, s.Trials, s.Converged()}
		if math.IsInf(s.Value, 1) {
			maxima[member].X, maxima[member].Value = slices.Repeat([]float64{math.NaN()}, len(s.Best)), math.NaN()
		}
	}
	return maxima, err
}

// step evaluates the trials, and moves each to the next point of its search.
func step(ctx context.Context, f Objective, searches []*bfgs.Search, trials []Trial) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for i := range trials {
		trials[i].Value = math.NaN()
		clear(trials[i].Gradient)
	}
	if err := f(trials); err != nil {
		return err
	}
	for _, t := range trials {
		if len(t.Gradient) != len(t.X) {
			return fmt.Errorf("optimize: member %d has %d variables, but a gradient of length %d", t.Member, len(t.X), len(t.Gradient))
		}
		if math.IsInf(t.Value, 0) || math.IsInf(floats.Norm(t.Gradient, 1), 0) {
			t.Value = math.NaN()
		}
		floats.Scale(-1, t.Gradient)
		searches[t.Member].Tell(-t.Value, t.Gradient)
	}
	return nil
}

// around returns the box for a start.
func (b Bounds) around(start []float64) (bfgs.Box, error) {
	box := bfgs.Box{Lower: b.Lower, Upper: b.Upper}
	if box.Lower == nil {
		box.Lower = slices.Repeat([]float64{math.Inf(-1)}, len(start))
	}
	if box.Upper == nil {
		box.Upper = slices.Repeat([]float64{math.Inf(1)}, len(start))
	}
	if len(box.Lower) != len(start) || len(box.Upper) != len(start) {
		return box, fmt.Errorf("it has %d variables, but there are %d lower and %d upper bounds", len(start), len(box.Lower), len(box.Upper))
	}
	for i := range start {
		if ordered := box.Lower[i] <= box.Upper[i]; !ordered {
			return box, fmt.Errorf("variable %d has the bounds %v and %v, with nothing between them", i, box.Lower[i], box.Upper[i])
		}
	}
	return box, nil
}
