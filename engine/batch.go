package engine

import (
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/shape"
)

// A Batch holds row-major matrices of one shape: one for each member, or one that all
// members share. A vector is a matrix of one column. The zero value is an absent operand.
//
// The constructors wrap a slice without copying it. If its length does not fit the
// shape, the operation that uses the batch returns an error.
type Batch[T Float] run.Batch[T]

// Matrices wraps count matrices of rows×cols, one after another.
func Matrices[T Float](data []T, count, rows, cols int) Batch[T] {
	return Batch[T](run.OnHost(data, run.Layout{Count: count, Rows: rows, Cols: cols}))
}

// Vectors wraps count vectors of length n, one after another.
func Vectors[T Float](data []T, count, n int) Batch[T] { return Matrices(data, count, n, 1) }

// Scalars wraps one number for each member.
func Scalars[T Float](data []T) Batch[T] { return Vectors(data, len(data), 1) }

// SharedMatrix wraps one matrix for all members.
func SharedMatrix[T Float](data []T, rows, cols int) Batch[T] {
	return Batch[T](run.OnHost(data, run.Layout{Count: 1, Rows: rows, Cols: cols, Shared: true}))
}

// SharedVector wraps one vector for all members.
func SharedVector[T Float](data []T) Batch[T] { return SharedMatrix(data, len(data), 1) }

// SharedScalar returns one number for all members.
func SharedScalar[T Float](x T) Batch[T] { return SharedVector([]T{x}) }

func (b Batch[T]) core() run.Batch[T] { return run.Batch[T](b) }

// Count returns the number of members, which is 1 for a shared batch.
func (b Batch[T]) Count() int { return b.core().Layout().Count }

// Dims returns the shape of one member.
func (b Batch[T]) Dims() (rows, cols int) { return b.core().Layout().Rows, b.core().Layout().Cols }

// IsShared reports whether b is one matrix for all members.
func (b Batch[T]) IsShared() bool { return b.core().Layout().Shared }

// IsAbsent reports whether b is the zero value.
func (b Batch[T]) IsAbsent() bool { return !b.core().Present() }

// Data returns all the numbers, without copying them. It is nil for a batch that lives
// on a device or is a selection from [Batch.Select]; see [Engine.Download].
func (b Batch[T]) Data() []T { return b.core().Host() }

// At returns the numbers of one member, without copying them. A shared batch has the
// same for every member. It is nil if there is no such member on the host.
func (b Batch[T]) At(member int) []T { return (*run.Batch[T])(&b).Member(member) }

// Select returns a selection of the listed members, in the order of the list. It copies only the list. A call reads and
// writes only those members, where they are: on the host or on a device. As an operand, the selection may list
// a member more than once.
//
// As a destination it receives its results in place, and a call that is refused or cancelled changes nothing. If
// the same batch is an operand too, the call updates it, and a member that fails stays as it was.
//
// If an index is out of range, the operation that uses the selection returns an error. A selection of a shared batch is
// shared, and cannot be a destination. A selection needs no Close, and lasts as long as b's memory does.
func (b Batch[T]) Select(members []int) Batch[T] { return Batch[T](b.core().Select(members)) }

// Close releases the device memory of a batch that lives on a backend. For any other
// batch it does nothing.
func (b Batch[T]) Close() error { return b.core().Close() }

// Clone returns a copy with memory of its own, on the host or the device where b is. If there is
// no room for it, the operation that uses the copy returns an error.
func (b Batch[T]) Clone() Batch[T] { return Batch[T](b.core().Clone()) }

// MarshalJSON writes an object with the fields count, rows, cols, shared and data, or null for an
// absent batch. NaN is null, and the infinities are "inf" and "-inf". Numbers come back exactly.
func (b Batch[T]) MarshalJSON() ([]byte, error) { return b.core().MarshalJSON() }

// UnmarshalJSON reads what [Batch.MarshalJSON] wrote, into new memory on the host.
func (b *Batch[T]) UnmarshalJSON(text []byte) error { return (*run.Batch[T])(b).UnmarshalJSON(text) }

// rightSide describes y, which has the given number of rows and any number of columns.
func rightSide[T Float](rows shape.Axes, y Batch[T]) run.Input[T] {
	return run.In("y", rows+",k", run.Required, y)
}
