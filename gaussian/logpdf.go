package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/lowrank"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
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
}

// Close releases whatever lives on a device.
func (d *Density[T]) Close() error { return operand.Close(d.outputs()) }

func (d *Density[T]) outputs() []run.Output[T] {
	return []run.Output[T]{operand.Out("log_evidence", &d.LogPDF), operand.Out("observed", &d.Observed), operand.Out("jitter", &d.Jitter)}
}

// LogPDF finds the log density of the observed entries of y. It takes any form of the
// covariance: Cov or Precision in O(n³) operations, and ZDiag with U in O(nm²), accurately
// even if ZDiag is tiny. A member whose observed block is not definite, or whose ZDiag is
// negative, fails with [engine.NotPositiveDefinite].
//
// It heeds [engine.WithJitter] and, with ZDiag and U, [engine.WithPath].
func LogPDF[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Density[T], x Normal[T], y engine.Batch[T], options ...engine.Option) error {
	inputs, err := x.inputs(precision | factorModel)
	if err != nil {
		return err
	}
	if out == nil {
		return operand.ErrNoResult
	}
	call := gaps.Call[T]{
		Call: run.Call[T]{
			Name: "logpdf", Inputs: append(inputs, operand.In("y", "n", run.Required, y)), Settings: run.Apply(options),
			Outputs: out.outputs(), Status: &out.Status, Chosen: &out.Path,
		},
		Routes: gaps.Methods(logPDF),
		Owned:  []string{"mean", "cov", "z_diag", "u"},
	}
	if x.form() == factorModel {
		methods := []gaps.Method{factorLogPDF(factors.dense), factorLogPDF(factors.lowRank), factorLogPDF(factors.careful)}
		call.Routes = []gaps.Route{{Path: engine.Dense, Methods: methods}, {Path: engine.LowRank, Methods: methods[1:]}}
	}
	return call.Run(ctx, operand.Runner(e))
}

func logPDF(b *program.Builder, kind gaps.Kind, rung run.Rung) {
	mask := kind.Mask(b)
	residual := mask.Keep(b.Matrix("y").Sub(b.Matrix("mean")))
	if b.Has("precision") {
		post := givenByPrecision(b.Const(0), rung.Jitter(b.Symmetric("precision")), residual, mask)
		outputEvidence(post.logEvidence, mask.Count())
		return
	}
	_, logDensity := posterior.Whitened(observedFactor(b.Symmetric("cov"), mask, rung), residual, mask.Count())
	outputEvidence(logDensity, mask.Count())
}

// factors is a residual under the covariance Z + UUᵀ. It and U are zero at the gaps.
type factors struct {
	z, u, residual program.Value
	mask           gaps.Mask
}

func factorLogPDF(logDensity func(factors) program.Value) gaps.Method {
	return func(b *program.Builder, kind gaps.Kind, rung run.Rung) {
		mask, z := kind.Mask(b), b.Matrix("z_diag")
		u := mask.Keep(b.Matrix("u"))
		z = rung.Raise(z, mask.Average(u.RowDots(u).Add(z)))
		outputEvidence(logDensity(factors{z, u, mask.Keep(b.Matrix("y").Sub(b.Matrix("mean"))), mask}), mask.Count())
	}
}

// dense forms the sum, which rounds a tiny Z away; the loss shows when.
func (f factors) dense() program.Value {
	z := f.mask.Noise(f.z)
	posterior.RequireVariances(z)
	cov := lowrank.CholeskyOfSum(program.SymmetricProduct(f.u, f.u.T()).PlusDiagonal(z))
	cov.Loss.RequireAtMost(updateLimit(z.Builder()), engine.Inaccurate)
	_, logDensity := posterior.Whitened(cov, f.residual, f.mask.Count())
	return logDensity
}

func (f factors) lowRank() program.Value {
	return posterior.Regress(f.z, lowrank.Columns(f.u), f.residual, f.mask, f.z.Builder().Tolerable()).LogEvidence
}

// careful reads the entries one at a time, as noisy readings of the weights.
func (f factors) careful() program.Value {
	r := posterior.Readings{H: f.u, Y: f.residual, Noise: f.mask.Noise(f.z), Sizes: f.u}
	return posterior.Standard(f.u.Builder(), f.u.Width()).Observe(r, f.mask.Count(), nil)
}
