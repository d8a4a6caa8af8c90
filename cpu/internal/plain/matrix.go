// Package plain does each step of a program in the most direct way, on one member,
// with loops and gonum. It is the portable backend, and the twin that every vector
// kernel is tested against.
package plain

import "github.com/schur/schur/internal/program"

// A Matrix is a strided view of memory.
type Matrix[T program.Float] struct {
	Data                 []T // from entry (0, 0) on
	Rows, Cols           int
	RowStride, ColStride int
	// Slack says that whatever follows a row or a column, up to a whole number of
	// vectors from the view's start, may be read and overwritten, along the axis
	// whose stride is 1.
	Slack bool
}

// At returns entry (i, j).
func (m Matrix[T]) At(i, j int) T { return m.Data[i*m.RowStride+j*m.ColStride] }

// Set sets entry (i, j).
func (m Matrix[T]) Set(i, j int, x T) { m.Data[i*m.RowStride+j*m.ColStride] = x }

// T views the transpose.
func (m Matrix[T]) T() Matrix[T] {
	m.Rows, m.Cols, m.RowStride, m.ColStride = m.Cols, m.Rows, m.ColStride, m.RowStride
	return m
}

// Block views the rows×cols part that starts at entry (i, j), which must exist. It has no slack.
func (m Matrix[T]) Block(i, j, rows, cols int) Matrix[T] {
	return Matrix[T]{m.Data[i*m.RowStride+j*m.ColStride:], rows, cols, m.RowStride, m.ColStride, false}
}

// width returns how many entries of row i belong to the part.
func (m Matrix[T]) width(i int, part program.Part) int {
	if part == program.Full {
		return m.Cols
	}
	return i + 1
}
