package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/schur/schur/internal/program"
)

// An operand is what a step reads, and the roundabout way in which it gets there: by
// undoing, from the last to the first, whichever of these apply.
type operand struct {
	name       string
	rows, cols int
	source     source
	triangle   bool // only the lower triangle counts
	repeats    bool // any axis may be one entry, repeated

	oneRow, oneColumn bool
	onDiagonal        bool
	before, after     program.Point // margins of NaN
	moves             [2]move       // with the inner loop, and the outer
	transposed        bool
	copied            bool // read from a temporary
	shared            bool
}

// A move is how the matrices for successive turns of a loop are laid out.
type move uint8

const (
	still move = iota
	downwards
	sideways
)

func (o *operand) place(t trial, loops int) {
	o.shared, o.copied = t.IntN(3) == 0, t.IntN(3) == 0
	if t.IntN(3) == 0 {
		return
	}
	o.oneRow, o.oneColumn = o.repeats && t.IntN(4) == 0, o.repeats && t.IntN(4) == 0
	o.onDiagonal = o.cols == 1 && o.rows <= 65 && t.IntN(3) == 0
	if o.transposed = t.coin(); t.coin() {
		o.before, o.after = program.Point{Row: t.IntN(5), Col: t.IntN(5)}, program.Point{Row: t.IntN(3), Col: t.IntN(3)}
	}
	for depth := range loops {
		o.moves[depth] = move(t.IntN(3))
	}
}

// distinct returns the shape before repetition.
func (o *operand) distinct() (rows, cols int) {
	rows, cols = o.rows, o.cols
	if o.oneRow {
		rows = 1
	}
	if o.oneColumn {
		cols = 1
	}
	return rows, cols
}

// stored returns one member's input, for loops with the given counts, innermost first.
func (o *operand) stored(r *rand.Rand, turns []int) matrix {
	if o.transposed {
		return o.stacked(r, turns).t()
	}
	return o.stacked(r, turns)
}

func (o *operand) stacked(r *rand.Rand, turns []int) matrix {
	depth := len(turns) - 1
	if depth < 0 {
		return o.framed(r)
	}
	parts := []matrix{o.stacked(r, turns[:depth])}
	for o.moves[depth] != still && len(parts) < turns[depth] {
		parts = append(parts, o.stacked(r, turns[:depth]))
	}
	rows, cols := parts[0].rows, parts[0].cols
	if o.moves[depth] == sideways {
		return tabulate(rows, cols*len(parts), func(i, j int) float64 { return parts[j/cols].at(i, j%cols) })
	}
	all := matrix{rows: rows * len(parts), cols: cols}
	for _, part := range parts {
		all.data = append(all.data, part.data...)
	}
	return all
}

func (o *operand) framed(r *rand.Rand) matrix {
	rows, cols := o.distinct()
	m := o.source(r, rows, cols)
	if o.onDiagonal {
		cols = rows
	}
	frame := matrix{rows: o.before.Row + rows + o.after.Row, cols: o.before.Col + cols + o.after.Col}
	frame.data = slices.Repeat([]float64{nan}, frame.rows*frame.cols)
	for i := range rows {
		start := (o.before.Row+i)*frame.cols + o.before.Col
		if o.onDiagonal {
			start += i
		}
		copy(frame.data[start:], m.data[i*m.cols:][:m.cols])
	}
	return frame
}

// declared reports whether the input itself is the triangle, so that a backend knows it.
func (o *operand) declared() bool {
	return o.triangle && !o.transposed && !o.onDiagonal && o.moves == [2]move{} && o.before == o.after && o.after == program.Point{}
}

// whole returns the input, upright.
func (o *operand) whole(b *program.Builder) program.Value {
	if o.declared() {
		return b.Symmetric(o.name).Lower()
	}
	v := b.Matrix(o.name)
	if o.copied {
		v = v.Clone()
	}
	if o.transposed {
		return v.T()
	}
	return v
}

// turn returns the part of v for turn i of the loop at the depth, counted from the innermost.
func (o *operand) turn(v program.Value, depth, turns int, i program.Span) program.Value {
	switch o.moves[depth] {
	case downwards:
		return v.Rows(i.Blocks(v.Height() / turns))
	case sideways:
		return v.Cols(i.Blocks(v.Width() / turns))
	}
	return v
}

// unframed returns the operand from its frame.
func (o *operand) unframed(v program.Value) program.Value {
	v = v.Block(program.Range(o.before.Row, v.Height()-o.after.Row), program.Range(o.before.Col, v.Width()-o.after.Col))
	if o.onDiagonal {
		v = v.Diagonal()
	}
	return v.Repeated(o.rows, o.cols)
}

func (o *operand) String() string {
	traits := []string{fmt.Sprintf("%s %d×%d", o.name, o.rows, o.cols)}
	for _, trait := range []struct {
		applies bool
		text    string
	}{
		{o.shared, "shared"}, {!o.shared, "batched"}, {o.copied, "in a temporary"}, {o.transposed, "transposed"},
		{o.oneRow, "one row repeated"}, {o.oneColumn, "one column repeated"}, {o.onDiagonal, "a diagonal"},
		{o.before != program.Point{} || o.after != program.Point{}, fmt.Sprintf("a block at %v", o.before)},
		{o.moves != [2]move{}, "moving"},
	} {
		if trait.applies {
			traits = append(traits, trait.text)
		}
	}
	return strings.Join(traits, ", ")
}
