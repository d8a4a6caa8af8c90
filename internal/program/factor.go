package program

// A Triangular is a triangular matrix of which only the triangle is held.
type Triangular struct {
	held        Value
	upper, unit bool
}

func (t Triangular) stored() (Value, Part) {
	if t.upper || t.unit {
		return t.Full(), Full
	}
	return t.held, ZeroAbove
}

// LowerTriangle views the lower triangle of the square v.
func (v Value) LowerTriangle() Triangular { return Triangular{held: v.AsSymmetric().lower} }

// Order returns n for an n×n matrix.
func (t Triangular) Order() int { return t.held.Height() }

// T views the transpose.
func (t Triangular) T() Triangular { return Triangular{t.held.T(), !t.upper, t.unit} }

// Diagonal views the diagonal as a column.
func (t Triangular) Diagonal() Value {
	if t.unit {
		return t.held.b.Const(1).Repeated(t.Order(), 1)
	}
	return t.held.Diagonal()
}

// Full returns a variable with the zeros written out.
func (t Triangular) Full() Value {
	if t.upper {
		return t.T().Full().T()
	}
	full := t.held.copied(ZeroAbove)
	if t.unit {
		full.Diagonal().Set(t.Diagonal())
	}
	return full
}

// Solve returns T⁻¹y, in n² operations per column.
func (t Triangular) Solve(y Value) Value {
	must(y.Height() == t.Order(), "%d rows for a triangle of %d", y.Height(), t.Order())
	triangle, x := t.held.plain(), y.Clone()
	y.b.emit(Step{Op: Solve, Upper: t.upper, Unit: t.unit, Out: []View{x.view}, In: []View{triangle.view}})
	return x
}

// A CholeskyFactor is A = LLᵀ.
type CholeskyFactor struct {
	L Triangular
	// Loss is κ = maxⱼ aⱼⱼ/lⱼⱼ², the factor by which cancellation amplified rounding errors.
	Loss Value
}

// Cholesky factors s in n³/3 operations. The member fails with NotPositiveDefinite if a
// pivot is no more than rounding error.
func (s Symmetric) Cholesky() CholeskyFactor {
	f := s.TryCholesky()
	f.requirePivots()
	return f
}

// CholeskyOfDifference is Cholesky for a matrix that was itself found by subtraction.
// The column before holds the size of each diagonal entry's terms.
func (s Symmetric) CholeskyOfDifference(before Value) CholeskyFactor {
	f := s.TryCholesky()
	f.Loss = f.Loss.Max(f.L.PivotLoss(before))
	f.requirePivots()
	return f
}

// TryCholesky is Cholesky without the check: a failure shows only in the loss.
func (s Symmetric) TryCholesky() CholeskyFactor {
	b, l := s.lower.b, s.Clone().lower
	if s.Order() == 0 {
		return CholeskyFactor{l.LowerTriangle(), b.Const(1)}
	}
	loss := b.result(1, 1)
	b.emit(Step{Op: Cholesky, Out: []View{l.view, loss.view}})
	return CholeskyFactor{l.LowerTriangle(), loss}
}

// PivotLoss returns maxⱼ diagonalⱼ/tⱼⱼ².
func (t Triangular) PivotLoss(diagonal Value) Value {
	return diagonal.Div(t.Diagonal().Square()).Greatest()
}

// Squares returns the diagonal of TTᵀ.
func (t Triangular) Squares() Value {
	full := t.Full()
	return full.RowDots(full)
}

// Extended returns the factor of [[TTᵀ, B], [Bᵀ, D]]: with W = T⁻¹B, it is
// [[T, 0], [Wᵀ, chol(D − WᵀW)]]. The loss and the check cover only the new pivots.
func (t Triangular) Extended(b Value, d Symmetric) CholeskyFactor {
	w := t.Solve(b)
	corner := d.MinusProduct(w.T(), w).TryCholesky()
	above := b.b.Const(0).Repeated(w.Dims())
	f := CholeskyFactor{
		L:    Blocks(t.held, above, w.T(), corner.L.held).LowerTriangle(),
		Loss: corner.Loss.Max(corner.L.PivotLoss(d.Diagonal())),
	}
	f.requirePivots()
	return f
}

func (f CholeskyFactor) requirePivots() {
	f.Loss.RequireAtMost(1/f.Loss.b.PivotFloor(f.L.Order()), NotPositiveDefinite)
}

// Solve returns A⁻¹y.
func (f CholeskyFactor) Solve(y Value) Value { return f.L.T().Solve(f.L.Solve(y)) }

// LogDet returns log det A.
func (f CholeskyFactor) LogDet() Value { return f.L.Diagonal().SumLog().Scale(2) }

// Sign returns the sign of det A, which is 1.
func (f CholeskyFactor) Sign() Value { return f.L.held.b.Const(1) }

// An LUFactor is PA = LU.
type LUFactor struct {
	L, U          Triangular
	order, parity Value
}

// LU factors the square v with partial pivoting, in 2n³/3 operations. The member fails
// with Singular if a pivot uⱼⱼ is only rounding error beside Σₖ|lⱼₖuₖⱼ|.
func (v Value) LU() LUFactor {
	f := v.tryLU()
	f.requirePivots(v.b.Const(0))
	return f
}

// LUOfSum is LU for a matrix that was itself computed. Each entry of magnitude is
// the sum of the sizes of that entry's terms.
func (v Value) LUOfSum(magnitude Value) LUFactor {
	f := v.tryLU()
	f.requirePivots(f.Permute(magnitude).Diagonal())
	return f
}

// LUPlusProduct is LUOfSum for v + a·b.
func (v Value) LUPlusProduct(a, b Value) LUFactor {
	return v.PlusProduct(a, b).LUOfSum(v.Abs().PlusProduct(a.Abs(), b.Abs()))
}

func (v Value) tryLU() LUFactor {
	lu, order, parity := v.Clone(), v.b.Blank(v.Height(), 1), v.b.Const(1).Clone()
	v.b.emit(Step{Op: LU, Out: []View{lu.view, order.view, parity.view}})
	return LUFactor{Triangular{held: lu, unit: true}, Triangular{held: lu, upper: true}, order, parity}
}

func (f LUFactor) requirePivots(inherited Value) {
	terms := f.L.Full().Abs().RowDots(f.U.T().Full().Abs()).Add(inherited)
	terms.Div(f.U.Diagonal().Abs()).RequireAtMost(1/terms.b.PivotFloor(f.U.Order()), Singular)
}

// Permute returns Py.
func (f LUFactor) Permute(y Value) Value { return y.Gather(f.order) }

// Solve returns A⁻¹y.
func (f LUFactor) Solve(y Value) Value { return f.U.Solve(f.L.Solve(f.Permute(y))) }

// LogDet returns log|det A|.
func (f LUFactor) LogDet() Value { return f.U.Diagonal().SumLog() }

// Sign returns the sign of det A.
func (f LUFactor) Sign() Value { return f.U.Diagonal().Sign().PerColumn(Multiply).Mul(f.parity) }
