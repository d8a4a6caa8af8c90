package blocked

import (
	"github.com/schur/schur/internal/program"
)

// A product is C = sign·A·diag(weights)·B, plus C with keep; or the same sum of distances.
type product[T program.Float] struct {
	c, a, b, weights matrix[T] // absent weights have no rows
	wanted           triangle
	sign             float64
	keep, distances  bool
}

func (p *product[T]) transpose() { p.c, p.a, p.b, p.wanted = p.c.T(), p.b.T(), p.a.T(), -p.wanted }

func (p *product[T]) flops() int {
	if p.wanted != full {
		return p.c.Rows * p.c.Cols * p.a.Cols
	}
	return 2 * p.c.Rows * p.c.Cols * p.a.Cols
}

// terms returns the part of the sum with k from first, for depth values.
func (k *Kernels[T]) terms(p product[T], first, depth int) product[T] {
	p.a, p.b = p.a.Block(0, first, p.a.Rows, depth), k.block(&p.b, first, 0, depth, p.b.Cols)
	if p.weights.Rows > 0 {
		p.weights = p.weights.Block(first, 0, depth, 1)
	}
	return p
}

// Product does [program.Product].
func (k *Kernels[T]) Product(part program.Part, sign int, out, a, b, weights matrix[T]) {
	p := product[T]{c: out, a: a, b: b, weights: weights, wanted: triangleOf(part), sign: 1, keep: sign != 0}
	if sign < 0 {
		p.sign = -1
	}
	k.multiply(&p)
}

// Distance does [program.Distance].
func (k *Kernels[T]) Distance(part program.Part, out, a, b, scale matrix[T]) {
	k.multiply(&product[T]{c: out, a: a, b: b, weights: scale, wanted: triangleOf(part), sign: 1, distances: true})
}

// subtract does C −= A·B.
func (k *Kernels[T]) subtract(wanted triangle, c, a, b matrix[T]) {
	k.multiply(&product[T]{c: c, a: a, b: b, wanted: wanted, sign: -1, keep: true})
}

// A sum longer than longSum, for a result of at most smallResult entries, is split into
// parts that threads can share.
const (
	longSum     = 2048
	smallResult = 1 << 16
	mostParts   = 32
)

func (k *Kernels[T]) multiply(p *product[T]) {
	if byColumns(&p.c) {
		p.transpose()
	}
	if p.c.Rows == 1 && !p.distances {
		k.weighRows(p)
	}
	switch {
	case p.c.Rows == 1 && p.b.RowStride == 1 && p.b.Rows > 1 && !p.distances:
		k.dots(p)
	case p.a.Cols > longSum && p.c.Rows*p.c.Cols <= smallResult:
		k.multiplyInParts(*p)
	case k.roomy(&p.c):
		k.multiplyRoomy(p)
	default:
		k.multiplyRagged(*p)
	}
}

// weighRows moves any weights into a copy of A, which is cheapest if that has few rows.
func (k *Kernels[T]) weighRows(p *product[T]) {
	if p.weights.Rows == 0 {
		return
	}
	weighted, in := k.temporary(forWeighted, p.a.Rows, p.a.Cols), [...]matrix[T]{p.a, p.weights.T()}
	in[1].Rows, in[1].RowStride = p.a.Rows, 0
	k.each(&k.set.Map[program.Mul], full, &weighted, in[:])
	p.a, p.weights.Rows = weighted, 0
}

// addInto finishes a product whose bare sum has been formed elsewhere.
func (k *Kernels[T]) addInto(p *product[T], c, sum matrix[T]) {
	switch {
	case !p.keep: // and so the sign is +
		k.copy(full, c, sum)
	case p.sign < 0:
		k.apply(program.Sub, c, c, sum)
	default:
		k.apply(program.Add, c, c, sum)
	}
}

// dots forms a single row of C from the contiguous columns of B.
func (k *Kernels[T]) dots(p *product[T]) {
	row := p.a
	if !walkable(&row) {
		row = k.temporary(forWeighted, 1, row.Cols)
		k.gather(row, p.a)
	}
	row.Rows, row.RowStride = p.c.Cols, 0
	sums, columns := k.temporary(forEdge, 1, p.c.Cols), p.b.T()
	if threads := k.threads(streamFlops * p.b.Rows * p.b.Cols); threads > 1 {
		k.dotsOnThreads(threads, sums.T(), columns, row)
	} else {
		in := [...]matrix[T]{columns, row}
		k.Reduce(program.Dot, sums.T(), in[:])
	}
	k.addInto(p, p.c, sums)
}

func (k *Kernels[T]) dotsOnThreads(threads int, out, a, b matrix[T]) {
	threads = min(threads, out.Rows)
	k.inParallel(threads, threads, func(k *Kernels[T], task int) {
		first := task * out.Rows / threads
		rows := (task+1)*out.Rows/threads - first
		k.Reduce(program.Dot, out.Block(first, 0, rows, 1), []matrix[T]{a.Block(first, 0, rows, a.Cols), b.Block(first, 0, rows, b.Cols)})
	})
}

func (k *Kernels[T]) multiplyInParts(p product[T]) {
	k.addInto(&p, p.c, k.sumInParts(p.c.Rows, p.c.Cols, p.a.Cols, p.flops(), func(k *Kernels[T], sum matrix[T], first, depth int) {
		q := k.terms(p, first, depth)
		q.c, q.sign, q.keep = sum, 1, false
		k.multiplyTile(&q, 0, sum.Rows, 0, sum.Cols)
	}))
}

// sumInParts returns a sum of depth terms, of which form sets a matrix to the sum of some.
func (k *Kernels[T]) sumInParts(rows, cols, depth, flops int, form func(k *Kernels[T], sum matrix[T], first, depth int)) matrix[T] {
	parts := max(1, min(mostParts, 2*depth/longSum))
	sums := k.temporary(forPartialSums, parts*rows, cols)
	sum := func(part int) matrix[T] { return k.block(&sums, part*rows, 0, rows, cols) }
	k.inParallel(k.threads(flops+streamFlops*depth*cols), parts, func(k *Kernels[T], part int) {
		first := part * depth / parts
		form(k, sum(part), first, (part+1)*depth/parts-first)
	})
	for part := 1; part < parts; part++ {
		k.apply(program.Add, sum(0), sum(0), sum(part))
	}
	return sum(0)
}

// multiplyRagged sends the columns that do not fill a vector through scratch memory.
func (k *Kernels[T]) multiplyRagged(p product[T]) {
	rows, depth, even := p.c.Rows, p.a.Cols, p.c.Cols&^(k.lanes-1)
	if p.c.ColStride != 1 {
		even = 0
	}
	if even > 0 {
		q := p
		q.c, q.b = k.block(&p.c, 0, 0, rows, even), k.block(&p.b, 0, 0, depth, even)
		k.multiplyRoomy(&q)
	}
	q, rest := p, p.c.Cols-even
	q.c, q.b = k.temporary(forEdge, rows, rest), k.block(&p.b, 0, even, depth, rest)
	q.wanted, q.sign, q.keep = full, 1, false
	k.multiplyRoomy(&q)
	k.addInto(&p, p.c.Block(0, even, rows, rest), q.c)
}

func (k *Kernels[T]) multiplyRoomy(p *product[T]) {
	if threads := k.threads(p.flops()); threads > 1 {
		k.multiplyOnThreads(*p, threads)
	} else {
		k.multiplyTile(p, 0, p.c.Rows, 0, p.c.Cols)
	}
}

// multiplyOnThreads cuts C into a few tiles for each thread, by columns as far as that
// goes, since tiles of the same columns each pack the same part of B.
func (k *Kernels[T]) multiplyOnThreads(p product[T], threads int) {
	wanted, strips := 4*threads, ceilDiv(p.c.Cols, k.strip())
	width := min(k.panelWidth(), max(2, ceilDiv(strips, wanted))*k.strip())
	across := ceilDiv(p.c.Cols, width)
	height := max(16, ceilDiv(p.c.Rows, ceilDiv(wanted, across)*k.height())) * k.height()
	down := ceilDiv(p.c.Rows, height)
	k.inParallel(threads, across*down, func(k *Kernels[T], task int) {
		if p.wanted == upper { // the tallest tiles first
			task = across*down - 1 - task
		}
		row, col := task%down*height, task/down*width
		k.multiplyTile(&p, row, min(row+height, p.c.Rows), col, min(col+width, p.c.Cols))
	})
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
