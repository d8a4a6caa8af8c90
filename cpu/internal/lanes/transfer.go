package lanes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

func (c *compiler[T]) copy(s *program.Step, to, from grid) {
	source := c.fetching.Buffers[s.In[0].Buffer]
	switch {
	case c.fetching.Buffers[s.Out[0].Buffer].Role == program.Output:
		c.store(s, to, from)
	case source.Role == program.Input && !source.Shared:
		c.load(s.Part, to, from)
	default:
		c.copyWithin(s.Part, to, from)
	}
}

// A link pairs a number of a member with its entry in the tile, by their offsets.
type link struct{ member, tile int }

// load transposes a block of an input into a whole temporary.
func (c *compiler[T]) load(part program.Part, to, from grid) {
	unwanted := c.scratch(1, 1).offset
	links := make([]link, 0, from.rows*from.cols)
	for i := range from.rows {
		for j := range from.cols {
			l := link{i*from.down + j*from.across, to.operand(i, j).Offset}
			if part == program.Lower && j > i {
				l.tile = unwanted
			}
			links = append(links, l)
		}
	}
	runs := slices.DeleteFunc(c.runs(links), func(run []link) bool {
		return !slices.ContainsFunc(run, func(l link) bool { return l.tile != unwanted })
	})
	c.transfer(&c.set.Load, runs, grid{group: c.vector}, from, false)
}

// store transposes a value into a block of an output. Mirroring and zeros cost nothing:
// they only change which entry a number comes from.
func (c *compiler[T]) store(s *program.Step, to, from grid) {
	part, zero := s.Part, 0
	if from.way == abi.Splat || part == program.ZeroAbove && from.slot != tileSlot {
		written := c.scratch(from.rows, from.cols)
		c.copyWithin(part, written, from)
		from, part = written, program.Full
	}
	if part == program.ZeroAbove {
		zero = c.filled(0).offset
	}
	links := make([]link, 0, to.rows*to.cols)
	for i := range to.rows {
		for j := range to.cols {
			l := link{i*to.down + j*to.across, from.operand(i, j).Offset}
			if j > i && part == program.ZeroAbove {
				l.tile = zero
			} else if j > i && part != program.Full {
				l.tile = from.operand(j, i).Offset
			}
			links = append(links, l)
		}
	}
	slices.SortFunc(links, func(a, b link) int { return cmp.Compare(a.member, b.member) })
	c.transfer(&c.set.Store, c.runs(links), grid{slot: from.slot, group: c.vector}, to, s.Finite)
}

// runs cuts links into stretches of consecutive numbers that fit in a vector.
func (c *compiler[T]) runs(links []link) (runs [][]link) {
	for len(links) > 0 {
		n := 1
		for n < min(len(links), c.set.Lanes) && links[n].member == links[0].member+n*c.fetching.Element.Bytes() {
			n++
		}
		runs, links = append(runs, links[:n]), links[n:]
	}
	return runs
}

// transfer emits one call for the runs of each length.
func (c *compiler[T]) transfer(kernels *[abi.MaxLanes + 1]abi.Kernel, runs [][]link, tile, members grid, finite bool) {
	tables := map[int][]int32{}
	for _, run := range runs {
		row := []int32{int32(run[0].member)}
		for lane := range c.set.Lanes {
			// A kernel for several lengths also moves the spare numbers. They are sent where
			// the last real one goes, and a Load writes them before it.
			row = append(row, int32(run[min(lane, len(run)-1)].tile))
		}
		tables[len(run)] = append(tables[len(run)], row...)
	}
	for _, length := range slices.Sorted(maps.Keys(tables)) {
		c.calls = append(c.calls, call{kernel: kernels[length], status: program.NotFinite, args: abi.Args{
			Operands: [4]abi.Operand{tile.operand(0, 0), members.operand(0, 0)},
			Count:    [3]int{c.groups, len(tables[length]) / (1 + c.set.Lanes)},
			Tail:     length, Keep: finite, Table: &tables[length][0],
		}})
	}
}
