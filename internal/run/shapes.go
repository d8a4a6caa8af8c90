package run

import (
	"fmt"
	"strings"

	"github.com/schur/schur/internal/program"
)

// An Input is an operand and what the operation expects of it.
type Input[T program.Float] struct {
	Name string
	// Shape names the length of each axis, as in "n,m". One name means a column and
	// none a scalar. Axes with one name must have one length.
	Shape  string
	Traits Traits
	Batch  Batch[T]
}

// Traits is a set of properties of an input.
type Traits uint8

// The traits.
const (
	Required Traits = 0
	Optional Traits = 1 << iota // may be absent
	Repeats                     // may be a scalar, which stands for every entry
	Triangle                    // only the lower triangle is read
)

// In describes an input.
func In[T program.Float](name, shape string, traits Traits, batch Batch[T]) Input[T] {
	return Input[T]{name, shape, traits, batch}
}

// operandError matches ErrOperand without repeating its text.
type operandError string

func (e operandError) Error() string { return string(e) }
func (operandError) Unwrap() error   { return ErrOperand }

// BadOperand returns an error that wraps ErrOperand.
func BadOperand(format string, args ...any) error { return operandError(fmt.Sprintf(format, args...)) }

// Measure checks the inputs against their shapes and each other, and returns the layout
// of one scalar result per member.
func Measure[T program.Float](inputs []Input[T]) (Layout, error) {
	result, counted := Layout{Count: 1, Rows: 1, Cols: 1, Shared: true}, ""
	lengths := make(axes, 0, 8)
	for _, in := range inputs {
		layout := in.Batch.layout
		switch {
		case !in.Batch.present && in.Traits&Optional != 0:
			continue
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
		if in.Traits&Repeats == 0 || layout.Rows != 1 || layout.Cols != 1 {
			if err := lengths.fit(in.Name, in.Shape, layout); err != nil {
				return result, err
			}
		}
	}
	return result, nil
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
