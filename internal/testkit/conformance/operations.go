package conformance

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// operations holds each operation to its definition and to the promises that all operations make.
func (s *suite[T]) operations(t *testing.T, operations []operation[T]) {
	few := s.Sizes[len(s.Sizes)/4:][:1]
	for i, op := range operations {
		check := func(name string, sizes []int, promise func(trial, problem[T])) {
			s.sweep(t, op.name+name, sizes, func(t trial) { promise(t, op.pose(t)) })
		}
		if s.isBrief() && (i+int(s.element))%max(1, s.Stride) != 0 { // the other precision takes the rest
			check("", s.sizesFor(i), s.matchesDefinition)
			continue
		}
		check("", append([]int{0}, s.sizesFor(i)...), s.matchesDefinition)
		check(",empty", few, s.takesEmptyBatch)
		check(",reused", few, s.reusesResults)
		check(",concurrent", few, s.servesConcurrentCalls)
		if s.WithThreads != nil {
			check(",bits", []int{few[0], s.Sizes[len(s.Sizes)*2/3]}, s.repeatsBits)
			s.sweep(t, op.name+",allocation", []int{3}, func(t trial) {
				t.config.Sizes = nil // keeps the other axes short
				s.allocatesNothingPerMember(t, op.pose(t))
			})
		}
	}
}

// matchesDefinition tries any sharing, on the host or resident, at times with bad members.
func (s *suite[T]) matchesDefinition(t trial, p problem[T]) {
	w := p.draw(t, t.count(p.entries()+t.n*t.n), []float64{0, 0.4}[t.IntN(2)])
	if t.IntN(3) == 0 {
		w.spoilSome(t)
	}
	t.Log(w)
	in, d := w.batches(t), p.destination(s.engine)
	if t.IntN(4) == 0 {
		s.uploadSome(t, in)
	} else if len(w.members) > 0 {
		w.exposeOutputs(t, d)
	}
	s.verify(t, w, d, d.call(t.Context(), in))
	require.NoError(t, d.close())
}

func (s *suite[T]) uploadSome(t trial, in []engine.Batch[T]) {
	for k := range in {
		if t.IntN(4) > 0 {
			resident, err := s.engine.Upload(in[k])
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, resident.Close()) })
			in[k] = resident
		}
	}
}

// exposeOutputs gives the destination memory to reuse, and requires that it does.
func (w workload[T]) exposeOutputs(t trial, d destination[T]) {
	for k, want := range w.define(w.members[0]) {
		room := exposed[T](t, len(w.members)*len(want.data))
		*d.outputs[k] = engine.SharedVector(room)
		t.Cleanup(func() {
			if len(room) > 0 && !t.Failed() && &room[0] != &d.outputs[k].Data()[0] {
				t.Errorf("the memory of %s was not reused", d.results[k])
			}
		})
	}
}

// spoilSome makes about a third of the members fail, or all through an argument that they share.
func (w workload[T]) spoilSome(t trial) {
	var present []int
	refusable := w.spoil != nil
	for k, a := range w.arguments {
		if a.source == nil {
			continue
		}
		if a.rows*a.cols == 0 {
			return // some entries would then matter to no result
		}
		if refusable = refusable && (!w.shared[k] || len(w.members) == 1); !a.gappy {
			present = append(present, k)
		}
	}
	if present == nil {
		return
	}
	for member, in := range w.members {
		k := present[t.IntN(len(present))]
		switch {
		case t.IntN(3) > 0 && len(w.members) > 1:
		case slices.ContainsFunc(in, func(m matrix) bool { return len(m.data) > 0 && len(seen(m)) == 0 }): // all gaps: some entries matter to no result
		case refusable && t.coin():
			w.spoil(in)
			w.status[member] = w.refusal
		case !w.shared[k] || member == 0:
			i, j := t.IntN(in[k].rows), t.IntN(in[k].cols)
			if w.arguments[k].triangle {
				i, j = max(i, j), min(i, j)
			}
			in[k].set(i, j, notFinite[t.IntN(3)])
			if w.status[member] = engine.NotFinite; w.shared[k] {
				copy(w.status, slices.Repeat(w.status[:1], len(w.status)))
				return
			}
		}
	}
}

func (s *suite[T]) takesEmptyBatch(t trial, p problem[T]) {
	w, d := p.draw(t, 0, 0), p.destination(s.engine)
	s.verify(t, w, d, d.call(t.Context(), w.batches(t)))
	require.False(t, d.outputs[0].IsAbsent())
	require.Zero(t, d.outputs[0].Count())
}

// reusesResults takes one destination through a cancellation, failures, growth and shrinkage,
// and at last gives it an input's memory.
func (s *suite[T]) reusesResults(t trial, p problem[T]) {
	d, count := p.destination(s.engine), t.count(p.entries())
	for round, count := range []int{count, count + 2, count, count} {
		w := p.draw(t, count, 0)
		if round == 1 {
			w.spoilSome(t)
		}
		t.Log(w)
		in := w.batches(t)
		switch round {
		case 0:
			require.ErrorIs(t, d.call(cancelledMidway(t), in), context.Canceled)
		case 3:
			for k := range d.outputs {
				*d.outputs[k] = in[(len(in)-1+k)%len(in)]
			}
		}
		s.verify(t, w, d, d.call(t.Context(), in))
	}
	require.NoError(t, d.close())
}

// A wavering context lets a call start, and is cancelled when it is next consulted.
type wavering struct {
	context.Context
	cancel    context.CancelFunc
	consulted atomic.Bool
}

func cancelledMidway(t trial) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return &wavering{Context: ctx, cancel: cancel}
}

func (w *wavering) consult() context.Context {
	if w.consulted.Swap(true) {
		w.cancel()
	}
	return w.Context
}

func (w *wavering) Err() error            { return w.consult().Err() }
func (w *wavering) Done() <-chan struct{} { return w.consult().Done() }

func (s *suite[T]) servesConcurrentCalls(t trial, p problem[T]) {
	var calls sync.WaitGroup
	var checks []func()
	start := make(chan struct{})
	for range 4 {
		w, d := p.draw(t, t.count(4*p.entries()), 0), p.destination(s.engine)
		w.spoilSome(t)
		in := w.batches(t)
		var err error
		calls.Go(func() {
			<-start
			err = d.call(t.Context(), in)
		})
		checks = append(checks, func() { s.verify(t, w, d, err) })
	}
	close(start)
	calls.Wait()
	for _, check := range checks {
		check()
	}
}

// repeatsBits changes the threads, the members' places and half of their neighbours.
func (s *suite[T]) repeatsBits(t trial, p problem[T]) {
	first := p.draw(t, max(2, t.count(p.entries()/2)), 0)
	second := p.draw(t, len(first.members), 0)
	second.spoilSome(t)
	moved := t.Perm(len(first.members))[:(len(first.members)+1)/2]
	for from, to := range moved {
		second.members[to] = first.members[from]
	}
	t.Log(first)
	var outputs [2][]engine.Batch[T]
	for i, w := range []workload[T]{first, second} {
		e := engine.New[T](s.WithThreads(1 + 2*i))
		d := p.destination(e)
		if err, some := d.call(t.Context(), w.batches(t)), (*engine.BatchError)(nil); i == 0 || !errors.As(err, &some) {
			require.NoError(t, err)
		}
		require.NoError(t, e.Close())
		outputs[i] = s.download(t, d)
	}
	for from, to := range moved {
		for k := range outputs[0] {
			require.True(t, sameBits(outputs[0][k].At(from), outputs[1][k].At(to)), "result %d of member %d changed on moving to %d", k, from, to)
		}
	}
}

func (s *suite[T]) allocatesNothingPerMember(t trial, p problem[T]) {
	SkipUnderRaceDetector(t)
	const few, many = 128, 896
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // each processor has a sync.Pool of its own to warm
	e := engine.New[T](s.WithThreads(1))
	defer func() { require.NoError(t, e.Close()) }()
	w, d := p.draw(t, 1, 0), p.destination(e)
	allocated := func(count int) int {
		w.members = slices.Repeat(w.members[:1], count)
		in, least := w.batches(t), uint64(1<<62)
		for range 4 { // the first is cold, and the counter is the whole process's
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			require.NoError(t, d.call(t.Context(), in))
			runtime.ReadMemStats(&after)
			least = min(least, after.TotalAlloc-before.TotalAlloc)
		}
		return int(least)
	}
	require.Less(t, allocated(many)-allocated(few), (many-few)/2, "bytes allocated for %d more members", many-few)
}
