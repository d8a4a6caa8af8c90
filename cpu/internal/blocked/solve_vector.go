package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// solveVector solves for one right side, a vector of entries at a time. It reads the
// triangle once, along whichever axis is contiguous.
func (k *Kernels[T]) solveVector(upper, unit bool, x []T, t *matrix[T]) {
	n, blocks := len(x), k.vectors(len(x))
	for i := range blocks {
		if k.stop(n * k.lanes) {
			return
		}
		if upper {
			i = blocks - 1 - i
		}
		first := i * k.lanes
		end := min(n, first+k.lanes)
		before, after := [2]int{0, first}, [2]int{end, n}
		if upper {
			before, after = after, before
		}
		if t.ColStride == 1 {
			k.subtractRows(x[first:end], t.Data[first*t.RowStride:], t.RowStride, x, before)
		}
		substitute(upper, unit, x[first:end], from(t, first, first), t.RowStride, t.ColStride)
		if t.ColStride != 1 {
			k.subtractColumns(x, after, t.Data[first*t.ColStride:], t.ColStride, x[first:end])
		}
	}
}

// subtractRows subtracts from each yᵢ the product of row i with x, over a range of columns.
func (k *Kernels[T]) subtractRows(y, rows []T, stride int, x []T, cols [2]int) {
	length, sums := cols[1]-cols[0], k.numbers[:len(y)]
	if length == 0 {
		return
	}
	k.bind(0, sums, 0, 1, 0)
	k.bind(1, rows[cols[0]:], 0, stride, k.lanes)
	k.bind(2, x[cols[0]:], 0, 0, k.lanes)
	k.args.Tail = length & (k.lanes - 1)
	k.call(k.set.ReduceAcross[program.Dot][abi.Vector], 1, len(y), length>>k.laneBits)
	for i, sum := range sums {
		y[i] -= sum
	}
}

// subtractColumns subtracts xⱼ times column j from y, for each j, over a range of rows.
func (k *Kernels[T]) subtractColumns(y []T, rows [2]int, columns []T, stride int, x []T) {
	row, most := rows[0], k.set.Rows[abi.Splat]
	k.args.Scalar, k.args.Keep = -1, true
	for left := (rows[1] - row) >> k.laneBits; left > 0; {
		vectors, repeats := min(left, most), max(1, left/most)
		k.bind(0, y[row:], most*k.lanes, k.lanes, 0)
		k.bind(1, columns[row:], most*k.lanes, k.lanes, stride)
		k.bind(2, x, 0, 0, 1)
		k.call(k.set.Product[abi.Splat][vectors-1][0], repeats, len(x), 0)
		row, left = row+vectors*repeats*k.lanes, left-vectors*repeats
	}
	for j, known := range x {
		for i := row; i < rows[1]; i++ {
			y[i] -= columns[i+j*stride] * known
		}
	}
}

// substitute solves a tiny system number by number.
func substitute[T program.Float](upper, unit bool, x, t []T, rowStride, colStride int) {
	for j := range x {
		first, end := j+1, len(x)
		if upper {
			j = len(x) - 1 - j
			first, end = 0, j
		}
		column := t[j*colStride:]
		if !unit {
			x[j] *= 1 / column[j*rowStride] // the division need not wait for xⱼ
		}
		for i, known := first, x[j]; i < end; i++ {
			x[i] -= column[i*rowStride] * known
		}
	}
}
