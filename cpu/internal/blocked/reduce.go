package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/internal/program"
)

// Reduce does [program.Reduce]. A long row is reduced in parts, which also rounds less.
func (k *Kernels[T]) Reduce(r program.Reduction, out matrix[T], in []matrix[T]) {
	const longest = entriesPerCall / 4
	cols := in[0].Cols
	for row, step := 0, k.rowsPerCall(full, cols); row < out.Rows; row += step {
		rows := min(step, out.Rows-row)
		if cols <= longest {
			k.reduceBlock(r, from(&out, row, 0), out.RowStride, in, row, 0, rows, cols)
			continue
		}
		var totals [abi.MaxLanes]float64
		parts := k.temporary(forRowParts, 1, rows).Data
		for col := 0; col < cols; col += longest {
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
