package workload

import (
	"context"
	"errors"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Solver solves one problem again and again, into the same results.
type Solver interface {
	// Run solves every member once.
	Run(context.Context) error
	// Answer returns the results of the checked members and erases them, so that no run
	// is credited with the answer of an earlier one.
	Answer() (Answer, error)
	// Path returns the path that the last run took.
	Path() engine.Path
	Close() error
}

// Bind returns a solver that owns the backend. With resident, operands and results stay in
// the backend's memory.
func (p *Problem) Bind(backend engine.Backend, element program.Element, resident bool) (Solver, error) {
	if element == program.Float32 {
		return bind(p, p.float32, backend, resident)
	}
	return bind(p, p.float64, backend, resident)
}

// A binder declares a call's results, and returns the function that computes them.
type binder[T engine.Float] func(*call[T]) func(context.Context) error

// A call is the engine at work on a problem.
type call[T engine.Float] struct {
	*engine.Engine[T]
	problem *Problem
	in      map[string]engine.Batch[T]
	path    engine.Option

	compute func(context.Context) error
	results []result[T]
	taken   *engine.Path
}

type result[T engine.Float] struct {
	name  string
	batch *engine.Batch[T]
}

func bind[T engine.Float](p *Problem, operation binder[T], backend engine.Backend, resident bool) (*call[T], error) {
	c := &call[T]{
		Engine: engine.New[T](backend), problem: p,
		in: map[string]engine.Batch[T]{}, path: engine.WithPath(p.Path), taken: new(p.Path),
	}
	for _, a := range p.Operands {
		var batch engine.Batch[T]
		if data := narrowed[T](a.Data); a.Shared {
			batch = engine.SharedMatrix(data, a.Rows, a.Cols)
		} else {
			batch = engine.Matrices(data, p.Count, a.Rows, a.Cols)
		}
		if resident {
			var err error
			if batch, err = c.Upload(batch); err != nil {
				return nil, errors.Join(err, c.Close())
			}
		}
		c.in[a.Name] = batch
	}
	c.compute = operation(c)
	return c, nil
}

func narrowed[T engine.Float](wide []float64) []T {
	if same, ok := any(wide).([]T); ok {
		return same
	}
	data := memory.Aligned[T](len(wide))
	for i, x := range wide {
		data[i] = T(x)
	}
	return data
}

// gives declares the next result.
func (c *call[T]) gives(name string, batch *engine.Batch[T]) {
	c.results = append(c.results, result[T]{name, batch})
}

func (c *call[T]) Run(ctx context.Context) error { return c.compute(ctx) }
func (c *call[T]) Path() engine.Path             { return *c.taken }

func (c *call[T]) Answer() (Answer, error) {
	answer := Answer{}
	for _, r := range c.results {
		host, err := c.Download(*r.batch)
		if err != nil {
			return nil, err
		}
		for _, member := range c.problem.Checked {
			answer[r.name] = take(answer[r.name], host.At(member))
		}
		if storage := run.Batch[T](*r.batch).Storage(); storage != nil {
			if err := storage.Upload(memory.Bytes(host.Data())); err != nil {
				return nil, err
			}
		}
	}
	return answer, nil
}

// take appends values to a list, and leaves NaN in their place.
func take[T engine.Float](list []float64, values []T) []float64 {
	for i, x := range values {
		list, values[i] = append(list, float64(x)), T(math.NaN())
	}
	return list
}
