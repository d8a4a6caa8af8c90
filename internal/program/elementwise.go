package program

// apply maps f over operands, repeating any axis of length 1 to match the others.
func apply(f Func, part Part, operands ...Value) Value {
	rows, cols := 1, 1
	for _, v := range operands {
		if v.Height() != 1 {
			rows = v.Height()
		}
		if v.Width() != 1 {
			cols = v.Width()
		}
	}
	b := operands[0].b
	out := b.result(rows, cols)
	step := Step{Op: Map, Func: f, Part: part, Out: []View{out.view}}
	for _, v := range operands {
		step.In = append(step.In, v.Repeated(rows, cols).view)
	}
	b.emit(step)
	return out
}

// Neg returns −v. Like all that follow, it acts entry by entry, and repeats any axis
// of length 1 to match the other operands.
func (v Value) Neg() Value { return apply(Neg, Full, v) }

// Abs returns |v|.
func (v Value) Abs() Value { return apply(Abs, Full, v) }

// Sqrt returns √v.
func (v Value) Sqrt() Value { return apply(Sqrt, Full, v) }

// Exp returns eᵛ.
func (v Value) Exp() Value { return apply(Exp, Full, v, v.b.Const(0)) }

// Log returns ln v.
func (v Value) Log() Value { return apply(Log, Full, v) }

// Erfcx returns exp(v²)·erfc(v), from which Φ and its far tail follow without underflow.
func (v Value) Erfcx() Value { return apply(Erfcx, Full, v) }

// PowerOfTwo returns a power of two near |v|, or 1 where v is zero: a scale that
// divides without rounding.
func (v Value) PowerOfTwo() Value {
	binade := apply(Binade, Full, v)
	return binade.Select(binade, v.b.Const(1))
}

// Add returns v + w.
func (v Value) Add(w Value) Value { return apply(Add, Full, v, w) }

// Sub returns v − w.
func (v Value) Sub(w Value) Value { return apply(Sub, Full, v, w) }

// Mul returns v·w. The matrix product is [Value.Times].
func (v Value) Mul(w Value) Value { return apply(Mul, Full, v, w) }

// Div returns v/w.
func (v Value) Div(w Value) Value { return apply(Div, Full, v, w) }

// MulAdd returns v·w + x.
func (v Value) MulAdd(w, x Value) Value { return apply(MulAdd, Full, v, w, x) }

// Scale returns by·v.
func (v Value) Scale(by float64) Value { return v.Mul(v.b.Const(by)) }

// Square returns v².
func (v Value) Square() Value { return v.Mul(v) }

// Reciprocal returns 1/v.
func (v Value) Reciprocal() Value { return v.b.Const(1).Div(v) }

// Max returns the greater of v and w, or NaN if either is.
func (v Value) Max(w Value) Value { return apply(Max, Full, v, w) }

// Min returns the lesser of v and w, or NaN if either is.
func (v Value) Min(w Value) Value { return apply(Min, Full, v, w) }

// Less returns 1 where v < w, and 0 elsewhere.
func (v Value) Less(w Value) Value { return apply(Less, Full, v, w) }

// Equal returns 1 where v = w, and 0 elsewhere; v.Equal(v) finds what is not NaN.
func (v Value) Equal(w Value) Value { return apply(Equal, Full, v, w) }

// Select returns yes where v ≠ 0 and no elsewhere, untouched by a NaN in the other.
func (v Value) Select(yes, no Value) Value { return apply(Select, Full, v, yes, no) }

// Sign returns −1 where v < 0, and 1 elsewhere.
func (v Value) Sign() Value { return v.Less(v.b.Const(0)).Select(v.b.Const(-1), v.b.Const(1)) }

// Map applies f to the entries that belong to the part, so that one formula serves whole
// matrices and lower triangles.
func (p Part) Map(f Func, operands ...Value) Value { return apply(f, p, operands...) }
