package main

import (
	"context"
	"fmt"
	"math"

	"github.com/schur/schur/cmd/schur/internal/arrayfile"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// A binder ties an operation to the Go API. It runs once: it says where the results will be,
// and returns the computation.
type binder[T engine.Float] func(*call[T]) computation

// A computation is all that runs for each repeat of each chunk.
type computation func(context.Context) error

// A call is what a binder works with.
type call[T engine.Float] struct {
	*problem
	engine  *engine.Engine[T]
	options []engine.Option // from --path and --jitter

	// The present chunk's operands, by name. One that is not given is the absent Batch.
	in   map[string]engine.Batch[T]
	wide map[string]engine.Batch[float64]

	// What every operation reports of the present chunk.
	condition       engine.Batch[T]
	redone, widened int // members that needed a careful method, or float64

	// Set by the binder.
	out     map[string]*engine.Batch[T] // by the name of the result
	status  *[]engine.Status
	path    *engine.Path // nil if there is no choice
	prepare func() error // if not nil, runs once for each chunk: the place to narrow wide operands into in, and to refuse values
}

func newCall[T engine.Float](p *problem, e *engine.Engine[T]) *call[T] {
	c := &call[T]{problem: p, in: map[string]engine.Batch[T]{}, wide: map[string]engine.Batch[float64]{}}
	c.engine = e.With(func(s *run.Settings) { s.RedoneInto = &c.redone })
	if p.holds("--condition") {
		c.engine = c.engine.With(engine.WithCondition(&c.condition))
	}
	for _, path := range []engine.Path{engine.Dense, engine.LowRank} {
		if p.flag("path") == path.String() {
			c.options = append(c.options, engine.WithPath(path))
		}
	}
	if p.holds(jitterResult.when) {
		c.options = append(c.options, engine.WithJitter())
	}
	return c
}

// members returns the size of the present chunk.
func (c *call[T]) members() int {
	switch counted, isWide := c.wide[c.counted]; {
	case !c.batched():
		return 1
	case isWide:
		return counted.Count()
	}
	return c.in[c.counted].Count()
}

// result returns the present chunk's result of that name.
func (c *call[T]) result(name string) engine.Batch[T] {
	if name == "condition" {
		return c.condition
	}
	return *c.out[name]
}

// solution returns a destination for the results x, logdet, sign and jitter.
func (c *call[T]) solution() *engine.Solution[T] {
	s := new(engine.Solution[T])
	c.out, c.status = map[string]*engine.Batch[T]{"x": &s.X, "logdet": &s.LogDet, "sign": &s.Sign, "jitter": &s.Jitter}, &s.Status
	return s
}

// factor returns a destination for the results l, logdet and jitter.
func (c *call[T]) factor() *engine.Cholesky[T] {
	f := new(engine.Cholesky[T])
	c.out, c.status = map[string]*engine.Batch[T]{"l": &f.L, "logdet": &f.LogDet, "jitter": &f.Jitter}, &f.Status
	return f
}

// single returns a destination for an operation's only result.
func (c *call[T]) single(name string) *engine.Result[T] {
	r := new(engine.Result[T])
	c.out, c.status = map[string]*engine.Batch[T]{name: &r.X}, &r.Status
	return r
}

// arrays returns the results of a chunk of count members, with status last.
func (c *call[T]) arrays(count int) ([]*arrayfile.Array, error) {
	members := arrayfile.Shape{}
	if c.batched() {
		members = arrayfile.Shape{count}
	}
	var arrays []*arrayfile.Array
	for _, r := range c.results() {
		shape, values := append(members[:len(members):len(members)], c.shape(r.axes)...), c.result(r.name).Data()
		switch {
		case len(values) != shape.Size():
			return nil, fmt.Errorf("the engine gave %d values for %s, whose shape is %v", len(values), r.name, shape)
		case r.integer:
			arrays = append(arrays, arrayfile.New(r.name, shape, integers(values)))
		default:
			arrays = append(arrays, arrayfile.New(r.name, shape, values))
		}
	}
	return append(arrays, arrayfile.New("status", members, integers(*c.status))), nil
}

// integers converts whole numbers. The NaN of a failed member becomes 0.
func integers[N engine.Float | engine.Status](values []N) []int32 {
	converted := make([]int32, len(values))
	for i, value := range values {
		if !math.IsNaN(float64(value)) {
			converted[i] = int32(value)
		}
	}
	return converted
}
