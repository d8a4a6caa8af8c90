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

// A Density holds a log density for each member.
type Density[T engine.Float] struct {
	LogPDF   engine.Batch[T]
	Observed engine.Batch[T] // how many entries it covers
	Jitter   engine.Batch[T] // absent without [engine.WithJitter]
	Status   []engine.Status
	Path     engine.Path // that the call took
	Redone   int         // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (d *Density[T]) Close() error { return run.Close(d.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (d Density[T]) Clone() Density[T] {
	run.Detach(&d.Status, d.outputs(nil))
	return d
}

func (d *Density[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("log_evidence", &d.LogPDF), run.Out("observed", &d.Observed), run.Out("jitter", &d.Jitter))
}

func (d *Density[T]) compute(ctx context.Context, call *run.Call[T], routes gaps.Routes) error {
	if d != nil {
		call.Outputs, call.Status, call.Chosen, call.Redone = d.outputs(call.Outputs), &d.Status, &d.Path, &d.Redone
	}
	return gaps.Run(ctx, call, routes)
}

// LogPDF finds the log density of the observed entries of y. It takes any form of the
// covariance: Cov or Precision in O(n³) operations, and ZDiag with U in O(nm²), accurately
// even if ZDiag is tiny. A member whose observed block is not definite, or whose ZDiag is
// negative, fails with [engine.NotPositiveDefinite].
//
// It heeds [engine.WithJitter], [engine.WithCondition] and, with ZDiag and U, [engine.WithPath].
func LogPDF[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Density[T], x Normal[T], y engine.Batch[T], options ...engine.Option) error {
	return out.find(ctx, run.BeginWith(e, "logpdf", options), &x, y, false)
}

func (d *Density[T]) find(ctx context.Context, call *run.Call[T], x *Normal[T], y engine.Batch[T], gradient bool) error {
	x.describe(call, precision|factorModel)
	for i := range call.Inputs {
		if in := &call.Inputs[i]; in.Name != "Precision" { // all of which counts, whatever is observed
			in.Traits |= run.PerObservation
		}
	}
	call.Read(run.In("y", "n", run.Observations, y))
	return d.compute(ctx, call, func(run.Choices) []gaps.Route {
		if x.form() != factorModel {
			return gaps.Methods(func(b *program.Builder, kind gaps.Kind) { logPDF(b, kind, gradient) })
		}
		methods := []gaps.Method{factorLogPDF(factors.dense, gradient), factorLogPDF(factors.lowRank, gradient), factorLogPDF(factors.careful, gradient)}
		return []gaps.Route{{Path: engine.Dense, Methods: methods}, {Path: engine.LowRank, Methods: methods[1:]}}
	})
}

func logPDF(b *program.Builder, kind gaps.Kind, gradient bool) {
	mask := kind.Mask(b.Matrix("y"))
	residual := mask.Keep(b.Matrix("y").Sub(b.Matrix("Mean")))
	if b.Has("Precision") {
		lambda := b.Symmetric("Precision").Jittered()
		post := givenByPrecision(b.Const(0), lambda, residual, mask)
		outputEvidence(post.logEvidence, mask.Count())
		if gradient {
			outputByPrecision(lambda, post.moments, mask)
		}
		return
	}
	cov := observedFactor(jittered(b.Symmetric("Cov"), mask), mask)
	whitened, logDensity := posterior.Whitened(cov, residual, mask.Count())
	outputEvidence(logDensity, mask.Count())
	if gradient {
		outputByCov(cov, whitened, mask)
	}
}

// factors is a residual under the covariance Z + UUᵀ. It and U are zero at the gaps.
type factors struct {
	z, u, residual program.Value
	mask           gaps.Mask
	gradient       bool // whether a method also writes the derivatives
}

func factorLogPDF(logDensity func(factors) program.Value, gradient bool) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind) {
		mask, z := kind.Mask(b.Matrix("y")), b.Matrix("ZDiag")
		u := mask.Keep(b.Matrix("U"))
		z = z.PlusJitter(mask.Average(u.RowDots(u).Add(z)))
		outputEvidence(logDensity(factors{z, u, mask.Keep(b.Matrix("y").Sub(b.Matrix("Mean"))), mask, gradient}), mask.Count())
		condition.Output(b, func() program.Value { return condition.OfFactorModel(z.Repeated(u.Height(), 1), u, mask) })
	}
}

// dense forms the sum, which rounds a tiny Z away; the loss shows when.
func (f factors) dense() program.Value {
	z := f.mask.Noise(f.z)
	posterior.RequireVariances(z)
	cov := lowrank.CholeskyOfSum(program.SymmetricProduct(f.u, f.u.T()).PlusDiagonal(z))
	requireSmallPivotLoss(cov)
	_, logDensity := posterior.Whitened(cov, f.residual, f.mask.Count())
	if f.gradient {
		f.outputByFactors(cov.Solve(f.residual), cov.Solve(f.u), cov.InverseDiagonal())
	}
	return logDensity
}

func (f factors) lowRank() program.Value {
	r := posterior.Regress(f.z, lowrank.Columns(f.u), f.residual, f.mask, f.z.Builder().Tolerable())
	if f.gradient {
		solved, diagonal := r.InverseParts()
		f.outputByFactors(r.Solve(f.residual), solved, diagonal)
	}
	return r.LogEvidence
}

// careful reads the entries one at a time, as noisy readings of the weights.
func (f factors) careful() program.Value {
	r := posterior.Readings{H: f.u, Y: f.residual, Noise: f.mask.Noise(f.z), Sizes: f.u}
	logDensity := posterior.Standard(f.u.Builder(), f.u.Width()).Observe(r, f.mask.Count(), nil)
	if f.gradient {
		f.outputByCarefulFactors()
	}
	return logDensity
}
