package fit

// A long series is too dear to search from every start. Its starts are tried on a pilot sample, by exact
// regression, and only the best few maxima of that are climbed with all the readings.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/internal/neighbours"
)

const (
	pilotReadings = 600
	pilotClusters = 4
	// longestWhole is the most readings that are all used from every start, for any model but the plainest.
	longestWhole = 800
	// pilotShare is about the pilot's share of the time. It only paces the progress.
	pilotShare = 0.2

	// The pilot's maxima that go on: how many, how far below the best, and how far from each other in some logarithm.
	mostCandidates, candidateDeficit, candidateDistance = 3, 20, 1
	// Neighbours are found again once the lengthscales have changed in proportion by this logarithm.
	staleMetric = 0.3
)

func (f Fitter) isLong(s *subject) bool {
	return f.hasNeighbours(s.readings()) || !f.plain && s.readings() > longestWhole
}

func (f Fitter) hasNeighbours(readings int) bool { return f.Neighbours > 0 && f.Neighbours < readings }

// learnLong is learn for a batch of one long series.
func (b *batch) learnLong(ctx context.Context, work *progress) error {
	s, cost := b.subjects[0], b.cost(b.subjects[0].Series)
	if err := b.learnPilot(ctx, func(share float64) { work.show(cost * pilotShare * share) }); err != nil {
		return err
	}
	shown := pilotShare
	show := func(left float64) {
		shown = max(shown, 1-(1-pilotShare)*left)
		work.show(cost * shown)
	}
	if len(s.summits) > 0 {
		first := s.summits[0]
		if err := b.refine(ctx, show); err != nil {
			return err
		}
		if b.hasNeighbours(s.readings()) && len(s.summits) > 0 && s.metricChange(first, s.summits[0]) > staleMetric {
			s.summits = s.summits[:1]
			if err := b.refine(ctx, show); err != nil {
				return err
			}
		}
	}
	work.done += cost
	return nil
}

// learnPilot gives the subject the summits of its pilot. A sample may lack the few rows that determine a
// coefficient, such as those of a rare event, and then it does with a trend of a lower degree.
func (b *batch) learnPilot(ctx context.Context, report func(share float64)) error {
	s := b.subjects[0]
	exact, pilot := b.Fitter, *s
	exact.Neighbours, pilot.Series, pilot.model = 0, s.rows(s.pilotRows()), new(Model)
	pace := &progress{report: report, total: exact.cost(pilot.Series)}
	for trend := b.Trend; ; trend-- {
		pilot.trend = newPolynomial(trend, s.Series, b.Dimensions)
		if err := newBatch(exact, []*subject{&pilot}).learn(ctx, pace); err != nil {
			return err
		}
		if s.summits = pilot.summits; len(s.summits) > 0 {
			return nil
		}
		if trend <= Constant {
			s.fail(pilot.model.Err)
			return nil
		}
	}
}

// refine climbs from the subject's summits. All use the neighbours of the first, so that their evidence can be compared.
func (b *batch) refine(ctx context.Context, show func(left float64)) error {
	s := b.subjects[0]
	if b.hasNeighbours(s.readings()) {
		s.Series = s.rows(neighbours.MaxMinOrder(s.X, s.orderingWeights(s.summits[0])))
		b.add(s, s.summits[0])
		model, data := b.take()
		if err := fatal(model.FixNeighbours(ctx, b.Engine, data)); err != nil {
			return err
		}
		b.model = model
	}
	for _, at := range s.summits {
		s.searchFrom(at)
	}
	return b.climb(ctx, 1, show)
}

// pilotRows returns a sample that is half scattered, to show the long lengthscales, and half in a few clusters, to show the short ones.
func (s *subject) pilotRows() []int {
	d, scattered := len(s.axes), rand.New(rand.NewPCG(3, 4)).Perm(s.readings())
	if len(scattered) <= longestWhole {
		return scattered
	}
	weights := make([]float64, d)
	for k, a := range s.axes {
		weights[k] = math.Exp(-a.span)
	}
	rows, tree := scattered[:pilotReadings/2], neighbours.NewTree(slices.Clone(s.X), weights)
	for _, centre := range rows[:pilotClusters] {
		for _, near := range tree.Nearest(nil, s.X[centre*d:][:d], pilotReadings/2/pilotClusters, s.readings()) {
			rows = append(rows, int(near.Index))
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// orderingWeights measures each dimension in its shortest lengthscale, or in its span if all factors are periodic.
func (s *subject) orderingWeights(at point) []float64 {
	weights := make([]float64, len(s.axes))
	for k, a := range s.axes {
		shortest := math.Inf(1)
		for i, f := range s.kernel.factors() {
			if !f.isPeriodic() {
				shortest = min(shortest, at[i*len(s.axes)+k])
			}
		}
		if math.IsInf(shortest, 1) {
			shortest = a.span
		}
		weights[k] = math.Exp(-shortest)
	}
	return weights
}

// metricChange returns how much the lengthscales of any term differ between two points, apart from a common factor.
func (s *subject) metricChange(from, to point) (change float64) {
	steps := floats.SubTo(make([]float64, len(from)), to, from)
	for _, term := range s.kernel {
		own := steps[:len(term)*len(s.axes)]
		change, steps = max(change, floats.Max(own)-floats.Min(own)), steps[len(own):]
	}
	return change
}
