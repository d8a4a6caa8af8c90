// Package fit learns one Gaussian process for each of many series, and predicts from it.
//
// Series of about one length form a batch. In it every start of every series has a BFGS search
// of its own; all take their steps together, and each leaves the batch when it converges.
package fit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/memory"
)

// The lengths of series that can be fitted without neighbours, and the number of starts.
const (
	FewestReadings     = 3
	MostReadings       = 10000
	StartsPerDimension = 8
)

// A Fitter fits series of one number of dimensions.
type Fitter struct {
	Engine     *engine.Engine[float64]
	Dimensions int
	Kernel     Kernel // RBF if nil
	Trend      Trend
	Log        bool // whether to model the logarithms of the readings
	Neighbours int  // for Vecchia's approximation, in a max-min order; 0 for exact regression
	Starts     int  // for each series; 0 means StartsPerDimension for each dimension of each term that is not periodic
	// Progress, if not nil, is told after each batch of evaluations roughly what share of the work is done.
	Progress func(share float64)

	hasErrors bool // whether any series has known errors
	plain     bool // whether a gp.Prior and one noise can express the model
}

// Fit returns a model for each series. One that cannot be fitted is no error here.
func (f Fitter) Fit(ctx context.Context, all []Series) ([]Model, error) {
	if f.Kernel == nil {
		f.Kernel = Kernel{{{Kernel: gp.RBF}}}
	}
	if f.Starts == 0 {
		f.Starts = StartsPerDimension * f.Dimensions * f.bandedTerms()
	}
	f.hasErrors = slices.ContainsFunc(all, func(s Series) bool { return s.Errors != nil })
	f.plain = f.Kernel.IsSingle() && f.Trend == NoTrend && !f.hasErrors
	if need := f.bytes(all); !memory.Fits(need) {
		return nil, fmt.Errorf("fitting %d series needs %w, which is %w", len(all), memory.Shortage(need), engine.ErrTooLarge)
	}
	work := &progress{report: f.Progress}
	distinct, repeated := make([]Series, len(all)), make([]repeats, len(all))
	all, faults := slices.Clone(all), make([]error, len(all))
	for i := range all {
		all[i], faults[i] = all[i].transformed(f.Log)
		series := all[i]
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
	for i, fault := range faults {
		if fault != nil {
			models[i].Err = fault
		}
	}
	work.finish()
	return models, err
}

// bytes estimates the memory of the series' copies and models, and of the searches of one bucket.
// The engine checks its own.
func (f Fitter) bytes(all []Series) int {
	const perSeries, perNumber = 1024, 32
	variables, numbers := len(f.Kernel.factors())*f.Dimensions+len(f.Kernel)+1, 0
	for _, s := range all {
		numbers += len(s.X) + len(s.Y) + len(s.Errors) + len(s.At)
	}
	searches := min(float64(len(all))*float64(f.Starts), bucketNumbers/float64(FewestReadings*(f.Dimensions+1)))
	return len(all)*perSeries + numbers*perNumber + int(searches)*(512+8*variables*(variables+16))
}

// fitAsGiven counts every reading.
func (f Fitter) fitAsGiven(ctx context.Context, all []Series, work *progress) ([]Model, error) {
	models := make([]Model, len(all))
	var batches [][]*subject
	byBasis := map[int][]*subject{} // the members of a batch have one number of basis functions
	for i, series := range all {
		switch s, err := f.newSubject(series, &models[i]); {
		case err != nil:
			models[i] = Model{Err: err}
		case f.isLong(s):
			batches = append(batches, []*subject{s})
		default:
			byBasis[s.basis()] = append(byBasis[s.basis()], s)
		}
	}
	for _, basis := range slices.Sorted(maps.Keys(byBasis)) {
		batches = slices.AppendSeq(batches, buckets(byBasis[basis], (*subject).readings, f.Starts*(f.Dimensions+basis+1)))
	}
	for _, subjects := range batches {
		if err := newBatch(f, subjects).fit(ctx, work); errors.Is(err, engine.ErrTooLarge) {
			for _, s := range subjects {
				s.fail(err)
			}
		} else if err != nil {
			return nil, err
		}
	}
	return models, nil
}

func (b *batch) fit(ctx context.Context, work *progress) error {
	learn := b.learn
	if b.isLong(b.subjects[0]) {
		learn = b.learnLong
	}
	if err := learn(ctx, work); err != nil {
		return err
	}
	return b.predict(ctx, slices.DeleteFunc(slices.Clone(b.subjects), func(s *subject) bool { return s.model.Err != nil }))
}

// cost is in proportion to the time of one evaluation at every start.
func (f Fitter) cost(s Series) float64 {
	if f.checkLength(len(s.Y)) != nil {
		return 0
	}
	n, m := float64(len(s.Y)), float64(f.Neighbours)
	if f.hasNeighbours(len(s.Y)) {
		return n * m * m * (m + 100) * float64(f.Starts)
	}
	return n * n * (n + 100) * float64(f.Starts)
}

func (f Fitter) checkLength(readings int) error {
	switch {
	case readings < FewestReadings:
		return fmt.Errorf("needs at least %d readings, and has %d", FewestReadings, readings)
	case readings > MostReadings && !f.hasNeighbours(readings):
		return fmt.Errorf("has %d readings, and the limit is %d without neighbours; try --neighbours 30", readings, MostReadings)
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
