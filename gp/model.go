package gp

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/run"
)

// A Term is a product of kernels, its factors.
type Term []Kernel

// A Model is a Gaussian process that a [Prior] cannot express: one with a sum of products of kernels
// for its covariance, with a trend, or with too many readings to factor. Write it with field names.
//
// This one has a rough term, and a season that changes slowly:
//
//	gp.Model[float64]{
//		Terms:       []gp.Term{{gp.Matern32}, {gp.Periodic, gp.RBF}},
//		Variance:    engine.SharedVector([]float64{0.5, 4}),
//		Lengthscale: engine.SharedVector([]float64{2, 1, 90}),
//		Period:      engine.SharedScalar(12.0),
//	}
type Model[T engine.Float] struct {
	Terms    []Term
	Variance engine.Batch[T] // one for each term
	// Lengthscale has a row for each factor, term by term. It has a column for each of the d
	// dimensions, or one for all. A very long lengthscale makes a factor ignore its dimension.
	Lengthscale engine.Batch[T]
	Period      engine.Batch[T] // one for each Periodic factor; absent if there is none
	Mean        engine.Batch[T] // a scalar; zero if absent

	// Basis is the number p of basis functions h, whose values are the last columns of X and of
	// the test points: those have d + p columns. The trend hᵀβ is added to the mean, and β is integrated
	// out under a flat prior, so that variances carry its uncertainty and the evidence is the restricted
	// likelihood. A member whose readings do not determine β fails with [engine.NotPositiveDefinite].
	Basis int

	// Neighbours, unless it is 0, is the number m of readings from which each test point is predicted: its nearest.
	// The evidence is then Vecchia's, of each reading given its m nearest earlier ones. That is closest to the
	// exact evidence if the readings are in a scattered order, such as a random one. Time is O(m³) for each
	// point, memory is linear in n, and with m ≥ n all is exact.
	//
	// Distance is in lengthscales, and a tie goes to the lower index. A periodic factor measures it around its
	// circle. Several terms take turns to pick their next nearest reading, so that each has neighbours of its own kind.
	Neighbours int

	fixed []conditioningSets `npz:"-"` // by FixNeighbours, for each member or one for all; not saved
}

func (m *Model[T]) form() form { return form{terms: m.Terms, basis: m.Basis} }

// describe adds the model to a call that has read the points x.
func (m *Model[T]) describe(call *run.Call[T], x engine.Batch[T]) {
	call.Read(run.In("Variance", "terms", run.Required, m.Variance), run.In("Lengthscale", "factors,c", run.Required, m.Lengthscale),
		run.In("Period", "periods", run.Optional, m.Period), run.In("Mean", "", run.Optional, m.Mean))
	call.Vary(m.Basis)
	factors, periodic := 0, 0
	for i, term := range m.Terms {
		if call.Vary(len(term)); len(term) == 0 {
			call.Refuse("term %d has no kernel", i)
		}
		for _, kernel := range term {
			call.Vary(int(kernel))
			if factors++; kernel == Periodic {
				periodic++
			} else if kernel > Periodic {
				call.Refuse("there is no kernel %d", kernel)
			}
		}
	}
	_, columns := x.Dims()
	variances, _ := m.Variance.Dims()
	periods, _ := m.Period.Dims()
	switch rows, cols := m.Lengthscale.Dims(); {
	case len(m.Terms) == 0:
		call.Refuse("the model has no terms")
	case m.Basis < 0 || m.Basis >= columns:
		call.Refuse("X has %d columns, but needs at least one coordinate besides its %d basis functions", columns, m.Basis)
	case m.Neighbours < 0:
		call.Refuse("Neighbours is %d, but should be at least 0", m.Neighbours)
	case variances != len(m.Terms):
		call.Refuse("Variance has length %d, but there are %d terms", variances, len(m.Terms))
	case rows != factors || cols != 1 && cols != columns-m.Basis:
		call.Refuse("Lengthscale is %d×%d, but needs a row for each of the %d factors, and a column for each of the %d dimensions or one for all", rows, cols, factors, columns-m.Basis)
	case periods != periodic:
		call.Refuse("Period has length %d, but %d factors are periodic", periods, periodic)
	}
}

// isLocal reports whether the model leaves any of the readings out of a neighbourhood.
func (m *Model[T]) isLocal(data *Data[T]) bool {
	n, _ := data.X.Dims()
	return m.Neighbours > 0 && m.Neighbours < n
}

// Regress is [Regress] for a model. With neighbours there is no covariance of the test points, a reading that is
// left out is predicted from its nearest others, and the jitter and the condition number are the greatest of any
// neighbourhood. It then heeds [WithoutEvidence] too.
func (m Model[T]) Regress(ctx context.Context, e *engine.Engine[T], out *Prediction[T], data Data[T], xTest engine.Batch[T], options ...engine.Option) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call := run.BeginWith(e, "gp-model", options)
	data.describe(call)
	call.Read(testPoints(xTest))
	m.describe(call, data.X)
	call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	if m.Neighbours > 0 && call.Settings.Has(wantFullCov) {
		call.Refuse("test points that have neighbours of their own have no joint covariance")
	}
	if m.isLocal(&data) {
		return regressLocally(ctx, e, call, m, data, xTest)
	}
	return gaps.Run(ctx, call, func(c run.Choices) []gaps.Route { return gaps.Methods(m.form().exactMethod(c, writePrediction)) })
}

// Fit is [Fit] for a model without neighbours. The points that are later given to [Predict], [Add] and
// the others have the columns of X, basis functions included.
func (m Model[T]) Fit(ctx context.Context, e *engine.Engine[T], out *Fitted[T], data Data[T], options ...engine.Option) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call, next := run.BeginWith(e, "gp-model-fit", options), &Fitted[T]{form: form{basis: m.Basis}}
	for _, term := range m.Terms {
		next.form.terms = append(next.form.terms, slices.Clone(term))
	}
	data.describe(call)
	m.describe(call, data.X)
	if m.Neighbours > 0 {
		call.Refuse("a model with neighbours has no factorization to keep; call its Regress")
	}
	call.Outputs, call.Status, call.Redone = next.outputs(call.Outputs), &next.Status, &next.Redone
	return out.replace(next, gaps.Run(ctx, call, func(c run.Choices) []gaps.Route { return gaps.Methods(m.form().exactMethod(c, writeFit)) }))
}

// Gradient is [Gradient] for a model. With neighbours it is that of Vecchia's evidence, for the neighbours
// that it finds or that [Model.FixNeighbours] found.
func (m Model[T]) Gradient(ctx context.Context, e *engine.Engine[T], out *Slopes[T], data Data[T]) error {
	if out == nil {
		return run.ErrNoDestination
	}
	call := run.Begin(e, "gp-model-gradient")
	data.describe(call)
	m.describe(call, data.X)
	call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	if m.isLocal(&data) {
		return differentiateLocally(ctx, e, call, m, data)
	}
	return gaps.Run(ctx, call, func(run.Choices) []gaps.Route { return gaps.Methods(m.form().modelGradient) })
}
