package engine

import (
	"context"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Complement finds D − CA⁻¹B, the Schur complement of A. Only A has to be invertible;
// a member whose A is not fails with [Singular]. If M is symmetric, the result is
// exactly so.
func (e *Engine[T]) Complement(ctx context.Context, out *Result[T], m Partitioned[T]) error {
	return out.compute(ctx, e, complementCall("complement", m, blocksOf))
}

// ComplementOfD finds A − BD⁻¹C, as [Engine.Complement] does for the other block.
func (e *Engine[T]) ComplementOfD(ctx context.Context, out *Result[T], m Partitioned[T]) error {
	swapped := func(b *program.Builder) blocks { return blocksOf(b).swapped() }
	return out.compute(ctx, e, complementCall("complement-of-d", m, swapped))
}

func complementCall[T Float](name string, m Partitioned[T], read func(*program.Builder) blocks) run.Call[T] {
	stages := []run.Stage{
		func(b *program.Builder) { b.Output("x", definiteComplement(read(b))) },
		func(b *program.Builder) { b.Output("x", generalComplement(read(b))) },
	}
	if !m.C.IsAbsent() {
		stages = stages[1:]
	}
	return run.Call[T]{Name: name, Inputs: m.inputs(), Routes: run.Stages(stages...)}
}

// definiteComplement is D − WᵀW, with A = LLᵀ and W = L⁻¹B.
func definiteComplement(m blocks) program.Symmetric {
	w := m.a.AsSymmetric().Cholesky().L.Solve(m.b)
	return m.d.AsSymmetric().MinusProduct(w.T(), w)
}

func generalComplement(m blocks) program.Matrix {
	a, b, c, d := m.written()
	return m.result(d.MinusProduct(c, a.LU().Solve(b)))
}
