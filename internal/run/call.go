package run

import (
	"cmp"
	"encoding/binary"

	"github.com/schur/schur/internal/program"
)

// A Call is one use of an operation. It is begun, filled in and run once; then its memory serves
// another, so that a warm call allocates nothing.
type Call[T program.Float] struct {
	Settings Settings

	Inputs  []Input[T]
	Outputs []Output[T]
	Status  *[]program.Status
	Chosen  *Path // if not nil, receives the path taken
	Redone  *int  // if not nil, receives the number of members that took more than one stage

	// Screen runs on the members that the first stage flags, and fails those whose input is at
	// fault, so that they are not redone. By default it requires every input to be finite.
	Screen func(*program.Builder, []Operand)

	runner  *Runner[T]
	name    string
	key     []byte // of the call's plans
	seed    uint64
	numbers [len(arguments{})]T // what options gave as numbers
	refusal error
	attempt[T]
}

// Begin starts a call of the named operation, with the engine's options.
func Begin[T program.Float, Engine ~runnerFields[T]](e *Engine, name string) *Call[T] {
	var c *Call[T]
	r := as[Runner[T]](e)
	if r.hasBackend() {
		c, _ = r.calls.Get().(*Call[T])
	}
	if c == nil {
		c = new(Call[T])
	}
	if c.runner, c.name = r, name; r != nil {
		c.Settings = r.defaults
	}
	c.key = append(append(c.key, name...), 0)
	return c
}

// BeginWith is Begin for an operation that takes options of its own.
func BeginWith[T program.Float, Engine ~runnerFields[T], Option ~func(*Settings)](e *Engine, name string, options []Option) *Call[T] {
	c := Begin(e, name)
	apply(&c.Settings, options)
	return c
}

// recycle lets go of the caller's memory, and keeps the call's own for the next.
func (c *Call[T]) recycle() {
	r := c.runner
	if c.reset(); r.hasBackend() {
		r.calls.Put(c)
	}
}

func (c *Call[T]) reset() {
	*c = Call[T]{Inputs: emptied(c.Inputs), Outputs: emptied(c.Outputs), key: c.key[:0], attempt: c.emptied()}
}

func emptied[E any](s []E) []E {
	clear(s)
	return s[:0]
}

// Runner returns the runner that the call was begun on.
func (c *Call[T]) Runner() *Runner[T] { return c.runner }

// Read adds inputs.
func (c *Call[T]) Read(inputs ...Input[T]) { c.Inputs = append(c.Inputs, inputs...) }

// Write adds outputs.
func (c *Call[T]) Write(outputs ...Output[T]) { c.Outputs = append(c.Outputs, outputs...) }

// Vary names what else the programs depend on, besides the operation, the operands' shapes
// and the [Choices]. Plans are cached under all of those.
func (c *Call[T]) Vary(numbers ...int) {
	c.key = binary.AppendUvarint(c.key, uint64(len(numbers)))
	for _, n := range numbers {
		c.key = binary.AppendVarint(c.key, int64(n))
	}
}

// Draw gives the call its number of draws and their seed.
func (c *Call[T]) Draw(draws int, seed uint64) {
	switch {
	case draws < 0:
		c.Refuse("the number of draws is %d, but should be at least 0", draws)
	case c.Settings.FirstMember < 0 || int64(c.Settings.FirstMember) >= 1<<47:
		c.Refuse("the first member is %d, but should be from 0 to 2⁴⁷ − 1", c.Settings.FirstMember)
	}
	c.Vary(draws)
	c.seed = seed
}

// Refuse makes the call fail with [ErrOperand]. An earlier reason, or a wrong shape among the inputs
// read so far, is reported in its place.
func (c *Call[T]) Refuse(format string, args ...any) {
	if c.refusal == nil {
		c.refusal = cmp.Or(checkShapes(c.Inputs), BadOperand(format, args...))
	}
}

// CheckInputs returns what Run would find wrong with the inputs, for a caller who has work to do before it.
func (c *Call[T]) CheckInputs() error { return cmp.Or(c.refusal, checkShapes(c.Inputs)) }

// A Stage writes a program.
type Stage func(*program.Builder)

// A Route is a fast stage and the careful ones behind it, which all write the same
// outputs. Each runs on the members that the one before failed, and the last has the
// final word.
type Route struct {
	Path   Path
	Stages []Stage
	// Resume is the stage at which a member joins if the screen calls it Inaccurate: the ones
	// before that assume something that is not true of it.
	Resume int
	// Retried lists the stages that a member who fails them all takes again, with ever more
	// jitter if that is on. By default that is the last.
	Retried []int
}

// Routes returns the ways to do a call's work. With more than one, the choice of path picks, or else
// the cost of their first stages. It is called only when a program has to be built.
type Routes func(Choices) []Route

// Stages returns the routes of an operation that has only one.
func Stages(stages ...Stage) []Route { return []Route{{Path: Dense, Stages: stages}} }
