package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// A panel is some rows of B, cut into strips as wide as the microkernel.
type panel[T program.Float] struct {
	data                   []T // from column first on
	first, end             int // columns
	rowStride, stripStride int
}

// multiplyTile forms the rows of C from top up to bottom, and the columns from left up to right.
func (k *Kernels[T]) multiplyTile(p *product[T], top, bottom, left, right int) {
	layers := ceilDiv(p.a.Cols, k.depth(p))
	for strip, strips := range k.panels(ceilDiv(right-left, k.strip())) {
		first, end := left+strip*k.strip(), min(right, left+(strip+strips)*k.strip())
		top, bottom := top, bottom
		switch p.wanted {
		case lower:
			top = max(top, first)
		case upper:
			bottom = min(bottom, end)
		}
		for i := 0; i < layers && top < bottom && !k.team.Cancelled(); i++ {
			start, stop := i*p.a.Cols/layers, (i+1)*p.a.Cols/layers
			if layers > 1 && end-first == p.b.Cols {
				k.prefetchRows(&p.b, start, stop)
			}
			q := k.terms(*p, start, stop-start)
			q.keep = q.keep || i > 0
			k.multiplyPanel(&q, top, bottom, first, end)
		}
	}
}

func (k *Kernels[T]) multiplyPanel(p *product[T], top, bottom, first, end int) {
	height, depth := k.height(), p.a.Cols
	weigh := p.weights.Rows > 0 && !p.distances && (p.c.Rows > fewRows || p.c.Rows > height && !k.roomy(&p.b))
	b := k.pack(p, first, end, weigh, bottom-top > 2*height)
	if weigh {
		p.weights.Rows = 0
	}
	packA := k.far(p.a.ColStride) && p.a.RowStride == 1 && end-first > k.strip()
	for chunk := top; chunk < bottom && !k.stop(packedBlocks*height*(end-first)); chunk += packedBlocks * height {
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
	b := k.block(&p.b, 0, first, p.b.Rows, end-first)
	if !reused {
		b = k.widened(b)
	}
	if k.roomy(&b) && !weighted && (!reused || !k.far(b.RowStride)) {
		return panel[T]{b.Data, first, end, b.RowStride, k.strip()}
	}
	return k.packCopy(p, first, end, weighted)
}

// packCopy is pack that always copies.
func (k *Kernels[T]) packCopy(p *product[T], first, end int, weighted bool) panel[T] {
	strip, depth := k.strip(), p.b.Rows
	packed := panel[T]{first: first, end: end, rowStride: strip, stripStride: depth * strip}
	if (end-first)*k.size <= narrowRow {
		rows := k.temporary(forPackedB, depth, end-first)
		packed.data, packed.rowStride, packed.stripStride = rows.Data, rows.RowStride, strip
	} else {
		packed.data = k.temporary(forPackedB, 1, ceilDiv(end-first, strip)*packed.stripStride).Data
	}
	for col, offset := first, 0; col < end; col, offset = col+strip, offset+packed.stripStride {
		source := k.widened(p.b.Block(0, col, depth, min(strip, end-col)))
		to := matrix[T]{Data: packed.data[offset:], Rows: depth, Cols: source.Cols, RowStride: packed.rowStride, ColStride: 1}
		if weighted {
			k.weigh(&to, &source, p.weights)
		} else {
			k.copy(full, to, source)
		}
	}
	return packed
}

// widened extends m's rows to whole vectors if its memory goes that far, since masked moves are
// slow. What that adds is arbitrary, and must end up in padding.
func (k *Kernels[T]) widened(m matrix[T]) matrix[T] {
	if cols := k.vectors(m.Cols) * k.lanes; m.ColStride == 1 && (m.Rows-1)*m.RowStride+cols <= len(m.Data) {
		m.Cols = cols
	}
	return m
}

// weigh copies a strip, multiplying each row by its weight.
func (k *Kernels[T]) weigh(to, source *matrix[T], weights matrix[T]) {
	k.bind(2, weights.Data, weights.RowStride, 0, 0)
	if k.copyStrip(&k.set.WeightedStrip, to, source) {
		return
	}
	weights.Cols, weights.ColStride = to.Cols, 0
	in := [...]matrix[T]{*source, weights}
	k.each(&k.set.Map[program.Mul], full, to, in[:])
}

// multiplyRows runs the microkernel over the wanted part of some rows of C, from top on.
// To the kernel, C is transposed: its vectors come from B and its splats from A.
func (k *Kernels[T]) multiplyRows(p *product[T], a *matrix[T], b *panel[T], top int) {
	kernels, height := &k.set.Product[abi.Splat], k.height()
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
		most, line := k.set.Rows[abi.Splat], rows == 1 && p.weights.Rows == 0 && b.stripStride == k.strip()
		if line {
			most = abi.LongestLine
		}
		for vector < last {
			vectors, repeats, offset, step := k.nextBlocks(b, vector, last, most)
			k.bind(0, from(&p.c, row, b.first+vector*k.lanes), vectors*k.lanes, k.lanes, p.c.RowStride)
			k.bind(1, b.data[offset:], step, k.lanes, b.rowStride)
			if line {
				k.call(k.set.Line[vectors-1], repeats, a.Cols, 0)
			} else {
				k.call(kernels[vectors-1][rows-1], repeats, a.Cols, 0)
			}
			vector += vectors * repeats
		}
	}
}

// nextBlocks returns the next run of equal blocks among B's vectors from first up to end: their
// width in vectors, how many they are, where they start and how far apart they lie. Whole rows
// are cut evenly, since a thin block wastes registers; strips must be taken as they are.
func (k *Kernels[T]) nextBlocks(b *panel[T], first, end, most int) (vectors, repeats, offset, step int) {
	left := end - first
	if b.stripStride == k.strip() {
		blocks := ceilDiv(left, most)
		vectors = ceilDiv(left, blocks)
		return vectors, left - (vectors-1)*blocks, first * k.lanes, vectors * k.lanes
	}
	strip, within := first/most, first%most
	if vectors, repeats = min(most-within, left), 1; vectors == most {
		repeats = left / most
	}
	return vectors, repeats, strip*b.stripStride + within*k.lanes, b.stripStride
}
