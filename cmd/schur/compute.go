package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/schur/schur"
	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// compute solves the problem a chunk at a time; most problems are one chunk. Members that fail
// are counted in out, and are no error here.
func compute[T engine.Float](ctx context.Context, p *problem, bind binder[T], out *outcome, show func(share float64)) (err error) {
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
	work := bind(c)
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stopReaders := context.WithCancel(ctx)
	defer stopReaders()
	var feeds []feed
	for _, in := range p.inputs {
		if in.is(wide) {
			feeds = append(feeds, newFeed(ctx, &readers, p, in, size, c.wide))
		} else {
			feeds = append(feeds, newFeed(ctx, &readers, p, in, size, c.in))
		}
	}
	for first := 0; ; first += size {
		count := min(size, p.count-first)
		for _, next := range feeds {
			if err := next(first, count); err != nil {
				return err
			}
		}
		if err := c.solveChunk(ctx, work, first, count, out); err != nil || first+count == p.count {
			return err
		}
		show(float64(first+count) / float64(p.count))
	}
}

func (c *call[T]) solveChunk(ctx context.Context, work computation, first, count int, out *outcome) error {
	if c.prepare != nil {
		if err := c.prepare(); err != nil {
			return err
		}
	}
	elapsed, err := c.timed(ctx, work)
	if err != nil {
		return err
	}
	out.elapsed, out.redone, out.widened = out.elapsed+elapsed, out.redone+c.redone, out.widened+c.widened
	if c.path != nil {
		out.path = *c.path
	}
	for member, status := range *c.status {
		if status != engine.Solved {
			out.failures.Add(engine.Failure{Member: first + member, Status: status})
		}
	}
	parts, err := c.arrays(count)
	if err != nil {
		return err
	}
	return out.collect(parts, count == c.count)
}

// timed does the work, and returns how long it took. Covariances are checked once, like the rest of
// the input, so with --repeat that happens in a last run that is not timed.
func (c *call[T]) timed(ctx context.Context, work computation) (elapsed time.Duration, err error) {
	if c.repeat > 0 {
		if elapsed, err = medianTime(ctx, work, c.repeat); err != nil || !c.op.checksCovariances {
			return elapsed, err
		}
	}
	c.engine = c.engine.With(func(s *run.Settings) { s.CheckCovariances = c.op.checksCovariances })
	once, err := medianTime(ctx, work, 1)
	return cmp.Or(elapsed, once), err
}

func medianTime(ctx context.Context, work computation, repeat int) (time.Duration, error) {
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
