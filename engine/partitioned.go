package engine

import (
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Partitioned is the matrix M = [[A, B], [C, D]], with A p×p and D q×q. If C is absent,
// M is symmetric: C = Bᵀ, and only the lower triangles of A and D are read. Nothing
// needs to be definite.
type Partitioned[T Float] struct{ A, B, C, D Batch[T] }

func (m *Partitioned[T]) describe(call *run.Call[T]) {
	diagonal := run.Required
	if m.C.IsAbsent() {
		diagonal = run.Symmetric
	}
	call.Read(
		run.In("A", "p,p", diagonal, m.A), run.In("D", "q,q", diagonal, m.D),
		run.In("B", "p,q", run.Required, m.B), run.In("C", "q,p", run.Optional, m.C),
	)
}

// blocks is a Partitioned matrix within a program.
type blocks struct {
	a, b, c, d program.Value // if symmetric, a and d hold only their lower triangles
	symmetric  bool
}

func blocksOf(b *program.Builder) blocks {
	if b.Has("C") {
		return blocks{a: b.Matrix("A"), b: b.Matrix("B"), c: b.Matrix("C"), d: b.Matrix("D")}
	}
	return blocks{b.Symmetric("A").Lower(), b.Matrix("B"), b.Matrix("B").T(), b.Symmetric("D").Lower(), true}
}

// swapped returns [[D, C], [B, A]].
func (m blocks) swapped() blocks { return blocks{m.d, m.c, m.b, m.a, m.symmetric} }

// written returns the four blocks with every entry filled in.
func (m blocks) written() (a, b, c, d program.Value) {
	if !m.symmetric {
		return m.a, m.b, m.c, m.d
	}
	return m.a.AsSymmetric().Full(), m.b, m.c, m.d.AsSymmetric().Full()
}

// result returns v, made exactly symmetric if M is.
func (m blocks) result(v program.Value) program.Matrix {
	if m.symmetric {
		return v.AsSymmetric()
	}
	return v
}
