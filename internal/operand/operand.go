// Package operand lets packages outside engine describe its batches to the runner.
package operand

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// In describes an input.
func In[T engine.Float](name, shape string, traits run.Traits, b engine.Batch[T]) run.Input[T] {
	return run.In(name, shape, traits, run.Batch[T](b))
}

// Out describes an output.
func Out[T engine.Float](name string, b *engine.Batch[T]) run.Output[T] {
	return run.Out(name, (*run.Batch[T])(b))
}

// Begin starts a call of the named operation.
func Begin[T engine.Float](e *engine.Engine[T], name string, options ...engine.Option) *run.Call[T] {
	return run.Begin((*run.Runner[T])(e), name, options)
}

// Single performs a call whose only output is "x".
func Single[T engine.Float](ctx context.Context, out *engine.Result[T], call *run.Call[T], routes run.Routes) error {
	if out != nil {
		call.Write(Out("x", &out.X))
		call.Status, call.Redone = &out.Status, &out.Redone
	}
	return call.Run(ctx, routes)
}

// Draw gives a call its number of draws and their seed. It refuses a number that is negative, or that no memory could hold.
func Draw[T engine.Float](call *run.Call[T], draws int, seed uint64) {
	if draws < 0 || draws > 1<<31-1 {
		call.Refuse("the number of draws is %d, but should be from 0 to 2³¹ − 1", draws)
	}
	call.Vary(draws)
	call.Seed = seed
}
