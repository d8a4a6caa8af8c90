package main

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/arrayfile"
	"github.com/schur/schur/internal/memory"
)

// A feed supplies one operand for count members from first on. Chunks must come in order.
type feed func(ctx context.Context, first, count int) error

// newFeed returns a feed into batches, for chunks of up to size members.
func newFeed[T engine.Float](p *problem, in input, size int, batches map[string]engine.Batch[T]) feed {
	reader, rows, cols := in.array.Reader(), 1, 1
	if len(in.member) > 0 {
		rows, cols = in.member[0], in.member[1:].Size()
	}
	length := in.array.Shape.Size()
	if in.streams() {
		length = size * rows * cols
	}
	held := memory.Aligned[T](length)
	return func(ctx context.Context, first, count int) error {
		values := held
		if in.streams() {
			values = held[:count*rows*cols]
		}
		if in.streams() || first == 0 {
			if err := arrayfile.Read(ctx, reader, values); err != nil {
				return refuse("%s %w", in.name, err)
			}
			if err := checkStructure(p, in, values, first); err != nil {
				return err
			}
		}
		switch {
		case !in.batched:
			batches[in.name] = engine.SharedMatrix(values, rows, cols)
		case in.streams():
			batches[in.name] = engine.Matrices(values, count, rows, cols)
		default:
			batches[in.name] = engine.Matrices(values[first*rows*cols:][:count*rows*cols], count, rows, cols)
		}
		return nil
	}
}
