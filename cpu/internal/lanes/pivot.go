package lanes

import (
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// pivot emits a step that moves rows, which takes one member at a time.
func (c *compiler[T]) pivot(op program.Op, grids []grid) {
	c.emit(func(_ *abi.Args, frame *abi.Frame) {
		var views [3]plain.Matrix[T]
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
