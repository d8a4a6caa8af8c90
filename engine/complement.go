package engine

import (
	"context"

	"github.com/schur/schur/internal/pieces/condition"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Complement finds D − CA⁻¹B, the Schur complement of A. Only A has to be invertible;
// a member whose A is not fails with [Singular]. If M is symmetric, the result is
// exactly so.
func (e *Engine[T]) Complement(ctx context.Context, out *Result[T], m Partitioned[T]) error {
	return e.complement(ctx, out, "complement", &m, blocksOf)
}

// ComplementOfD finds A − BD⁻¹C, as [Engine.Complement] does for the other block.
func (e *Engine[T]) ComplementOfD(ctx context.Context, out *Result[T], m Partitioned[T]) error {
	swapped := func(b *program.Builder) blocks { return blocksOf(b).swapped() }
	return e.complement(ctx, out, "complement-of-d", &m, swapped)
}

func (e *Engine[T]) complement(ctx context.Context, out *Result[T], name string, m *Partitioned[T], read func(*program.Builder) blocks) error {
	stage := func(eliminate func(blocks) program.Matrix) run.Stage {
		return func(b *program.Builder) {
			b.Output("x", eliminate(read(b)))
			condition.Output(b, func() program.Value {
				a, _, _, _ := read(b).written()
				return condition.OfMatrix(a)
			})
		}
	}
	call := run.Begin(e, name)
	m.describe(call)
	return run.Single(ctx, out, call, func(run.Choices) []run.Route {
		if m.C.IsAbsent() {
			return run.Stages(stage(definiteComplement), stage(generalComplement))
		}
		return run.Stages(stage(generalComplement))
	})
}

// definiteComplement is D − WᵀW, with A = LLᵀ and W = L⁻¹B.
func definiteComplement(m blocks) program.Matrix {
	w := m.a.AsSymmetric().Cholesky().L.Solve(m.b)
	return m.d.AsSymmetric().MinusProduct(w.T(), w)
}

func generalComplement(m blocks) program.Matrix {
	a, b, c, d := m.written()
	return m.result(d.MinusProduct(c, a.Factor().Solve(b)))
}
