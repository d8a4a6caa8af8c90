package workload

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/shape"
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
		return bind[float32](p, backend, resident)
	}
	return bind[float64](p, backend, resident)
}

// pose returns the problem as the catalogue knows it.
func (p *Problem) pose() (*catalog.Problem, error) {
	op, shapes, values := catalog.Find(cmp.Or(p.calls, p.Name)), map[string]shape.Shape{}, catalog.Values{}
	for _, a := range p.Operands {
		o, _ := op.Operand(a.Name)
		shapes[a.Name] = shape.Shape{a.Rows, a.Cols}[:o.Axes.Rank()]
	}
	if p.values != nil {
		values = p.values(p.Size)
	}
	return op.Pose(shapes, values)
}

// A call is the engine at work on a problem.
type call[T engine.Float] struct {
	*catalog.Call[T]
	engine  *engine.Engine[T]
	problem *Problem
	results []string // that are checked
}

func bind[T engine.Float](p *Problem, backend engine.Backend, resident bool) (*call[T], error) {
	e := engine.New[T](backend)
	posed, err := p.pose()
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	c := &call[T]{Call: catalog.Bind(posed, e.With(engine.WithPath(p.Path))), engine: e, problem: p}
	for _, r := range posed.Results() {
		if !r.Integer && r.Name != "sign" && r.Name != "jitter" { // which peers do not give
			c.results = append(c.results, r.Name)
		}
	}
	for _, a := range p.Operands {
		var batch engine.Batch[T]
		if data := narrowed[T](a.Data); a.Shared {
			batch = engine.SharedMatrix(data, a.Rows, a.Cols)
		} else {
			batch = engine.Matrices(data, p.Count, a.Rows, a.Cols)
		}
		if resident {
			if batch, err = e.Upload(batch); err != nil {
				return nil, errors.Join(err, c.Close())
			}
		}
		c.In[a.Name] = batch
	}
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

func (c *call[T]) Path() engine.Path { return cmp.Or(c.Call.Path(), c.problem.Path) }
func (c *call[T]) Close() error      { return c.engine.Close() }

func (c *call[T]) Answer() (Answer, error) {
	answer := Answer{}
	for _, name := range c.results {
		host, err := c.engine.Download(*c.Result(name))
		if err != nil {
			return nil, err
		}
		for _, member := range c.problem.Checked {
			answer[name] = take(answer[name], host.At(member))
		}
		if storage := run.Batch[T](*c.Result(name)).Storage(); storage != nil {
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
