package conformance

import (
	"math/rand/v2"

	"github.com/schur/schur/internal/program"
)

// matrixCases are the products, factorizations and solves.
var matrixCases = []stepCase{
	{"product", products},
	{"product-lower", lowerProducts},
	{"product-extreme", extremeProducts},
	{"distance", distances},
	{"cholesky", factorDefinite},
	{"cholesky-failing", factorIndefinite},
	{"solve", substitutions},
	{"solve-extreme", extremeSubstitutions},
	{"lu", factorPivoted},
}

// axes returns the main axis and two others, in any order.
func (s *testProgram) axes() (m, k, n int) {
	lengths := []int{s.n, s.size(s.n), 0}
	lengths[2] = s.size(max(lengths[0], lengths[1]) * 2)
	s.Shuffle(3, func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	return lengths[0], lengths[1], lengths[2]
}

func products(s *testProgram) body {
	m, k, n := s.axes()
	s.structured(m, k, signed)
	s.structured(k, n, signed)
	s.matrix(k, 1, signed)
	s.matrix(m, n, signed)
	return func(in []program.Value) {
		a, b, c, d := in[0], in[1], in[2], in[3]
		if s.coin() {
			s.output("Product a·b", a.Times(b))
			s.within("Product d + a·diag(c)·b", m, n, func(part program.Value) { part.Set(d); part.AddProduct(a, b, c) })
			s.output("Product d − a·b", d.MinusProduct(a, b))
		} else {
			s.output("Product a·diag(c)·b", a.Times(b, c))
			s.output("Product d + a·b", d.PlusProduct(a, b))
			s.within("Product d − a·b", m, n, func(part program.Value) { part.Set(d); part.SubtractProduct(a, b) })
		}
	}
}

func lowerProducts(s *testProgram) body {
	n, k := s.n, s.size(s.n)
	if s.IntN(3) == 0 {
		n, k = k, n
	}
	s.structured(n, k, signed)
	s.structured(k, n, signed)
	s.matrix(k, 1, signed)
	s.triangle(n, signed)
	return func(in []program.Value) {
		a, b, c, d := in[0], in[1], in[2], in[3].AsSymmetric()
		if s.coin() {
			b = a.T()
		}
		if s.coin() {
			s.square("Lower Product a·b", n, program.SymmetricProduct(a, b))
			sum := d.Clone()
			sum.AddProduct(a, b, c)
			s.square("Lower Product d + a·diag(c)·b", n, sum)
		} else {
			s.square("Lower Product a·diag(c)·b", n, program.SymmetricProduct(a, b, c))
			s.square("Lower Product d − a·b", n, d.MinusProduct(a, b))
		}
	}
}

// extremeProducts finds a kernel that skips zeros, or whose padding lets a NaN spread.
func extremeProducts(s *testProgram) body {
	s.unlooped()
	m, k, n := s.axes()
	sparse := oneOf(0, 0, 1, -2)
	s.structured(m, k, sparse.spoilt(notFinite...))
	s.structured(k, n, sparse.spoilt(notFinite...))
	s.matrix(k, 1, sparse)
	return func(in []program.Value) {
		s.unchecked("Product a·b", in[0].Times(in[1]))
		s.unchecked("Product a·diag(c)·b", in[0].Times(in[1], in[2]))
	}
}

// longSums finds a float32 product that adds all its terms to one accumulator.
var longSums = stepCase{"product-long", func(s *testProgram) body {
	s.structured(s.n, 2, positive)
	s.structured(s.n, 1, positive)
	return func(in []program.Value) {
		a, b := in[0], in[1]
		s.square("Lower Product aᵀ·diag(b)·a", 2, program.SymmetricProduct(a.T(), a, b))
		s.output("Product aᵀ·b", a.T().Times(b))
		s.output("Dot a b", a.ColumnDots(b))
		s.output("SumLog b", b.SumLog())
	}
}}

// distances sits far from the origin, where scaling before subtracting loses digits.
func distances(s *testProgram) body {
	m, k, n := s.axes()
	s.structured(m, k, uniform(1000, 1002))
	s.structured(n, k, uniform(1000, 1002))
	s.matrix(k, 1, positive)
	return func(in []program.Value) {
		s.output("Distance a b c", in[0].Distances(in[1], in[2]))
		s.square("Lower Distance a a c", m, in[0].SelfDistances(in[2]))
	}
}

func factorDefinite(s *testProgram) body {
	s.triangle(s.n, dominant)
	s.matrix(s.n, s.size(s.n*16), signed)
	return func(in []program.Value) {
		f := in[0].AsSymmetric().TryCholesky()
		if s.IntN(3) > 0 {
			s.square("Cholesky of a", s.n, f.L)
		}
		s.output("Cholesky loss", f.Loss)
		s.output("log det a", f.LogDet())
		if s.IntN(3) > 0 {
			s.output("a⁻¹b", f.Solve(in[1]))
		}
	}
}

// factorIndefinite spoils one entry of some members, most often on the diagonal.
func factorIndefinite(s *testProgram) body {
	s.triangle(s.n, func(r *rand.Rand, n, _ int) matrix {
		m, i := dominant(r, n, n), r.IntN(n)
		switch r.IntN(6) {
		case 0:
			m.set(i, i, []float64{nan, inf, -inf, 0, -1}[r.IntN(5)])
		case 1:
			m.set(i, r.IntN(i+1), []float64{nan, inf, -inf, -9}[r.IntN(4)])
		}
		return m
	})
	return func(in []program.Value) { s.output("log det a", in[0].AsSymmetric().Cholesky().LogDet()) }
}

func substitutions(s *testProgram) body {
	n, k := s.n, s.size(s.n)
	if s.IntN(4) == 0 {
		n, k = k, n
	}
	s.triangle(n, dominant)
	s.matrix(n, k, signed)
	return func(in []program.Value) {
		a := in[0].LowerTriangle()
		s.output("Solve a⁻¹b", a.Solve(in[1]))
		s.output("Solve a⁻ᵀb", a.T().Solve(in[1]))
	}
}

// extremeSubstitutions requires a NaN to spread just as far as substitution takes it, past zeros too.
func extremeSubstitutions(s *testProgram) body {
	s.unlooped()
	s.triangle(s.n, source(dominant).spoilt(nan))
	s.matrix(s.n, s.size(s.n*16), oneOf(0, 0, 1).spoilt(nan))
	return func(in []program.Value) {
		a := in[0].LowerTriangle()
		s.unchecked("Solve a⁻¹b", a.Solve(in[1]))
		s.unchecked("Solve a⁻ᵀb", a.T().Solve(in[1]))
	}
}

func factorPivoted(s *testProgram) body {
	s.structured(s.n, s.n, func(r *rand.Rand, n, _ int) matrix {
		m, j := source(shuffled)(r, n, n), r.IntN(n)
		if kind := r.IntN(12); kind == 0 && n < 100 {
			for i := range n {
				m.set(i, j, 0)
			}
		} else if kind == 1 && n < 100 {
			m.set(r.IntN(n), j, nan)
		}
		return m
	})
	s.matrix(s.n, s.size(s.n*16), signed)
	return func(in []program.Value) {
		f, b := in[0].LU(), in[1]
		s.output("LU's permutation of b", f.Permute(b))
		s.square("LU's L", s.n, f.L)
		s.square("LU's U", s.n, f.U)
		s.output("LU's sign", f.Sign())
		s.output("Solve L⁻¹b, Unit", f.L.Solve(b))
		s.output("Solve L⁻ᵀb, Unit", f.L.T().Solve(b))
		s.output("Solve U⁻¹b", f.U.Solve(b))
		s.output("Solve U⁻ᵀb", f.U.T().Solve(b))
	}
}
