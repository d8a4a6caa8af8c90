package run

// Package engine defines its Engine and Batch as this package's Runner and Batch, so as to export none of their
// workings. The functions here take either form, and so serve the operations of every package.

import (
	"context"
	"unsafe"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/shape"
)

// In describes an input.
func In[T program.Float, B ~batchFields[T]](name string, axes shape.Axes, traits Traits, batch B) Input[T] {
	return Input[T]{Operand{name, axes, traits}, Batch[T](batch)}
}

// Out describes an output.
func Out[T program.Float, B ~batchFields[T]](name string, batch *B) Output[T] {
	return Output[T]{name, as[Batch[T]](batch)}
}

// resultFields are those of engine.Result.
type resultFields[B any] = struct {
	X      B
	Status []program.Status
	Redone int
}

// Single performs a call whose only output is "x".
func Single[T program.Float, B ~batchFields[T], Result ~resultFields[B]](ctx context.Context, out *Result, call *Call[T], routes Routes) error {
	if r := as[resultFields[B]](out); r != nil {
		call.Write(Out("x", &r.X))
		call.Status, call.Redone = &r.Status, &r.Redone
	}
	return call.Run(ctx, routes)
}

// as converts a pointer between types that the caller's constraints give the same fields. Go
// allows that conversion, but not from a type parameter.
func as[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }
