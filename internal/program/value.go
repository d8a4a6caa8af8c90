package program

// A Value is a matrix in a program being built; a vector is a column. Methods that
// return a Value leave their operands alone. Those that return nothing write to
// the receiver, which must be a variable (from Blank, Zeros or Clone) or part of one.
type Value struct {
	b    *Builder
	view View
}

// Matrix is a [Value], a [Symmetric] or a lower [Triangular].
type Matrix interface {
	// stored returns what is held, and how a Copy makes the whole matrix of it.
	stored() (Value, Part)
}

func (v Value) stored() (Value, Part) { return v, Full }

// Builder returns the builder that v belongs to.
func (v Value) Builder() *Builder { return v.b }

// Dims returns the numbers of rows and columns.
func (v Value) Dims() (rows, cols int) { return v.view.Rows, v.view.Cols }

// Height returns the number of rows.
func (v Value) Height() int { return v.view.Rows }

// Width returns the number of columns.
func (v Value) Width() int { return v.view.Cols }

// T views the transpose.
func (v Value) T() Value { return Value{v.b, v.view.T()} }

// Rows views some rows, which must be within v at every turn of their loop.
func (v Value) Rows(s Span) Value {
	v.b.requireOpen(v.view.loop)
	v.b.requireOpen(s.loop)
	start, end := s.start, s.start+s.length
	for depth, l := range v.b.open {
		travel := s.moves[depth] * (l.count - 1)
		start, end = start+min(travel, 0), end+max(travel, 0)
	}
	must(start >= 0 && s.length >= 0 && end <= v.view.Rows, "rows %d to %d of %d", start, end-1, v.view.Rows)
	return Value{v.b, v.view.rows(s)}
}

// Cols views some columns.
func (v Value) Cols(s Span) Value { return v.T().Rows(s).T() }

// Block views some rows of some columns.
func (v Value) Block(rows, cols Span) Value { return v.Rows(rows).Cols(cols) }

// Diagonal views the diagonal as a column.
func (v Value) Diagonal() Value { return Value{v.b, v.view.Diagonal()} }

// Repeated views v with each axis of length 1 stretched to the given length.
func (v Value) Repeated(rows, cols int) Value {
	view := v.view.repeated(rows, cols)
	must(view.Rows == rows && view.Cols == cols, "%d×%d does not fit %d×%d", v.view.Rows, v.view.Cols, rows, cols)
	return Value{v.b, view}
}

// Clone returns a variable that holds v.
func (v Value) Clone() Value { return v.copied(Full) }

// snapshot returns v as it stands now, which takes a copy only if v may change.
func (v Value) snapshot() Value {
	if v.b.final[v.view.Buffer] || v.b.buffers[v.view.Buffer].Role != Temporary {
		return v
	}
	clone := v.Clone()
	v.b.final[clone.view.Buffer] = true
	return clone
}

func (v Value) copied(part Part) Value {
	out := v.b.Blank(v.Dims())
	v.b.emit(Step{Op: Copy, Part: part, Out: []View{out.view}, In: []View{v.view}})
	return out
}

// Set overwrites v, a variable or an output, with m, repeated if need be.
func (v Value) Set(m Matrix) {
	from, part := m.stored()
	role := v.b.buffers[v.view.Buffer].Role
	must(role == Temporary || role == Output, "only variables and outputs can be set")
	if from.view.Buffer == v.view.Buffer {
		from = from.Clone()
	}
	v.b.emit(Step{
		Op: Copy, Part: part, Finite: role == Output,
		Out: []View{v.view}, In: []View{from.Repeated(v.Dims()).view},
	})
}

// SetUnchecked overwrites part of an output, in which NaN or an infinity is an answer.
func (v Value) SetUnchecked(w Value) {
	v.b.emit(Step{Op: Copy, Out: []View{v.view}, In: []View{w.view}})
}

// AsDiagonal returns a variable with the column v on its diagonal and zeros elsewhere.
func (v Value) AsDiagonal() Value {
	m := v.b.Zeros(v.Height(), v.Height())
	m.Diagonal().Set(v)
	return m
}

// Over stacks v on top of below.
func (v Value) Over(below Value) Value {
	top, all := v.Height(), v.Height()+below.Height()
	m := v.b.Blank(all, v.Width())
	m.Rows(Range(0, top)).Set(v)
	m.Rows(Range(top, all)).Set(below)
	return m
}

// Blocks returns [[a, b], [c, d]].
func Blocks(a, b, c, d Value) Value {
	top, bottom := Range(0, a.Height()), Range(a.Height(), a.Height()+d.Height())
	left, right := Range(0, a.Width()), Range(a.Width(), a.Width()+d.Width())
	m := a.b.Blank(top.length+bottom.length, left.length+right.length)
	m.Block(top, left).Set(a)
	m.Block(top, right).Set(b)
	m.Block(bottom, left).Set(c)
	m.Block(bottom, right).Set(d)
	return m
}

// Gather returns the rows of v that the column of indices names.
func (v Value) Gather(indices Value) Value {
	out := v.b.Blank(indices.Height(), v.Width())
	v.b.emit(Step{Op: Gather, Out: []View{out.view}, In: []View{v.view, indices.view}})
	return out
}

// Scattered returns v with rows, repeated if need be, in the places that indices names.
func (v Value) Scattered(indices, rows Value) Value {
	out := v.Clone()
	if indices.Height() > 0 {
		rows = rows.Repeated(indices.Height(), v.Width())
		v.b.emit(Step{Op: Scatter, Out: []View{out.view}, In: []View{rows.view, indices.view}})
	}
	return out
}

// Smallest returns the indices of the count least entries of the column v, least first.
func (v Value) Smallest(count int) Value {
	must(count <= v.Height() && v.Width() == 1, "%d of %d×%d", count, v.Height(), v.Width())
	// Beyond 2/ε an element cannot hold every index.
	if limit := 2 / v.b.Epsilon(); float64(v.Height()) > limit {
		v.b.Const(float64(v.Height())).RequireAtMost(limit/2, Inaccurate)
	}
	out := v.b.Blank(count, 1)
	v.b.emit(Step{Op: Smallest, Out: []View{out.view}, In: []View{v.view}})
	return out
}
