package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/run"
)

// A runner performs one plan in its precision, on any number of threads at once.
type runner[T engine.Float] struct {
	*plan
	idle sync.Pool // of *call[T]
}

// A call is the catalogue's, on the caller's buffers.
type call[T engine.Float] struct {
	*catalog.Call[T]
	plan    *plan
	backend engine.Backend
	keeps   bool               // whether it leaves a state
	results []*engine.Batch[T] // where the catalogue leaves each; nil for a state and for the status
	placed  []engine.Batch[T]  // the caller's buffer for each, if the engine may write straight into it
}

func (r *runner[T]) run(ctx context.Context, operands, results []Buffer, first int) (err error) {
	c, _ := r.idle.Get().(*call[T])
	if c == nil {
		if c, err = newCall[T](r.plan); err != nil {
			return err
		}
	}
	err = c.perform(ctx, operands, results, first)
	switch {
	case c.keeps && run.Completed(err): // the state now owns what the call made
	case c.keeps || len(r.OnCard) > 0:
		if closing := c.Close(); closing != nil {
			return closing
		}
	default:
		c.forget()
		r.idle.Put(c)
	}
	return err
}

func newCall[T engine.Float](p *plan) (*call[T], error) {
	e, err := engineAt[T](p.place)
	if err != nil {
		return nil, err
	}
	if p.Check && len(p.OnCard) > 0 {
		e = e.With(engine.WithCheck())
	}
	c := &call[T]{Call: catalog.Bind(p.problem, e), plan: p, backend: backendOf(e), keeps: p.problem.Keeps(), placed: make([]engine.Batch[T], len(p.Results))}
	if p.Check {
		c.CheckCovariances()
	}
	for _, s := range p.Results {
		c.results = append(c.results, c.Result(s.Name))
	}
	return c, nil
}

// forget drops every reference to the caller's memory.
func (c *call[T]) forget() {
	for i := range c.Inputs {
		c.In[c.Inputs[i].Name] = engine.Batch[T]{} // since a map allocates each entry of this size anew
	}
	clear(c.Wide)
	clear(c.Index)
	clear(c.Kept)
	for i := range c.placed {
		if !c.placed[i].IsAbsent() {
			c.placed[i], *c.results[i] = engine.Batch[T]{}, engine.Batch[T]{}
		}
	}
}

func (c *call[T]) perform(ctx context.Context, operands, results []Buffer, first int) error {
	for i, b := range operands {
		if err := c.take(&c.Inputs[i], &c.plan.Operands[i], b, first); err != nil {
			return err
		}
	}
	if err := errors.Join(c.place(operands, results), c.Start(first)); err != nil {
		return err
	}
	outcome := c.Run(ctx)
	if !run.Completed(outcome) {
		return outcome
	}
	// The state comes last, so that no handle is made for a call that fails.
	kept := -1
	for i, b := range results {
		if c.plan.Results[i].Type == handleType {
			kept = i
		} else if err := c.deliver(i, b); err != nil {
			return err
		}
	}
	if kept >= 0 {
		elements[Handle](results[kept])[0] = keep[T](c.Kept[c.plan.Results[kept].Name])
	}
	return outcome
}

// take gives the call an operand.
func (c *call[T]) take(in *catalog.Input, s *slot, b Buffer, first int) (err error) {
	layout := run.Layout{Count: 1, Shared: !in.Batched}
	if layout.Rows, layout.Cols = in.Member.Matrix(); in.Batched {
		layout.Count = c.Count
	}
	switch {
	case s.Type == handleType:
		kept, err := find[state](elements[Handle](b)[0], "state")
		if err == nil {
			c.Kept[in.Name] = kept.Closer
		}
		return err
	case s.Type == indexType:
		c.Index[in.Name] = elements[int](b)
		return nil
	case s.OnCard:
		c.In[in.Name], err = borrowed[T](c.backend, s.Name, b, layout)
		return err
	case s.Type != c.plan.Type:
		c.Wide[in.Name] = engine.Batch[float64](run.OnHost(elements[float64](b), layout))
		return nil
	}
	values := elements[T](b)
	if c.plan.Check {
		values, err = catalog.CheckStructure(c.Problem, *in, values, first, 0)
	}
	c.In[in.Name] = engine.Batch[T](run.OnHost(values, layout))
	return err
}

// place has the engine write into the caller's buffers. One that is also an operand gets a copy afterwards,
// since some operations read theirs more than once; and a state may not refer to any.
func (c *call[T]) place(operands, results []Buffer) (err error) {
	for i, b := range results {
		s := &c.plan.Results[i]
		if s.Type != c.plan.Type || c.keeps || slices.ContainsFunc(operands, b.overlaps) {
			continue
		}
		if !s.OnCard {
			c.placed[i] = engine.SharedVector(elements[T](b))
		} else if c.placed[i], err = borrowed[T](c.backend, s.Name, b, run.Layout{Count: 1, Rows: s.count, Cols: 1}); err != nil {
			return err
		}
		*c.results[i] = c.placed[i]
	}
	return nil
}

// deliver copies the i-th result to its buffer, unless it is there already.
func (c *call[T]) deliver(i int, b Buffer) error {
	s := &c.plan.Results[i]
	if s.Type == statusType {
		copy(elements[engine.Status](b), c.Status())
		return nil
	}
	got, placed := (*run.Batch[T])(c.results[i]), (*run.Batch[T])(&c.placed[i])
	if l := got.Layout(); l.Count*l.Rows*l.Cols != s.count {
		return fmt.Errorf("%s came out as %d×%d×%d, and not as %d numbers: is a state's shape misstated?", s.Name, l.Count, l.Rows, l.Cols, s.count)
	}
	if s.count == 0 || got.Storage() == placed.Storage() && unsafe.SliceData(got.Host()) == unsafe.SliceData(placed.Host()) {
		return nil
	}
	host, err := run.New[T](c.backend).Download(*got)
	if err != nil {
		return err
	}
	fill := func(to Buffer) {
		if s.Type == integerType {
			catalog.Integers(elements[int32](to), host.Host())
		} else {
			copy(elements[T](to), host.Host())
		}
	}
	if !s.OnCard {
		fill(b)
		return nil
	}
	staged, err := memory.Allocate[T](nil, s.count) // whose elements are no smaller than an int32
	if err != nil {
		return err
	}
	fill(Buffer{unsafe.Pointer(&staged[0]), b.Bytes})
	return upload(c.backend, s.Name, b, memory.Bytes(staged)[:b.Bytes])
}
