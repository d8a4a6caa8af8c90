package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/extreme"
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// An Improvement holds E max(X − best, 0).
type Improvement[T engine.Float] struct {
	EI     engine.Batch[T]
	LogEI  engine.Batch[T] // finite where EI underflows; −∞ only if improvement is impossible
	Status []engine.Status
}

// Close releases whatever lives on a device.
func (i *Improvement[T]) Close() error { return run.Close(i.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (i Improvement[T]) Clone() Improvement[T] {
	run.Detach(&i.Status, i.outputs(nil))
	return i
}

func (i *Improvement[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("ei", &i.EI), run.Out("log_ei", &i.LogEI))
}

func (i *Improvement[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if i != nil {
		call.Outputs, call.Status = i.outputs(call.Outputs), &i.Status
	}
	return call.Run(ctx, routes)
}

// ExpectedImprovement finds how far X ~ N(mean, variance) is expected to exceed best. The mean
// and the variance are scalars, or vectors of candidates. A member with a negative variance
// fails with [engine.NotPositiveDefinite].
func ExpectedImprovement[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Improvement[T], mean, variance, best engine.Batch[T]) error {
	call := run.Begin(e, "ei")
	call.Read(run.In("mean", "t", run.Required, mean), run.In("variance", "t", run.Repeats, variance), run.In("best", "", run.Required, best))
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			posterior.RequireVariances(b.Matrix("variance"))
			ei, logEI := extreme.Improvement(b.Matrix("mean").Sub(b.Matrix("best")), b.Matrix("variance"))
			b.Output("ei", ei)
			b.OutputUnchecked("log_ei", logEI)
		})
	})
}

// Knowledge holds how much looking is expected to raise the greater of two means.
type Knowledge[T engine.Float] struct {
	OfA, OfB engine.Batch[T] // by one noisy reading of that option
	OfBoth   engine.Batch[T] // by learning both exactly: E max(A, B) − max(μ_A, μ_B)
	Status   []engine.Status
}

// Close releases whatever lives on a device.
func (k *Knowledge[T]) Close() error { return run.Close(k.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (k Knowledge[T]) Clone() Knowledge[T] {
	run.Detach(&k.Status, k.outputs(nil))
	return k
}

func (k *Knowledge[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("of_a", &k.OfA), run.Out("of_b", &k.OfB), run.Out("of_both", &k.OfBoth))
}

func (k *Knowledge[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if k != nil {
		call.Outputs, call.Status = k.outputs(call.Outputs), &k.Status
	}
	return call.Run(ctx, routes)
}

// KnowledgeGradient finds the two-point knowledge gradient: what a reading with the given
// noise variance is worth to someone who will then take the option with the greater mean.
func KnowledgeGradient[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Knowledge[T], p Pair[T], noise engine.Batch[T]) error {
	call := run.Begin(e, "knowledge-gradient")
	p.describe(call)
	call.Read(run.In("noise", "", run.Required, noise))
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			p, noise := readPair(b), b.Matrix("noise")
			posterior.RequireVariances(noise)
			noise.RequireFinite()
			b.Output("of_a", p.KnowledgeOfA(noise))
			b.Output("of_b", p.Swapped().KnowledgeOfA(noise))
			b.Output("of_both", extreme.Bonus(p.Lead(), p.Deviation()))
		})
	})
}
