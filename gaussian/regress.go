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

var wantFullCov, skipEvidence = run.NewSwitch(), run.NewSwitch()

// WithFullCov makes [Regress] return the covariance too.
func WithFullCov() engine.Option { return wantFullCov.TurnOn }

// WithoutEvidence makes [Regress] leave LogEvidence absent, which spares it a second pass over the readings.
func WithoutEvidence() engine.Option { return skipEvidence.TurnOn }

// Regress is Bayesian linear regression for members with any numbers of readings: it finds the posterior of
// each member's weights w, given value = features·w + noise. That is half a sweep of alternating least
// squares. A member with k readings takes O(kn² + n³) operations, however long the others are; with a shared
// prior and without the covariance, O(kn²).
//
// The prior has a definite Precision, which is the faster, or a Cov, which may be singular; its Mean is zero if
// absent. A member that would lose digits is redone as in [Update], and fails as it does there. The readings
// are gathered on the host, and the results are left there.
//
// It heeds [WithFullCov], [WithoutEvidence], [engine.WithCheck] and [engine.WithCondition] (of the posterior covariance).
func Regress[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior Normal[T], data Ragged[T], options ...engine.Option) error {
	table, err := data.open(e)
	if err != nil {
		return err
	}
	call := run.BeginWith(e, "regress", options)
	prior.describe(call, precision)
	call.Inputs[0].Traits |= run.Optional // the mean
	if out != nil {
		call.Outputs, call.Status, call.Chosen, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Path, &out.Redone
	}
	return call.RunRagged(ctx, table.ragged(), func(c run.Choices) []run.Route {
		return []run.Route{{Path: engine.LowRank, Stages: []run.Stage{regressing(regression.direct, c), regressing(regression.oneByOne, c)}}}
	})
}

// A regression is one member's readings within a program, less what the prior mean predicts of them.
// Features and residuals are zero at the gaps.
type regression struct {
	features, residuals program.Value
	noise               program.Value // a column, or a scalar
	mask                gaps.Mask

	needsCov, needsEvidence bool
}

// regressed is its posterior. Steps that only an unused result needs are dropped.
type regressed struct {
	shift       program.Value // of the mean
	cov         program.Symmetric
	logEvidence program.Value
}

func regressing(solve func(regression) regressed, c run.Choices) run.Stage {
	return func(b *program.Builder) {
		mask := gaps.Of(b.Matrix("Values"))
		r := regression{b.Matrix("Features"), mask.Keep(b.Matrix("Values")), b.Matrix("Noise"), mask, c.Has(wantFullCov), !c.Has(skipEvidence)}
		if b.Has("Mean") {
			r.residuals = r.residuals.MinusProduct(r.features, b.Matrix("Mean"))
		}
		post := solve(r)
		mean := post.shift
		if b.Has("Mean") {
			mean = mean.Add(b.Matrix("Mean"))
		}
		b.Output("mean", mean)
		if r.needsCov {
			b.Output("cov", post.cov)
		}
		if b.Output("observed", mask.Count()); r.needsEvidence {
			b.Output("log_evidence", post.logEvidence)
		}
		condition.Output(b, func() program.Value { return condition.OfCovariance(post.cov, gaps.Complete(b, mean.Height())) })
	}
}

// direct factors the smaller of two matrices. But the covariance would lose digits in function space.
func (r regression) direct() regressed {
	b := r.noise.Builder()
	switch k, n := r.features.Dims(); {
	case k < n && !r.needsCov:
		return r.inFunctionSpace(priorRoot(b))
	case b.Has("Precision"):
		return r.byNormalEquations(b.Symmetric("Precision"))
	}
	return r.whitened(priorRoot(b))
}

// priorRoot returns a C for which CCᵀ is the prior covariance.
func priorRoot(b *program.Builder) program.Value {
	if b.Has("Precision") {
		return b.Symmetric("Precision").Cholesky().L.Inverse().T()
	}
	return b.Symmetric("Cov").CholeskyRoot().Full()
}

// inFunctionSpace factors the readings' covariance S = GGᵀ + R, with G = HC, and moves the mean by CGᵀS⁻¹r.
// Its guard is κ′ of S. Its covariance, C(I − GᵀS⁻¹G)Cᵀ, is good enough only for a condition number.
func (r regression) inFunctionSpace(c program.Value) regressed {
	g, noise := r.features.Times(c), r.mask.Noise(r.noise)
	requireNotNegative(noise)
	s := lowrank.CholeskyOfSum(program.SymmetricProduct(g, g.T()).PlusDiagonal(noise))
	requireSmallPivotLoss(s)
	whitened, logEvidence := posterior.Whitened(s, r.residuals, r.mask.Count())
	w := s.L.Solve(g.Times(c.T()))
	return regressed{c.Times(g.T().Times(s.L.T().Solve(whitened))), program.SymmetricProduct(c, c.T()).MinusProduct(w.T(), w), logEvidence}
}

// byNormalEquations solves At = HᵀR⁻¹r, with A = Λ + HᵀR⁻¹H. The evidence has the determinant det R·det A/det Λ,
// and the sum of squares q = eᵀR⁻¹e + tᵀΛt, with e = r − Ht. Its guard is κ′ of A.
func (r regression) byNormalEquations(lambda program.Symmetric) regressed {
	b, h, prior := r.noise.Builder(), r.features, lambda.Cholesky()
	r.noise.RequirePositive(engine.Inaccurate)
	weights, logDetR := r.noise.Reciprocal(), r.noise.SumLog()
	var a program.Symmetric
	var projection program.Value
	if r.noise.Height() == 1 {
		a = program.SymmetricProduct(h.T(), h).Map(program.MulAdd, weights, lambda.Lower())
		projection, logDetR = h.T().Times(r.residuals).Mul(weights), logDetR.Mul(r.mask.Count())
	} else {
		a, projection = program.SymmetricProduct(h.T(), h, weights).Add(lambda), h.T().Times(r.residuals, weights)
	}
	diagonal, f := a.Diagonal().Clone(), lowrank.CholeskyOfSum(a)
	t := f.Solve(projection)

	misfit, whitened := r.residuals.MinusProduct(h, t), prior.L.Full().T().Times(t)
	quadratic := misfit.Mul(weights).ColumnDots(misfit).Add(whitened.ColumnDots(whitened))
	if requireSmallPivotLoss(f); r.needsEvidence {
		posterior.RequireAccurateRegression(f.Loss, t.Mul(diagonal).ColumnDots(t).Mul(f.Loss), quadratic, lossLimit(b))
	}
	return regressed{t, f.Inverse(), posterior.LogDensity(quadratic, logDetR.Add(f.LogDet()).Sub(prior.LogDet()), r.mask.Count())}
}

// whitened regresses on the features HC, where CCᵀ is the prior covariance.
func (r regression) whitened(c program.Value) regressed {
	fit := posterior.Regress(r.noise, lowrank.Mixed(r.features, c), r.residuals, r.mask, lossLimit(c.Builder()))
	root := fit.Core.L.Solve(c.T())
	return regressed{c.Times(fit.Weights), program.SymmetricProduct(root.T(), root), fit.LogEvidence}
}

// oneByOne takes the readings in turn, with the covariance in factored form.
func (r regression) oneByOne() regressed {
	b, n := r.noise.Builder(), r.features.Width()
	r.residuals.RequireFinite()
	x := posterior.Standard(b, n)
	if b.Has("Precision") {
		x.C = priorRoot(b).Clone()
	} else {
		x = posterior.Factor(x.Mean, b.Symmetric("Cov"))
	}
	readings := posterior.Readings{H: r.features, Y: r.residuals, Noise: r.mask.Noise(r.noise), Sizes: r.features}
	logEvidence := x.Observe(readings, r.mask.Count(), nil)
	return regressed{x.Mean, x.Cov(), logEvidence}
}
