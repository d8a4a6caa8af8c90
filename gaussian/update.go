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
// It heeds [engine.WithPath], [WithGate], [WithGain], [engine.WithCheck], [engine.WithCondition] (of
// HΣHᵀ + R) and [engine.WithJitter], which adds to R.
func Update[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], model Linear[T], y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "update", options)
	model.describe(call, &prior)
	describeReadings(call, y)
	k, n := model.H.Dims()
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route {
		careful := updating(inFactoredForm, c)
		routes := gaps.Methods(updating(inFunctionSpace, c), updating(inCholeskyForm, c), careful)
		if k > n || c.Path != engine.Auto {
			routes = append(routes, gaps.Route{Path: engine.LowRank, Methods: []gaps.Method{updating(inWeightSpace, c), careful}})
		}
		return routes
	})
}

// updated is a posterior within a program.
type updated struct {
	moments
	correction
}

// A correction is what an update found on its way, for the innovation v and its covariance S.
// The steps for any part that goes unused are dropped.
type correction struct {
	logEvidence, mahalanobis, gain program.Value
	// A backward pass needs these, which weight space does not give.
	precision     program.Symmetric // S⁻¹
	weighted      program.Value     // S⁻¹v
	precisionRoot posterior.Pivoted // S⁻¹ again, if the readings were taken in turn
}

// correctionBy returns the correction for S = LLᵀ, given W = L⁻¹HΣ and L⁻¹v.
func correctionBy(s program.CholeskyFactor, w, whitened, logEvidence program.Value) correction {
	return correction{logEvidence, whitened.ColumnDots(whitened), s.L.T().Solve(w).T(), s.Inverse(), s.L.T().Solve(whitened), posterior.Pivoted{}}
}

func updating(update func(moments, readings) updated, c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		prior, g := readMoments(b), readGated(b, kind)
		s := readSensors(b).jittered(g.mask, prior.cov)
		checkCovariances(c, prior.cov)
		s.checkNoise(c, g.mask)

		r := s.read(lessOffset(g.y), g.mask)
		g.output(prior, update(prior, r), c)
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
	return updated{post, correctionBy(s, w, whitened, logEvidence)}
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
		moments{prior.mean.PlusProduct(c, fit.Weights), program.SymmetricProduct(root.T(), root)},
		correction{
			logEvidence: logDetR.MulAdd(b.Const(-0.5), fit.LogEvidence), mahalanobis: fit.Mahalanobis,
			gain: c.Times(fit.Core.Solve(c.T().Times(weighted.T()))),
		},
	}
}

// inFactoredForm is the careful update, which finds no variance by subtraction.
func inFactoredForm(prior moments, r readings) updated {
	return r.updateFactored(posterior.Factor(prior.mean, prior.cov))
}

// inCholeskyForm is inFactoredForm at half the cost, for a prior that is vague in all directions, and so needs no pivoting.
// It flags the member unless every pivot is within the loss limit of the greatest variance.
func inCholeskyForm(prior moments, r readings) updated {
	root := prior.cov.TryCholesky()
	requireSmallPivotLoss(root)
	requireNoCancellation(root.L.Diagonal().Square(), prior.cov.Diagonal().Greatest())
	x := posterior.Standard(r.y.Builder(), prior.mean.Height())
	x.Mean.Set(prior.mean)
	x.C.Set(root.L.Full())
	return r.updateFactored(x)
}

func (r readings) updateFactored(x posterior.Factored) updated {
	correction := r.inTurn(x.Mean.Height(), x.Take)
	return updated{moments{x.Mean, x.Cov()}, correction}
}

// inTurn hands the readings to take one at a time, which returns gains with the given number of rows.
// The innovations that it finds are Tv for a triangular T, and are independent, so S⁻¹ = Tᵀ·diag(precisions)·T.
func (r readings) inTurn(rows int, take func(posterior.Readings) posterior.Innovation) correction {
	b, k := r.y.Builder(), r.h.Height()
	independent, inGivenTerms := r.decorrelated()
	gain, t, innovations, precisions := b.Zeros(rows, k), b.Blank(k, k), b.Blank(k, 1), b.Blank(k, 1)
	logEvidence, mahalanobis := independent.InTurn(r.mask.Count(), func(i program.Span, one posterior.Readings) posterior.Innovation {
		v := take(one)
		row := b.Const(0).MinusProduct(one.H, gain.Rows(program.Range(0, one.H.Width())))
		row.Cols(i).Set(b.Const(1))
		gain.AddProduct(v.Gain, row)
		t.Rows(i).Set(row)
		innovations.Rows(i).Set(v.Value)
		precisions.Rows(i).Set(v.Precision)
		return v
	})
	t = inGivenTerms(t)
	return correction{
		logEvidence, mahalanobis, inGivenTerms(gain),
		program.SymmetricProduct(t.T(), t, precisions), t.T().Times(innovations, precisions), posterior.Pivoted{C: t.T(), D: precisions},
	}
}

// decorrelated returns readings with independent noises: L⁻¹Pᵀy, where PᵀRP = LDLᵀ. It also returns
// the function M ↦ ML⁻¹Pᵀ, which makes a matrix that acts on those act on y.
func (r readings) decorrelated() (posterior.Readings, func(program.Value) program.Value) {
	if !r.correlated {
		return posterior.Readings{H: r.h, Y: r.y, Noise: r.variances, Sizes: r.h}, func(m program.Value) program.Value { return m }
	}
	noise := posterior.Semidefinite(r.r)
	l := noise.Triangle()
	ordered, mixing := noise.Order.T().Times, l.Inverse().Abs()
	independent := posterior.Readings{
		H: l.Solve(ordered(r.h)), Y: l.Solve(ordered(r.y)), Noise: noise.D, Sizes: mixing.Times(ordered(r.h).Abs()),
		NoiseError: mixing.Square().Times(ordered(r.variances)).Scale(r.y.Builder().PivotFloor(l.Order()) / 4),
	}
	return independent, func(m program.Value) program.Value { return noise.Order.Times(l.T().Solve(m.T())).T() }
}
