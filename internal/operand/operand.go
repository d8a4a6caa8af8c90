// Package operand lets packages outside engine describe its batches to the runner.
package operand

import (
	"context"
	"errors"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// ErrNoResult is the error for a nil destination.
var ErrNoResult = run.BadOperand("the destination is nil")

// In describes an input.
func In[T engine.Float](name, shape string, traits run.Traits, b engine.Batch[T]) run.Input[T] {
	return run.In(name, shape, traits, run.Batch[T](b))
}

// Out describes an output.
func Out[T engine.Float](name string, b *engine.Batch[T]) run.Output[T] {
	return run.Out(name, (*run.Batch[T])(b))
}

// Runner returns the runner that e is.
func Runner[T engine.Float](e *engine.Engine[T]) *run.Runner[T] { return (*run.Runner[T])(e) }

// Close releases whatever the outputs hold on a device.
func Close[T engine.Float](outputs []run.Output[T]) error {
	var err error
	for _, out := range outputs {
		err = errors.Join(err, out.Batch.Close())
	}
	return err
}

// Single performs a call whose only output is "x".
func Single[T engine.Float](ctx context.Context, e *engine.Engine[T], out *engine.Result[T], call run.Call[T]) error {
	if out == nil {
		return ErrNoResult
	}
	call.Outputs, call.Status = []run.Output[T]{Out("x", &out.X)}, &out.Status
	return Runner(e).Run(ctx, &call)
}

// CheckDraws refuses a number of draws that is negative, or that no memory could hold.
func CheckDraws(draws int) error {
	if draws < 0 || draws > 1<<31-1 {
		return run.BadOperand("the number of draws is %d, but should be from 0 to 2³¹ − 1", draws)
	}
	return nil
}
