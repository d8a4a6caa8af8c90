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

var errNoStart = errors.New("has a covariance that cannot be factored at any start")

// A climber is a search that is still in the batch.
type climber struct {
	*bfgs.Search
	subject *subject
}

// learn finds each subject's best point.
func (b *batch) learn(ctx context.Context, work *progress) error {
	cost := 0.0
	for _, s := range b.subjects {
		cost += b.cost(s.Series)
	}
	// What is left of a search shrinks with each evaluation, but is never known to be nothing.
	left := func(steps float64) float64 { return usualSteps / (usualSteps + steps*(1+steps/usualSteps)) }
	if err := b.start(ctx, func(share float64) { work.show(cost * (1 - left(share*float64(len(probes))))) }); err != nil {
		return err
	}
	var climbers []climber
	for _, s := range b.subjects {
		for _, search := range s.searches {
			climbers = append(climbers, climber{search, s})
		}
	}
	for steps := len(probes) + 1; len(climbers) > 0; steps++ {
		if err := b.step(ctx, climbers); err != nil {
			return err
		}
		climbers = slices.DeleteFunc(climbers, climber.finished)
		work.show(cost * (1 - left(float64(steps))*float64(len(climbers))/float64(len(b.subjects)*b.Starts)))
	}
	work.done += cost
	for _, s := range b.subjects {
		s.settle()
	}
	return nil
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
		gradient = append(gradient, b.slopeByScale(member), b.slopes.ByLogNoise.Data()[member])
		floats.Scale(-1, gradient)
		c.Tell(-b.slopes.LogEvidence.Data()[member], gradient)
	}
	return nil
}

func (b *batch) evaluate(ctx context.Context) error {
	prior, data := b.take()
	return fatal(gp.Gradient(ctx, b.Engine, &b.slopes, prior, data))
}

// slopeByScale is the derivative in the log variance, with noise/variance held fixed.
func (b *batch) slopeByScale(member int) float64 {
	return b.slopes.ByLogVariance.Data()[member] + b.slopes.ByLogNoise.Data()[member]
}

func (c climber) finished() bool {
	return c.Done || slices.ContainsFunc(c.subject.searches, func(other *bfgs.Search) bool {
		return other.Value < c.Outlook()-hopeless || other.Value < c.Value && floats.Distance(c.Best, other.Best, math.Inf(1)) <= sameSummit
	})
}

func (s *subject) settle() {
	if len(s.searches) == 0 {
		s.fail(errNoStart)
		return
	}
	s.best = slices.MinFunc(s.searches, func(a, b *bfgs.Search) int { return cmp.Compare(a.Value, b.Value) }).Best
	s.searches = nil
}
