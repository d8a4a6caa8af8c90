package gaussian

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/gaps"
	"github.com/schur/schur/internal/operand"
	"github.com/schur/schur/internal/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Scaled is the function Z·N(x; Mean, Cov).
type Scaled[T engine.Float] struct {
	Normal[T]
	LogZ   engine.Batch[T]
	Jitter engine.Batch[T] // added to the second covariance; absent without [engine.WithJitter]
	Status []engine.Status
}

// Close releases whatever lives on a device.
func (s *Scaled[T]) Close() error { return operand.Close(s.outputs()) }

func (s *Scaled[T]) outputs() []run.Output[T] {
	return s.Normal.outputs(operand.Out("log_z", &s.LogZ), operand.Out("jitter", &s.Jitter))
}

func (s *Scaled[T]) compute(ctx context.Context, e *engine.Engine[T], name string, pair [2]Normal[T], options []engine.Option, methods ...gaps.Method) error {
	if s == nil {
		return operand.ErrNoResult
	}
	call := run.Call[T]{Name: name, Settings: run.Apply(options), Outputs: s.outputs(), Status: &s.Status}
	for i, suffix := range [...]string{"1", "2"} {
		inputs, err := pair[i].inputs(covariance)
		if err != nil {
			return err
		}
		for j := range inputs {
			inputs[j].Name += suffix
		}
		call.Inputs = slices.Concat(call.Inputs, inputs)
	}
	return gaps.Call[T]{Call: call, Routes: gaps.Methods(methods...)}.Run(ctx, operand.Runner(e))
}

// combining returns the method that writes what combine makes of the two distributions.
func combining(combine func(first, second moments) (moments, program.Value)) gaps.Method {
	return func(b *program.Builder, _ gaps.Kind, rung run.Rung) {
		first, second := moments{b.Matrix("mean1"), b.Symmetric("cov1")}, moments{b.Matrix("mean2"), b.Symmetric("cov2")}
		second.cov = rung.Add(second.cov, first.all().Average(first.cov.Diagonal().Add(second.cov.Diagonal())))
		result, logZ := combine(first, second)
		result.output()
		b.Output("log_z", logZ)
	}
}

func (m moments) all() gaps.Mask { return gaps.Complete(m.mean.Builder(), m.mean.Height()) }

// Product multiplies two densities, N₁·N₂ = Z·N, in O(n³) operations: precisions add, and
// Z = N(μ₁; μ₂, Σ₁ + Σ₂). Either covariance may be singular or vague. A member whose sum is
// not definite fails with [engine.NotPositiveDefinite]. It heeds [engine.WithJitter].
func Product[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Scaled[T], first, second Normal[T], options ...engine.Option) error {
	return out.compute(ctx, e, "product", [2]Normal[T]{first, second}, options, combining(product), combining(productAsUpdate))
}

// product takes Σ₁(Σ₁ + Σ₂)⁻¹Σ₂, which subtracts nothing, and flags the member if rounding has
// made that unsymmetric. Each mean comes from the side with less variance.
func product(first, second moments) (moments, program.Value) {
	b := first.mean.Builder()
	posterior.RequireVariances(first.cov.Diagonal().Min(second.cov.Diagonal()))
	sum := first.cov.Add(second.cov).TryCholesky()
	sum.Loss.RequireAtMost(updateLimit(b), engine.Inaccurate)
	w1, w2 := sum.L.Solve(first.cov.Full()), sum.L.Solve(second.cov.Full())

	x := w1.T().Times(w2)
	deviations := x.Diagonal().Sqrt()
	allowed := deviations.Scale(updateLimit(b) * b.Epsilon())
	x.Sub(x.T()).Abs().MinusProduct(allowed, deviations.T()).RequireAtMost(0, engine.Inaccurate)

	gap, logZ := posterior.Whitened(sum, second.mean.Sub(first.mean), first.all().Count())
	mean := first.isSurerThan(second).Select(first.mean.PlusProduct(w1.T(), gap), second.mean.MinusProduct(w2.T(), gap))
	return moments{mean, x.AsSymmetric().Map(program.Add, x.T()).Map(program.Mul, b.Const(0.5))}, logZ
}

// isSurerThan returns 1 for each entry in which m has less variance.
func (m moments) isSurerThan(other moments) program.Value {
	return m.cov.Diagonal().Less(other.cov.Diagonal())
}

// productAsUpdate updates each side with the other. A vague mean strays far between one reading
// and the next and loses digits, so here too each comes from the side with less variance.
func productAsUpdate(first, second moments) (moments, program.Value) {
	post, mirrored := first.updatedWith(second), second.updatedWith(first)
	return moments{first.isSurerThan(second).Select(post.mean, mirrored.mean), post.cov}, post.logEvidence
}

// updatedWith takes the other's mean as a reading of m, and its covariance as the noise.
func (m moments) updatedWith(other moments) updated {
	identity := m.mean.Builder().Identity(m.mean.Height())
	return inFactoredForm(m, sensors{h: identity}.withNoise(other.cov).read(other.mean, m.all()))
}

// Quotient divides two densities, N₁/N₂ = Z·N, in O(n³) operations: precisions subtract. The
// result is a Gaussian only if Σ₂ − Σ₁ is positive definite; otherwise the member fails with
// [engine.NotPositiveDefinite]. It heeds [engine.WithJitter].
func Quotient[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Scaled[T], first, second Normal[T], options ...engine.Option) error {
	definite := func(s program.Symmetric) { s.Cholesky() }
	semidefinite := func(s program.Symmetric) { posterior.Semidefinite(s) }
	return out.compute(ctx, e, "quotient", [2]Normal[T]{first, second}, options, combining(quotient(definite)), combining(quotient(semidefinite)))
}

// quotient inverts neither covariance. With D = Σ₂ − Σ₁, the result has the covariance
// Σ₁ + Σ₁D⁻¹Σ₁ and the mean μ₁ + Σ₁D⁻¹(μ₁ − μ₂), and Z = (det Σ₂/det D)/N(μ₁; μ₂, D).
func quotient(requireCovariance func(program.Symmetric)) func(first, second moments) (moments, program.Value) {
	return func(first, second moments) (moments, program.Value) {
		requireCovariance(first.cov)
		d := second.cov.Map(program.Sub, first.cov.Lower()).CholeskyOfDifference(second.cov.Diagonal())
		w := d.L.Solve(first.cov.Full())
		gap, logDensity := posterior.Whitened(d, first.mean.Sub(second.mean), first.all().Count())
		logZ := second.cov.Cholesky().LogDet().Sub(d.LogDet()).Sub(logDensity)
		return moments{first.mean.PlusProduct(w.T(), gap), first.cov.PlusProduct(w.T(), w)}, logZ
	}
}
