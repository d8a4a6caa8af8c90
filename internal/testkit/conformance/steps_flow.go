package conformance

import (
	"fmt"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/reference"
)

// flowCases are about the order of steps: checks, loops and carried variables.
var flowCases = []stepCase{
	{"check", checks},
	{"carried", carried},
	{"panels", panels},
	{"diagonal-walk", diagonalWalk},
	{"improvised", improvised},
	{"changed-factor", changedFactor},
}

// improvised is a random program on whole numbers.
func improvised(s *testProgram) body {
	s.unlooped()
	s.exact = true
	for range 3 {
		s.matrix(1+s.IntN(9), 1+s.IntN(9), oneOf(-4, -3, -2, -1, 0, 1, 2, 3, 4))
	}
	return func(in []program.Value) {
		for i, v := range reference.Improvise(s.Rand, in) {
			s.output(fmt.Sprint("value ", i), v)
		}
	}
}

// checks requires a member to keep its first failure. Only a may be shared, since shared steps run first.
func checks(s *testProgram) body {
	s.matrix(s.n, 1, oneOf(0, 1).spoilt(nan, inf, -inf, 1, 1+s.element.Epsilon()))
	return func(in []program.Value) {
		a := in[0]
		a.Rows(program.Range(0, (s.n+1)/2)).RequireAtMost(1, program.Singular)
		a.RequireAtMost(2, program.NotPositiveDefinite)
		s.output("a", a)
		a.RequireAtMost(1, program.Inaccurate)
	}
}

// carried changes one variable by a alone, and another by b and the first, in three nested loops.
func carried(s *testProgram) body {
	s.unlooped()
	n, cols := s.n, s.size(s.n*64)
	s.matrix(2*n, cols, signed)
	s.matrix(n, 3*cols, signed)
	return func(in []program.Value) {
		b := s.builder
		first, second := b.Zeros(n, cols), b.Zeros(n, cols)
		trace := s.result("the second variable at each turn", 2*n, 3*cols)
		b.Loop(2, func(i program.Span) {
			b.Loop(3, func(j program.Span) {
				b.Loop(2, func(program.Span) {
					second.Set(first.MulAdd(in[1].Cols(j.Blocks(cols)), second))
					first.Set(first.Scale(0.5).Add(in[0].Rows(i.Blocks(n))))
				})
				trace.Block(i.Blocks(n), j.Blocks(cols)).Set(second.Sub(first))
			})
			first.Set(first.Neg())
		})
		s.output("the first variable at the end", first)
	}
}

// panels streams a tall matrix through sums and through a variable, with a short last panel.
func panels(s *testProgram) body {
	s.unlooped()
	m, size := s.size(s.n*8), 1+s.IntN(s.n)
	n := s.n*2 + s.IntN(3)
	s.structured(n, m, signed)
	s.matrix(n, 1, positive)
	s.matrix(m, 1, signed)
	return func(in []program.Value) {
		a, b, c := in[0], in[1], in[2]
		gram, residual := s.builder.Zeros(m, m).AsSymmetric(), b.Clone()
		s.builder.Panels(n, size, func(rows program.Span) {
			gram.AddProduct(a.Rows(rows).T(), a.Rows(rows), b.Rows(rows))
			residual.Rows(rows).SubtractProduct(a.Rows(rows), c)
		})
		s.square("aᵀ·diag(b)·a by panels", m, gram)
		s.output("b − a·c by panels", residual)
	}
}

// diagonalWalk reads and writes rows, columns and single entries that move along the diagonal.
func diagonalWalk(s *testProgram) body {
	s.unlooped()
	s.structured(s.n, s.n, positive)
	s.matrix(s.n, 1, signed)
	return func(in []program.Value) {
		m, sums := in[0].Clone(), s.builder.Blank(s.n, 1)
		s.builder.Loop(s.n, func(j program.Span) {
			m.Rows(j).Set(m.Rows(j).Div(in[0].Block(j, j)))
			sums.Rows(j).Set(m.Cols(j).ColumnDots(in[1]))
			m.Block(j, j).Set(in[0].Diagonal().Rows(j).Neg())
		})
		s.output("a with its rows scaled in turn", m)
		s.output("its columns times b, as they stood", sums)
	}
}

// changedFactor finds a backend that solves with what it remembers of a factor, such as the
// reciprocals of its diagonal, after a step has changed it: an earlier step, or a later one in a loop.
func changedFactor(s *testProgram) body {
	const turns = 2
	s.unlooped()
	s.triangle(s.n, dominant)
	s.matrix(s.n, 1, signed)
	return func(in []program.Value) {
		double := func(l program.Triangular) { l.Diagonal().Set(l.Diagonal().Scale(2)) }
		l := in[0].AsSymmetric().TryCholesky().L
		double(l)
		s.output("L⁻¹b, with L's diagonal doubled", l.Solve(in[1]))

		l, solutions := in[0].AsSymmetric().TryCholesky().L, s.result("L⁻¹b, before each doubling", s.n, turns)
		s.builder.Loop(turns, func(turn program.Span) {
			solutions.Cols(turn).Set(l.Solve(in[1]))
			double(l)
		})
	}
}
