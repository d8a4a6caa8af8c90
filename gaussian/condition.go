package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Condition finds the distribution of x given those of its entries that are not NaN in y, in
// O(n³) operations. With a observed and b not, b has the mean μ_b + Σ_ba Σ_aa⁻¹(a − μ_a) and the
// covariance Σ_bb − Σ_ba Σ_aa⁻¹ Σ_ab; a keeps its values, with zero covariance.
//
// It takes Cov, of which only Σ_aa must be definite, or a definite Precision. Otherwise, or if
// a variance comes out negative, the member fails with [engine.NotPositiveDefinite].
// It heeds [engine.WithCheck]. [engine.WithJitter] and [engine.WithCondition] concern Σ_aa, or the precision.
func Condition[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], x Normal[T], y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "condition", options)
	x.describe(call, precision)
	call.Read(run.In("y", "n", run.Observations, y))
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route { return gaps.Methods(conditioning(c)) })
}

func conditioning(c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		y := b.Matrix("y")
		mask := kind.Mask(y)
		var post updated
		if b.Has("Precision") {
			post = givenByPrecision(b.Matrix("Mean"), b.Symmetric("Precision").Jittered(), y, mask)
		} else {
			x := readMoments(b)
			observed := moments{x.mean, jittered(x.cov, mask)}
			checkCovariances(c, observed.cov)
			post = given(observed, mask.Keep(x.cov.Full()), x, y, mask)
		}
		moments{mask.Choose(y, post.mean), mask.Opposite().Block(post.cov)}.output()
		outputEvidence(post.logEvidence, mask.Count())
	}
}

// jittered adds to a covariance the jitter's multiple of its mean observed variance.
func jittered(cov program.Symmetric, mask gaps.Mask) program.Symmetric {
	return cov.PlusJitter(mask.Average(cov.Diagonal()))
}

// observedFactor factors the observed block of a covariance, and reports its condition number if that is wanted.
func observedFactor(cov program.Symmetric, mask gaps.Mask) program.CholeskyFactor {
	f := mask.Covariance(cov).Cholesky()
	condition.Output(f.Loss.Builder(), func() program.Value { return condition.OfFactor(f.L, mask) })
	return f
}

// given returns rest given that the observed entries of a are those of y. Their covariance
// cross is zero in the rows of the gaps.
func given(a moments, cross program.Value, rest moments, y program.Value, mask gaps.Mask) updated {
	f := observedFactor(a.cov, mask)
	w := f.L.Solve(cross)
	whitened, logEvidence := posterior.Whitened(f, mask.Keep(y.Sub(a.mean)), mask.Count())
	cov := clampVariances(rest.cov.MinusProduct(w.T(), w), rest.cov.Diagonal(), f.Loss, max(a.cov.Order(), rest.cov.Order()))
	cov = posterior.Mended(cov, rest.cov.Diagonal())
	return updated{moments{rest.mean.PlusProduct(w.T(), whitened), cov}, correctionBy(f, w, whitened, logEvidence)}
}

// givenByPrecision returns moments that are right at the gaps: Λ_bb⁻¹ and μ_b − Λ_bb⁻¹Λ_ba(a − μ_a).
// The evidence has the determinant det Λ_bb/det Λ, and the quadratic form of Λ at the new mean.
func givenByPrecision(mean program.Value, lambda program.Symmetric, y program.Value, mask gaps.Mask) updated {
	hidden := mask.Opposite()
	whole, block := lambda.Cholesky(), hidden.Covariance(lambda).Cholesky()
	condition.Output(y.Builder(), func() program.Value { return condition.OfFactor(whole.L, gaps.Complete(y.Builder(), y.Height())) })
	known := mask.Keep(y.Sub(mean))
	shift := known.Sub(block.Solve(hidden.Keep(lambda.Full().Times(known))))
	whitened := whole.L.Full().T().Times(shift)
	return updated{
		moments:    moments{mean.Add(shift), block.Inverse()},
		correction: correction{logEvidence: posterior.LogDensity(whitened.ColumnDots(whitened), block.LogDet().Sub(whole.LogDet()), mask.Count())},
	}
}
