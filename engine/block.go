package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// BlockSolve finds X = M⁻¹Y by eliminating A, which is factored only once if it is
// shared. The result is right whenever M is well conditioned, even if A is singular.
// A member whose M is singular fails with [Singular].
func (e *Engine[T]) BlockSolve(ctx context.Context, out *Solution[T], m Partitioned[T], y Batch[T]) error {
	call := run.Begin(e, "block-solve")
	m.describe(call)
	call.Read(rightSide("p+q", y))
	return out.compute(ctx, call, func(run.Choices) []run.Route { return run.Stages(solving(blockCondition, m.factors()...)...) })
}

// BlockInverse finds X = M⁻¹, as [Engine.BlockSolve] would with Y = I. If M is symmetric,
// the inverse is exactly so.
func (e *Engine[T]) BlockInverse(ctx context.Context, out *Solution[T], m Partitioned[T]) error {
	call := run.Begin(e, "block-inverse")
	m.describe(call)
	return out.compute(ctx, call, func(run.Choices) []run.Route {
		var stages []run.Stage
		for _, factor := range m.factors() {
			stages = append(stages, func(b *program.Builder) {
				m, factored := blocksOf(b), factor(b)
				b.Output("x", m.result(factored.Solve(b.Identity(m.a.Height()+m.d.Height()))))
				outputDeterminant(b, factored)
				estimator(blockCondition).output(b)
			})
		}
		return run.Stages(stages...)
	})
}

// factors returns the ways to factor M, from the fastest to the surest.
func (m *Partitioned[T]) factors() []factoring {
	factors := []factoring{eliminateDefinite, eliminateGeneral, factorWhole}
	if !m.C.IsAbsent() {
		return factors[1:]
	}
	return factors
}

// An elimination is M = [[L₁₁, 0], [L₂₁, I]]·[[U₁₁, U₁₂], [0, S]].
type elimination struct {
	a, s         program.Factorization
	lower, upper func(program.Value) program.Value // apply L₁₁⁻¹ and U₁₁⁻¹
	l21, u12     program.Value
}

func (m elimination) Solve(y program.Value) program.Value {
	p := m.u12.Height()
	top := m.lower(y.Rows(program.Range(0, p)))
	bottom := m.s.Solve(y.Rows(program.Range(p, y.Height())).MinusProduct(m.l21, top))
	return m.upper(top.MinusProduct(m.u12, bottom)).Over(bottom)
}

func (m elimination) LogDet() program.Value { return m.a.LogDet().Add(m.s.LogDet()) }

func (m elimination) Sign() program.Value { return m.a.Sign().Mul(m.s.Sign()) }

// eliminateDefinite is a Cholesky factorization of M by blocks, and so needs no guard.
func eliminateDefinite(b *program.Builder) program.Factorization {
	m := blocksOf(b)
	a, d := m.a.AsSymmetric().Cholesky(), m.d.AsSymmetric()
	w := a.L.Solve(m.b)
	return elimination{a: a, s: a.L.Corner(w, d), lower: a.L.Solve, upper: a.L.T().Solve, l21: w.T(), u12: w}
}

// eliminateGeneral pivots only within A and within S, which is unsafe if L₂₁U₁₂, or the
// factor of S, is far larger than M.
func eliminateGeneral(builder *program.Builder) program.Factorization {
	a, b, c, d := blocksOf(builder).written()
	lu := a.LU()
	m := elimination{a: lu, upper: lu.U.Solve, l21: lu.U.T().Solve(c.T()).T()}
	m.lower = func(y program.Value) program.Value { return lu.L.Solve(lu.Permute(y)) }
	m.u12 = m.lower(b)

	largest := a.Abs().Greatest().Max(b.Abs().Greatest()).Max(c.Abs().Greatest()).Max(d.Abs().Greatest())
	growth := rowNorms(m.l21).Mul(rowNorms(m.u12.T().Div(largest)).T())
	growth.RequireAtMost(builder.Tolerable()/16, Inaccurate)

	s := d.MinusProduct(m.l21, m.u12).LUOfSum(growth.MulAdd(largest, d.Abs()))
	s.U.Full().Abs().Greatest().Div(largest).RequireAtMost(builder.GrowthLimit(a.Height()+d.Height()), Inaccurate)
	m.s = s
	return m
}

func rowNorms(m program.Value) program.Value { return m.RowDots(m).Sqrt() }

func factorWhole(b *program.Builder) program.Factorization {
	return program.Blocks(blocksOf(b).written()).Factor()
}

func blockCondition(b *program.Builder) program.Value {
	return condition.OfMatrix(program.Blocks(blocksOf(b).written()))
}
