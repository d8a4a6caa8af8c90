package gaussian

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/extreme"
	"github.com/schur/schur/internal/operand"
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

func (p Pair[T]) inputs(others ...run.Input[T]) []run.Input[T] {
	return append([]run.Input[T]{
		operand.In("mean_a", "", run.Required, p.MeanA), operand.In("mean_b", "", run.Required, p.MeanB),
		operand.In("var_a", "", run.Required, p.VarA), operand.In("var_b", "", run.Required, p.VarB),
		operand.In("cov_ab", "", run.Optional, p.CovAB),
	}, others...)
}

func readPair(b *program.Builder) extreme.Pair {
	p := extreme.Pair{
		MeanA: b.Matrix("mean_a"), MeanB: b.Matrix("mean_b"), VarA: b.Matrix("var_a"), VarB: b.Matrix("var_b"), Cov: b.Const(0),
	}
	if b.Has("cov_ab") {
		p.Cov = b.Matrix("cov_ab")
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
func (m *Maximum[T]) Close() error { return operand.Close(m.outputs()) }

func (m *Maximum[T]) outputs() []run.Output[T] {
	return []run.Output[T]{operand.Out("mean", &m.Mean), operand.Out("variance", &m.Variance), operand.Out("p_a", &m.ProbA)}
}

func (m *Maximum[T]) compute(ctx context.Context, e *engine.Engine[T], name string, inputs []run.Input[T], stage run.Stage) error {
	if m == nil {
		return operand.ErrNoResult
	}
	return operand.Runner(e).Run(ctx, &run.Call[T]{Name: name, Inputs: inputs, Outputs: m.outputs(), Status: &m.Status, Routes: run.Stages(stage)})
}

// Max finds the exact mean and variance of max(A, B) (Clark, 1961). With s² the variance of
// A − B and α = (μ_A − μ_B)/s, the mean is μ_AΦ(α) + μ_BΦ(−α) + sφ(α): the expected utility of
// the better of two options.
func Max[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Maximum[T], p Pair[T]) error {
	return out.compute(ctx, e, "emax", p.inputs(), func(b *program.Builder) {
		mean, variance, chanceA := readPair(b).Max()
		b.Output("mean", mean)
		b.Output("variance", variance)
		b.Output("p_a", chanceA)
	})
}

// MaxOfAll approximates the mean and variance of the greatest entry of x, in O(n²) operations,
// by Clark's repetition: the maximum so far is taken to be normal, and paired with the next
// entry. It is exact up to n = 2. Beyond that it depends a little on the entries' order.
func MaxOfAll[T engine.Float](ctx context.Context, e *engine.Engine[T], out *Maximum[T], x Normal[T]) error {
	inputs, _, err := x.split(nil)
	if err != nil {
		return err
	}
	if n, _ := x.Mean.Dims(); n == 0 {
		return run.BadOperand("mean is empty, and so has no greatest entry")
	}
	return out.compute(ctx, e, "emax-of-all", inputs, maxOfAll)
}

func maxOfAll(b *program.Builder) {
	x, first := readMoments(b), program.At(0)
	cov, variances := x.cov.Full(), x.cov.Diagonal()
	extreme.Pair{VarA: variances, VarB: variances.T(), Cov: cov}.RequirePossible()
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
	return operand.Single(ctx, e, out, run.Call[T]{
		Name: "max-density", Inputs: p.inputs(operand.In("at", "t", run.Required, at)),
		Routes: run.Stages(func(b *program.Builder) {
			p, at := readPair(b), b.Matrix("at")
			p.VarA.Min(p.VarB).RequirePositive(engine.NotPositiveDefinite)
			at.RequireFinite()
			b.Output("x", p.Density(at))
		}),
	})
}
