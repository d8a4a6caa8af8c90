package blocked

import (
	"slices"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// entriesPerCall keeps a call short, and what it repacks within the cache.
const entriesPerCall = 1 << 14

// walkable reports whether a vector can be read along m's rows.
func walkable[T program.Float](m *matrix[T]) bool { return m.ColStride <= 1 || m.Cols == 1 }

// bindRows makes a block of m operand i of an elementwise kernel, and returns the way to read it.
func (k *Kernels[T]) bindRows(i int, m *matrix[T], row, col int) (way int) {
	if m.ColStride == 0 {
		k.bind(i, from(m, row, col), 0, m.RowStride, 0)
		return abi.Splat
	}
	k.bind(i, from(m, row, col), 0, m.RowStride, k.lanes)
	return abi.Vector
}

// rowsPerCall returns how many rows of a result to take at a time.
func (k *Kernels[T]) rowsPerCall(t triangle, cols int) int {
	if t != full {
		return k.lanes
	}
	return max(1, entriesPerCall/cols/k.lanes) * k.lanes
}

// each runs an elementwise kernel along the rows of out, which are contiguous.
func (k *Kernels[T]) each(variants *[8]abi.Kernel, t triangle, out *matrix[T], in []matrix[T]) {
	for row, step := 0, k.rowsPerCall(t, out.Cols); row < out.Rows; row += step {
		rows := min(step, out.Rows-row)
		for col, end := k.columns(t, row, row+rows, out.Cols); col < end; col += entriesPerCall {
			cols := min(entriesPerCall, end-col)
			if k.stop(rows * cols) {
				return
			}
			k.eachInBlock(variants, out, in, row, col, rows, cols)
		}
	}
}

func (k *Kernels[T]) eachInBlock(variants *[8]abi.Kernel, out *matrix[T], in []matrix[T], row, col, rows, cols int) {
	var repacked [3]matrix[T]
	for i := range in {
		if !walkable(&in[i]) {
			repacked[i] = k.temporary(forOperand+i, rows, cols)
			k.gather(repacked[i], in[i].Block(row, col, rows, cols))
		}
	}
	splats := 0
	for i := range in {
		if repacked[i].Data != nil {
			k.bindRows(1+i, &repacked[i], 0, 0)
		} else {
			splats |= k.bindRows(1+i, &in[i], row, col) << i
		}
	}
	k.bind(0, from(out, row, col), 0, out.RowStride, k.lanes)
	k.args.Tail = cols & (k.lanes - 1)
	k.call(variants[splats], 1, rows, cols>>k.laneBits)
}

// Map does [program.Map].
func (k *Kernels[T]) Map(f program.Func, part program.Part, out matrix[T], in []matrix[T]) {
	var turned [3]matrix[T]
	rows, operands, t := out, in, triangleOf(part)
	if byColumns(&out) {
		rows, operands, t = out.T(), turned[:len(in)], -t
		for i := range in {
			turned[i] = in[i].T()
		}
	}
	switch {
	case rows.ColStride != 1 && rows.Cols > 1:
		k.plain.Map(f, part, out, in)
	case large(&rows) && k.team.Size > 1:
		k.eachInTiles(&k.set.Map[f], t, rows, slices.Clone(operands))
	default:
		k.each(&k.set.Map[f], t, &rows, operands)
	}
}

func (k *Kernels[T]) eachInTiles(variants *[8]abi.Kernel, wanted triangle, out matrix[T], in []matrix[T]) {
	k.inTiles(wanted, out.Rows, out.Cols, func(k *Kernels[T], t tile) {
		var blocks [3]matrix[T]
		for i := range in {
			blocks[i] = blockOf(&in[i], t)
		}
		result := blockOf(&out, t)
		k.each(variants, t.wanted, &result, blocks[:len(in)])
	})
}

// apply is Map for a function of two operands.
func (k *Kernels[T]) apply(f program.Func, out, a, b matrix[T]) {
	in := [...]matrix[T]{a, b}
	k.Map(f, program.Full, out, in[:])
}

// constant returns x as every entry of a matrix like shape. It lasts until the next call.
func (k *Kernels[T]) constant(x T, shape *matrix[T]) matrix[T] {
	k.numbers[0] = x
	return matrix[T]{Data: k.numbers[:], Rows: shape.Rows, Cols: shape.Cols}
}
