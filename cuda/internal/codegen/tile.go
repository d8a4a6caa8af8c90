package codegen

import (
	"cmp"
	"maps"
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// A tile is neighbouring entries of a member's buffer, in the member's slab of shared memory. Threads that
// each took their own from global memory would be far apart, so the warp moves its members' tiles together.
type tile struct {
	tileKey
	role        program.Role
	start, size int // among the buffer's entries
	triangle    int // unless 0, the order of a buffer whose lower triangle this is, packed
	move        int // of start, at each turn of its loop
	turns       int // of that loop, for which it has room
	lastUse     int
	life        span
	offset      int // in the slab
}

// A tileKey says which loads or stores may share a tile.
type tileKey struct {
	window  int32
	loop    span // at whose turns it is moved; wholeCode if there is none
	depth   int  // of that loop, from 1
	stretch int  // of an output: which run of instructions between the ends of loops writes it
}

const (
	// lineBytes is how much of a member's series is moved at once, if it takes several turns: a cache line.
	lineBytes = 128
	// widestGap is the most unused entries within a tile of an input. They would be in the sectors that are read anyway.
	widestGap = 3
)

// A staging places in shared memory all that a thread's code does not keep in registers.
type staging struct {
	tiles []*tile
	of    map[int]*tile // by the instruction that loads or stores
	slab  int           // numbers for each thread
}

// stage returns false if an output is written in a way that tiles could reorder.
func (c threadCode) stage() (staging, bool) {
	s := staging{of: map[int]*tile{}}
	uses := c.usesByKey()
	for _, key := range slices.SortedFunc(maps.Keys(uses), func(a, b tileKey) int { return uses[a][0] - uses[b][0] }) {
		for _, run := range c.runs(uses[key]) {
			t := c.newTile(key, run)
			s.tiles = append(s.tiles, t)
			for _, at := range run {
				s.of[at] = t
			}
		}
	}
	for _, t := range s.tiles {
		alone := true // in writing its buffer within its loop
		for _, u := range s.tiles {
			if t.role == program.Output && u != t && c.Windows[u.window].Buffer == c.Windows[t.window].Buffer {
				if u.stretch == t.stretch && u.window != t.window {
					return s, false
				}
				alone = alone && (u.lastUse < t.loop.first || u.lastUse > t.loop.last)
			}
		}
		if alone {
			c.extendOverTurns(t)
		}
	}
	s.arrange()
	return s, true
}

func (c threadCode) wholeCode() span { return span{-1, len(c.Instructions)} }

// usesByKey lists the instructions that load or store in shared memory.
func (c threadCode) usesByKey() map[tileKey][]int {
	uses, stretch := map[tileKey][]int{}, 0
	for at, in := range c.Instructions {
		if in.Op == unroll.Loop || in.Op == unroll.End {
			stretch++
		}
		if _, isVariable := c.variable(in); isVariable || in.Op != unroll.Load && in.Op != unroll.Store || c.buffer(in.Place).Shared {
			continue
		}
		key, w := tileKey{window: in.Place.Window, loop: c.wholeCode()}, c.Windows[in.Place.Window]
		switch c.buffer(in.Place).Role {
		case program.Output:
			key.depth, key.stretch = len(c.loops[at]), stretch
		case program.Input:
			for depth, move := range w.Moves {
				if move != (program.Point{}) {
					key.depth = depth + 1
				}
			}
		default: // all windows on a temporary see one copy
			key.window = int32(slices.IndexFunc(c.Windows, func(v unroll.Window) bool { return v.Buffer == w.Buffer }))
		}
		if key.depth > 0 {
			key.loop = c.loops[at][key.depth-1]
		}
		uses[key] = append(uses[key], at)
	}
	return uses
}

// entry returns the place that an instruction loads or stores, as an index into its buffer.
func (c threadCode) entry(at int) int {
	p := c.Instructions[at].Place
	return int(p.Row)*c.buffer(p).Cols + int(p.Col)
}

// isTriangle reports whether the instructions read only the lower triangle of a symmetric or triangular input.
func (c threadCode) isTriangle(uses []int) bool {
	return !slices.ContainsFunc(uses, func(at int) bool {
		p := c.Instructions[at].Place
		return !c.buffer(p).Lower || p.Col > p.Row || c.Windows[p.Window].Moving()
	})
}

// runs splits the uses of one key into those of each tile.
func (c threadCode) runs(uses []int) (runs [][]int) {
	gap, b := 0, c.buffer(c.Instructions[uses[0]].Place)
	if isLocal(b) || c.isTriangle(uses) {
		return [][]int{uses}
	}
	if b.Role == program.Input {
		gap = widestGap
	}
	uses = slices.SortedFunc(slices.Values(uses), func(a, b int) int { return c.entry(a) - c.entry(b) })
	for i, at := range uses {
		if i == 0 || c.entry(at) > c.entry(uses[i-1])+1+gap {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], at)
	}
	return runs
}

func (c threadCode) newTile(key tileKey, uses []int) *tile {
	b := c.buffer(c.Instructions[uses[0]].Place)
	t := &tile{tileKey: key, role: b.Role, turns: 1, lastUse: slices.Max(uses)}
	switch {
	case isLocal(b):
		t.size = b.Size()
	case c.isTriangle(uses):
		t.size, t.triangle = packedSize(b.Rows), b.Rows
	default:
		t.start = c.entry(uses[0])
		t.size = c.entry(uses[len(uses)-1]) - t.start + 1
	}
	if key.depth > 0 {
		t.move = c.Windows[key.window].Moves[key.depth-1].Offset(b.Cols, 1)
	}
	t.life = span{slices.Min(uses), t.lastUse}
	if first := c.loops[t.life.first]; len(first) > key.depth {
		t.life.first = first[key.depth].first
	}
	if last := c.loops[t.life.last]; len(last) > key.depth {
		t.life.last = last[key.depth].last
	}
	if b.Role == program.Input {
		t.life.first = key.loop.first
	}
	return t
}

// extendOverTurns gives a short tile that moves along a series room for several turns.
func (c threadCode) extendOverTurns(t *tile) {
	if t.depth > 0 && max(t.move, -t.move) >= t.size {
		wanted := CeilPowerOfTwo(lineBytes / (t.size * c.Program.Element.Bytes()))
		if t.turns = min(wanted, CeilPowerOfTwo(c.Instructions[t.loop.first].Count)); t.turns > 1 {
			t.life = t.loop
		}
	}
}

// arrange gives each tile, the largest first, the lowest place that is free throughout its life.
func (s *staging) arrange() {
	room := func(t *tile) int { return t.size * t.turns }
	var placed []*tile // in order of offset
	for _, t := range slices.SortedStableFunc(slices.Values(s.tiles), func(a, b *tile) int { return room(b) - room(a) }) {
		for _, u := range placed {
			if u.life.meets(t.life) && u.offset < t.offset+room(t) && t.offset < u.offset+room(u) {
				t.offset = u.offset + room(u)
			}
		}
		placed = append(placed, t)
		slices.SortStableFunc(placed, func(a, b *tile) int { return cmp.Compare(a.offset, b.offset) })
		s.slab = max(s.slab, t.offset+room(t))
	}
	s.slab |= 1 // so that the threads of a warp fall in different banks
}
