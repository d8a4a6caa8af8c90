package main

import (
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/schur/schur"
	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/arrayfile"
	"github.com/schur/schur/internal/memory"
)

// compute solves the problem a chunk at a time; most problems are one chunk. Members that fail
// are listed in out, and are no error here.
func compute[T engine.Float](ctx context.Context, p *problem, bind binder[T], out *outcome) (err error) {
	size, err := p.chunkSize(int(unsafe.Sizeof(T(0))))
	if err != nil {
		return err
	}
	e, err := schur.Open[T](p.backend, cpu.WithThreads(p.threads))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	out.backend = e.Name()

	c := newCall(p, e)
	run := bind(c)
	var feeds []feed
	for _, in := range p.inputs {
		if in.is(wide) {
			feeds = append(feeds, newFeed(p, in, size, c.wide))
		} else {
			feeds = append(feeds, newFeed(p, in, size, c.in))
		}
	}
	for first := 0; ; first += size {
		count := min(size, p.count-first)
		for _, next := range feeds {
			if err := next(ctx, first, count); err != nil {
				return err
			}
		}
		if err := c.solveChunk(ctx, run, first, count, out); err != nil || first+count == p.count {
			return err
		}
	}
}

func (c *call[T]) solveChunk(ctx context.Context, run computation, first, count int, out *outcome) error {
	if c.prepare != nil {
		c.prepare()
	}
	elapsed, err := medianTime(ctx, run, max(c.repeat, 1))
	if err != nil {
		return err
	}
	out.elapsed += elapsed
	if c.path != nil {
		out.path = *c.path
	}
	for member, status := range *c.status {
		if status != engine.Solved {
			out.failures = append(out.failures, engine.Failure{Member: first + member, Status: status})
		}
	}
	parts, err := c.arrays(count)
	if err != nil {
		return err
	}
	return out.collect(parts, count == c.count)
}

func medianTime(ctx context.Context, run computation, repeat int) (time.Duration, error) {
	var times []time.Duration
	for range repeat {
		start := time.Now()
		err := run(ctx)
		times = append(times, time.Since(start))
		if _, someFailed := errors.AsType[*engine.BatchError](err); err != nil && !someFailed {
			return 0, err
		}
	}
	slices.Sort(times)
	return (times[(repeat-1)/2] + times[repeat/2]) / 2, nil
}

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
