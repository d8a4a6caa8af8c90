package program

import "math"

// Identity returns the reduction of an empty row.
func (r Reduction) Identity() float64 {
	return [...]float64{Multiply: 1, Greatest: math.Inf(-1), Least: math.Inf(1)}[r]
}

func reduce(r Reduction, operands ...Value) Value {
	v := operands[0]
	switch {
	case v.Width() == 0:
		return v.b.Const(r.Identity()).Repeated(v.Height(), 1)
	case v.Width() == 1 && r == Dot:
		return v.Mul(operands[1])
	case v.Width() == 1 && r != SumLog:
		return v.snapshot()
	}
	out := v.b.result(v.Height(), 1)
	step := Step{Op: Reduce, Reduction: r, Out: []View{out.view}}
	for _, operand := range operands {
		step.In = append(step.In, operand.Repeated(v.Dims()).view)
	}
	v.b.emit(step)
	return out
}

// PerRow returns the column that holds r of each row. For Dot, see [Value.RowDots].
func (v Value) PerRow(r Reduction) Value { return reduce(r, v) }

// PerColumn returns the row that holds r of each column.
func (v Value) PerColumn(r Reduction) Value { return reduce(r, v.T()).T() }

// RowDots returns the column of Σⱼ vᵢⱼwᵢⱼ, with w repeated if need be.
func (v Value) RowDots(w Value) Value { return reduce(Dot, v, w) }

// ColumnDots returns the row of Σᵢ vᵢⱼwᵢⱼ, with w repeated if need be.
func (v Value) ColumnDots(w Value) Value { return reduce(Dot, v.T(), w.T()).T() }

// Sum returns the sum of all entries.
func (v Value) Sum() Value { return v.PerColumn(Sum).PerRow(Sum) }

// SumLog returns Σ ln|vᵢⱼ|, without overflow.
func (v Value) SumLog() Value { return v.PerColumn(SumLog).PerRow(Sum) }

// Greatest returns the greatest entry, or NaN if there is one.
func (v Value) Greatest() Value { return v.PerColumn(Greatest).PerRow(Greatest) }

// Least returns the least entry, or NaN if there is one.
func (v Value) Least() Value { return v.PerColumn(Least).PerRow(Least) }

// RequireAtMost fails the member with status unless every entry is at most bound.
// NaN fails.
func (v Value) RequireAtMost(bound float64, status Status) {
	if !v.b.unchecked {
		v.b.emit(Step{Op: Check, In: []View{v.Greatest().view}, Bound: bound, Status: status})
	}
}

// RequirePositive fails the member with status unless every entry is a positive normal number or +∞.
func (v Value) RequirePositive(status Status) {
	v.Least().Neg().RequireAtMost(-v.b.Tiny(), status)
}

// RequireFinite fails the member with NotFinite if an entry is NaN or infinite.
func (v Value) RequireFinite() {
	v.ColumnDots(v.b.Const(0)).RequireAtMost(0, NotFinite)
}

// SummedLike returns the column v or, if the operand is one number that stands for all its entries, their sum.
// That undoes the repetition for a derivative.
func (v Value) SummedLike(operand Value) Value {
	if operand.Height() == 1 {
		return v.Sum()
	}
	return v
}
