package run

import (
	"fmt"
	"strings"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/shape"
)

// An Operand is what an operation expects of an input.
type Operand struct {
	Name string // as the caller knows it: the name of a field or of a parameter
	// Shape names the length of each axis, as in "n,m". One name means a column and
	// none a scalar. Axes with one name must have one length.
	Shape  shape.Axes
	Traits Traits
}

// Is reports whether the operand has any of the traits.
func (o Operand) Is(traits Traits) bool { return o.Traits&traits != 0 }

// Traits is a set of properties of an input.
type Traits uint16

// The traits.
const (
	Required       Traits = 0
	Optional       Traits = 1 << iota // may be absent
	Repeats                           // may be a scalar, which stands for every entry
	Symmetric                         // only the lower triangle is read, of one matrix or of each in a stack
	Triangular                        // likewise, and the rest stands for zeros
	Observations                      // NaN marks a gap
	PerObservation                    // has a row (and, if symmetric, a column) for each, which a gap makes irrelevant
	Unscreened                        // need not be finite
	Unbounded                         // observations that may be infinite
	Stacked                           // every member reads the whole batch, as one shared matrix of its members one below another
)

// An Input is an operand and its numbers.
type Input[T program.Float] struct {
	Operand
	Batch Batch[T]
}

// operandError matches ErrOperand without repeating its text.
type operandError string

func (e operandError) Error() string { return string(e) }
func (operandError) Unwrap() error   { return ErrOperand }

// ErrNoDestination is the error for a nil destination.
var ErrNoDestination = BadOperand("the destination is nil")

// BadOperand returns an error that wraps ErrOperand.
func BadOperand(format string, args ...any) error { return operandError(fmt.Sprintf(format, args...)) }

// countMembers checks that the inputs are there and are batches of one size, and returns the
// layout of one scalar result per member.
func countMembers[T program.Float](inputs []Input[T]) (Layout, error) {
	result, counted := Layout{Count: 1, Rows: 1, Cols: 1, Shared: true}, ""
	for i := range inputs {
		in := &inputs[i]
		switch layout := in.Batch.layout; {
		case !in.Batch.present && in.Is(Optional):
		case !in.Batch.present:
			return result, BadOperand("%s is missing: it should have shape [%s]", in.Name, in.Shape)
		case in.Batch.defect != nil:
			return result, BadOperand("%s %v", in.Name, in.Batch.defect)
		case layout.Shared, in.Is(Stacked):
		case result.Shared:
			result.Count, result.Shared, counted = layout.Count, false, in.Name
		case layout.Count != result.Count:
			return result, BadOperand("batch sizes differ: %s has %d members, but %s has %d", counted, result.Count, in.Name, layout.Count)
		}
	}
	return result, nil
}

// checkShapes checks the inputs against their shapes and each other.
func checkShapes[T program.Float](inputs []Input[T]) error {
	if _, err := countMembers(inputs); err != nil {
		return err
	}
	var lengths shape.Lengths
	for _, in := range inputs {
		layout := in.Batch.layout
		if repeated := in.Is(Repeats) && layout.Rows == 1 && layout.Cols == 1; in.Batch.present && !repeated {
			if err := fit(&lengths, in.Operand, layout); err != nil {
				return err
			}
		}
	}
	return nil
}

// fit holds a batch to its axes, and words any misfit in terms of rows and columns.
func fit(lengths *shape.Lengths, in Operand, got Layout) error {
	rank := in.Shape.Rank()
	switch {
	case rank == 0 && (got.Rows != 1 || got.Cols != 1):
		return BadOperand("%s is %d×%d, but should be one number per member", in.Name, got.Rows, got.Cols)
	case rank == 1 && got.Cols != 1:
		return BadOperand("%s is %d×%d, but should be a vector of length %s", in.Name, got.Rows, got.Cols, in.Shape)
	}
	dims := shape.Shape{got.Rows, got.Cols}
	misfit := lengths.Fit(in.Name, in.Shape, dims[:rank])
	if misfit == nil {
		return nil
	}
	wanted, needs := misfit.Wanted, "needs"
	if strings.Contains(wanted.From, " and ") {
		needs = "need"
	}
	switch {
	case misfit.NotSquare:
		return BadOperand("%s is %d×%d, but should be square", in.Name, got.Rows, got.Cols)
	case misfit.Axis == 0 && got.Cols == 1:
		return BadOperand("%s has length %d, but %s %s it to be %s = %d", in.Name, got.Rows, wanted.From, needs, wanted.Axis, wanted.Value)
	}
	unit := [...]string{"rows", "columns"}[misfit.Axis]
	return BadOperand("%s has %d %s, but %s %s it to have %s = %d", in.Name, dims[misfit.Axis], unit, wanted.From, needs, wanted.Axis, wanted.Value)
}

// CheckSound refuses an input that is absent or defective, for a caller who reads it outside a call.
func (in Input[T]) CheckSound() error {
	switch {
	case !in.Batch.present:
		return BadOperand("%s is missing", in.Name)
	case in.Batch.defect != nil:
		return BadOperand("%s %v", in.Name, in.Batch.defect)
	}
	return nil
}

// CheckCompressedRows checks the indices of a sparse matrix whose columns stand for the rows of a table.
func CheckCompressedRows(offsetsName, columnsName, tableName string, offsets, columns []int, rows int) error {
	if len(offsets) == 0 || offsets[0] != 0 {
		return BadOperand("%s should start with 0, and have one more entry for each member", offsetsName)
	}
	for i := 1; i < len(offsets); i++ {
		if offsets[i] < offsets[i-1] {
			return BadOperand("%s falls from %d to %d at entry %d, but should never fall", offsetsName, offsets[i-1], offsets[i], i)
		}
	}
	if last := offsets[len(offsets)-1]; last != len(columns) {
		return BadOperand("%s ends with %d, but there are %d readings", offsetsName, last, len(columns))
	}
	for i, column := range columns {
		if column < 0 || column >= rows {
			return BadOperand("%s holds %d at entry %d, but %s has %d rows, whose indices start at 0", columnsName, column, i, tableName, rows)
		}
	}
	return nil
}
