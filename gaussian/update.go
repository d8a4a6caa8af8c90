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

func inFunctionSpace(prior moments, r readings) updated {
	return inCovarianceForm(prior, r, prior.cov.Diagonal().Clone())
}

// inCovarianceForm is the textbook update: with LLᵀ = HΣHᵀ + R and W = L⁻¹HΣ, the covariance is
// Σ − WᵀW. The prior's rounding errors are in proportion to the given variances.
func inCovarianceForm(prior moments, r readings, variances program.Value) updated {
	cov := prior.cov.Full()
	innovationCov, cross := r.predictedCov(cov)
	requireNoCancellation(innovationCov.Diagonal(), r.termSizes(variances))
	requireNotNegative(r.variances)
	s := innovationCov.TryCholesky()
	requireSmallPivotLoss(s)

	w := s.L.Solve(cross)
	whitened, logEvidence := posterior.Whitened(s, r.innovation(prior.mean), r.mask.Count())
	post := moments{prior.mean.PlusProduct(w.T(), whitened), cov.AsSymmetric().MinusProduct(w.T(), w)}
	requireNoCancellation(post.cov.Diagonal(), variances)
	return updated{post, logEvidence, s.L.T().Solve(w).T()}
}

// inWeightSpace writes x = μ + Cw with CCᵀ = Σ, and regresses on w with the features HC.
func inWeightSpace(prior moments, r readings) updated {
	b := r.y.Builder()
	h, innovation, z, logDetR := r.h, r.innovation(prior.mean), r.given, b.Const(0)
	weighted := h.Div(r.variances) // R⁻¹H
	if r.correlated {
		noise := r.r.Cholesky()
		h, innovation, z, logDetR = noise.L.Solve(h), noise.L.Solve(innovation), b.Const(1), noise.LogDet()
		weighted = noise.L.T().Solve(h)
	}
	c := prior.cov.CholeskyRoot().Full()
	fit := posterior.Regress(z, lowrank.Mixed(h, c), innovation, r.mask, lossLimit(b))
	root := fit.Core.L.Solve(c.T())
	return updated{
		moments:     moments{prior.mean.PlusProduct(c, fit.Weights), program.SymmetricProduct(root.T(), root)},
		logEvidence: logDetR.MulAdd(b.Const(-0.5), fit.LogEvidence),
		gain:        c.Times(fit.Core.Solve(c.T().Times(weighted.T()))),
	}
}

// inFactoredForm is the careful update, which finds no variance by subtraction.
func inFactoredForm(prior moments, r readings) updated {
	x := posterior.Factor(prior.mean, prior.cov)
	logEvidence, gain := r.applyTo(x)
	return updated{moments{x.Mean, x.Cov()}, logEvidence, gain}
}

// applyTo updates x with the readings, one at a time. With PᵀRP = LDLᵀ, the readings L⁻¹Pᵀy have independent noises.
func (r readings) applyTo(x posterior.Factored) (logEvidence, gain program.Value) {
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
