package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// Copy does [program.Copy].
func (k *Kernels[T]) Copy(part program.Part, to, source matrix[T]) {
	if to.Rows*to.Cols <= k.lanes {
		k.plain.Copy(part, to, source)
		return
	}
	inTiles := large(&to) && (k.team.Size > 1 || byColumns(&to) != byColumns(&source))
	switch {
	case inTiles:
		k.copyInTiles(triangleOf(part), to, source)
	case part <= program.Lower:
		k.copy(triangleOf(part), to, source)
	}
	if part > program.Lower {
		k.complete(part, to, source, inTiles)
	}
}

// complete writes both triangles a band at a time, unless the lower one is there already. What it
// transposes, it reads from a temporary, whose columns do not fall into a few cache sets.
func (k *Kernels[T]) complete(part program.Part, to, source matrix[T], hasLower bool) {
	for first, n := 0, to.Rows; first < n && !k.stop(0); first += k.lanes {
		rows := min(k.lanes, n-first)
		end := first + rows
		if !hasLower {
			k.copy(full, to.Block(first, 0, rows, end), source.Block(first, 0, rows, end))
		}
		completeCorner(part, from(&to, first, first), rows, to.RowStride, to.ColStride)
		switch {
		case part == program.Mirror && !source.Slack && first > 0:
			k.copy(full, to.Block(0, first, first, rows), to.Block(first, 0, rows, first).T())
		case part == program.Mirror && source.Slack && end < n:
			k.copy(full, to.Block(first, end, rows, n-end), source.Block(end, first, n-end, rows).T())
		case part == program.ZeroAbove && end < n:
			right := to.Block(first, end, rows, n-end)
			k.copy(full, right, k.constant(0, &right))
		}
	}
}

// completeCorner fills in the upper triangle of a small block on the diagonal.
func completeCorner[T program.Float](part program.Part, a []T, n, rowStride, colStride int) {
	for i := 1; i < n; i++ {
		for j := range i {
			var x T
			if part == program.Mirror {
				x = a[i*rowStride+j*colStride]
			}
			a[j*rowStride+i*colStride] = x
		}
	}
}

func (k *Kernels[T]) copyInTiles(wanted triangle, to, source matrix[T]) {
	if byColumns(&to) {
		to, source, wanted = to.T(), source.T(), -wanted
	}
	k.inTiles(wanted, to.Rows, to.Cols, func(k *Kernels[T], t tile) { k.copy(t.wanted, blockOf(&to, t), blockOf(&source, t)) })
}

func (k *Kernels[T]) copy(t triangle, to, source matrix[T]) {
	if byColumns(&to) {
		to, source, t = to.T(), source.T(), -t
	}
	if t == full && k.copyStrip(&k.set.Strip, &to, &source) {
		return
	}
	if to.ColStride == 1 && walkable(&source) {
		in := [...]matrix[T]{source}
		k.each(&k.set.Copy, t, &to, in[:])
		return
	}
	if t == full {
		k.gather(to, source)
		return
	}
	for col := 0; col < to.Cols && !k.stop(0); col += k.lanes {
		// A short last band reaches back, since it takes a whole vector of columns to transpose.
		end := min(col+k.lanes, to.Cols)
		col = max(0, end-k.lanes)
		first, last := k.columns(-t, col, end, to.Rows)
		k.gather(to.Block(first, col, last-first, end-col), source.Block(first, col, last-first, end-col))
	}
}

// copyStrip runs one of the kernels if the rows are a few whole vectors, and reports whether they were.
func (k *Kernels[T]) copyStrip(kernels *[4]abi.Kernel, to, source *matrix[T]) bool {
	if to.ColStride != 1 || source.ColStride != 1 || to.Cols > k.strip() || to.Cols&(k.lanes-1) != 0 || to.Rows > entriesPerCall {
		return false
	}
	k.bind(0, to.Data, to.RowStride, 0, 0)
	k.bind(1, source.Data, source.RowStride, 0, 0)
	k.call(kernels[k.vectors(to.Cols)-1], to.Rows, 0, 0)
	return true
}

// gather copies a matrix whose rows are not contiguous, by transposing square blocks if its
// columns are. Where whole blocks do not fit, the last ones overlap their neighbours.
func (k *Kernels[T]) gather(to, source matrix[T]) {
	n := k.lanes
	if to.ColStride != 1 || source.RowStride != 1 || min(to.Rows, to.Cols) < n {
		for i := range to.Rows {
			if k.stop(to.Cols) {
				return
			}
			into, out := from(&to, i, 0), from(&source, i, 0)
			for j := range to.Cols {
				into[j*to.ColStride] = out[j*source.ColStride]
			}
		}
		return
	}
	// Blocks follow the source's columns, which the hardware prefetches, unless those are one block long.
	if to.Rows == n {
		k.transposeLine(&to, &source, 0, to.Cols, 1, source.ColStride)
		return
	}
	for col := 0; col < to.Cols && !k.stop(n*to.Rows); col += n {
		k.transposeLine(&to, &source, min(col, to.Cols-n), to.Rows, to.RowStride, 1)
	}
}

// transposeLine does the blocks along a line that starts at the top of a column. The steps are
// the distances between its entries.
func (k *Kernels[T]) transposeLine(to, source *matrix[T], col, length, toStep, sourceStep int) {
	run := func(start, blocks int) {
		k.bind(0, from(to, 0, col)[start*toStep:], k.lanes*toStep, to.RowStride, 0)
		k.bind(1, from(source, 0, col)[start*sourceStep:], k.lanes*sourceStep, source.ColStride, 0)
		k.call(k.set.Transpose, blocks, 0, 0)
	}
	run(0, length>>k.laneBits)
	if length&(k.lanes-1) != 0 {
		run(length-k.lanes, 1)
	}
}
