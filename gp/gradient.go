package gp

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/gaps"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Slopes holds the log evidence, and its derivatives in the logarithms of the hyperparameters.
type Slopes[T engine.Float] struct {
	LogEvidence      engine.Batch[T]
	ByLogLengthscale engine.Batch[T] // shaped like the prior's Lengthscale
	ByLogVariance    engine.Batch[T]
	ByLogNoise       engine.Batch[T] // a scalar: all points' noise grows by one factor
	// The next two are a Model's alone, for which ByLogVariance has an entry for each term.
	ByLogPeriod  engine.Batch[T] // shaped like Period
	ByAddedNoise engine.Batch[T] // a scalar, and not in a logarithm: all points' noise grows by one amount
	Status       []engine.Status
	Redone       int // how many members needed more than the fast method
}

// Close releases whatever lives on a device.
func (s *Slopes[T]) Close() error { return run.Close(s.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (s Slopes[T]) Clone() Slopes[T] {
	run.Detach(&s.Status, s.outputs(nil))
	return s
}

func (s *Slopes[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("log_evidence", &s.LogEvidence), run.Out("lengthscale", &s.ByLogLengthscale),
		run.Out("variance", &s.ByLogVariance), run.Out("noise", &s.ByLogNoise), run.Out("period", &s.ByLogPeriod), run.Out("added_noise", &s.ByAddedNoise))
}

func (s *Slopes[T]) compute(ctx context.Context, call *run.Call[T], routes gaps.Routes) error {
	if s != nil {
		call.Outputs, call.Status, call.Redone = s.outputs(call.Outputs), &s.Status, &s.Redone
	}
	return gaps.Run(ctx, call, routes)
}

// Gradient finds the evidence of exact regression and its analytic gradient, in about
// n³ + n²d operations. The prior must have no inducing points.
func Gradient[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Slopes[T], prior Prior[T], data Data[T]) error {
	call := run.Begin(e, "gp-gradient")
	prior.describeExact(call, &data)
	return out.compute(ctx, call, func(run.Choices) []gaps.Route { return gaps.Methods(prior.form().gradient) })
}

func (p *Prior[T]) describeExact(call *run.Call[T], data *Data[T]) {
	if !p.Inducing.IsAbsent() {
		call.Refuse("the gradient is that of exact regression, so Inducing must be absent")
	}
	data.describe(call)
	p.describe(call)
}

// evidenceWeights returns α and −G, whose row and column for a gap are zero but for the diagonal.
func (f conditioned) evidenceWeights() (alpha program.Value, minusG program.Symmetric) {
	alpha = f.l.T().Solve(f.weights.Mean)
	return alpha, program.CholeskyFactor{L: f.l}.Inverse().MinusProduct(alpha, alpha.T())
}

// gradient uses ∂ log evidence = ½ tr(G·∂K_y), with G = ααᵀ − K_y⁻¹ and α = K_y⁻¹y. Since the
// variance and the noise together scale all of K_y, their slopes add up to ½(yᵀα − n).
func (f form) gradient(b *program.Builder, kind gaps.Kind) {
	p := f.readProcess(b)
	r := p.read(b.Matrix("Noise"), kind.Mask(b.Matrix("Y")))
	r.x = r.mask.Keep(r.x)
	post := p.exact(r)
	post.outputCondition()
	w := post.weights.Mean
	_, minusG := post.evidenceWeights()

	byNoise := minusG.Diagonal().ColumnDots(r.mask.Keep(r.noise)).Scale(-0.5)
	b.Output("log_evidence", post.logEvidence)
	b.Output("noise", byNoise)
	b.Output("variance", w.ColumnDots(w).Sub(post.count).Scale(0.5).Sub(byNoise))

	// ∂K_y is symmetric with a zero diagonal, so half the trace is a sum over one triangle.
	c := p.factors[0][0]
	squares := r.x.SelfDistances(c.scale).Lower()
	b.Output("lengthscale", c.lengthscaleSlopes(r.x, squares, triangle(minusG.Map(program.Mul, c.slope(squares)).Lower())))
}

// lengthscaleSlopes returns −Σᵢⱼ weightsᵢⱼ·sₖ² for each lengthscale, where sₖ² is its part of the squared distances of the inputs.
func (c correlation) lengthscaleSlopes(inputs, squares, weights program.Value) program.Value {
	b, n := inputs.Builder(), c.scale.Height()
	if n == 1 {
		return weights.RowDots(triangle(squares)).Sum().Neg()
	}
	slopes := b.Blank(n, 1)
	b.Loop(n, func(k program.Span) {
		input := inputs.Cols(k)
		slopes.Rows(k).Set(weights.RowDots(input.Distances(input, c.scale.Rows(k))).Sum().Neg())
	})
	if c.isPeriodic() { // a cosine and a sine share each lengthscale
		return slopes.Rows(program.Range(0, n/2)).Add(slopes.Rows(program.Range(n/2, n)))
	}
	return slopes
}
