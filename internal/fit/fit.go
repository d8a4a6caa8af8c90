// Package fit learns one exact Gaussian process for each of many series, and predicts from it.
//
// Series of about one length form a batch. In it every start of every series has a BFGS search
// of its own; all take their steps together, and each leaves the batch when it converges.
package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/memory"
)

// The lengths of series that can be fitted, and the number of starts.
const (
	FewestReadings     = 3
	MostReadings       = 10000
	StartsPerDimension = 8
)

// A Series holds finite readings Y at the rows of X, and the rows At which to predict.
type Series struct{ X, Y, At []float64 }

// A Model is what was learnt of a series. If Err is not nil, it says why there is nothing else.
type Model struct {
	PriorMean       float64 // the mean of the readings
	Lengthscale     []float64
	Variance, Noise float64
	LogEvidence     float64
	LOOError        float64 // the root mean square error of predicting each reading from the others

	// Readings that repeat both the x and the y of an earlier one are either left out as copies, or count as replicates.
	Copies, Ties int
	Constant     []int // the dimensions in which x does not vary, and whose lengthscales mean nothing

	Mean, Deviation []float64 // of the process, without noise, at each row of At

	Err error
}

// normal975 is the 97.5th percentile of the standard normal distribution.
const normal975 = 1.959963984540054

// An Estimate is a normal distribution, with its central 95% interval.
type Estimate struct{ Mean, Deviation, Lower, Upper float64 }

func estimate(mean, deviation float64) Estimate {
	return Estimate{mean, deviation, mean - normal975*deviation, mean + normal975*deviation}
}

// Process returns the posterior of the process at a row of At.
func (m *Model) Process(row int) Estimate { return estimate(m.Mean[row], m.Deviation[row]) }

// Reading returns the distribution of a new reading at a row of At.
func (m *Model) Reading(row int) Estimate {
	return estimate(m.Mean[row], math.Hypot(m.Deviation[row], math.Sqrt(m.Noise)))
}

// A Fitter fits series of one number of dimensions.
type Fitter struct {
	Engine     *engine.Engine[float64]
	Kernel     gp.Kernel
	Dimensions int
	Starts     int // for each series; 0 means StartsPerDimension for each dimension
	// Progress, if not nil, is told after each batch of evaluations roughly what share of the work is done.
	Progress func(share float64)
}

// Fit returns a model for each series. One that cannot be fitted is no error here.
func (f Fitter) Fit(ctx context.Context, all []Series) ([]Model, error) {
	if f.Starts == 0 {
		f.Starts = StartsPerDimension * f.Dimensions
	}
	if need := f.bytes(all); !memory.Fits(need) {
		return nil, fmt.Errorf("fitting %d series needs %w, which is %w", len(all), memory.Shortage(need), engine.ErrTooLarge)
	}
	work := &progress{report: f.Progress}
	distinct, repeated := make([]Series, len(all)), make([]repeats, len(all))
	for i, series := range all {
		distinct[i], repeated[i] = findRepeats(series, f.Dimensions)
		if work.total += f.cost(distinct[i]); repeated[i].count > 0 {
			work.total += f.cost(series)
		}
	}
	models, err := f.fitAsGiven(ctx, distinct, work)
	if err != nil {
		return nil, err
	}
	err = f.restoreReplicates(ctx, all, repeated, models, work)
	work.finish()
	return models, err
}

// bytes estimates the memory of the series' copies and models, and of the searches of one bucket.
// The engine checks its own.
func (f Fitter) bytes(all []Series) int {
	const perSeries, perNumber = 1024, 32
	variables, numbers := f.Dimensions+2, 0
	for _, s := range all {
		numbers += len(s.X) + len(s.Y) + len(s.At)
	}
	searches := min(float64(len(all))*float64(f.Starts), bucketNumbers/float64(FewestReadings*(f.Dimensions+1)))
	return len(all)*perSeries + numbers*perNumber + int(searches)*(512+8*variables*(variables+16))
}

// fitAsGiven counts every reading.
func (f Fitter) fitAsGiven(ctx context.Context, all []Series, work *progress) ([]Model, error) {
	models := make([]Model, len(all))
	var subjects []*subject
	for i, series := range all {
		s, err := newSubject(series, f.Dimensions, &models[i])
		if models[i].Err = err; err == nil {
			subjects = append(subjects, s)
		}
	}
	for bucket := range buckets(subjects, (*subject).readings, f.Starts*(f.Dimensions+1)) {
		b := newBatch(f, bucket)
		err := b.learn(ctx, work)
		if err == nil {
			err = b.predict(ctx, slices.DeleteFunc(bucket, func(s *subject) bool { return s.model.Err != nil }))
		}
		if errors.Is(err, engine.ErrTooLarge) {
			for _, s := range b.subjects {
				s.fail(err)
			}
		} else if err != nil {
			return nil, err
		}
	}
	return models, nil
}

// cost is in proportion to the time of one evaluation at every start.
func (f Fitter) cost(s Series) float64 {
	if checkLength(len(s.Y)) != nil {
		return 0
	}
	n := float64(len(s.Y))
	return n * n * (n + 100) * float64(f.Starts)
}

func checkLength(readings int) error {
	switch {
	case readings < FewestReadings:
		return fmt.Errorf("needs at least %d readings, and has %d", FewestReadings, readings)
	case readings > MostReadings:
		return fmt.Errorf("has %d readings, and the limit is %d", readings, MostReadings)
	}
	return nil
}

// progress counts the searches that have ended, each weighted by its cost.
type progress struct {
	report      func(float64)
	done, total float64
}

// show reports the work that is done, and some more that is under way.
func (p *progress) show(underWay float64) {
	if p.report != nil {
		p.report(min(1, (p.done+underWay)/p.total))
	}
}

func (p *progress) finish() {
	if p.done < p.total {
		p.show(p.total)
	}
}
