package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Condition finds the distribution of x given those of its entries that are not NaN in y, in
// O(n³) operations. With a observed and b not, b has the mean μ_b + Σ_ba Σ_aa⁻¹(a − μ_a) and the
// covariance Σ_bb − Σ_ba Σ_aa⁻¹ Σ_ab; a keeps its values, with zero covariance.
//
// It takes Cov, of which only Σ_aa must be definite, or a definite Precision. Otherwise, or if
// a variance comes out negative, the member fails with [engine.NotPositiveDefinite].
// [engine.WithJitter] adds to Σ_aa, or to the precision.
func Condition[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], x Normal[T], y engine.Batch[T], options ...engine.Option) error {
	inputs, err := x.inputs(precision)
	if err != nil {
		return err
	}
	return out.compute(ctx, e, gaps.Call[T]{
		Call:   run.Call[T]{Name: "condition", Inputs: append(inputs, operand.In("y", "n", run.Required, y)), Settings: run.Apply(options)},
		Routes: gaps.Methods(condition),
	})
}

func condition(b *program.Builder, kind gaps.Kind, rung run.Rung) {
	y, mask := b.Matrix("y"), kind.Mask(b)
	var post updated
	if b.Has("precision") {
		post = givenByPrecision(b.Matrix("mean"), rung.Jitter(b.Symmetric("precision")), y, mask)
	} else {
		x := readMoments(b)
		post = given(x, mask.Keep(x.cov.Full()), x, y, mask, rung)
	}
	moments{mask.Choose(y, post.mean), mask.Opposite().Block(post.cov)}.output()
	outputEvidence(post.logEvidence, mask.Count())
}

// observedFactor factors the observed block of a covariance.
func observedFactor(cov program.Symmetric, mask gaps.Mask, rung run.Rung) program.CholeskyFactor {
	return mask.Covariance(rung.Add(cov, mask.Average(cov.Diagonal()))).Cholesky()
}

// given returns rest given that the observed entries of a are those of y. Their covariance
// cross is zero in the rows of the gaps.
func given(a moments, cross program.Value, rest moments, y program.Value, mask gaps.Mask, rung run.Rung) updated {
	f := observedFactor(a.cov, mask, rung)
	w := f.L.Solve(cross)
	surprise, logEvidence := posterior.Whitened(f, mask.Keep(y.Sub(a.mean)), mask.Count())
	cov := settle(rest.cov.MinusProduct(w.T(), w), rest.cov.Diagonal(), f.Loss)
	return updated{moments: moments{rest.mean.PlusProduct(w.T(), surprise), cov}, logEvidence: logEvidence}
}

// givenByPrecision returns moments that are right at the gaps: Λ_bb⁻¹ and μ_b − Λ_bb⁻¹Λ_ba(a − μ_a).
// The evidence has the determinant det Λ_bb/det Λ, and the quadratic form of Λ at the new mean.
func givenByPrecision(mean program.Value, lambda program.Symmetric, y program.Value, mask gaps.Mask) updated {
	hidden := mask.Opposite()
	whole, block := lambda.Cholesky(), hidden.Covariance(lambda).Cholesky()
	known := mask.Keep(y.Sub(mean))
	shift := known.Sub(block.Solve(hidden.Keep(lambda.Full().Times(known))))
	whitened := whole.L.Full().T().Times(shift)
	return updated{
		moments:     moments{mean.Add(shift), block.Inverse()},
		logEvidence: posterior.LogDensity(whitened.ColumnDots(whitened), block.LogDet().Sub(whole.LogDet()), mask.Count()),
	}
}
