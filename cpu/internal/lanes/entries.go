package lanes

import (
	"slices"
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// An axis is one loop of a kernel: its count, and each operand's stride.
type axis struct {
	count   int
	strides [4]int
}

// axes returns the loops over the groups, the rows and the columns of grids of one shape.
func (c *compiler[T]) axes(grids []grid) (groups, rows, cols axis) {
	groups.count, rows.count, cols.count = c.groups, grids[0].rows, grids[0].cols
	for i, g := range grids {
		groups.strides[i], rows.strides[i], cols.strides[i] = g.group, g.down, g.across
	}
	return groups, rows, cols
}

// tidied merges the loops that step through memory as one, and moves those that
// turn most often inwards.
func tidied(loops ...axis) []axis {
	for range 2 {
		for i := range loops {
			for j := range loops {
				if outer, inner := &loops[i], &loops[j]; i != j && outer.count > 1 && inner.count > 1 && outer.continues(inner) {
					inner.count, outer.count = inner.count*outer.count, 1
				}
			}
		}
	}
	slices.SortStableFunc(loops, func(a, b axis) int { return a.count - b.count })
	return loops
}

func (a *axis) continues(inner *axis) bool {
	for i, stride := range inner.strides {
		if a.strides[i] != stride*inner.count {
			return false
		}
	}
	return true
}

func nested(grids []grid, loops ...axis) (args abi.Args) {
	for i, g := range grids {
		args.Operands[i] = g.operand(0, 0)
		for level, loop := range loops {
			args.Count[level], args.Operands[i].Stride[level] = loop.count, loop.strides[i]
		}
	}
	return args
}

// each emits an elementwise kernel; grids[0] is the result.
func (c *compiler[T]) each(variants *[8]abi.Kernel, part program.Part, grids ...grid) {
	splats := 0
	for i, g := range grids[1:] {
		splats |= g.way << i
	}
	groups, rows, cols := c.axes(grids)
	args := nested(grids, tidied(groups, rows, cols)...)
	if part != program.Full {
		// Where a row's groups are contiguous, the triangle's rows are the only short loop.
		if cols.continues(&groups) {
			groups, cols = axis{count: 1}, groups
		} else {
			cols.count = 1
		}
		args = nested(grids, groups, rows, cols)
		args.Grow = cols.count
	}
	c.emit(variants[splats], args)
}

// lanesAt returns an entry of a batched temporary, for each member of the tile.
func (c *Code[T]) lanesAt(frame *abi.Frame, g grid, i, j int) []T {
	return unsafe.Slice((*T)(unsafe.Add(frame.Bases[g.slot], g.operand(i, j).Offset)), c.Members())
}

func (c *compiler[T]) reduce(r program.Reduction, out grid, in []grid) {
	if len(in) == 2 && in[0].way == abi.Splat {
		in[0], in[1] = in[1], in[0]
	}
	in[0] = c.batched(in[0])
	grids := append([]grid{out}, in...)
	groups, rows, cols := c.axes(grids)
	cols.count = in[0].cols
	c.emit(c.set.Reduce[r][in[len(in)-1].way], nested(grids, append(tidied(groups, rows), cols)...))
}

// filled returns an entry that holds x.
func (c *compiler[T]) filled(x T) grid {
	entry, values := c.scratch(1, 1), slices.Repeat([]T{x}, c.Members())
	c.emit(func(_ *abi.Args, frame *abi.Frame) { copy(c.lanesAt(frame, entry, 0, 0), values) }, abi.Args{})
	return entry
}

// repeated views a single entry as every entry of a grid like shape.
func (g grid) repeated(shape grid) grid {
	g.rows, g.cols, g.down, g.across = shape.rows, shape.cols, 0, 0
	return g
}

// copyWithin copies between values that are already in the tile or shared.
func (c *compiler[T]) copyWithin(part program.Part, to, from grid) {
	switch part {
	case program.Full, program.Lower:
	case program.ZeroAbove:
		c.each(&c.set.Copy, program.Lower, to.t(), c.filled(0).repeated(to))
	case program.Mirror:
		c.each(&c.set.Copy, program.Lower, to.t(), from)
	default:
		panic("lanes: unknown part")
	}
	c.each(&c.set.Copy, part, to, from)
}
