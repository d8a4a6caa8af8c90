package gp

import (
	"context"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/extreme"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Sample draws the process jointly at the t×d points xTest, one draw to each row of a member's
// X, in O(t³) operations. The points may be as close as you like, and no jitter is added. The
// random numbers depend only on the seed and the member's index.
func Sample[T engine.Float](ctx context.Context, e *engine.Engine[T], out *engine.Result[T], fit Fitted[T], xTest engine.Batch[T], draws int, seed uint64) error {
	call := run.Begin(e, "gp-sample")
	fit.describe(call)
	call.Read(testPoints(xTest))
	call.Draw(draws, seed)
	return run.Single(ctx, out, call, func(run.Choices) []run.Route {
		return run.Stages(fit.form.sampling(predictive.definiteRoot, draws), fit.form.sampling(predictive.semidefiniteRoot, draws))
	})
}

func (f form) sampling(root func(predictive) program.Value, draws int) run.Stage {
	return func(b *program.Builder) {
		at := f.readFit(b).predictAt(b.Matrix("xTest"))
		b.Output("x", at.means().T().PlusProduct(b.Normal(draws, at.x.Height()), root(at).T()))
	}
}

func (at predictive) definiteRoot() program.Value { return at.cov().CholeskyRoot().Full() }

// The covariance is a difference, so its errors are in proportion to the prior's variance.
func (at predictive) semidefiniteRoot() program.Value {
	return posterior.SemidefiniteWithin(at.cov(), at.errorScales().Repeated(at.x.Height(), 1), math.Sqrt(at.x.Builder().Epsilon())).Root()
}

// LogExpectedImprovement scores each of the t×d candidates by log E max(f(x) − best, 0). That
// stays finite, and so ranks them, where the improvement itself underflows; it is −∞ only if
// improvement is impossible.
func LogExpectedImprovement[T engine.Float](ctx context.Context, e *engine.Engine[T], out *engine.Result[T], fit Fitted[T], candidates, best engine.Batch[T]) error {
	call := run.Begin(e, "gp-log-ei")
	fit.describe(call)
	call.Read(run.In("candidates", "t,d", run.Required, candidates), run.In("best", "", run.Required, best))
	return run.Single(ctx, out, call, func(run.Choices) []run.Route { return run.Stages(fit.form.logExpectedImprovement) })
}

func (f form) logExpectedImprovement(b *program.Builder) {
	x := b.Matrix("candidates")
	scores := b.Blank(x.Height(), 1)
	f.readFit(b).inPanels(x, func(rows program.Span, at predictive) {
		_, logEI := extreme.Improvement(at.means().Sub(b.Matrix("best")), at.variances())
		scores.Rows(rows).Set(logEI)
	})
	b.OutputUnchecked("x", scores)
}

// ExpectedMax scores t pairs of candidates by E max(f(a), f(b)), the expected utility of the
// better one. Pair i is row i of a with row i of b, and their correlation counts.
func ExpectedMax[T engine.Float](ctx context.Context, e *engine.Engine[T], out *engine.Result[T], fit Fitted[T], a, b engine.Batch[T]) error {
	call := run.Begin(e, "gp-emax")
	fit.describe(call)
	call.Read(run.In("a", "t,d", run.Required, a), run.In("b", "t,d", run.Required, b))
	return run.Single(ctx, out, call, func(run.Choices) []run.Route { return run.Stages(fit.form.expectedMax) })
}

func (f form) expectedMax(b *program.Builder) {
	post, scores := f.readFit(b), b.Result("x", b.Matrix("a").Height(), 1)
	post.inPanels(b.Matrix("a"), func(rows program.Span, first predictive) {
		second := post.predictAt(b.Matrix("b").Rows(rows))
		mean, _, _ := extreme.Pair{
			MeanA: first.means(), MeanB: second.means(), VarA: first.variances(), VarB: second.variances(), Cov: first.covariances(second),
		}.Max()
		scores.Rows(rows).Set(mean)
	})
}
