package program

// A QRFactor is A = QR, where Q is the product of n Householder reflections I − vvᵀ.
type QRFactor struct {
	R      Triangular
	panels []reflections
}

// reflections are those of one panel of columns, which act on its first row and all below.
type reflections struct {
	rows Span
	v    Value      // one to each column
	t    Triangular // I plus the part of VᵀV below the diagonal
}

// reflect applies the reflections to the variable y, in order: y − VT⁻¹Vᵀy.
func (h reflections) reflect(y Value) {
	rows := y.Rows(h.rows)
	rows.SubtractProduct(h.v, h.t.Solve(h.v.T().Times(rows)))
}

// QR factors the square v in about 4n³/3 operations, without growth. The squares of v's entries
// must not overflow. It checks nothing: where v is singular, R may hold NaN.
func (v Value) QR() QRFactor {
	n, a := v.Height(), v.Clone()
	f := QRFactor{R: Triangular{held: a, upper: true}}
	inBands(n, func(from, to int) {
		h := reflections{rows: Range(from, n)}
		h.v = triangularise(a.Block(h.rows, Range(from, to)))
		h.t = Triangular{held: SymmetricProduct(h.v.T(), h.v).lower, unit: true}
		h.reflect(a.Cols(Range(to, n)))
		f.panels = append(f.panels, h)
	})
	return f
}

// triangularise makes the tall variable upper triangular, and returns the reflections' vectors.
// With x the part of column j from the diagonal down, and α = ±‖x‖ signed like xⱼ,
//
//	v = (x + αeⱼ)/√(α(xⱼ + α)).
func triangularise(panel Value) Value {
	b := panel.b
	vectors, remaining := b.Blank(panel.Dims()), b.Const(1).Repeated(panel.Height(), 1).Clone()
	b.Loop(panel.Width(), func(j Span) {
		x := panel.Cols(j).Mul(remaining).Clone()
		alpha := x.ColumnDots(x).Sqrt().Mul(x.Rows(j).Sign())
		x.Rows(j).Set(x.Rows(j).Add(alpha))
		v := x.Div(alpha.Mul(x.Rows(j)).Sqrt())
		panel.SubtractProduct(v, v.T().Times(panel))
		vectors.Cols(j).Set(v)
		remaining.Rows(j).Set(b.Const(0))
	})
	return vectors
}

// Solve returns A⁻¹y.
func (f QRFactor) Solve(y Value) Value {
	y = y.Clone()
	for _, h := range f.panels {
		h.reflect(y)
	}
	return f.R.Solve(y)
}

// equilibrated is A = diag(rows)·QR·diag(columns). QR's errors are small only beside a whole
// column, so it must not be given rows of very different sizes.
type equilibrated struct {
	qr            QRFactor
	rows, columns Value // powers of two, which round nothing
}

// fullRankQR is FactorOfSum by QR. Its loss is ‖diag(c)·R⁻¹‖ in the Frobenius norm, where
// cⱼ is the length of column j or of its terms.
func (v Value) fullRankQR(terms Value) Factorization {
	columns := v.ColumnScales()
	rows := v.Div(columns).T().ColumnScales().T()
	scaled := func(m Value) Value { return m.Div(columns).Div(rows) }
	qr, sizes := scaled(v).QR(), scaled(v.Abs().Max(terms))
	inverse := qr.R.Inverse()
	loss := sizes.ColumnDots(sizes).Times(inverse.RowDots(inverse)).Sqrt()
	loss.RequireAtMost(1/v.b.PivotFloor(v.Height()), Singular)
	return equilibrated{qr, rows, columns.T()}
}

func (f equilibrated) Solve(y Value) Value { return f.qr.Solve(y.Div(f.rows)).Div(f.columns) }

func (f equilibrated) LogDet() Value {
	return f.qr.R.Diagonal().SumLog().Add(f.rows.SumLog()).Add(f.columns.SumLog())
}

// Each reflection has the determinant −1.
func (f equilibrated) Sign() Value { return f.qr.R.Diagonal().Sign().Neg().PerColumn(Multiply) }
