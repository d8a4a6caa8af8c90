package run

import (
	"fmt"
	"math"

	"github.com/schur/schur/internal/program"
)

// A Call is one use of an operation.
type Call[T program.Float] struct {
	// Name and Variant, with the inputs' shapes and the settings, must identify the
	// programs: plans are cached under them. Variant is any comparable value.
	Name    string
	Variant any

	Inputs  []Input[T]
	Outputs []Output[T]
	Status  *[]program.Status
	Chosen  *Path // if not nil, receives the path taken
	// Inherited holds the statuses of a factorization among the inputs. A member that
	// failed there has NaN for input, so fails again, and is given its first reason.
	Inherited []program.Status

	// Routes are the ways to do the work. With more than one, Settings.Path picks,
	// or else the cost of their first stages.
	Routes []Route
	// Screen runs on the members that the first stage flags, and fails those whose
	// input is at fault, so that they are not redone. By default it requires every
	// input to be finite.
	Screen   Stage
	Settings Settings
	Seed     uint64
}

// An Output is a destination. Its memory is reused if it fits, and it is left absent
// if the program does not write it.
type Output[T program.Float] struct {
	Name  string
	Batch *Batch[T]
}

// Out describes an output.
func Out[T program.Float](name string, batch *Batch[T]) Output[T] { return Output[T]{name, batch} }

// A Stage writes a program.
type Stage func(*program.Builder)

// A Route is a fast stage and the careful ones behind it, which all write the same
// outputs. Each runs on the members that the one before failed, and the last has the
// final word.
type Route struct {
	Path   Path
	Stages []Stage
}

// Stages returns the routes of an operation that has only one.
func Stages(stages ...Stage) []Route { return []Route{{Path: Dense, Stages: stages}} }

// Path is a way to treat a matrix with low-rank structure.
type Path uint8

// The paths.
const (
	Auto Path = iota
	Dense
	LowRank
)

func (p Path) String() string {
	if p > LowRank {
		return fmt.Sprintf("Path(%d)", uint8(p))
	}
	return [...]string{"auto", "dense", "lowrank"}[p]
}

// Settings are what a caller's options ask for.
type Settings struct {
	Path   Path
	Jitter bool

	// Results that only some callers want.
	Cross, Gain, LastOnly, FullCov, LeaveOneOut bool
}

// Apply returns the settings that the options make.
func Apply[Option ~func(*Settings)](options []Option) Settings {
	var s Settings
	for _, set := range options {
		if set != nil {
			set(&s)
		}
	}
	return s
}

func (c *Call[T]) signature() program.Signature {
	s := program.Signature{Element: program.ElementOf[T]()}
	for _, in := range c.Inputs {
		l := in.Batch.layout
		s.Inputs = append(s.Inputs, program.Operand{
			Name: in.Name, Rows: l.Rows, Cols: l.Cols, Shared: l.Shared,
			Absent: !in.Batch.present, Lower: in.Traits&Triangle != 0,
		})
	}
	for _, out := range c.Outputs {
		s.Outputs = append(s.Outputs, out.Name)
	}
	return s
}

// inherited returns the status with which a member came in.
func (c *Call[T]) inherited(member int) program.Status {
	if len(c.Inherited) == 1 {
		member = 0
	}
	if member >= len(c.Inherited) {
		return program.Solved
	}
	return c.Inherited[member]
}

// screen is the call's Screen, or the default one.
func (c *Call[T]) screen(b *program.Builder) {
	if c.Screen != nil {
		c.Screen(b)
		return
	}
	for _, in := range c.Inputs {
		switch {
		case !in.Batch.present:
		case in.Traits&Triangle != 0:
			b.Triangular(in.Name).Full().RequireFinite()
		default:
			b.Matrix(in.Name).RequireFinite()
		}
	}
}

// erase returns the stage that fills with NaN every output that p writes.
func (c *Call[T]) erase(p *program.Program) Stage {
	return func(b *program.Builder) {
		for i, out := range c.Outputs {
			if buffer, written := p.Output(i); written {
				b.OutputUnchecked(out.Name, b.Const(math.NaN()).Repeated(buffer.Rows, buffer.Cols))
			}
		}
	}
}
