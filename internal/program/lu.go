package program

import "math"

// Factor factors any square v: by LU with partial pivoting in 2n³/3 operations or, for a member
// whose pivots grow, by Householder QR. The member fails with Singular if v is so to working accuracy.
func (v Value) Factor() Factorization { return v.FactorOfSum(v.b.Const(0)) }

// FactorOfSum is Factor for a matrix that was itself computed. Each entry of terms is the sum
// of the sizes of that entry's terms.
func (v Value) FactorOfSum(terms Value) Factorization {
	terms = terms.Repeated(v.Dims())
	if v.b.Rigour >= Orthogonal {
		return v.fullRankQR(terms)
	}
	f := v.boundedLU(Orthogonal.Request())
	v.b.RequireFullRank(v.Height(), Singular, f.pivotLoss(terms), func() Value { return f.wholeLoss(terms) })
	v.b.Suspect(f.columnLoss(terms))
	return f
}

// FactorPlusProduct is FactorOfSum for v + a·b.
func (v Value) FactorPlusProduct(a, b Value) Factorization {
	return v.PlusProduct(a, b).FactorOfSum(v.Abs().PlusProduct(a.Abs(), b.Abs()))
}

// An LUFactor is PA = LU.
type LUFactor struct {
	L, U          Triangular
	order, parity Value
	pivotTerms    Value // Σₖ|lⱼₖuₖⱼ| for each j
	columnSizes   Value // maxᵢ|aᵢⱼ| for each j
}

// LU factors a part of a matrix for a shortcut. It flags a member whose pivots grow or are
// suspect, and leaves the verdict to a careful stage that sees the whole matrix.
func (v Value) LU() LUFactor { return v.LUOfSum(v.b.Const(0)) }

// LUOfSum is LU with terms as in FactorOfSum.
func (v Value) LUOfSum(terms Value) LUFactor {
	f := v.boundedLU(Inaccurate)
	terms = terms.Repeated(v.Dims())
	f.pivotLoss(terms).Max(f.columnLoss(terms)).RequireAtMost(v.b.SuspectLoss(), Inaccurate)
	return f
}

// GrowthLimit returns how far the entries may grow while a matrix of order n is eliminated.
// In random matrices they grow by less than n.
func (e Element) GrowthLimit(n int) float64 { return max(e.Tolerable()/16, float64(n)) }

// boundedLU fails the member with status unless maxᵢ|uᵢⱼ| ≤ GrowthLimit·maxᵢ|aᵢⱼ| in each column.
// It measures a band at a time, so as to need no second matrix.
func (v Value) boundedLU(status Status) LUFactor {
	b, n := v.b, v.Height()
	before, after := b.Blank(n, 1), b.Blank(n, 1)
	inBands(n, func(from, to int) {
		before.Rows(Range(from, to)).Set(v.Cols(Range(from, to)).Abs().PerColumn(Greatest).T())
	})
	lu, order, parity := v.Clone(), b.Blank(n, 1), b.Const(1).Clone()
	b.emit(Step{Op: LU, Out: []View{lu.view, order.view, parity.view}})
	f := LUFactor{Triangular{held: lu, unit: true}, Triangular{held: lu, upper: true}, order, parity, b.Blank(n, 1), before}
	inBands(n, func(from, to int) {
		rows, columns := f.L.sizes(from, to), f.U.T().sizes(from, to)
		f.pivotTerms.Rows(Range(from, to)).Set(rows.RowDots(columns))
		after.Rows(Range(from, to)).Set(columns.PerRow(Greatest))
	})
	if limit, worst := b.GrowthLimit(n), math.Ldexp(1, n-1); worst > limit {
		before.MulAdd(b.Const(-limit), after).RequireAtMost(0, status)
	}
	return f
}

// sizes returns |tᵢⱼ| for the rows from, …, to − 1 of a lower triangle, as far as they reach.
func (t Triangular) sizes(from, to int) Value {
	rows := t.held.Block(Range(from, to), Range(0, to)).Abs().Clone()
	corner := rows.Cols(Range(from, to))
	corner.Set(Triangular{held: corner, unit: t.unit}.Full())
	return rows
}

// pivotLoss returns maxⱼ (Σₖ|lⱼₖuₖⱼ| + the pivot's own terms)/|uⱼⱼ|.
func (f LUFactor) pivotLoss(terms Value) Value {
	if terms.view.distinct().Size() > 1 {
		terms = f.Permute(terms)
	}
	return f.pivotTerms.Add(terms.Diagonal()).Div(f.U.Diagonal().Abs()).Greatest()
}

// columnLoss is for a pivot whose own terms are mere rounding error, and so show no loss: it
// measures the pivot against its whole column. A row on a small scale looks the same, so it counts for less.
func (f LUFactor) columnLoss(terms Value) Value {
	sizes := f.columnSizes
	if terms.view.distinct().Size() > 1 {
		sizes = sizes.Max(terms.PerColumn(Greatest).T())
	}
	return sizes.Div(f.U.Diagonal().Abs()).Greatest().Scale(math.Pow(terms.b.SuspectLoss(), -0.75))
}

// wholeLoss returns the factor by which rounding errors are amplified in the determinant:
// √Σᵢⱼ ([A⁻¹]ⱼᵢ·eᵢⱼ)², where eᵢⱼ² = Σₖ(lᵢₖuₖⱼ)² + termsᵢⱼ². No scaling of rows or columns changes it.
func (f LUFactor) wholeLoss(terms Value) Value {
	scale := f.U.Full().ColumnScales() // so that no square overflows
	u, terms := f.U.Full().Div(scale), f.Permute(terms).Div(scale)
	sizes := terms.Square().PlusProduct(f.L.Full().Square(), u.Square()).Sqrt()
	inverse := u.T().LowerTriangle().T().Solve(f.L.Inverse())
	return sizes.Select(inverse.T().Mul(sizes), sizes).Square().Sum().Sqrt()
}

// ColumnScales returns the row of powers of two near the largest entry of each column.
func (v Value) ColumnScales() Value { return v.Abs().PerColumn(Greatest).PowerOfTwo() }

// Permute returns Py.
func (f LUFactor) Permute(y Value) Value { return y.Gather(f.order) }

// Solve returns A⁻¹y.
func (f LUFactor) Solve(y Value) Value { return f.U.Solve(f.L.Solve(f.Permute(y))) }

// LogDet returns log|det A|.
func (f LUFactor) LogDet() Value { return f.U.Diagonal().SumLog() }

// Sign returns the sign of det A.
func (f LUFactor) Sign() Value { return f.U.Diagonal().Sign().PerColumn(Multiply).Mul(f.parity) }
