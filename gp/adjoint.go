package gp

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Derivatives holds the log evidence, and its derivative by each operand. That is shaped like the operand, absent
// if that is, and zero for a gap.
type Derivatives[T engine.Float] struct {
	LogEvidence, Observed             engine.Batch[T]
	ByX, ByY, ByNoise                 engine.Batch[T]
	ByLengthscale, ByVariance, ByMean engine.Batch[T]
	Jitter                            engine.Batch[T] // absent without [engine.WithJitter]
	Status                            []engine.Status
	Redone                            int // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (d *Derivatives[T]) Close() error { return run.Close(d.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (d Derivatives[T]) Clone() Derivatives[T] {
	run.Detach(&d.Status, d.outputs(nil))
	return d
}

func (d *Derivatives[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("log_evidence", &d.LogEvidence), run.Out("observed", &d.Observed), run.Out("jitter", &d.Jitter),
		run.Out("grad_x", &d.ByX), run.Out("grad_y", &d.ByY), run.Out("grad_noise", &d.ByNoise),
		run.Out("grad_lengthscale", &d.ByLengthscale), run.Out("grad_variance", &d.ByVariance), run.Out("grad_mean", &d.ByMean))
}

// Adjoint finds the evidence of exact regression, and its derivatives by the data as well as the hyperparameters, in
// about n³ + n²d operations. That is what a model needs whose points or noise are themselves learnt; to tune
// hyperparameters alone, [Gradient] is faster. The prior must have no inducing points. It heeds [engine.WithJitter].
func Adjoint[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Derivatives[T], prior Prior[T], data Data[T], options ...engine.Option) error {
	call := run.BeginWith(e, "gp-adjoint", options)
	prior.describeExact(call, &data)
	if out != nil {
		call.Outputs, call.Status, call.Redone = out.outputs(call.Outputs), &out.Status, &out.Redone
	}
	return gaps.Run(ctx, call, func(run.Choices) []gaps.Route { return gaps.Methods(prior.form().adjoint) })
}

// adjoint uses ∂ log evidence = ½ tr(G·∂K_y) − αᵀ∂y, with G and α as in gradient.
func (f form) adjoint(b *program.Builder, kind gaps.Kind) {
	p := f.readProcess(b)
	r := p.readJittered(kind)
	r.x = r.mask.Keep(r.x)
	kernel := p.factors[0][0]
	unscaled := kernel // which the derivative by the variance needs even where that is 0
	unscaled.logVariance = b.Const(0)
	squares := r.x.SelfDistances(kernel.scale).Lower()
	correlations := unscaled.at(program.Lower, squares).AsSymmetric()
	post := p.exactWith(r, correlations.Map(program.Mul, p.priorVariance))
	post.outputEvidence()

	alpha, minusG := post.evidenceWeights()
	minusG = r.mask.Block(minusG)
	byMean, perVariance := alpha.Div(p.deviation), b.Const(-0.5).Div(p.unit)
	b.Output("grad_y", b.Const(0).Sub(byMean))
	if b.Has("Mean") {
		b.Output("grad_mean", byMean.Sum())
	}
	b.Output("grad_noise", minusG.Diagonal().Mul(perVariance).SummedLike(b.Matrix("Noise")))
	b.Output("grad_variance", minusG.Full().RowDots(correlations.Full()).Sum().Mul(perVariance))
	kernel.outputByCoordinates(r.x, minusG.Map(program.Mul, kernel.slope(squares)).Full())
}

// outputByCoordinates takes the weights W = −G∘slope. With the scaled differences sᵢⱼ of one coordinate, the
// derivative by xᵢ is scale·Σⱼ Wᵢⱼsᵢⱼ, and that by the logarithm of its lengthscale is −½Σᵢⱼ Wᵢⱼsᵢⱼ².
func (c correlation) outputByCoordinates(x, weights program.Value) {
	b, d := x.Builder(), x.Width()
	byX, byLog, scales := b.Blank(x.Height(), d), b.Blank(d, 1), c.scale.Repeated(d, 1)
	b.Loop(d, func(k program.Span) {
		s := x.Cols(k).Sub(x.Cols(k).T()).Mul(scales.Rows(k))
		pulls := weights.Mul(s)
		byX.Cols(k).Set(pulls.PerRow(program.Sum).Mul(scales.Rows(k)))
		byLog.Rows(k).Set(pulls.RowDots(s).Sum().Scale(-0.5))
	})
	b.Output("grad_x", byX)
	b.Output("grad_lengthscale", byLog.SummedLike(c.scale).Div(b.Matrix("Lengthscale")))
}
