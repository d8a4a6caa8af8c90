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

// A Scaled is the function Z·N(x; Mean, Cov).
type Scaled[T engine.Float] struct {
	Normal[T]
	LogZ   engine.Batch[T]
	Jitter engine.Batch[T] // added to the second covariance; absent without [engine.WithJitter]
	Status []engine.Status
	Redone int // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (s *Scaled[T]) Close() error { return run.Close(s.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (s Scaled[T]) Clone() Scaled[T] {
	run.Detach(&s.Status, s.outputs(nil))
	return s
}

func (s *Scaled[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(s.Normal.outputs(list), run.Out("log_z", &s.LogZ), run.Out("jitter", &s.Jitter))
}

func (s *Scaled[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if s != nil {
		call.Outputs, call.Status, call.Redone = s.outputs(call.Outputs), &s.Status, &s.Redone
	}
	return call.Run(ctx, routes)
}

func describePair[T engine.Float](call *run.Call[T], first, second *Normal[T]) {
	first.describeAs(call, "first.Mean", "first.Cov", covariance)
	second.describeAs(call, "second.Mean", "second.Cov", covariance)
}

// A combination returns the Gaussian that two densities make, and its log Z.
type combination func(first, second moments) (moments, program.Value)

// combining returns the routes that try each combination in turn. They solve against op(Σ₂, Σ₁).
func combining(c run.Choices, op program.Func, combinations ...combination) []run.Route {
	var stages []run.Stage
	for _, combine := range combinations {
		stages = append(stages, func(b *program.Builder) {
			first := moments{b.Matrix("first.Mean"), b.Symmetric("first.Cov")}
			second := moments{b.Matrix("second.Mean"), b.Symmetric("second.Cov")}
			second.cov = second.cov.PlusJitter(first.all().Average(first.cov.Diagonal().Add(second.cov.Diagonal())))
			checkCovariances(c, first.cov, second.cov)
			result, logZ := combine(first, second)
			result.output()
			b.Output("log_z", logZ)
			condition.Output(b, func() program.Value {
				return condition.OfCovariance(second.cov.Map(op, first.cov.Lower()), first.all())
			})
		})
	}
	return run.Stages(stages...)
}

func (m moments) all() gaps.Mask { return gaps.Complete(m.mean.Builder(), m.mean.Height()) }

// Product multiplies two densities, N₁·N₂ = Z·N, in O(n³) operations: precisions add, and
// Z = N(μ₁; μ₂, Σ₁ + Σ₂). Either covariance may be singular or vague. A member whose sum is
// not definite fails with [engine.NotPositiveDefinite]. It heeds [engine.WithJitter], [engine.WithCheck]
// and [engine.WithCondition], of the sum.
func Product[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Scaled[T], first, second Normal[T], options ...engine.Option) error {
	call := run.BeginWith(e, "product", options)
	describePair(call, &first, &second)
	return out.compute(ctx, call, func(c run.Choices) []run.Route { return combining(c, program.Add, product, productAsUpdate) })
}

// product takes Σ₁(Σ₁ + Σ₂)⁻¹Σ₂, which subtracts nothing, and flags the member if rounding has
// made that unsymmetric. Each mean comes from the side with less variance.
func product(first, second moments) (moments, program.Value) {
	b := first.mean.Builder()
	posterior.RequireVariances(first.cov.Diagonal().Min(second.cov.Diagonal()))
	sum := first.cov.Add(second.cov).TryCholesky()
	requireSmallPivotLoss(sum)
	w1, w2 := sum.L.Solve(first.cov.Full()), sum.L.Solve(second.cov.Full())

	x := w1.T().Times(w2)
	requireSymmetric(x)

	whitened, logZ := posterior.Whitened(sum, second.mean.Sub(first.mean), first.all().Count())
	mean := first.hasLessVariance(second).Select(first.mean.PlusProduct(w1.T(), whitened), second.mean.MinusProduct(w2.T(), whitened))
	return moments{mean, x.AsSymmetric().Map(program.Add, x.T()).Map(program.Mul, b.Const(0.5))}, logZ
}

// hasLessVariance returns 1 for each entry in which m has less variance.
func (m moments) hasLessVariance(other moments) program.Value {
	return m.cov.Diagonal().Less(other.cov.Diagonal())
}

// productAsUpdate updates each side with the other. A vague mean strays far between one reading
// and the next and loses digits, so here too each comes from the side with less variance.
func productAsUpdate(first, second moments) (moments, program.Value) {
	post, mirrored := first.updatedWith(second), second.updatedWith(first)
	return moments{first.hasLessVariance(second).Select(post.mean, mirrored.mean), post.cov}, post.logEvidence
}

// updatedWith takes the other's mean as a reading of m, and its covariance as the noise.
func (m moments) updatedWith(other moments) updated {
	identity := m.mean.Builder().Identity(m.mean.Height())
	return inFactoredForm(m, sensors{h: identity}.withNoise(other.cov).read(other.mean, m.all()))
}

// Quotient divides two densities, N₁/N₂ = Z·N, in O(n³) operations: precisions subtract. The
// result is a Gaussian only if Σ₂ − Σ₁ is positive definite; otherwise the member fails with
// [engine.NotPositiveDefinite]. It heeds [engine.WithJitter] and [engine.WithCondition], of the difference.
func Quotient[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Scaled[T], first, second Normal[T], options ...engine.Option) error {
	call := run.BeginWith(e, "quotient", options)
	describePair(call, &first, &second)
	return out.compute(ctx, call, func(c run.Choices) []run.Route {
		definite := func(s program.Symmetric) { s.CholeskyRoot() }
		return combining(c, program.Sub, quotient(definite), quotient(posterior.RequireCovariance))
	})
}

// quotient inverts neither covariance. With D = Σ₂ − Σ₁, the result has the covariance
// Σ₁ + Σ₁D⁻¹Σ₁ and the mean μ₁ + Σ₁D⁻¹(μ₁ − μ₂), and Z = (det Σ₂/det D)/N(μ₁; μ₂, D).
func quotient(requireCovariance func(program.Symmetric)) combination {
	return func(first, second moments) (moments, program.Value) {
		requireCovariance(first.cov)
		d := second.cov.Map(program.Sub, first.cov.Lower()).CholeskyOfDifference(second.cov.Diagonal())
		w := d.L.Solve(first.cov.Full())
		whitened, logDensity := posterior.Whitened(d, first.mean.Sub(second.mean), first.all().Count())
		logZ := second.cov.Cholesky().LogDet().Sub(d.LogDet()).Sub(logDensity)
		return moments{first.mean.PlusProduct(w.T(), whitened), first.cov.PlusProduct(w.T(), w)}, logZ
	}
}
