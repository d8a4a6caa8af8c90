package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Correct is the Kalman update for a caller who has predicted the readings, as an extended, unscented or ensemble
// filter does. It takes their distribution N(ŷ, S), noise included, and the n×k covariance C of the state with
// them, as [Predict] returns those. The gain is G = CS⁻¹, and the posterior N(μ + G(y − ŷ), Σ − GCᵀ).
//
// It takes k³/3 + k²n + kn² operations. That difference loses digits under a vague prior, which only [Update] can
// avoid, since it knows the noise. A member fails with [engine.NotPositiveDefinite] unless the observed block of S is
// definite, or if a variance comes out negative. It heeds [WithGate], [WithGain], [engine.WithCheck], and
// [engine.WithJitter] and [engine.WithCondition], which concern S.
func Correct[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Posterior[T], prior, predicted Normal[T], cross, y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "correct", options)
	prior.describe(call, covariance)
	if predicted.form()&^covariance != 0 {
		call.Refuse("this operation needs the covariance as predicted.Cov, of shape [k,k]")
	}
	call.Read(run.In("predicted.Mean", "k", run.PerObservation, predicted.Mean), run.In("predicted.Cov", "k,k", run.PerObservation|run.Symmetric, predicted.Cov),
		run.In("cross", "n,k", run.Unscreened, cross))
	describeReadings(call, y)
	return out.compute(ctx, call, func(c run.Choices) []gaps.Route { return gaps.Methods(correcting(c)) })
}

func correcting(c run.Choices) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		prior, g := readMoments(b), readGated(b, kind)
		predicted := moments{b.Matrix("predicted.Mean"), jittered(b.Symmetric("predicted.Cov"), g.mask)}
		cross := g.mask.Keep(b.Matrix("cross").T())
		cross.RequireFinite()
		checkCovariances(c, program.Blocks(g.mask.Block(predicted.cov).Full(), cross, cross.T(), prior.cov.Full()).AsSymmetric())
		g.output(prior, given(predicted, cross, prior, g.y, g.mask), c)
	}
}
