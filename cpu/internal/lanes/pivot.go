package lanes

import (
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// mostPivoted is the most rows in a step that pivots. Each lane goes its own way there, so
// it runs number by number, and only the steps around it gain from the lanes.
const mostPivoted = 24

func pivots(s *program.Step) bool {
	return s.Op == program.LU || s.Op == program.Gather || s.Op == program.Scatter || s.Op == program.Smallest
}

// pivot emits a step that moves rows, which takes one member at a time.
func (c *compiler[T]) pivot(op program.Op, grids []grid) {
	c.emit(func(_ *abi.Args, frame *abi.Frame) {
		var views [3]plain.Matrix[T]
		var work [mostPivoted * mostPivoted]T
		for i, g := range grids {
			views[i] = c.firstMember(frame, g)
		}
		for lane := range c.Members() {
			for i, g := range grids {
				if lane > 0 && g.way == abi.Vector {
					views[i].Data = views[i].Data[1:]
				}
			}
			switch op {
			case program.LU:
				views[2].Set(0, 0, lu(&views[0], &views[1], work[:]))
			case program.Gather:
				plain.Gather(&frame.Watch, views[0], views[1], views[2])
			case program.Scatter:
				plain.Scatter(&frame.Watch, views[0], views[1], views[2])
			case program.Smallest:
				plain.Smallest(&frame.Watch, views[0], views[1])
			default:
				panic("lanes: unknown step")
			}
		}
	}, abi.Args{})
}

// firstMember views a grid's first lane. The other lanes follow it in Data.
func (c *Code[T]) firstMember(frame *abi.Frame, g grid) plain.Matrix[T] {
	size := int(unsafe.Sizeof(T(0)))
	m := plain.Matrix[T]{Rows: g.rows, Cols: g.cols, RowStride: g.down / size, ColStride: g.across / size}
	length := (g.rows-1)*m.RowStride + (g.cols-1)*m.ColStride + 1
	if g.way == abi.Vector {
		length += c.Members() - 1
	}
	m.Data = unsafe.Slice((*T)(unsafe.Add(frame.Bases[g.slot], g.offset)), length)
	return m
}

// lu does [program.LU] on a copy in work, and returns the permutation's sign.
func lu[T program.Float](a, order *plain.Matrix[T], work []T) T {
	var swaps [mostPivoted]int
	n := a.Rows
	for j := range n {
		for i := range n {
			work[i+j*n] = a.Data[i*a.RowStride+j*a.ColStride]
		}
	}
	plain.Eliminate(&plain.Matrix[T]{Data: work, Rows: n, Cols: n, RowStride: 1, ColStride: n}, swaps[:n])
	for j := range n {
		for i := range n {
			a.Data[i*a.RowStride+j*a.ColStride] = work[i+j*n]
		}
	}
	return plain.Permutation(*order, swaps[:n])
}
