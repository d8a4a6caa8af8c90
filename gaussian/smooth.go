package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Smooth finds the state at each step given all the readings of a series, in O(n³ + k³) operations a step.
// A long series is filtered twice, so that its workspace is O(√T·(n² + k²)). It inverts no covariance of a state, so those may be singular.
// Rows of NaN at the end of the series give a forecast.
//
// It takes what [Filter] takes, but for [WithLastOnly]; its results have the same shapes, and it is as careful.
func Smooth[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model StateSpace[T], series engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "smooth", options)
	model.describe(call, &prior, series)
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		return overSeries(call, c, ofStates, func(f *filter) {
			f.run(nil)
			(&backwardPass{filter: f, smoothed: newReport(f.system, false)}).run()
		})
	})
}

// A smoother finds the states of one segment, from its last step to its first.
type smoother interface {
	// at takes the adjoint of the filtered state at step t, and NF for the move from there.
	at(p tape, t program.Span, now adjoint, nf program.Value) smoothed
	// stepBack goes back over the move f from step t, and over that step's readings.
	stepBack(p tape, t program.Span, f, h, gain program.Value)
}

// smoothed is a state given all the readings.
type smoothed struct {
	estimate
	affine program.Value // the mean, and any loadings on the δ of a conditionalStart
	cross  program.Value // NFΣ, the covariance of the next step's adjoint with the filtered state
}

// A covarianceSmoother finds μ + Σr and Σ − ΣNΣ.
type covarianceSmoother struct {
	guardsCov bool
}

func (s covarianceSmoother) at(p tape, t program.Span, now adjoint, nf program.Value) smoothed {
	cov := p.get("cov", t).AsSymmetric()
	full := cov.Full()
	affine := p.get("mean", t).PlusProduct(full, now.r)
	mean, loadings := valueAndLoadings(affine)
	x := moments{mean, cov.MinusProduct(full, now.n.Full().Times(full))}
	x.cov.AddProduct(loadings, loadings.T())
	if s.guardsCov {
		requireNoCancellation(x.cov.Diagonal(), cov.Diagonal().PlusProduct(full.Square(), now.n.Diagonal()))
	}
	return smoothed{estimate{moments: x}, affine, nf.Times(full)}
}

func (covarianceSmoother) stepBack(tape, program.Span, program.Value, program.Value, program.Value) {}

// A factoredSmoother holds the smoothed distribution of a factoredEstimator's coordinates, in factored form too.
// The links between the steps make it a state that moves backwards in time, so it subtracts no variances.
type factoredSmoother struct {
	filtered    factoredEstimator // as it ended
	coordinates posterior.Factored
	diffuse     program.Value // the coordinates' diffuse part, or the zero Value
	cross       program.Value // the covariance of the next step's adjoint with the filtered coordinates
}

// smoothFromEnd starts at the last step of a series, where the smoothed state is the filtered one.
func smoothFromEnd(x factoredEstimator) factoredSmoother {
	b, count := x.D.Builder(), x.D.Height()
	s := factoredSmoother{
		filtered: x, cross: b.Zeros(x.state.Len(), count),
		coordinates: posterior.Factored{Mean: b.Zeros(count, 1), C: b.Identity(count), D: x.D.Clone()},
	}
	if x.diffuse != nil {
		s.diffuse = posterior.NewDiffuse(x.diffuse.Undetermined, count).A
	}
	return s
}

// smoothFromAdjoint takes over from a covarianceSmoother. The coordinates have the mean DCᵀr and the covariance D − DCᵀNCD.
func smoothFromAdjoint(x factoredEstimator, now adjoint, nf program.Value) factoredSmoother {
	b, cd := x.D.Builder(), x.C.Rows(x.state).Mul(x.D.T())
	unused := x.D.Equal(b.Const(0))
	root := now.smoothedRoot(cd, x.D.Add(unused))
	return factoredSmoother{
		filtered: x, cross: nf.Times(cd),
		coordinates: posterior.Factored{Mean: cd.T().Times(now.r), C: root.Full(), D: b.Const(1).Sub(unused).Clone()},
	}
}

func (s factoredSmoother) at(p tape, t program.Span, _ adjoint, _ program.Value) smoothed {
	loadings, z := p.get("loadings", t), s.coordinates
	c := loadings.Times(z.C)
	x := estimate{moments: moments{p.get("mean", t).PlusProduct(loadings, z.Mean), program.SymmetricProduct(c, c.T(), z.D)}}
	if s.diffuse.Builder() != nil {
		x.a = posterior.ExactProduct(loadings, s.diffuse)
	}
	return smoothed{x, x.mean, s.cross.Times(loadings.T())}
}

// stepBack follows the link W. With the gains K of the state and K_z of the previous coordinates,
// the cross-covariance X becomes (I − KH)ᵀFᵀXWᵀ + HᵀK_zᵀ.
func (s factoredSmoother) stepBack(p tape, t program.Span, f, h, gain program.Value) {
	link, z := p.get("link", t), s.coordinates
	z.Mean.Set(p.get("shift", t).PlusProduct(link, z.Mean))
	z.Propagate(link, posterior.Pivoted{C: p.get("residual", t), D: p.get("residual variances", t)})
	if s.diffuse.Builder() != nil {
		s.diffuse.Set(posterior.ExactProduct(link, s.diffuse))
	}
	linked := f.T().Times(s.cross).Times(link.T())
	s.cross.Set(linked.PlusProduct(h.T(), gain.Rows(s.filtered.link).T().MinusProduct(gain.Rows(s.filtered.state).T(), linked)))
}

// refinedAtPrior returns the adjoint r of the prior CDCᵀ. Along a vague coordinate that is tiny, and its
// recursion leaves only rounding error. But the coordinate's smoothed mean, in DCᵀr, is known to full accuracy.
func (s factoredSmoother) refinedAtPrior(r program.Value) program.Value {
	prior := s.filtered.prior
	c, d := prior.C, prior.D
	r = d.Select(s.coordinates.Mean.Rows(s.filtered.finite()).Div(d), c.T().Times(r))
	return prior.SolveTransposed(r)
}
