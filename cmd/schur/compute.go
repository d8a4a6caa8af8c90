package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/schur/schur"
	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/run"
)

// compute solves the problem a chunk at a time; most problems are one chunk. Members that fail
// are counted in out, and are no error here.
func compute[T engine.Float](ctx context.Context, p *problem, out *outcome, show func(share float64)) (err error) {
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

	c := call[T]{catalog.Bind(p.Problem, e), p.repeat}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stopReaders := context.WithCancel(ctx)
	defer stopReaders()
	var feeds []feed
	for _, in := range p.inputs {
		if in.Is(catalog.Wide) {
			feeds = append(feeds, newFeed(ctx, &readers, p, in, size, c.Wide))
		} else {
			feeds = append(feeds, newFeed(ctx, &readers, p, in, size, c.In))
		}
	}
	for first := 0; ; first += size {
		count := min(size, p.Count-first)
		for _, next := range feeds {
			if err := next(first, count); err != nil {
				return err
			}
		}
		if err := c.solveChunk(ctx, first, count, out); err != nil || first+count == p.Count {
			return err
		}
		show(float64(first+count) / float64(p.Count))
	}
}

// A call is the catalogue's, and how often to repeat it.
type call[T engine.Float] struct {
	*catalog.Call[T]
	repeat int
}

func (c call[T]) solveChunk(ctx context.Context, first, count int, out *outcome) error {
	if err := c.Start(first); err != nil {
		return err
	}
	elapsed, err := c.timed(ctx)
	if err != nil {
		return err
	}
	out.elapsed, out.redone, out.widened, out.path = out.elapsed+elapsed, out.redone+c.Redone, out.widened+c.Widened, c.Path()
	for member, status := range c.Status() {
		if status != engine.Solved {
			out.failures.Add(engine.Failure{Member: first + member, Status: status})
		}
	}
	parts, err := c.arrays(count)
	if err != nil {
		return err
	}
	return out.collect(parts, count == c.Count)
}

// arrays returns the results of a chunk of count members, with status last.
func (c call[T]) arrays(count int) ([]*npy.Array, error) {
	members := npy.Shape{}
	if c.Batched() {
		members = npy.Shape{count}
	}
	var arrays []*npy.Array
	for _, r := range c.Results() {
		shape, values := slices.Concat(members, c.Lengths.Shape(r.Axes)), c.Result(r.Name).Data()
		switch {
		case len(values) != shape.Size():
			return nil, fmt.Errorf("the engine gave %d values for %s, whose shape is %v", len(values), r.Name, shape)
		case r.Integer:
			arrays = append(arrays, npy.New(r.Name, shape, integers(values)))
		default:
			arrays = append(arrays, npy.New(r.Name, shape, values))
		}
	}
	return append(arrays, npy.New("status", members, integers(c.Status()))), nil
}

func integers[N engine.Float | engine.Status](values []N) []int32 {
	converted := make([]int32, len(values))
	catalog.Integers(converted, values)
	return converted
}

// timed does the work, and returns how long it took. Covariances are checked once, like the rest of
// the input, so with --repeat that happens in a last run that is not timed.
func (c call[T]) timed(ctx context.Context) (elapsed time.Duration, err error) {
	if c.repeat > 0 {
		if elapsed, err = medianTime(ctx, c.Run, c.repeat); err != nil || !c.Operation.TrustsCovariances {
			return elapsed, err
		}
	}
	c.CheckCovariances()
	once, err := medianTime(ctx, c.Run, 1)
	return cmp.Or(elapsed, once), err
}

func medianTime(ctx context.Context, work func(context.Context) error, repeat int) (time.Duration, error) {
	var times []time.Duration
	for range repeat {
		start := time.Now()
		err := work(ctx)
		times = append(times, time.Since(start))
		if !run.Completed(err) {
			return 0, err
		}
	}
	slices.Sort(times)
	return (times[(repeat-1)/2] + times[repeat/2]) / 2, nil
}
