package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Tuning. A packed panel of B stays in the L2 cache while a few rows of A, in the L1 cache, pass over it.
const (
	panelDepth  = 192
	panelStrips = 10
	// smallPanel is the bytes of B that stay in the L1 cache.
	smallPanel = 32 << 10
	// packedBlocks is how many blocks of A's rows are packed at once, which makes whole cache lines.
	packedBlocks = 8
	// nearStride is the most bytes between an operand's rows that the caches and the TLB
	// take well. An operand that is read again and again is packed beyond that.
	nearStride = 2200
)

func (k *Kernels[T]) panelWidth() int { return panelStrips * k.strip() }

func (k *Kernels[T]) far(stride int) bool { return stride*k.size > nearStride }

// depth returns how many terms of the sum to take at a time. That is fewer where it keeps
// a narrow B in the L1 cache, or has a B that is read only once stream by in order.
func (k *Kernels[T]) depth(p *product[T]) int {
	fitting := smallPanel / (k.vectors(p.c.Cols) * k.lanes * k.size)
	if p.c.Rows <= k.height() {
		return min(panelDepth, max(fitting, 16))
	}
	if fitting >= panelDepth/4 {
		return min(panelDepth, fitting)
	}
	return panelDepth
}

// A panel is some rows of B, cut into strips as wide as the microkernel.
type panel[T program.Float] struct {
	data                   []T // from column first on
	first, end             int // columns
	rowStride, stripStride int
}

// multiplyTile forms the rows of C from top up to bottom, and the columns from left up to right.
func (k *Kernels[T]) multiplyTile(p *product[T], top, bottom, left, right int) {
	panels := ceilDiv(p.a.Cols, k.depth(p))
	for first := left; first < right; first += k.panelWidth() {
		end := min(right, first+k.panelWidth())
		top, bottom := top, bottom
		switch p.wanted {
		case lower:
			top = max(top, first)
		case upper:
			bottom = min(bottom, end)
		}
		for i := 0; i < panels && top < bottom && !k.team.Cancelled(); i++ {
			start, stop := i*p.a.Cols/panels, (i+1)*p.a.Cols/panels
			if panels > 1 && end-first == p.b.Cols {
				k.foreseeRows(&p.b, start, stop)
			}
			q := k.terms(*p, start, stop-start)
			q.keep = q.keep || i > 0
			k.multiplyPanel(&q, top, bottom, first, end)
		}
	}
}

func (k *Kernels[T]) multiplyPanel(p *product[T], top, bottom, first, end int) {
	height, depth := k.height(), p.a.Cols
	// Weighing B as it is packed costs about what the kernels would spend on this many rows.
	const fewRows = 40
	weigh := p.weights.Rows > 0 && !p.distances && p.c.Rows > fewRows
	b := k.pack(p, first, end, weigh, bottom-top > 2*height)
	if weigh {
		p.weights.Rows = 0
	}
	packA := k.far(p.a.ColStride) && p.a.RowStride == 1 && end-first > k.strip()
	for chunk := top; chunk < bottom; chunk += packedBlocks * height {
		a := p.a.Block(chunk, 0, min(packedBlocks*height, bottom-chunk), depth)
		if packA {
			packed := k.temporary(forPackedA, depth, a.Rows)
			k.copy(full, packed, a.T())
			a = packed.T()
		}
		k.multiplyRows(p, &a, &b, chunk)
	}
}

// pack returns the columns of B from first up to end, perhaps weighted, and in place if that will do.
func (k *Kernels[T]) pack(p *product[T], first, end int, weighted, reused bool) panel[T] {
	strip, depth := k.strip(), p.b.Rows
	if b := k.block(&p.b, 0, first, depth, end-first); k.roomy(&b) && !weighted && (!reused || !k.far(b.RowStride)) {
		return panel[T]{b.Data, first, end, b.RowStride, strip}
	}
	width := min(strip, k.vectors(end-first)*k.lanes)
	k.scratch[forPackedB] = memory.Grown(k.scratch[forPackedB], ceilDiv(end-first, strip)*depth*width)
	packed := panel[T]{k.scratch[forPackedB], first, end, width, depth * width}
	for col, data := first, packed.data; col < end; col, data = col+strip, data[packed.stripStride:] {
		source := p.b.Block(0, col, depth, min(strip, end-col))
		to := matrix[T]{Data: data, Rows: depth, Cols: source.Cols, RowStride: width, ColStride: 1}
		if weighted {
			weights := p.weights
			weights.Cols, weights.ColStride = to.Cols, 0
			in := [...]matrix[T]{source, weights}
			k.each(&k.set.Map[program.Mul], full, &to, in[:])
		} else {
			k.copy(full, to, source)
		}
	}
	return packed
}

// multiplyRows runs the microkernel over the wanted part of some rows of C, from top on.
// To the kernel, C is transposed: its vectors come from B and its splats from A.
func (k *Kernels[T]) multiplyRows(p *product[T], a *matrix[T], b *panel[T], top int) {
	kernels, most, height := &k.set.Product[abi.Splat], k.set.Rows[abi.Splat], k.height()
	if p.weights.Rows > 0 {
		kernels = &k.set.Weighted[abi.Splat]
		k.bind(3, p.weights.Data, 0, 0, p.weights.RowStride)
	}
	if p.distances {
		kernels, height = &k.set.Distance[abi.Splat], abi.DistanceCols
	}
	k.args.Scalar, k.args.Keep = p.sign, p.keep
	for done, rows := range abi.Pieces(a.Rows, height) {
		row := top + done
		k.bind(2, from(a, done, 0), 0, a.RowStride, a.ColStride)
		first, end := k.columns(p.wanted, row, row+rows, b.end)
		vector, last := max(0, first-b.first)>>k.laneBits, k.vectors(end-b.first)
		for vector < last {
			strip, within := vector/most, vector%most
			vectors, repeats := min(most-within, last-vector), 1
			if vectors == most {
				repeats = (last - vector) / most
			}
			k.bind(0, from(&p.c, row, b.first+vector*k.lanes), most*k.lanes, k.lanes, p.c.RowStride)
			k.bind(1, b.data[strip*b.stripStride+within*k.lanes:], b.stripStride, k.lanes, b.rowStride)
			k.call(kernels[vectors-1][rows-1], repeats, a.Cols, 0)
			vector += vectors * repeats
		}
	}
}
