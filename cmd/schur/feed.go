package main

import (
	"context"
	"sync"
	"unsafe"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/npy"
)

// A feed supplies one operand for count members from first on. Chunks must come in order, and
// asking for one gives up the one before.
type feed func(first, count int) error

// newFeed returns a feed into batches, for chunks of up to size members. Its goroutines join
// readers, and end with ctx.
func newFeed[T engine.Float](ctx context.Context, readers *sync.WaitGroup, p *problem, in input, size int, batches map[string]engine.Batch[T]) feed {
	rows, cols := in.Member.Matrix()
	if in.streams() && size < p.Count {
		next := readAhead[T](ctx, readers, p, in, size)
		return func(_, count int) error {
			values, err := next()
			batches[in.Name] = engine.Matrices(values, count, rows, cols)
			return err
		}
	}
	var whole chunk[T]
	return func(first, count int) error {
		if first == 0 {
			whole.values = memory.Aligned[T](in.array.Shape.Size())
			whole.read(ctx, in, in.array.Reader())
			whole.check(p, in)
		}
		if whole.err != nil {
			return whole.err
		}
		if in.Batched {
			batches[in.Name] = engine.Matrices(whole.values[first*rows*cols:][:count*rows*cols], count, rows, cols)
		} else {
			batches[in.Name] = engine.SharedMatrix(whole.values, rows, cols)
		}
		return nil
	}
}

// A chunk holds an operand's members from first on, or why they cannot be used.
type chunk[T engine.Float] struct {
	values []T
	first  int
	err    error
}

func (c *chunk[T]) read(ctx context.Context, in input, reader *npy.Reader) {
	if err := npy.Read(ctx, reader, c.values); err != nil {
		c.err = refuse("%s %w", in.Name, err)
	}
}

func (c *chunk[T]) check(p *problem, in input) {
	if c.err == nil {
		c.values, c.err = catalog.CheckStructure(p.Problem, in.Input, c.values, c.first, in.array.Epsilon())
	}
}

// stages counts the chunks in flight: one being read, one being checked and one being solved.
const stages = 3

// readAhead returns a function that yields an operand's chunks in turn, and reads and checks the
// next ones meanwhile. Chunks that must be large are held one at a time.
func readAhead[T engine.Float](ctx context.Context, readers *sync.WaitGroup, p *problem, in input, size int) (next func() ([]T, error)) {
	free, read, checked := make(chan []T, stages), make(chan chunk[T], stages), make(chan chunk[T], stages)
	length := in.Member.Size()
	for held := 0; held == 0 || held < stages && size*length <= readAheadBytes/int(unsafe.Sizeof(T(0))); held++ {
		free <- memory.Aligned[T](size * length)
	}
	readers.Go(func() {
		defer close(read)
		reader := in.array.Reader()
		for first := 0; first < p.Count; first += size {
			select {
			case values := <-free:
				c := chunk[T]{values: values[:min(size, p.Count-first)*length], first: first}
				c.read(ctx, in, reader)
				read <- c
			case <-ctx.Done():
				return
			}
		}
	})
	readers.Go(func() {
		defer close(checked)
		for c := range read {
			c.check(p, in)
			checked <- c
		}
	})
	var inUse *chunk[T]
	return func() ([]T, error) {
		if inUse != nil {
			free <- inUse.values
		}
		c, open := <-checked
		if inUse = &c; !open {
			return nil, ctx.Err()
		}
		return c.values, c.err
	}
}
