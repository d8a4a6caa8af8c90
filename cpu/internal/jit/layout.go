package jit

import (
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// A layout is what a thread must know to call the routines.
type layout struct {
	calls   []call
	looping []bool   // by routine: whether it is within a loop
	windows []window // each has an entry in the table of bases
	draws   []drawPair
}

// A call is a routine, or else a loop.
type call struct {
	routine int
	loop    *loop
}

type loop struct {
	count  int
	body   []call
	moving []int32 // the windows that each turn moves
}

// A window is where an [unroll.Window] lies in memory. Distances are in bytes.
type window struct {
	buffer   int
	kind     windowKind
	start    asm.Address
	row, col int
	bytes    int // of the buffer
	moves    [program.MaxDepth]int
}

type windowKind uint8

const (
	unused    windowKind = iota
	operand              // a member's input or output
	shared               // one number for all lanes
	temporary            // in the frame, a vector to an entry
)

// A drawPair is two normal draws that the thread puts in the frame, at offset and in the vector after it.
type drawPair struct{ stream, pair, offset int }

// placeWindows gives room to the temporaries that the code loads or stores.
func (l *lowering) placeWindows(strides Strides) {
	used, moving := make([]bool, len(l.source.Windows)), map[int]bool{}
	for _, in := range l.source.Instructions {
		if in.Op == unroll.Load || in.Op == unroll.Store {
			w := l.source.Windows[in.Place.Window]
			used[in.Place.Window], moving[w.Buffer] = true, moving[w.Buffer] || w.Moving()
		}
	}
	size, rooms := l.Element.Bytes(), map[int]asm.Address{}
	l.windows = make([]window, len(used))
	for i, source := range l.source.Windows {
		if !used[i] {
			continue
		}
		b := l.source.Program.Buffers[source.Buffer]
		w := window{buffer: source.Buffer, start: asm.Address{Pointer: asm.Pointer{Base: int32(i)}}, row: b.Cols * size, col: size}
		switch {
		case b.Shared:
			row, col := strides(w.buffer)
			w.kind, w.row, w.col = shared, row*size, col*size
		case b.Role != program.Temporary:
			w.kind, w.start.Stride = operand, int32(b.Size()*size)
		default:
			if _, has := rooms[w.buffer]; !has {
				rooms[w.buffer] = l.reserve(b.Size())
			}
			w.kind, w.row, w.col, w.start.Offset = temporary, b.Cols*l.Bytes, l.Bytes, rooms[w.buffer].Offset
			// The allocator follows what is stored through the frame's own pointer, so a buffer that
			// any window moves through is only ever reached through others.
			if !moving[w.buffer] {
				w.start.Pointer = asm.Frame
			}
		}
		w.bytes = (b.Rows-1)*w.row + (b.Cols-1)*w.col + size
		for depth, move := range source.Moves {
			w.moves[depth] = move.Offset(w.row, w.col)
		}
		l.windows[i] = w
	}
}

func (l *lowering) isOperand(p unroll.Place) bool { return l.windows[p.Window].kind == operand }

// address returns where a place is, and has the open loops move its window.
func (l *lowering) address(p unroll.Place) asm.Address {
	w := &l.windows[p.Window]
	for depth, loop := range l.loops {
		if w.moves[depth] != 0 && !slices.Contains(loop.moving, p.Window) {
			loop.moving = append(loop.moving, p.Window)
		}
	}
	return w.start.Plus(int(p.Row)*w.row + int(p.Col)*w.col)
}

// placeDraw returns where a draw will be. Those of a stream come in order.
func (l *lowering) placeDraw(stream, entry int) asm.Address {
	last := len(l.draws) - 1
	if last < 0 || l.draws[last].stream != stream || l.draws[last].pair != entry/2 {
		l.draws, last = append(l.draws, drawPair{stream, entry / 2, int(l.reserve(2).Offset)}), last+1
	}
	return asm.Address{Pointer: asm.Frame}.Plus(l.draws[last].offset + entry%2*l.Bytes)
}

// widen follows [listing.interleave], after which each vector of the frame is as many as there are groups.
func (l *layout) widen(groups int) {
	for i := range l.windows {
		for depth := range program.MaxDepth {
			if w := &l.windows[i]; w.kind == temporary {
				w.moves[depth] *= groups
			}
		}
	}
	for i := range l.draws {
		l.draws[i].offset *= groups
	}
}
