package unroll

import (
	"maps"
	"math"
	"slices"

	"github.com/schur/schur/internal/program"
)

// A buffer is what is known of one of a member's temporaries. Most exist only here. A resident
// one is in memory too, because a real loop changes it or moves through it: then each write is
// also a Store, and what has been forgotten is loaded. Times are by the unroller's clock.
type buffer struct {
	cells    []cell
	resident bool

	forgotten int32 // cells from before this time are unknown
	observed  int32 // stores from before this time may have been read
	changed   int32 // when the last store was
}

type cell struct {
	value Value
	time  int32
	store Value // that wrote it, if not 0
}

// A load is the same as an earlier one if its buffer has not changed since.
type load struct {
	place   Place
	changed int32
}

// isPrivate reports whether b is a temporary of the member's own.
func isPrivate(b program.Buffer) bool { return b.Role == program.Temporary && !b.Shared }

func (u *unroller) tick() int32 {
	u.clock++
	return u.clock
}

// findResident looks through steps that have the given number of real loops around them.
func (u *unroller) findResident(steps []program.Step, depth int) {
	for i := range steps {
		s := &steps[i]
		if u.keeps(s) {
			u.findResident(s.Body, depth+1)
			continue
		}
		u.findResident(s.Body, depth)
		for _, v := range s.In {
			u.buffers[v.Buffer].resident = u.buffers[v.Buffer].resident || window(v, depth).Moving()
		}
		for _, v := range s.Out {
			u.buffers[v.Buffer].resident = u.buffers[v.Buffer].resident || depth > 0
		}
	}
}

// forget is called at each end of a real loop. On the way in, it drops what the body will
// change; on the way out, also what the body has loaded, as those values end with it.
func (u *unroller) forget(body []program.Step, leaving bool) {
	now := u.tick()
	drop := func(views []program.View) {
		for _, v := range views {
			if b := &u.buffers[v.Buffer]; b.resident && isPrivate(u.program.Buffers[v.Buffer]) {
				b.forgotten, b.changed = now, now
			}
		}
	}
	program.Walk(body, func(s *program.Step) {
		if drop(s.Out); leaving {
			drop(s.In)
		}
	})
	maps.DeleteFunc(u.loads, func(_ load, v Value) bool { return int(u.depths[v]) > u.depth() })
}

// window returns how v moves with the given number of outermost loops.
func window(v program.View, depth int) Window {
	w := Window{Buffer: v.Buffer}
	copy(w.Moves[:depth], v.Moves[:])
	return w
}

// A matrix is a view at the current turn of the unrolled loops.
type matrix struct {
	program.View
	u      *unroller
	window int32
	moving bool
}

func (u *unroller) matrices(views []program.View) []matrix {
	matrices := make([]matrix, len(views))
	for i, v := range views {
		for depth, move := range v.Moves {
			v.Origin.Row += u.turns[depth] * move.Row
			v.Origin.Col += u.turns[depth] * move.Col
		}
		w := window(v, u.depth())
		index := slices.Index(u.windows, w)
		if index < 0 {
			index, u.windows = len(u.windows), append(u.windows, w)
		}
		matrices[i] = matrix{v, u, int32(index), w.Moving()}
	}
	return matrices
}

func (m *matrix) place(i, j int) Place {
	return Place{m.window, int32(m.Origin.Row + i*m.Down.Row + j*m.Across.Row), int32(m.Origin.Col + i*m.Down.Col + j*m.Across.Col)}
}

func (m *matrix) cell(p Place) *cell {
	b, shape := &m.u.buffers[m.Buffer], &m.u.program.Buffers[m.Buffer]
	if b.cells == nil {
		b.cells = make([]cell, shape.Size())
	}
	return &b.cells[int(p.Row)*shape.Cols+int(p.Col)]
}

// at returns entry (i, j).
func (m *matrix) at(i, j int) Value {
	u, b, p := m.u, &m.u.buffers[m.Buffer], m.place(i, j)
	switch source := &u.program.Buffers[m.Buffer]; {
	case source.Role == program.Constant:
		return u.constant(source.Value)
	case !isPrivate(*source):
		if x, known := u.Known[Entry{m.Buffer, int(p.Row), int(p.Col)}]; known && !m.moving {
			return u.constant(x)
		}
		return u.load(load{place: p}, u.windows[m.window].depth())
	case m.moving:
		b.observed = u.tick()
		return u.load(load{p, b.changed}, u.depth())
	}
	c := m.cell(p)
	if c.time <= b.forgotten {
		if !b.resident {
			return u.constant(math.NaN()) // nothing has set it, so nothing may depend on it
		}
		*c = cell{value: u.load(load{p, b.changed}, u.depth()), time: u.tick()}
	}
	return c.value
}

// depth returns the number of loops that a read through the window must be within.
func (w Window) depth() int {
	depth := len(w.Moves)
	for depth > 0 && w.Moves[depth-1] == (program.Point{}) {
		depth--
	}
	return depth
}

func (u *unroller) load(l load, depth int) Value {
	v, known := u.loads[l]
	if !known {
		v = u.emit(Instruction{Op: Load, Place: l.place}, depth)
		u.loads[l] = v
	}
	return v
}

// set makes v entry (i, j).
func (m *matrix) set(i, j int, v Value) {
	u, b, p := m.u, &m.u.buffers[m.Buffer], m.place(i, j)
	now, private, store := u.tick(), isPrivate(u.program.Buffers[m.Buffer]), Value(0)
	if b.resident || !private {
		store, b.changed = u.emit(Instruction{Op: Store, Args: [3]Value{v}, Place: p}, u.depth()), now
	}
	switch {
	case !private:
	case m.moving:
		b.forgotten = now
	default:
		c := m.cell(p)
		if c.store != 0 && c.time > max(b.forgotten, b.observed) {
			u.instructions[c.store] = Instruction{Op: Const} // nothing has read what it stored
		}
		*c = cell{v, now, store}
	}
}

// A grid is a copy of a matrix, row by row, for a step that changes it many times.
type grid [][]Value

func (m *matrix) read() grid {
	g := make(grid, m.Rows)
	for i := range g {
		g[i] = make([]Value, m.Cols)
		for j := range g[i] {
			g[i][j] = m.at(i, j)
		}
	}
	return g
}

func (m *matrix) write(g grid) {
	for i, row := range g {
		for j, v := range row {
			m.set(i, j, v)
		}
	}
}

// width returns how many entries of row i are in the part.
func width(part program.Part, i, cols int) int {
	if part == program.Lower {
		return i + 1
	}
	return cols
}
