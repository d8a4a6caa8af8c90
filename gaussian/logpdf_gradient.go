package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/pieces/lowrank"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// DensitySlopes are a log density and its derivatives, which are as in [Slopes].
type DensitySlopes[T engine.Float] struct {
	Density[T]
	ByMean, ByCov, ByPrecision, ByZDiag, ByU engine.Batch[T]
	ByY                                      engine.Batch[T]
}

// Close releases whatever lives on a device.
func (d *DensitySlopes[T]) Close() error { return run.Close(d.Density.outputs(d.outputs(nil))) }

// Clone returns a copy with memory of its own.
func (d DensitySlopes[T]) Clone() DensitySlopes[T] {
	run.Detach(&d.Status, d.Density.outputs(d.outputs(nil)))
	return d
}

func (d *DensitySlopes[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("grad_mean", &d.ByMean), run.Out("grad_cov", &d.ByCov), run.Out("grad_precision", &d.ByPrecision),
		run.Out("grad_z_diag", &d.ByZDiag), run.Out("grad_u", &d.ByU), run.Out("grad_y", &d.ByY))
}

// LogPDFGradient is [LogPDF], with the derivatives by every operand. With α = Σ⁻¹(y − μ), those are α by μ, −α by y
// and ½(ααᵀ − Σ⁻¹) by Σ. It takes about three times as long, and with ZDiag and U still O(nm²) operations.
func LogPDFGradient[T engine.Float](ctx context.Context, e *engine.Engine[T], out *DensitySlopes[T], x Normal[T], y engine.Batch[T], options ...engine.Option) error {
	call := run.BeginWith(e, "logpdf-gradient", options)
	var density *Density[T]
	if out != nil {
		call.Outputs, density = out.outputs(call.Outputs), &out.Density
	}
	return density.find(ctx, call, &x, y, true)
}

func outputByResidual(alpha program.Value) {
	b := alpha.Builder()
	b.Output("grad_mean", alpha)
	b.Output("grad_y", b.Const(0).Sub(alpha))
}

// outputByCov takes the factor of the observed block, and the residual that it has whitened.
func outputByCov(cov program.CholeskyFactor, whitened program.Value, mask gaps.Mask) {
	alpha := cov.L.T().Solve(whitened)
	outputByResidual(alpha)
	alpha.Builder().Output("grad_cov", mask.Block(adjoint{alpha, cov.Inverse()}.byCov()))
}

// outputByPrecision takes the residual s with its gaps b at their conditional mean, and their covariance Λ_bb⁻¹.
// The derivative by Λ is ½(Λ⁻¹ − Λ_bb⁻¹ − ssᵀ).
func outputByPrecision(lambda program.Symmetric, completed moments, mask gaps.Mask) {
	b, s := completed.mean.Builder(), completed.mean
	outputByResidual(mask.Keep(lambda.Full().Times(s)))
	explained := lambda.TryCholesky().Inverse().Map(program.Sub, mask.Opposite().Block(completed.cov).Lower())
	b.Output("grad_precision", explained.MinusProduct(s, s.T()).Map(program.Mul, b.Const(0.5)))
}

// outputByFactors takes α, Σ⁻¹U and the diagonal of Σ⁻¹. The derivative by U is ααᵀU − Σ⁻¹U, in which
// αᵀU would cancel if Z is small, and so is found from the residual.
func (f factors) outputByFactors(alpha, solved, diagonal program.Value) {
	b := alpha.Builder()
	outputByResidual(f.mask.Keep(alpha))
	b.Output("grad_z_diag", f.mask.Keep(alpha.Square().Sub(diagonal).Scale(0.5)).SummedLike(f.z))
	b.Output("grad_u", f.mask.Keep(solved.Neg().PlusProduct(alpha, f.residual.T().Times(solved))))
}

func (f factors) outputByCarefulFactors() {
	cov := lowrank.CarefulSymmetric(f.mask.Noise(f.z), f.u)
	solved, diagonal := cov.InverseParts(f.u, f.u)
	f.outputByFactors(cov.Solve(f.residual), solved, diagonal)
}
