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

// PivotLoss returns maxⱼ diagonalⱼ/tⱼⱼ².
func (t Triangular) PivotLoss(diagonal Value) Value {
	return diagonal.Div(t.Diagonal().Square()).Greatest()
}

// Squares returns the diagonal of TTᵀ.
func (t Triangular) Squares() Value {
	full := t.Full()
	return full.RowDots(full)
}
