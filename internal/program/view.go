package program

// MaxDepth is how deeply loops may nest.
const MaxDepth = 3

// A Point is a position in a buffer, or a move within one.
type Point struct{ Row, Col int }

func (p Point) plus(times int, q Point) Point {
	return Point{p.Row + times*q.Row, p.Col + times*q.Col}
}

// Offset returns p as a distance in a layout with the given strides.
func (p Point) Offset(rowStride, colStride int) int { return p.Row*rowStride + p.Col*colStride }

var (
	down   = Point{Row: 1}
	across = Point{Col: 1}
)

// A View is a matrix within a buffer: a block, a transpose, a diagonal or a repetition.
// Its entry (i, j) is at
//
//	Origin + i·Down + j·Across + Σ counter[d]·Moves[d]
//
// where counter[d] belongs to the enclosing loop at depth d, the outermost being 0.
type View struct {
	Buffer       int
	Rows, Cols   int
	Origin       Point
	Down, Across Point
	Moves        [MaxDepth]Point

	loop int // until it is in a step, the builder's number for the innermost loop that moves it
}

func whole(id int, b Buffer) View {
	return View{Buffer: id, Rows: b.Rows, Cols: b.Cols, Down: down, Across: across}
}

// T returns the transpose.
func (v View) T() View {
	v.Rows, v.Cols, v.Down, v.Across = v.Cols, v.Rows, v.Across, v.Down
	return v
}

// Block returns the rows×cols part that starts at entry (i, j).
func (v View) Block(i, j, rows, cols int) View {
	v.Origin = v.Origin.plus(i, v.Down).plus(j, v.Across)
	v.Rows, v.Cols = rows, cols
	return v
}

// Diagonal returns the diagonal as a column.
func (v View) Diagonal() View {
	v.Rows, v.Cols, v.Down, v.Across = min(v.Rows, v.Cols), 1, v.Down.plus(1, v.Across), across
	return v
}

// Plain reports whether v is a block of its buffer, or the transpose of one.
func (v View) Plain() bool { return v.Upright() || v.T().Upright() }

// Upright reports whether v is a block of its buffer.
func (v View) Upright() bool { return v.Down == down && v.Across == across }

// Moving reports whether v depends on a loop's counter.
func (v View) Moving() bool { return v.Moves != [MaxDepth]Point{} }

// Size returns the number of entries.
func (v View) Size() int { return v.Rows * v.Cols }

// repeated stretches each axis of length 1 to the given length.
func (v View) repeated(rows, cols int) View {
	if v.Rows == 1 && rows != 1 {
		v.Rows, v.Down = rows, Point{}
	}
	if v.Cols == 1 && cols != 1 {
		v.Cols, v.Across = cols, Point{}
	}
	return v
}

// distinct undoes repeated.
func (v View) distinct() View {
	if v.Down == (Point{}) {
		v.Rows = 1
	}
	if v.Across == (Point{}) {
		v.Cols = 1
	}
	return v
}

// bounds returns the least block of the buffer that holds v.
func (v View) bounds() View {
	extent := Point{1, 1}.plus(v.Rows-1, v.Down).plus(v.Cols-1, v.Across)
	v.Rows, v.Cols, v.Down, v.Across = extent.Row, extent.Col, down, across
	return v
}

// holds reports whether the block v contains the block w at every turn of their loops.
func (v View) holds(w View) bool {
	at := w.Origin.plus(-1, v.Origin)
	return v.Buffer == w.Buffer && v.Moves == w.Moves &&
		at.Row >= 0 && at.Col >= 0 && at.Row+w.Rows <= v.Rows && at.Col+w.Cols <= v.Cols
}

// A Span is a run of rows or columns, which may move with a loop's counter.
type Span struct {
	start, length int
	moves         [MaxDepth]int
	loop          int // as in a View
}

// Range returns the span from, …, to − 1.
func Range(from, to int) Span { return Span{start: from, length: to - from} }

// At returns the span that holds only i.
func At(i int) Span { return Range(i, i+1) }

// Len returns the number of rows or columns.
func (s Span) Len() int { return s.length }

// Shifted returns the span that starts by places later.
func (s Span) Shifted(by int) Span {
	s.start += by
	return s
}

// Plus returns s shifted by the start of another span, which may move with another loop.
func (s Span) Plus(by Span) Span {
	s.start, s.loop = s.start+by.start, max(s.loop, by.loop)
	for d := range s.moves {
		s.moves[d] += by.moves[d]
	}
	return s
}

// Minus undoes Plus.
func (s Span) Minus(by Span) Span { return s.Plus(by.Times(-1)) }

// Times returns the span of the same length whose start is a multiple of that of s.
func (s Span) Times(factor int) Span {
	s.start *= factor
	for d := range s.moves {
		s.moves[d] *= factor
	}
	return s
}

// Reversed returns the span that lies as far from the end of 0, …, n − 1 as s does from its start.
// So a loop's counter then runs backwards.
func (s Span) Reversed(n int) Span { return s.Times(-1).Shifted(n - s.length) }

// Blocks reads s as counting blocks of the given size, and returns their entries.
func (s Span) Blocks(size int) Span {
	s.length *= size
	return s.Times(size)
}

func (v View) rows(s Span) View {
	for d, by := range s.moves {
		v.Moves[d] = v.Moves[d].plus(by, v.Down)
	}
	v.loop = max(v.loop, s.loop)
	return v.Block(s.start, 0, s.length, v.Cols)
}
