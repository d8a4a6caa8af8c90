package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/schur/schur/cpu/internal/abi"
)

// The operands of a block kernel.
const (
	operandC = iota
	operandA
	operandB
	operandD
)

// A block is a small matrix of vectors that stays in registers. With B read as vectors,
// each lane is another member; with B read as splats, the lanes are adjacent entries of
// one member, and this is the microkernel of a blocked product. With AcrossGroups, each row is
// another group of members.
type block struct {
	rows, cols int
	way        int  // to read B and D
	lower      bool // only entries with j ≤ i exist
	adjacent   bool // a row's vector follows the last one's in C and A, whatever the strides say
	entries    [abi.LongestLine][6]vec
}

// each visits the entries, column by column.
func (b *block) each(visit func(i, j int)) {
	for j := range b.cols {
		b.column(j, func(i int) { visit(i, j) })
	}
}

func (b *block) column(j int, visit func(i int)) {
	for i := range b.rows {
		if !b.lower || j <= i {
			visit(i)
		}
	}
}

func (b *block) size() (n int) {
	b.each(func(int, int) { n++ })
	return n
}

func (g *generator) blockKernels() {
	write := func(kind, shape, place string, b block, operands int, body func(*block, []operand.Mem)) {
		g.kernel(kind+shape, kind+" "+place, func() {
			g.startPrefetching()
			g.outermost(operands, func(starts []operand.Mem) { body(&b, starts) })
		})
	}
	shapes := func(way, fewestRows, mostCols int, visit func(shape, place string, b block)) {
		for rows := fewestRows; rows <= g.rows[way]; rows++ {
			for cols := 1; cols <= mostCols; cols++ {
				b := block{rows: rows, cols: cols, way: way, adjacent: way == abi.AcrossGroups}
				visit(fmt.Sprintf("%s%dx%d", wayNames[way], rows, cols), fmt.Sprint(way, rows-1, cols-1), b)
			}
		}
	}
	for way, mostCols := range g.cols {
		shapes(way, 1, mostCols, func(shape, place string, b block) {
			write("Product", shape, place, b, 3, g.product)
			write("Solve", shape, place, b, 4, g.solve)
			write("Weighted", shape, place, b, 4, g.weighted)
			if b.cols <= abi.DistanceCols {
				write("Distance", shape, place, b, 4, g.distance)
			}
		})
	}
	shapes(abi.AcrossGroups, 2, g.cols[abi.Vector], func(shape, place string, b block) {
		write("Product", shape, place, b, 3, g.plainProduct)
		write("Solve", shape, place, b, 4, g.solve)
	})
	for n := 1; n <= abi.LongestLine; n++ {
		write("Line", fmt.Sprint(n), fmt.Sprint(n-1), block{rows: n, cols: 1, way: abi.Splat, adjacent: true}, 3, g.plainProduct)
	}
	for n := 1; n <= g.rows[abi.Vector]; n++ {
		b := block{rows: n, cols: n, lower: true}
		write("LowerProduct", fmt.Sprint(n), fmt.Sprint(n-1), b, 3, g.product)
		write("LowerWeighted", fmt.Sprint(n), fmt.Sprint(n-1), b, 4, g.weighted)
		write("Factor", fmt.Sprint(n), fmt.Sprint(n-1), b, 4, g.factor)
	}
}

// rowsOf addresses the block's rows in C or A.
func (g *generator) rowsOf(b *block, which int, start reg.Register) fan {
	if b.adjacent {
		return fan{thirds: []reg.Register{start}, fixedGap: g.width}
	}
	return g.fanAt(start, g.stride(which, 1), b.rows)
}

// byRow returns what each row of the block takes from one place in B or D. A vector that
// serves a single row stays in memory, unread; weights then go on A.
func (g *generator) byRow(b *block, place operand.Mem, read func(way int, from operand.Mem) vec) func(row int) source {
	if b.way == abi.AcrossGroups || b.way == abi.Vector && b.rows == 1 {
		return func(row int) source { return place.Offset(row * g.width) }
	}
	x := read(b.way, place)
	return func(int) source { return x }
}

// overC visits each entry with its address in C.
func (g *generator) overC(b *block, starts []operand.Mem, visit func(i, j int, place operand.Mem)) {
	c := g.rowsOf(b, operandC, g.word(starts[operandC]))
	for j := range b.cols {
		b.column(j, func(i int) { visit(i, j, c.at(i)) })
		if j+1 < b.cols {
			g.shift(c, g.stride(operandC, 2))
		}
	}
}

func (g *generator) loadC(b *block, starts []operand.Mem) {
	g.overC(b, starts, func(i, j int, place operand.Mem) { b.entries[i][j] = g.load(place) })
}

func (g *generator) storeC(b *block, starts []operand.Mem) {
	g.prefetchBeside(3 * b.size())
	g.overC(b, starts, func(i, j int, place operand.Mem) { g.store(place, b.entries[i][j]) })
}

func (g *generator) product(b *block, starts []operand.Mem) {
	if b.way == abi.Splat {
		// A long sum hides the time that a large matrix's C takes to arrive.
		g.CMPQ(g.count(1), operand.U8(64))
		g.skipping(g.JL, func() {
			g.overC(b, starts, func(_, _ int, place operand.Mem) { g.PREFETCHT0(place) })
		})
	}
	g.plainProduct(b, starts)
}

func (g *generator) plainProduct(b *block, starts []operand.Mem) {
	g.sum(b, starts, plainTerm(g.addProduct))
}

func (g *generator) weighted(b *block, starts []operand.Mem) {
	t := plainTerm(g.addProduct)
	t.scaled, t.weighted = true, true
	g.sum(b, starts, t)
}

func (g *generator) distance(b *block, starts []operand.Mem) {
	g.sum(b, starts, term{scaled: true, ops: 2, add: func(entry, x vec, y source, scale vec) {
		difference := g.mul(g.sub(x, y), scale)
		g.addProduct(entry, difference, difference)
	}})
}

// sum starts from zero and adds C last, so that a long sum in panels rounds less.
func (g *generator) sum(b *block, starts []operand.Mem, t term) {
	b.each(func(i, j int) { b.entries[i][j] = g.zero() })
	g.overK(b, starts, t)
	done := g.label("done")
	g.ifKeep(func() {
		by := g.scalar()
		g.overC(b, starts, func(i, j int, place operand.Mem) {
			g.store(place, g.addProduct(g.load(place), b.entries[i][j], by))
		})
		g.JMP(done)
	})
	g.overC(b, starts, func(i, j int, place operand.Mem) { g.store(place, b.entries[i][j]) })
	g.Label(string(done))
	g.prefetchBeside(2 * b.size())
}

func (g *generator) solve(b *block, starts []operand.Mem) {
	g.loadC(b, starts)
	g.prefetchBeside(b.size() * (b.cols + 1) / 2)
	triangle := g.overK(b, starts, plainTerm(g.subtractProduct))
	reciprocals := g.word(starts[operandD])
	for j := range b.cols {
		reciprocal := g.byRow(b, at(reciprocals, 0), g.read)
		b.column(j, func(i int) { g.scale(b.entries[i][j], reciprocal(i)) })
		for later := j + 1; later < b.cols; later++ {
			t := g.byRow(b, triangle.at(later), g.read)
			b.column(j, func(i int) { g.subtractProduct(b.entries[i][later], b.entries[i][j], t(i)) })
		}
		if j+1 < b.cols {
			g.shift(triangle, g.stride(operandB, 2))
			g.ADDQ(g.stride(operandD, 2), reciprocals)
		}
	}
	g.storeC(b, starts)
}

func (g *generator) factor(b *block, starts []operand.Mem) {
	g.loadC(b, starts)
	rows := g.fan(starts[operandA], g.stride(operandA, 1), b.rows)
	g.times(g.count(1), func() {
		a := loadEach(b.rows, func(i int) vec { return g.load(rows.at(i)) })
		b.each(func(i, j int) { g.subtractProduct(b.entries[i][j], a[i], a[j]) })
		g.shift(rows, g.stride(operandA, 2))
		g.prefetchBeside(b.size())
	})

	c := cursorsFrom(g, starts)
	// VMAX keeps an old NaN and drops a new one. So a failed pivot shows in the total of the
	// reciprocals, and reaches the loss as 0·total.
	loss, total := g.zero(), g.zero()
	g.ifKeep(func() { g.store(loss, g.load(at(c[operandB], 0))) })
	for j := range b.cols {
		// The next pivot waits only for the division, not for the square root.
		inverse := g.div(g.constant(1), b.entries[j][j])
		for i := j + 1; i < b.rows; i++ {
			multiple := g.mul(b.entries[i][j], inverse)
			for later := j + 1; later <= i; later++ {
				g.subtractProduct(b.entries[i][later], multiple, b.entries[later][j])
			}
		}
		b.entries[j][j] = g.sqrt(b.entries[j][j])
		reciprocal := g.mul(b.entries[j][j], inverse)
		for i := j + 1; i < b.rows; i++ {
			g.scale(b.entries[i][j], reciprocal)
		}
		g.store(at(c[operandD], 0), reciprocal)
		loss = g.result(g.VMAXPD, g.VMAXPS, loss, g.mul(inverse, at(c[operandC], 0)))
		total = g.add(total, reciprocal)
		g.prefetchBeside(g.dividerOps)
		g.ADDQ(g.stride(operandD, 2), c[operandD])
		g.ADDQ(g.stride(operandC, 1), c[operandC])
		g.ADDQ(g.stride(operandC, 2), c[operandC])
	}
	g.store(at(c[operandB], 0), g.addProduct(loss, total, g.zero()))
	g.storeC(b, starts)
}
