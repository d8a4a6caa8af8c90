package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Update finds the posterior of x given y = Hx + c + noise: the Kalman update, with the gain
// G = ΣHᵀ(HΣHᵀ + R)⁻¹. The [engine.Dense] path factors that k×k matrix (function space). The
// [engine.LowRank] path factors an n×n one (weight space), which with RDiag is Bayesian linear
// regression in O(kn²).
//
// Σ and R may be singular, and the prior vague: a member on which its path would lose digits
// is redone in factored form. A member fails with [engine.NotPositiveDefinite] if a variance
// is negative or HΣHᵀ + R is singular.
//
// It heeds [engine.WithPath], [WithGain], [engine.WithCheck], [engine.WithCondition] (of
// HΣHᵀ + R) and [engine.WithJitter], which adds to R.
func Update[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model Linear[T], y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "update", options)
	model.describe(call, &prior)
	call.Read(run.In("y", "k", run.Observations, y))
	k, n := model.H.Dims()
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		careful := updating(inFactoredForm, c)
		routes := gaps.Methods(updating(inFunctionSpace, c), careful)
		if k > n || c.Path != engine.Auto {
			routes = append(routes, gaps.Route{Path: engine.LowRank, Methods: []gaps.Method{updating(inWeightSpace, c), careful}})
		}
		return routes
	})
}

// updated is a posterior within a program. Steps that only an unused gain needs are dropped.
type updated struct {
	moments
	logEvidence, gain program.Value
}

func updating(update func(moments, readings) updated, c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		prior, y := readMoments(b), b.Matrix("y")
		mask := kind.Mask(y)
		s := readSensors(b).jittered(mask, prior.cov)
		checkCovariances(c, prior.cov)
		s.checkNoise(c, mask)

		r := s.read(y, mask)
		post := update(prior, r)
		post.output()
		outputEvidence(post.logEvidence, mask.Count())
		if c.Has(wantGain) {
			b.Output("gain", post.gain)
		}
		condition.Output(b, func() program.Value { return r.condition(prior.cov) })
	}
}

// inFunctionSpace is the short form: with LLᵀ = HΣHᵀ + R and W = L⁻¹HΣ, the covariance is
// Σ − WᵀW. It flags the member if a variance, a pivot or the diagonal of HΣHᵀ cancels.
func inFunctionSpace(prior moments, r readings) updated {
	return shortForm(prior, r, prior.cov.Diagonal().Clone())
}

// shortForm is inFunctionSpace for a prior whose rounding errors go with the given variances.
func shortForm(prior moments, r readings, variances program.Value) updated {
	b := r.y.Builder()
	limit, minusLimit := updateLimit(b), b.Const(-updateLimit(b))
	cov := prior.cov.Full()
	spread, cross := r.spread(cov)
	spread.Diagonal().MulAdd(minusLimit, r.terms(variances)).Max(r.variances.Neg()).RequireAtMost(0, engine.Inaccurate)
	s := spread.TryCholesky()
	s.Loss.RequireAtMost(limit, engine.Inaccurate)

	w := s.L.Solve(cross)
	surprise, logEvidence := posterior.Whitened(s, r.y.MinusProduct(r.h, prior.mean), r.mask.Count())
	post := moments{prior.mean.PlusProduct(w.T(), surprise), cov.AsSymmetric().MinusProduct(w.T(), w)}
	post.cov.Diagonal().MulAdd(minusLimit, variances).RequireAtMost(0, engine.Inaccurate)
	return updated{post, logEvidence, s.L.T().Solve(w).T()}
}

// inWeightSpace writes x = μ + Cw with CCᵀ = Σ, and regresses on w with the features HC.
func inWeightSpace(prior moments, r readings) updated {
	b := r.y.Builder()
	h, residual, z, logDetR := r.h, r.y.MinusProduct(r.h, prior.mean), r.given, b.Const(0)
	weighted := h.Div(r.variances) // R⁻¹H
	if r.correlated {
		noise := r.r.Cholesky()
		h, residual, z, logDetR = noise.L.Solve(h), noise.L.Solve(residual), b.Const(1), noise.LogDet()
		weighted = noise.L.T().Solve(h)
	}
	c := prior.cov.CholeskyRoot().Full()
	fit := posterior.Regress(z, lowrank.Mixed(h, c), residual, r.mask, updateLimit(b))
	root := fit.Core.L.Solve(c.T())
	return updated{
		moments:     moments{prior.mean.PlusProduct(c, fit.Weights), program.SymmetricProduct(root.T(), root)},
		logEvidence: logDetR.MulAdd(b.Const(-0.5), fit.LogEvidence),
		gain:        c.Times(fit.Core.Solve(c.T().Times(weighted.T()))),
	}
}

func inFactoredForm(prior moments, r readings) updated {
	x := posterior.Factor(prior.mean, prior.cov)
	logEvidence, gain := r.takenBy(x)
	return updated{moments{x.Mean, x.Cov()}, logEvidence, gain}
}

// takenBy updates x with the readings, after making their noises independent.
func (r readings) takenBy(x posterior.Factored) (logEvidence, gain program.Value) {
	independent := posterior.Readings{H: r.h, Y: r.y, Noise: r.variances, Sizes: r.h}
	var noise posterior.Pivoted
	var l program.Triangular
	if r.correlated {
		noise = posterior.Semidefinite(r.r)
		l = noise.Triangle()
		ordered, mixing := noise.Order.T().Times, l.Inverse().Abs()
		independent = posterior.Readings{
			H: l.Solve(ordered(r.h)), Y: l.Solve(ordered(r.y)), Noise: noise.D, Sizes: mixing.Times(ordered(r.h).Abs()),
			NoiseError: mixing.Square().Times(ordered(r.variances)).Scale(r.y.Builder().PivotFloor(l.Order()) / 4),
		}
	}
	gain = r.y.Builder().Zeros(r.h.T().Dims())
	logEvidence = x.Observe(independent, r.mask.Count(), func(i program.Span, latest program.Value) {
		gain.SubtractProduct(latest, independent.H.Rows(i).Times(gain))
		gain.Cols(i).Set(latest)
	})
	if r.correlated {
		gain = noise.Order.Times(l.T().Solve(gain.T())).T()
	}
	return logEvidence, gain
}
