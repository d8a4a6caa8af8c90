// Package lanes runs a program on many small members at once, one to each vector lane,
// so that no lane idles and nothing is shuffled. A tile of members is transposed in, the
// whole program runs on it in cache, and the results are transposed out.
//
// Each entry of a matrix is a few adjacent vectors, called groups, and every kernel call
// covers all of them. That spreads the cost of the call, and gives the processor
// independent work to overlap.
package lanes

import (
	"slices"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/internal/program"
)

// Code is a program's member steps as a list of kernel calls, for tiles of one size.
type Code[T program.Float] struct {
	set     *abi.Set
	groups  int
	entries int // of workspace
	calls   []call
	slots   []slot

	streams     []abi.Stream
	streamSlots []int
}

// A call runs a kernel, or is a loop, or makes normal draws.
type call struct {
	kernel abi.Kernel
	status program.Status // for the lanes that the kernel fails
	args   abi.Args
	loop   *loop
	normal *normal
}

type normal struct {
	out    grid
	stream int
}

type loop struct {
	count, depth int
	body         []call
	slots        []int // that the body uses; moving any other could take it out of its buffer
}

// Members returns the size of a tile.
func (c *Code[T]) Members() int { return c.groups * c.set.Lanes }

// Workspace returns how many numbers a thread needs.
func (c *Code[T]) Workspace() int { return c.entries * c.Members() }

type compiler[T program.Float] struct {
	*Code[T]
	shared        *interp.Code[T]
	fetching      *program.Program
	vector, entry int   // sizes in bytes
	offsets       []int // of the temporaries, in entries
	top           int   // the first free entry
	moving        []int // the slot of each moving view so far

	// reciprocals holds what Cholesky steps left for Solve, by the diagonal that it inverts.
	reciprocals map[program.View]grid
}

func compile[T program.Float](p *Program[T], groups int) *Code[T] {
	c := compiler[T]{
		Code:   &Code[T]{set: p.set, groups: groups, slots: []slot{tileSlot: {buffer: tileBuffer}}},
		shared: p.shared, fetching: p.fetching, offsets: p.workspace.Offsets, top: p.workspace.Size,
		vector: p.set.Lanes * p.fetching.Element.Bytes(), reciprocals: map[program.View]grid{},
	}
	c.entry, c.entries = groups*c.vector, c.top
	c.steps(p.fetching.Member, 0)
	c.streams, _ = abi.Streams(p.fetching, c.Members())
	for _, s := range c.streams {
		c.streamSlots = append(c.streamSlots, c.grid(program.View{Buffer: s.Buffer}).slot)
	}
	return c.Code
}

func (c *compiler[T]) emit(kernel abi.Kernel, args abi.Args) {
	c.calls = append(c.calls, call{kernel: kernel, args: args})
}

func (c *compiler[T]) steps(steps []program.Step, depth int) {
	for i := range steps {
		s := &steps[i]
		program.Walk(steps[i:i+1], c.forgetReciprocals)
		if s.Op != program.Loop {
			c.step(s)
			continue
		}
		outer, first := c.calls, len(c.moving)
		c.calls = nil
		c.steps(s.Body, depth+1)
		c.calls = append(outer, call{loop: &loop{s.Count, depth, c.calls, slices.Compact(slices.Sorted(slices.Values(c.moving[first:])))}})
		program.Walk(s.Body, c.forgetReciprocals)
	}
}

func (c *compiler[T]) forgetReciprocals(s *program.Step) {
	for _, written := range s.Out {
		for diagonal := range c.reciprocals {
			if diagonal.Buffer == written.Buffer {
				delete(c.reciprocals, diagonal)
			}
		}
	}
}

func (c *compiler[T]) step(s *program.Step) {
	var out, in []grid
	for _, v := range s.Out {
		out = append(out, c.grid(v))
	}
	for _, v := range s.In {
		in = append(in, c.grid(v))
	}
	if s.Op == program.Cholesky { // its scratch is kept
		c.reciprocals[s.Out[0].Diagonal()] = c.cholesky(out[0], out[1])
		return
	}
	defer func(top int) { c.top = top }(c.top)
	switch s.Op {
	case program.Copy:
		c.copy(s, out[0], in[0])
	case program.Map:
		c.each(&c.set.Map[s.Func], s.Part, append(out, in...)...)
	case program.Reduce:
		c.reduce(s.Reduction, out[0], in)
	case program.Product:
		c.product(s, out[0], in)
	case program.Distance:
		c.distance(s.Part, out[0], in[0], in[1], in[2])
	case program.Solve:
		c.solve(s, out[0], in[0])
	case program.LU:
		c.lu(out[0], out[1], out[2])
	case program.Gather, program.Scatter, program.Smallest:
		c.pivot(s.Op, append(out, in...))
	case program.Normal:
		c.calls = append(c.calls, call{normal: &normal{out[0], s.Count}})
	case program.Check:
		c.emit(c.set.Check, abi.Args{Operands: [4]abi.Operand{in[0].operand(0, 0)}, Count: [3]int{c.groups}, Scalar: s.Bound})
		c.calls[len(c.calls)-1].status = s.Status
	default:
		panic("lanes: unknown step")
	}
}
