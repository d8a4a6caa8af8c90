package blocked

import (
	"iter"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// A band is the leading rows of a factor that no cache holds. They are kept as strips, and each
// panel of rows takes their whole update at once: A₂ − R₁₂ᵀR₁, where R₁ is the finished rows and
// R₁₂ their part above the panel's diagonal block. So the matrix crosses memory once for each band.
type band[T program.Float] struct {
	r      matrix[T] // all that is left to factor
	strips []T

	top, height int // the panel, in r
	finished    int // the rows of R₁
	above       []T // R₁₂, one block of the microkernel after another
	blocks      []blockRun
}

// A blockRun is some of the panel's rows from first on, as blocks of one height.
type blockRun struct{ first, height, count int }

// eliminateBand factors the first rows of r and updates the rest. It reports whether every pivot was positive.
func (k *Kernels[T]) eliminateBand(r matrix[T]) bool {
	b := band[T]{r: r}
	// packAbove moves whole vectors, so both arrays have room for the last one's excess.
	b.strips = k.temporary(forFinishedRows, 1, ceilDiv(r.Rows, k.strip())*k.strip()*bandRows+k.lanes).Data
	b.above = k.temporary(forAbove, 1, k.panelDepth*(bandRows+k.lanes)).Data
	for ; b.top < r.Rows && !k.team.Cancelled(); b.top += k.panelDepth {
		b.height, b.finished = min(k.panelDepth, r.Rows-b.top), min(b.top, bandRows)
		first, beyond, end := b.top/k.strip(), ceilDiv(b.top+b.height, k.strip()), ceilDiv(r.Rows, k.strip())
		k.packAbove(&b, first, beyond)
		if b.top >= bandRows {
			k.updateStrips(&b, first, end, nil)
			continue
		}
		k.updateStrips(&b, first, beyond, nil)
		diagonal, positive := k.factorDiagonal(k.block(&r, b.top, b.top, b.height, b.height))
		if !positive {
			return false
		}
		k.updateStrips(&b, beyond, end, &diagonal)
	}
	return true
}

// inStrip returns the memory of a strip from the given row on.
func (k *Kernels[T]) inStrip(b *band[T], strip, row int) []T {
	return b.strips[(strip*bandRows+row)*k.strip():]
}

// blockAbove returns the memory of the block of R₁₂ that starts at col. It is written in whole
// vectors, each over the end of the last, so blocks stand that far apart.
func (k *Kernels[T]) blockAbove(b *band[T], col int) []T { return b.above[col*(b.finished+k.lanes):] }

// packAbove copies R₁₂ out of the strips from first up to end. No block straddles two of them.
func (k *Kernels[T]) packAbove(b *band[T], first, end int) {
	if b.blocks = b.blocks[:0]; b.finished == 0 {
		return
	}
	width := k.strip()
	blocks := func(left int) iter.Seq2[int, int] { return abi.Pieces(min(width, b.height-left), k.height()) }
	for left := 0; left < b.height; left += width {
		for col, height := range blocks(left) {
			if last := len(b.blocks) - 1; last >= 0 && b.blocks[last].height == height {
				b.blocks[last].count++
			} else {
				b.blocks = append(b.blocks, blockRun{left + col, height, 1})
			}
		}
	}
	k.inParallel(k.threads(moveFlops*b.finished*b.height), end-first, func(k *Kernels[T], task int) {
		left := task * width
		for col, height := range blocks(left) {
			k.bind(0, k.blockAbove(b, left+col), height, 0, 0)
			k.bind(1, k.inStrip(b, first+task, 0)[col:], width, 0, 0)
			k.call(k.set.Strip[0], b.finished, 0, 0)
		}
	})
}

// updateStrips updates the panel in the strips from first up to end, and solves with the triangle if there is one.
func (k *Kernels[T]) updateStrips(b *band[T], first, end int, t *triangular[T]) {
	strips := end - first
	threads := k.threads(strips * k.strip() * b.height * (2*b.finished + b.height))
	tasks := min(strips, ceilDiv(strips, k.bandStrips*threads)*threads)
	k.inParallel(threads, tasks, func(k *Kernels[T], task int) {
		task = tasks - 1 - task // to end with the strips that the next panel starts with
		first, end := first+task*strips/tasks, first+(task+1)*strips/tasks
		for row, depth := range abi.Pieces(b.finished, k.bandDepth) {
			for strip := first; strip < end; strip++ {
				var coming []T
				switch {
				case strip+1 < end:
					coming = k.inStrip(b, strip+1, row)
				case row+depth < b.finished:
					coming = k.inStrip(b, first, row+depth)
				default: // the next task's
					coming = k.inStrip(b, max(0, 2*first-end), 0)
				}
				k.prefetch(coming, 0, depth*k.strip())
				k.updateTile(b, strip, row, depth)
			}
		}
		if t == nil {
			return
		}
		panel := k.block(&b.r, b.top, 0, b.height, b.r.Cols)
		for strip := first; strip < end; strip++ {
			k.solveStrip(t, &panel, strip, k.inStrip(b, strip, b.top))
		}
	})
}

// updateTile subtracts from the panel's part of a strip, down to the diagonal, what depth finished
// rows contribute.
func (k *Kernels[T]) updateTile(b *band[T], strip, first, depth int) {
	width, stride := k.strip(), b.r.RowStride
	col := strip * width
	rows, vectors := min(b.height, col+width-b.top), k.vectors(min(width, b.r.Cols-col))
	k.args.Scalar, k.args.Keep = -1, true
	k.bind(1, k.inStrip(b, strip, first), 0, k.lanes, width)
	for _, run := range b.blocks {
		if run.first >= rows {
			return
		}
		k.bind(0, from(&b.r, b.top+run.first, col), run.height*stride, k.lanes, stride)
		k.bind(2, k.blockAbove(b, run.first)[first*run.height:], run.height*(b.finished+k.lanes), 1, run.height)
		k.call(k.set.Product[abi.Splat][vectors-1][run.height-1], min(run.count, (rows-run.first)/run.height), depth, 0)
	}
}
