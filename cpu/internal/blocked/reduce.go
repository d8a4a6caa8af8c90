package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// Reduce does [program.Reduce]. A long row is reduced in parts, which also rounds less.
func (k *Kernels[T]) Reduce(r program.Reduction, out matrix[T], in []matrix[T]) {
	const longest = entriesPerCall / 4
	if k.reduceDown(r, &out, in) {
		return
	}
	cols := in[0].Cols
	for row, step := 0, k.rowsPerCall(full, cols); row < out.Rows; row += step {
		rows := min(step, out.Rows-row)
		if k.stop(rows * min(cols, longest)) {
			return
		}
		if cols <= longest {
			k.reduceBlock(r, from(&out, row, 0), out.RowStride, in, row, 0, rows, cols)
			continue
		}
		var totals [abi.MaxLanes]float64
		parts := k.temporary(forRowParts, 1, rows).Data
		for col := 0; col < cols && !k.stop(rows*longest); col += longest {
			k.reduceBlock(r, parts, 1, in, row, col, rows, min(longest, cols-col))
			for i, part := range parts[:rows] {
				if col == 0 {
					totals[i] = r.Identity()
				}
				totals[i] = plain.Combine(r, totals[i], float64(part))
			}
		}
		for i, total := range totals[:rows] {
			out.Set(row+i, 0, T(total))
		}
	}
}

// reduceDown takes a row to each lane, which spares short rows that are stored by columns their
// transposition. It reports whether they were such.
func (k *Kernels[T]) reduceDown(r program.Reduction, out *matrix[T], in []matrix[T]) bool {
	const longest = 256 // to round well in one lane
	first, last := &in[0], &in[len(in)-1]
	if out.Rows < k.lanes || out.RowStride != 1 || first.RowStride != 1 || last.RowStride > 1 || first.Cols > longest {
		return false
	}
	way := abi.Vector
	if last.RowStride == 0 {
		way = abi.Splat
	}
	for row := 0; row < out.Rows && !k.stop(entriesPerCall); {
		row = min(row, out.Rows-k.lanes) // a ragged end overlaps the vector before it
		vectors := min(out.Rows-row, k.rowsPerCall(full, first.Cols)) >> k.laneBits
		k.bind(0, from(out, row, 0), 0, k.lanes, 0)
		for i := range in {
			k.bind(1+i, from(&in[i], row, 0), 0, k.lanes*in[i].RowStride, in[i].ColStride)
		}
		k.call(k.set.Reduce[r][way], 1, vectors, first.Cols)
		row += vectors * k.lanes
	}
	return true
}

func (k *Kernels[T]) reduceBlock(r program.Reduction, out []T, stride int, in []matrix[T], row, col, rows, cols int) {
	var blocks [2]matrix[T]
	for i := range in {
		blocks[i] = in[i].Block(row, col, rows, cols)
		// Only the second operand can be a splat.
		if !walkable(&in[i]) || i == 0 && in[i].ColStride == 0 {
			repacked := k.temporary(forOperand+i, rows, cols)
			k.copy(full, repacked, blocks[i])
			blocks[i] = repacked
		}
	}
	way := abi.Vector
	for i := range in {
		way = k.bindRows(1+i, &blocks[i], 0, 0)
	}
	k.bind(0, out, 0, stride, 0)
	k.args.Tail = cols & (k.lanes - 1)
	k.call(k.set.ReduceAcross[r][way], 1, rows, cols>>k.laneBits)
}

// Finite reports whether m holds neither NaN nor an infinity.
func (k *Kernels[T]) Finite(m matrix[T]) bool {
	if m.Rows*m.Cols <= k.lanes {
		return k.plain.Finite(m)
	}
	if byColumns(&m) {
		m = m.T()
	}
	zeros, in := k.temporary(forEdge, 1, m.Rows).T(), [...]matrix[T]{m, k.constant(0, &m)}
	k.Reduce(program.Dot, zeros, in[:])
	return k.plain.Finite(zeros)
}
