package posterior

import "github.com/schur/schur/internal/program"

// A Pivoted is A = CDCᵀ, with D diagonal and not negative.
type Pivoted struct {
	C, D  program.Value
	Order program.Value // the permutation P for which PᵀC is unit lower triangular
}

// Semidefinite factors a covariance that may be singular, in O(n³) operations. The member fails
// as in [RequireCovariance]. Where s is a little indefinite, a pivot is kept or made zero,
// whichever changes s less.
func Semidefinite(s program.Symmetric) Pivoted {
	allowed := slack(s)
	requireDefiniteWith(s, allowed)
	weights := allowed.Builder().Const(Leeway(s.Order())).Div(allowed).Sqrt() // about 1/deviation
	return pivoted(s, s.Diagonal(), func(e elimination) program.Value {
		column := e.column.Mul(weights)
		// Both errors are multiplied by the pivot, which saves dividing by it.
		errorIfKept := column.Square().Sub(e.remaining.Mul(weights).Mul(weights).Mul(e.pivot))
		errorIfDropped := column.Abs().Greatest().Mul(weights.ColumnDots(e.unit)).Mul(e.pivot)
		return e.significant.Mul(e.active.Mul(errorIfKept).Greatest().Less(errorIfDropped))
	})
}

// SemidefiniteWithin is Semidefinite for a matrix whose entry (i, j) is known to within
// tolerance·√(variancesᵢ·variancesⱼ). Only a pivot that is rounding error becomes zero.
func SemidefiniteWithin(s program.Symmetric, variances program.Value, tolerance float64) Pivoted {
	deviations := variances.Sqrt()
	return pivoted(s, variances, func(e elimination) program.Value {
		e.requireNegligibleIfDropped(deviations, tolerance)
		return e.significant
	})
}

// An elimination is one step of a pivoted factorization.
type elimination struct {
	active, remaining  program.Value // 1 for each row that is not yet eliminated, and their diagonal
	unit, column       program.Value // the pivot's unit vector, and its column
	pivot, significant program.Value // its value, and whether that is more than rounding error
}

// requireNegligibleIfDropped fails the member with NotPositiveDefinite if the pivot j is rounding
// error but its column is not: that takes |columnᵢ| ≤ tolerance·deviationsᵢ·deviationsⱼ.
func (e elimination) requireNegligibleIfDropped(deviations program.Value, tolerance float64) {
	excess := deviations.MulAdd(deviations.ColumnDots(e.unit).Scale(-tolerance), e.column.Abs())
	e.significant.Select(excess.Builder().Const(0), excess).RequireAtMost(0, program.NotPositiveDefinite)
}

// pivoted factors s with zeros for the pivots that keep rejects. Pivots are picked by multiplying
// with unit vectors, so that vector lanes can differ in them.
func pivoted(s program.Symmetric, variances program.Value, keep func(elimination) program.Value) Pivoted {
	b, n := variances.Builder(), s.Order()
	f := Pivoted{b.Blank(n, n), b.Blank(n, 1), b.Blank(n, n)}
	zero, index := b.Const(0), counting(b, n)
	rest, active := s.Full(), b.Const(1).Repeated(n, 1).Clone()
	precisions := variances.Select(variances.Max(b.Const(b.Tiny())).Reciprocal(), zero)
	b.Loop(n, func(j program.Span) {
		unit := nextPivot(rest.Diagonal(), precisions, active, index)
		column := active.Select(rest.Times(unit), zero)
		pivot := column.ColumnDots(unit)
		significant := variances.ColumnDots(unit).Scale(b.PivotFloor(n)).Less(pivot)
		kept := keep(elimination{active, rest.Diagonal(), unit, column, pivot, significant})

		c, d := kept.Select(column.Div(pivot), unit), kept.Select(pivot, zero)
		rest.SubtractProduct(c, c.Mul(d).T())
		active.Set(active.Sub(unit))
		f.C.Cols(j).Set(c)
		f.D.Rows(j).Set(d)
		f.Order.Cols(j).Set(unit)
	})
	return f
}

// nextPivot returns the unit vector of the greatest remaining variance, among the active ones
// that have not lost a much larger share of themselves than the others.
func nextPivot(remaining, precisions, active, index program.Value) program.Value {
	b := active.Builder()
	zero, never := b.Const(0), b.Const(-1)
	remaining = remaining.Max(zero)
	share := active.Select(remaining.Mul(precisions), never)
	size := share.Less(share.Greatest().Scale(1.0/8)).Select(never, remaining)
	return lastOf(size.Equal(size.Greatest()), index)
}

// lastOf returns the unit vector of the last entry that is 1 in flags. The index counts from 1.
func lastOf(flags, index program.Value) program.Value {
	return index.Equal(flags.Mul(index).Greatest())
}

// counting returns the column 1, …, n.
func counting(b *program.Builder, n int) program.Value { return lowerOnes(b, n).PerRow(program.Sum) }

func lowerOnes(b *program.Builder, n int) program.Value {
	return b.Const(1).Repeated(n, n).LowerTriangle().Full()
}

// Root returns C√D, whose product with its transpose is A.
func (f Pivoted) Root() program.Value { return f.C.Mul(f.D.Sqrt().T()) }

// Triangle returns PᵀC.
func (f Pivoted) Triangle() program.Triangular { return f.Order.T().Times(f.C).LowerTriangle() }

// SolveTransposed returns C⁻ᵀv.
func (f Pivoted) SolveTransposed(v program.Value) program.Value {
	return f.Order.Times(f.Triangle().T().Solve(v))
}
