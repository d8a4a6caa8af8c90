package lanes

import (
	"slices"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// A grid is a view as the kernels see it. Distances are in bytes.
type grid struct {
	slot, offset        int
	rows, cols          int
	down, across, group int
	way                 int // abi.Splat for a shared value, whose entries are single numbers
}

func (g grid) t() grid {
	g.rows, g.cols, g.down, g.across = g.cols, g.rows, g.across, g.down
	return g
}

func (g grid) block(i, j, rows, cols int) grid {
	g.offset += i*g.down + j*g.across
	g.rows, g.cols = rows, cols
	return g
}

// upsideDown reverses the order of the rows.
func (g grid) upsideDown() grid {
	g = g.block(g.rows-1, 0, g.rows, g.cols)
	g.down = -g.down
	return g
}

func (g grid) diagonal() grid {
	g.cols, g.down = 1, g.down+g.across
	return g
}

// operand returns the entry at (i, j), with the strides (group, down, across).
func (g grid) operand(i, j int) abi.Operand {
	return abi.Operand{Slot: g.slot, Offset: g.offset + i*g.down + j*g.across, Stride: [3]int{g.group, g.down, g.across}}
}

// A slot is a base address, which a thread works out when it starts on a job.
type slot struct {
	buffer int // or tileBuffer
	offset int
	moves  [program.MaxDepth]int
}

// tileBuffer stands for the thread's own workspace, which holds every batched temporary.
const (
	tileBuffer = -1
	tileSlot   = 0
)

// pitch returns the entries from one row of a temporary to the next. Long rows get an odd
// number, so that a column does not fall into a few cache sets.
func pitch(cols int) int {
	if cols >= 16 {
		return cols | 1
	}
	return cols
}

// grid locates a view. For a batched input or output, group is the size of a member.
func (c *compiler[T]) grid(v program.View) grid {
	b, size := c.fetching.Buffers[v.Buffer], c.fetching.Element.Bytes()
	base, g := slot{buffer: v.Buffer}, grid{rows: v.Rows, cols: v.Cols}
	row, col := b.Cols*size, size
	switch {
	case b.Shared:
		row, col = c.shared.Strides(v.Buffer)
		row, col, g.way = row*size, col*size, abi.Splat
	case b.Role == program.Temporary:
		row, col, g.group = pitch(b.Cols)*c.entry, c.entry, c.vector
		base.buffer, g.offset = tileBuffer, c.offsets[v.Buffer]*c.entry
	default:
		g.group = b.Size() * size
	}
	g.offset += v.Origin.Offset(row, col)
	g.down, g.across = v.Down.Offset(row, col), v.Across.Offset(row, col)
	if v.Moving() {
		base.offset, g.offset = g.offset, 0
		for depth, move := range v.Moves {
			base.moves[depth] = move.Offset(row, col)
		}
	}
	if g.slot = slices.Index(c.slots, base); g.slot < 0 {
		g.slot, c.slots = len(c.slots), append(c.slots, base)
	}
	if v.Moving() {
		c.moving = append(c.moving, g.slot)
	}
	return g
}

// scratch returns a temporary that lasts until the end of the step.
func (c *compiler[T]) scratch(rows, cols int) grid {
	g := grid{offset: c.top * c.entry, rows: rows, cols: cols, down: cols * c.entry, across: c.entry, group: c.vector}
	c.top += rows * cols
	c.entries = max(c.entries, c.top)
	return g
}

// batched returns g with a vector for each entry.
func (c *compiler[T]) batched(g grid) grid {
	if g.way == abi.Vector {
		return g
	}
	copied := c.scratch(g.rows, g.cols)
	c.each(&c.set.Copy, program.Full, copied, g)
	return copied
}
