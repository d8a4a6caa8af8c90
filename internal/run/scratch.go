package run

import (
	"context"

	"github.com/schur/schur/internal/program"
)

// A workspace is the host memory of a call that gathers or scatters, kept so that the next allocates none.
type workspace[T program.Float] struct {
	arrays []Batch[T]
	taken  int   // of the arrays
	sorted []int // a selection's members

	order   []int // of a ragged call's members
	chunks  []chunk
	workers []*chunkWorker[T]
}

func (c *Call[T]) workspace() *workspace[T] {
	if c.kept == nil {
		c.kept = new(workspace[T])
	}
	return c.kept
}

// Scratch returns a batch on the host that lasts until the call ends. Its contents are arbitrary.
func (c *Call[T]) Scratch(ctx context.Context, layout Layout) (Batch[T], error) {
	w := c.workspace()
	if w.taken == len(w.arrays) {
		w.arrays = append(w.arrays, Batch[T]{})
	}
	array := &w.arrays[w.taken]
	w.taken++
	if b, fits := array.reshaped(layout, nil); fits {
		return b, nil
	}
	var err error
	*array, err = allocate[T](ctx, layout, nil)
	return *array, err
}

// scratchOn is Scratch on a device, or on the host if that is nil.
func (c *Call[T]) scratchOn(ctx context.Context, layout Layout, device Device) (Memory, error) {
	if device == nil {
		b, err := c.Scratch(ctx, layout)
		return b.memory(), err
	}
	b, err := allocate[T](ctx, layout, device)
	if err == nil {
		c.expiring = append(c.expiring, b.device)
	}
	return b.memory(), err
}
