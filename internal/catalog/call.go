package catalog

import (
	"context"
	"errors"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

// A binder ties an operation to the Go API. It runs once: it says where the results will be,
// and returns the computation.
type binder[T engine.Float] func(*Call[T]) computation

// A computation is all that runs for each repeat of each chunk.
type computation func(context.Context) error

// binders holds one generic binder in both precisions.
type binders struct {
	float64 binder[float64]
	float32 binder[float32]
}

// A Call is a problem on an engine. For each chunk of members, fill in the operands, Start and Run.
// The results' memory serves the next chunk too.
type Call[T engine.Float] struct {
	*Problem

	// The chunk's operands by name, with members shaped as [shape.Shape.Matrix] says.
	In map[string]engine.Batch[T]
	// Wide may hold the operands with that trait in place of In: all of them, or none.
	Wide map[string]engine.Batch[float64]
	// Index may hold an operand with that trait in place of either.
	Index map[string][]int
	// Kept points to the state that the operation takes, and after Run to the one that it leaves.
	Kept map[string]any

	// Redone and Widened count the chunk's members that needed a careful method, and float64.
	Redone, Widened int

	engine    *engine.Engine[T] // with the parameters' options
	first     int
	condition engine.Batch[T]
	blurred   []int
	compute   computation

	// Set by the binder.
	out     map[string]*engine.Batch[T] // by the name of the result
	status  *[]engine.Status
	path    *engine.Path // nil if there is no choice
	closers []func() error
	refuse  func() error // if not nil, looks at each chunk's values
}

// Bind returns the call that solves p on e.
func Bind[T engine.Float](p *Problem, e *engine.Engine[T]) *Call[T] {
	c := &Call[T]{Problem: p, In: map[string]engine.Batch[T]{}, Wide: map[string]engine.Batch[float64]{}, Index: map[string][]int{}, Kept: map[string]any{}}
	options := []engine.Option{func(s *run.Settings) { s.RedoneInto = &c.Redone }}
	for _, parameter := range p.Operation.Parameters() {
		if parameter.options != nil {
			options = append(options, parameter.options[p.Values[parameter.Name]])
		}
	}
	if p.Holds("--condition") {
		options = append(options, engine.WithCondition(&c.condition))
	}
	c.engine = e.With(options...)
	bind, isDouble := any(p.Operation.bind.float64).(binder[T])
	if !isDouble {
		bind = any(p.Operation.bind.float32).(binder[T])
	}
	c.compute = bind(c)
	return c
}

// CheckCovariances makes later runs fail a member whose covariance is impossible.
func (c *Call[T]) CheckCovariances() {
	c.engine = c.engine.With(func(s *run.Settings) { s.CheckCovariances = c.Operation.TrustsCovariances })
}

// Start prepares the chunk whose first member has that index in the whole batch.
func (c *Call[T]) Start(first int) error {
	if first != c.first {
		c.first, c.engine = first, c.engine.With(engine.WithFirstMember(first))
	}
	c.blurred = c.narrow()
	if c.Widened = len(c.blurred); c.Widened > 0 && c.Keeps() {
		return refuse("float32 cannot tell the points or the readings of member %d apart finely enough, and a fit that is kept has one precision; "+
			"subtract an origin from them, or compute in float64", first+c.blurred[0])
	}
	if c.refuse != nil {
		return c.refuse()
	}
	return nil
}

// Run computes the chunk's results, as often as you like. It fails as the operation's Go function does.
func (c *Call[T]) Run(ctx context.Context) error {
	if err := c.compute(ctx); len(c.blurred) == 0 || !run.Completed(err) {
		return err
	}
	return c.redoInFloat64(ctx)
}

// Result returns where a result goes. A batch that is put there beforehand is filled, if it is large enough.
func (c *Call[T]) Result(name string) *engine.Batch[T] {
	if name == "condition" {
		return &c.condition
	}
	return c.out[name]
}

// Integers converts a result that is Integer, or the statuses. The NaN of a failed member becomes 0.
func Integers[N engine.Float | engine.Status](to []int32, values []N) {
	for i, value := range values {
		if to[i] = 0; !math.IsNaN(float64(value)) {
			to[i] = int32(value)
		}
	}
}

// Status returns the outcome for each member of the chunk.
func (c *Call[T]) Status() []engine.Status { return *c.status }

// Path returns the path that the last run took, or Auto if the operation has no choice.
func (c *Call[T]) Path() engine.Path {
	if c.path == nil {
		return engine.Auto
	}
	return *c.path
}

// Close releases the results that live on a device, Kept ones included.
func (c *Call[T]) Close() error {
	err := c.condition.Close()
	for _, release := range c.closers {
		err = errors.Join(err, release())
	}
	return err
}

// results are places by name.
type results[T engine.Float] = map[string]*engine.Batch[T]

// into says that the results go to those places, which belong to the destination.
func (c *Call[T]) into(destination interface{ Close() error }, status *[]engine.Status, places results[T]) {
	c.out, c.status, c.closers = places, status, append(c.closers, destination.Close)
}

// single returns a destination for an operation's only result.
func (c *Call[T]) single(name string) *engine.Result[T] {
	r := new(engine.Result[T])
	c.into(r, &r.Status, results[T]{name: &r.X})
	return r
}

// keep says that a destination is the Kept result of that name.
func (c *Call[T]) keep(name string, state any, compute computation) computation {
	return func(ctx context.Context) error {
		err := compute(ctx)
		c.Kept[name] = state
		return err
	}
}

// taking returns the computation that uses the Kept operand of that name.
func taking[S any, T engine.Float](c *Call[T], name string, use func(context.Context, S) error) computation {
	return func(ctx context.Context) error {
		state, fits := c.Kept[name].(*S)
		if !fits {
			return refuse("%s is not what the operation takes, or is in another precision", name)
		}
		return use(ctx, *state)
	}
}
