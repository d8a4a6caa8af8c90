// Package interp runs a program's steps on one member at a time, by calling a set of kernels.
package interp

import (
	"slices"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Code is a program whose buffers have been laid out in memory.
type Code[T program.Float] struct {
	*program.Program
	// SharedSize and MemberSize are the lengths of the two workspaces.
	SharedSize, MemberSize int

	shared, member []step
	places         []place
	constants      []T // by buffer
}

type place struct{ offset, rowStride, colStride int }

// Compile lays out a program.
func Compile[T program.Float](p *program.Program) *Code[T] {
	c := &Code[T]{Program: p, places: make([]place, len(p.Buffers)), constants: make([]T, len(p.Buffers))}
	byColumn := columnMajor(p)
	sizes := make([]int, len(p.Buffers))
	for i, b := range p.Buffers {
		switch {
		case b.Role != program.Temporary:
			c.places[i], c.constants[i] = place{rowStride: b.Cols, colStride: 1}, T(b.Value)
		case byColumn[i]:
			c.places[i] = place{rowStride: 1, colStride: Padded[T](b.Rows)}
			sizes[i] = b.Cols * Padded[T](b.Rows)
		default:
			c.places[i] = place{rowStride: Padded[T](b.Cols), colStride: 1}
			sizes[i] = b.Rows * Padded[T](b.Cols)
		}
	}
	shared, member := p.Arrange(func(buffer int) int { return sizes[buffer] })
	for i := range c.places {
		c.places[i].offset = shared.Offsets[i] + member.Offsets[i]
	}
	c.SharedSize, c.MemberSize = shared.Size, member.Size
	c.shared, c.member = c.located(p.Shared), c.located(p.Member)
	return c
}

// A step has its views, results first, worked out as far as the layout allows.
type step struct {
	*program.Step
	views []view
	body  []step
	// startsPair is set if this step and the next form normal equations.
	startsPair bool
}

type view struct {
	buffer, offset                   int
	moves                            [program.MaxDepth]int
	rows, cols, rowStride, colStride int
	slack                            bool
}

func (c *Code[T]) located(steps []program.Step) []step {
	located := make([]step, len(steps))
	for i := range steps {
		located[i] = step{Step: &steps[i], body: c.located(steps[i].Body)}
		located[i].startsPair = i+1 < len(steps) && normalEquations(&steps[i], &steps[i+1])
		for _, v := range slices.Concat(steps[i].Out, steps[i].In) {
			located[i].views = append(located[i].views, c.locate(v))
		}
	}
	return located
}

func (c *Code[T]) locate(v program.View) view {
	b := c.Buffers[v.Buffer]
	row, col := c.Strides(v.Buffer)
	at := view{
		buffer: v.Buffer, offset: v.Origin.Offset(row, col), rows: v.Rows, cols: v.Cols,
		rowStride: v.Down.Offset(row, col), colStride: v.Across.Offset(row, col),
	}
	for depth, move := range v.Moves {
		at.moves[depth] = move.Offset(row, col)
	}
	// The padding is free to use if the view spans the buffer's contiguous axis.
	if !v.Upright() {
		v = v.T()
	}
	spans := col == 1 && v.Cols == b.Cols || row == 1 && v.Rows == b.Rows
	at.slack = b.Role == program.Temporary && v.Upright() && spans
	return at
}

// Padded returns the room to give a row of n numbers: whole cache lines, and from four
// on an odd number of them, so that a column does not fall into a few cache sets.
func Padded[T program.Float](n int) int {
	perLine := memory.Line / program.ElementOf[T]().Bytes()
	lines := (n + perLine - 1) / perLine
	if lines >= 4 {
		lines |= 1
	}
	return lines * perLine
}

// columnMajor picks the temporaries whose columns should be contiguous: those that are
// factored, since elimination runs down columns, and those too narrow to fill a vector.
func columnMajor(p *program.Program) []bool {
	const narrow = 4
	chosen := make([]bool, len(p.Buffers))
	for i, b := range p.Buffers {
		chosen[i] = b.Cols < min(narrow, b.Rows) || b.Cols == 1
	}
	for _, steps := range [][]program.Step{p.Shared, p.Member} {
		program.Walk(steps, func(s *program.Step) {
			if s.Op == program.Cholesky || s.Op == program.LU {
				chosen[s.Out[0].Buffer] = true
			}
		})
	}
	return chosen
}

// Strides returns the distances between a buffer's rows and between its columns.
func (c *Code[T]) Strides(buffer int) (row, col int) {
	return c.places[buffer].rowStride, c.places[buffer].colStride
}
