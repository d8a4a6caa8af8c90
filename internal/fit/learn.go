package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/bfgs"
)

const (
	// A search is dropped when it comes within sameSummit, in every logarithm, of one that stands
	// higher, or when its outlook is more than hopeless below that one's evidence.
	sameSummit, hopeless = 0.3, 2
	// usualSteps is about how many evaluations a search takes. It only paces the progress.
	usualSteps = 10
)

var (
	errNoStart = errors.New("has a covariance that cannot be factored at any start")
	errNoTrend = errors.New("has an x that does not determine the trend, as when one column follows from another")
)

// A climber is a search that is still in the batch.
type climber struct {
	*bfgs.Search
	subject *subject
}

// workLeft guesses the share of a search that remains. It shrinks with each evaluation, but is never known to be nothing.
func workLeft(steps float64) float64 { return usualSteps / (usualSteps + steps*(1+steps/usualSteps)) }

// learn finds each subject's best point.
func (b *batch) learn(ctx context.Context, work *progress) error {
	cost := 0.0
	for _, s := range b.subjects {
		cost += b.cost(s.Series)
	}
	show := func(left float64) { work.show(cost * (1 - left)) }
	if err := b.start(ctx, func(share float64) { show(workLeft(share * float64(len(probes)))) }); err != nil {
		return err
	}
	err := b.climb(ctx, len(probes)+1, show)
	work.done += cost
	return err
}

// climb takes the subjects' searches to their ends, from the step with the given number.
func (b *batch) climb(ctx context.Context, step int, show func(left float64)) error {
	var climbers []climber
	for _, s := range b.subjects {
		for _, search := range s.searches {
			climbers = append(climbers, climber{search, s})
		}
	}
	for started := len(climbers); len(climbers) > 0; step++ {
		if err := b.step(ctx, climbers); err != nil {
			return err
		}
		climbers = slices.DeleteFunc(climbers, climber.finished)
		show(workLeft(float64(step)) * float64(len(climbers)) / float64(started))
	}
	for _, s := range b.subjects {
		s.settle()
	}
	return nil
}

func (s *subject) searchFrom(at point) {
	s.searches = append(s.searches, bfgs.New(at, s.inverseCurvature(at), s.box))
}

// step tells each search the negated evidence at its trial point. A failed factorization gives NaN.
func (b *batch) step(ctx context.Context, climbers []climber) error {
	for _, c := range climbers {
		b.add(c.subject, c.Trial)
	}
	if err := b.evaluate(ctx); err != nil {
		return err
	}
	var gradient []float64
	for member, c := range climbers {
		gradient = append(gradient[:0], b.slopes.ByLogLengthscale.At(member)...)
		byNoise := b.slopeByNoise(member)
		for t, byVariance := range b.slopes.ByLogVariance.At(member) { // the noise grows with the variance
			gradient = append(gradient, byVariance+b.Kernel.share(c.Trial, t)*byNoise)
		}
		gradient = append(gradient, byNoise)
		floats.Scale(-1, gradient)
		c.Tell(-b.slopes.LogEvidence.Data()[member], gradient)
	}
	return nil
}

func (b *batch) evaluate(ctx context.Context) error {
	model, data := b.take()
	if b.usesPrior() {
		return fatal(gp.Gradient(ctx, b.Engine, &b.slopes, b.asPrior(model), data))
	}
	return fatal(model.Gradient(ctx, b.Engine, &b.slopes, data))
}

// slopeByNoise is the derivative in the logarithm of the noise that is learnt.
func (b *batch) slopeByNoise(member int) float64 {
	if b.hasErrors {
		return b.slopes.ByAddedNoise.Data()[member] * b.learntNoise[member]
	}
	return b.slopes.ByLogNoise.Data()[member]
}

func (c climber) finished() bool {
	return c.Done || slices.ContainsFunc(c.subject.searches, func(other *bfgs.Search) bool {
		return other.Value < c.Outlook()-hopeless || other.Value < c.Value && floats.Distance(c.Best, other.Best, math.Inf(1)) <= sameSummit
	})
}

// settle turns the searches into summits.
func (s *subject) settle() {
	slices.SortStableFunc(s.searches, func(a, b *bfgs.Search) int { return cmp.Compare(a.Value, b.Value) })
	s.summits = nil
	for _, search := range s.searches {
		known := slices.ContainsFunc(s.summits, func(p point) bool { return floats.Distance(p, search.Best, math.Inf(1)) <= candidateDistance })
		if !known && len(s.summits) < mostCandidates && search.Value-s.searches[0].Value <= candidateDeficit {
			s.summits = append(s.summits, search.Best)
		}
	}
	switch s.searches = nil; {
	case s.summits != nil:
	case s.basis() > 1:
		s.fail(errNoTrend)
	default:
		s.fail(errNoStart)
	}
}
