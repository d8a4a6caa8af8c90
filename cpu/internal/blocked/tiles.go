package blocked

import "github.com/schur/schur/internal/program"

// tileSide lets the TLB hold the rows of a tile and of its transpose.
const tileSide = 256

// A tile is a block of a result, and the part of it that is wanted.
type tile struct {
	wanted               triangle
	row, col, rows, cols int
}

func blockOf[T program.Float](m *matrix[T], t tile) matrix[T] {
	return m.Block(t.row, t.col, t.rows, t.cols)
}

// large reports whether an elementwise step on m is worth cutting into tiles.
func large[T program.Float](m *matrix[T]) bool { return m.Rows*m.Cols >= 2*tileSide*tileSide }

// inTiles shares the wanted part of a large result among threads. The tiles of a thin one are longer.
func (k *Kernels[T]) inTiles(wanted triangle, rows, cols int, do func(*Kernels[T], tile)) {
	height, width := max(1, tileSide/cols)*tileSide, max(1, tileSide/rows)*tileSide
	across := ceilDiv(cols, width)
	k.inParallel(k.threads(moveFlops*rows*cols), across*ceilDiv(rows, height), func(k *Kernels[T], task int) {
		i, j := task/across, task%across
		t := tile{wanted, i * height, j * width, min(height, rows-i*height), min(width, cols-j*width)}
		if wanted == lower && j > i || wanted == upper && j < i {
			return
		}
		if i != j {
			t.wanted = full
		}
		do(k, t)
	})
}
