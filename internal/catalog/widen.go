package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/run"
)

// redoInFloat64 computes the blurred members again, from the wide operands as they came, and puts
// their results in place. It takes consecutive ones together, which so keep their random numbers.
func (c *Call[T]) redoInFloat64(ctx context.Context) error {
	wide := Bind(c.Problem, engine.New[float64]((*run.Runner[T])(c.engine).Backend())) // which c's engine closes
	for rest := c.blurred; len(rest) > 0; {
		first, count := rest[0], 1
		for count < len(rest) && rest[count] == first+count {
			count++
		}
		rest = rest[count:]
		if err := errors.Join(widen(wide.In, c.In, first, count), widen(wide.In, c.Wide, first, count), wide.Start(c.first+first)); err != nil {
			return err
		}
		if err := wide.Run(ctx); !run.Completed(err) {
			return err
		}
		copy(c.Status()[first:], wide.Status())
		for _, r := range c.Results() {
			to, from := c.Result(r.Name), wide.Result(r.Name)
			for member := range count {
				convert(to.At(first+member), from.At(member))
			}
		}
	}
	return run.Failed(c.Status())
}

// widen copies count members of each operand, from first on.
func widen[T engine.Float](to map[string]engine.Batch[float64], from map[string]engine.Batch[T], first, count int) error {
	for name, operand := range from {
		rows, cols := operand.Dims()
		narrow := operand.Data()
		if !operand.IsShared() {
			narrow = narrow[first*rows*cols:][:count*rows*cols]
		}
		values, err := memory.Allocate[float64](nil, len(narrow))
		if err != nil {
			return fmt.Errorf("a float64 copy of %s, which some members need, is %w", name, engine.ErrTooLarge)
		}
		convert(values, narrow)
		if to[name] = engine.SharedMatrix(values, rows, cols); !operand.IsShared() {
			to[name] = engine.Matrices(values, count, rows, cols)
		}
	}
	return nil
}

func convert[To, From engine.Float](to []To, from []From) {
	for i, x := range from {
		to[i] = To(x)
	}
}
