package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/pieces/extreme"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Pair is two jointly normal numbers A and B for each member. A member with a negative
// variance or an impossible covariance fails with [engine.NotPositiveDefinite].
type Pair[T engine.Float] struct {
	MeanA, MeanB engine.Batch[T]
	VarA, VarB   engine.Batch[T]
	CovAB        engine.Batch[T] // zero if absent
}

func (p *Pair[T]) describe(call *run.Call[T]) {
	call.Read(run.In("MeanA", "", run.Required, p.MeanA), run.In("MeanB", "", run.Required, p.MeanB),
		run.In("VarA", "", run.Required, p.VarA), run.In("VarB", "", run.Required, p.VarB),
		run.In("CovAB", "", run.Optional, p.CovAB))
}

func readPair(b *program.Builder) extreme.Pair {
	p := extreme.Pair{
		MeanA: b.Matrix("MeanA"), MeanB: b.Matrix("MeanB"), VarA: b.Matrix("VarA"), VarB: b.Matrix("VarB"), Cov: b.Const(0),
	}
	if b.Has("CovAB") {
		p.Cov = b.Matrix("CovAB")
	}
	p.RequirePossible()
	p.Lead().Add(p.VarA).Add(p.VarB).RequireFinite()
	return p
}

// A Maximum holds the moments of the greatest of some normal numbers.
type Maximum[T engine.Float] struct {
	Mean, Variance engine.Batch[T]
	ProbA          engine.Batch[T] // P(A > B), which is ½ at a certain tie; absent after [MaxOfAll]
	Status         []engine.Status
}

// Close releases whatever lives on a device.
func (m *Maximum[T]) Close() error { return run.Close(m.outputs(nil)) }

// Clone returns a copy with memory of its own.
func (m Maximum[T]) Clone() Maximum[T] {
	run.Detach(&m.Status, m.outputs(nil))
	return m
}

func (m *Maximum[T]) outputs(list []run.Output[T]) []run.Output[T] {
	return append(list, run.Out("mean", &m.Mean), run.Out("variance", &m.Variance), run.Out("p_a", &m.ProbA))
}

func (m *Maximum[T]) compute(ctx context.Context, call *run.Call[T], routes run.Routes) error {
	if m != nil {
		call.Outputs, call.Status = m.outputs(call.Outputs), &m.Status
	}
	return call.Run(ctx, routes)
}

// Max finds the exact mean and variance of max(A, B) (Clark, 1961). With s² the variance of
// A − B and α = (μ_A − μ_B)/s, the mean is μ_AΦ(α) + μ_BΦ(−α) + sφ(α): the expected utility of
// the better of two options.
func Max[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Maximum[T], p Pair[T]) error {
	call := run.Begin(e, "emax")
	p.describe(call)
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			mean, variance, chanceA := readPair(b).Max()
			b.Output("mean", mean)
			b.Output("variance", variance)
			b.Output("p_a", chanceA)
		})
	})
}

// MaxOfAll approximates the mean and variance of the greatest entry of x, in O(n²) operations,
// by Clark's repetition: the maximum so far is taken to be normal, and paired with the next
// entry. It is exact up to n = 2. Beyond that it depends a little on the entries' order.
func MaxOfAll[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Maximum[T], x Normal[T]) error {
	call := run.Begin(e, "emax-of-all")
	x.describe(call, covariance)
	if n, _ := x.Mean.Dims(); n == 0 {
		call.Refuse("Mean is empty, and so has no greatest entry")
	}
	return out.compute(ctx, call, func(c run.Choices) []run.Route { return run.Stages(func(b *program.Builder) { maxOfAll(b, c) }) })
}

func maxOfAll(b *program.Builder, c run.Choices) {
	x, first := readMoments(b), program.At(0)
	cov, variances := x.cov.Full(), x.cov.Diagonal()
	extreme.Pair{VarA: variances, VarB: variances.T(), Cov: cov}.RequirePossible()
	checkCovariances(c, x.cov)
	mean, variance, withEach := x.mean.Rows(first).Clone(), variances.Rows(first).Clone(), cov.Cols(first).Clone()
	b.Loop(cov.Height()-1, func(i program.Span) {
		next := i.Shifted(1)
		pair := extreme.Pair{MeanA: mean, MeanB: x.mean.Rows(next), VarA: variance, VarB: variances.Rows(next), Cov: withEach.Rows(next)}
		nextMean, nextVariance, stays := pair.Max()
		withEach.Set(withEach.MulAdd(stays, cov.Cols(next).Mul(b.Const(1).Sub(stays))))
		mean.Set(nextMean)
		variance.Set(nextVariance)
	})
	b.Output("mean", mean)
	b.Output("variance", variance)
}

// MaxDensity finds the density of max(A, B) at each entry of the vector at. A member with a
// zero variance has none, and fails with [engine.NotPositiveDefinite].
func MaxDensity[T engine.Float](ctx context.Context, e *engine.Engine[T], out *engine.Result[T], p Pair[T], at engine.Batch[T]) error {
	call := run.Begin(e, "max-density")
	p.describe(call)
	call.Read(run.In("at", "t", run.Required, at))
	return run.Single(ctx, out, call, func(run.Choices) []run.Route {
		return run.Stages(func(b *program.Builder) {
			p, at := readPair(b), b.Matrix("at")
			p.VarA.Min(p.VarB).RequirePositive(engine.NotPositiveDefinite)
			at.RequireFinite()
			b.Output("x", p.Density(at))
		})
	})
}
