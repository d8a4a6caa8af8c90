package run

import (
	"fmt"
	"strings"

	"github.com/schur/schur/internal/program"
)

// An Operand is what an operation expects of an input.
type Operand struct {
	Name string // as the caller knows it: the name of a field or of a parameter
	// Shape names the length of each axis, as in "n,m". One name means a column and
	// none a scalar. Axes with one name must have one length.
	Shape  string
	Traits Traits
}

// Is reports whether the operand has any of the traits.
func (o Operand) Is(traits Traits) bool { return o.Traits&traits != 0 }

// Traits is a set of properties of an input.
type Traits uint8

// The traits.
const (
	Required       Traits = 0
	Optional       Traits = 1 << iota // may be absent
	Repeats                           // may be a scalar, which stands for every entry
	Symmetric                         // only the lower triangle is read
	Triangular                        // likewise, and the rest stands for zeros
	Observations                      // NaN marks a gap
	PerObservation                    // has a row (and, if symmetric, a column) for each, which a gap makes irrelevant
)

// An Input is an operand and its numbers.
type Input[T program.Float] struct {
	Operand
	Batch Batch[T]
}

// In describes an input.
func In[T program.Float](name, shape string, traits Traits, batch Batch[T]) Input[T] {
	return Input[T]{Operand{name, shape, traits}, batch}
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
		case layout.Shared:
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
	var lengths axes
	for _, in := range inputs {
		layout := in.Batch.layout
		if repeated := in.Is(Repeats) && layout.Rows == 1 && layout.Cols == 1; in.Batch.present && !repeated {
			if err := lengths.fit(in.Name, in.Shape, layout); err != nil {
				return err
			}
		}
	}
	return nil
}

// axes holds each named length, and the operand that first gave it.
type axes []axis

type axis struct {
	name, operand string
	length        int
}

func (a *axes) fit(operand, shape string, got Layout) error {
	rows, cols, matrix := strings.Cut(shape, ",")
	switch {
	case shape == "" && (got.Rows != 1 || got.Cols != 1):
		return BadOperand("%s is %d×%d, but should be one number per member", operand, got.Rows, got.Cols)
	case shape == "":
		return nil
	case !matrix && got.Cols != 1:
		return BadOperand("%s is %d×%d, but should be a vector of length %s", operand, got.Rows, got.Cols, rows)
	case rows == cols && got.Rows != got.Cols:
		return BadOperand("%s is %d×%d, but should be square", operand, got.Rows, got.Cols)
	}
	if err := a.bind(axis{rows, operand, got.Rows}, "rows", got.Cols == 1); err != nil || !matrix {
		return err
	}
	return a.bind(axis{cols, operand, got.Cols}, "columns", false)
}

func (a *axes) bind(got axis, unit string, vector bool) error {
	for _, known := range *a {
		if known.name != got.name {
			continue
		}
		if known.length == got.length {
			return nil
		}
		if vector {
			return BadOperand("%s has length %d, but %s needs it to be %s = %d", got.operand, got.length, known.operand, known.name, known.length)
		}
		return BadOperand("%s has %d %s, but %s needs it to have %s = %d", got.operand, got.length, unit, known.operand, known.name, known.length)
	}
	*a = append(*a, got)
	return nil
}
