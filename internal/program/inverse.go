package program

// inBands runs body on up to eight spans that cover 0, …, n − 1: enough to skip
// most of a triangle's zeros, and few enough to keep the steps large.
func inBands(n int, body func(from, to int)) {
	width := max(8, (n+63)/64*8)
	for from := 0; from < n; from += width {
		body(from, min(n, from+width))
	}
}

// Inverse returns T⁻¹ with its zeros written out, in little more than n³/3 operations.
func (t Triangular) Inverse() Value {
	if t.upper {
		return t.T().Inverse().T()
	}
	n := t.Order()
	inverse := t.held.b.Zeros(n, n)
	inBands(n, func(from, to int) { inverse.Block(Range(from, n), Range(from, to)).Set(t.inverseColumns(from, to)) })
	return inverse
}

// inverseColumns returns the columns from, …, to − 1 of a lower triangle's inverse, without
// the zeros above row from.
func (t Triangular) inverseColumns(from, to int) Value {
	rest := Range(from, t.Order())
	identity := t.held.b.Zeros(rest.Len(), to-from)
	identity.Diagonal().Set(t.held.b.Const(1))
	return Triangular{held: t.held.Block(rest, rest), unit: t.unit}.Solve(identity)
}

// InverseDiagonal returns the diagonal of A⁻¹ as a column, in little more than n³/3 operations.
func (f CholeskyFactor) InverseDiagonal() Value {
	diagonal := f.L.held.b.Blank(f.L.Order(), 1)
	inBands(f.L.Order(), func(from, to int) {
		columns := f.L.inverseColumns(from, to)
		diagonal.Rows(Range(from, to)).Set(columns.ColumnDots(columns).T())
	})
	return diagonal
}

// Inverse returns A⁻¹ = L⁻ᵀL⁻¹, in little more than 2n³/3 operations.
func (f CholeskyFactor) Inverse() Symmetric {
	root := f.L.Inverse()
	inverse := root.b.Zeros(root.Dims())
	inBands(f.L.Order(), func(from, to int) {
		reached := Range(0, to)
		rows := root.Block(Range(from, to), reached)
		inverse.Block(reached, reached).AsSymmetric().AddProduct(rows.T(), rows)
	})
	return inverse.AsSymmetric()
}
