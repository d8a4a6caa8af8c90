package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// A reducer folds vectors into a total of one or two registers.
type reducer struct {
	name     string
	operands int
	neutral  float64              // an operand that changes nothing
	start    []float64            // the empty total
	take     func(total, x []vec) // adds operands to the total
	merge    func(total, other []vec)
	finish   func(total []vec) vec
	across   func(a, b vec) vec // combines finished totals
	byFours  bool               // take also accepts four vectors at once, into a single total that needs no merge
}

func (g *generator) reducers() []reducer {
	simple := func(name string, r program.Reduction, combine func(a, b vec) vec) reducer {
		take := func(total, x []vec) { g.store(total[0], combine(x[0], total[0])) }
		return reducer{name, 1, r.Identity(), []float64{r.Identity()}, take, take, func(total []vec) vec { return total[0] }, combine, false}
	}
	add := func(a, b vec) vec { return g.add(a, b) }
	dot := simple("Dot", program.Dot, add)
	dot.operands, dot.take = 2, func(total, x []vec) { g.addProduct(total[0], x[0], x[1]) }

	// Σ ln|x| takes one logarithm in all: it multiplies mantissas and adds exponents.
	sumLog := reducer{name: "SumLog", operands: 1, neutral: 1, start: []float64{1, 0}, across: add, byFours: true}
	sumLog.take = func(total, x []vec) { g.timesSplit(total[0], total[1], x) }
	sumLog.finish = func(total []vec) vec {
		g.prefetchBeside(2 * slowOps)
		return g.logOfSplit(total[0], total[1])
	}

	return []reducer{
		program.Sum:      simple("Sum", program.Sum, add),
		program.Dot:      dot,
		program.SumLog:   sumLog,
		program.Multiply: simple("Multiply", program.Multiply, func(a, b vec) vec { return g.mul(a, b) }),
		program.Greatest: simple("Greatest", program.Greatest, g.greater),
		program.Least:    simple("Least", program.Least, g.lesser),
	}
}

func (g *generator) reduceKernels() {
	for id, r := range g.reducers() {
		for way := range r.operands {
			for _, kind := range []string{"Reduce", "ReduceAcross"} {
				g.kernel(kind+r.name+wayNames[way], fmt.Sprint(kind, " ", id, way), func() {
					g.reduceLoops(r, way, kind == "ReduceAcross")
				})
			}
		}
	}
}

func (g *generator) reduceLoops(r reducer, way int, across bool) {
	g.startPrefetching()
	g.outermost(1+r.operands, func(starts []operand.Mem) {
		rows, left := cursorsFrom(g, starts), g.word(g.count(1))
		if across && r.operands == 2 && way == abi.Vector {
			g.CMPQ(g.stride(2, 1), operand.U8(0))
			g.skipping(g.JNE, func() { g.whileLeft(left, rowsAtOnce, func() { g.dotRows(r, rows) }) })
		}
		g.countdown(left, func() {
			result := g.reduceRow(r, way, across, cursorsFrom(g, rows))
			if across {
				g.storeAcross(r, result, at(rows[0], 0))
			} else {
				g.store(at(rows[0], 0), result)
			}
			g.advance(rows, 0, 1)
		})
	})
}

// reduceRow keeps two totals, so that neither waits for its last addition, unless the reducer
// takes four vectors at once.
func (g *generator) reduceRow(r reducer, way int, withTail bool, c cursors) vec {
	empty := func() []vec { return loadEach(len(r.start), func(i int) vec { return g.constant(r.start[i]) }) }
	next := func(read func(way int, from operand.Mem) vec) []vec {
		x := []vec{read(abi.Vector, at(c[1], 0))}
		if r.operands == 2 {
			x = append(x, read(way, at(c[2], 0)))
		}
		g.advance(c, 1, 2)
		return x
	}
	tail := func(total []vec) {
		if withTail {
			g.ifTail(func(part mask) { r.take(total, next(g.readTail(part, r.neutral))) })
		}
	}
	if r.byFours {
		total, left := empty(), g.word(g.count(2))
		g.whileLeft(left, 4, func() {
			r.take(total, loadEach(4, func(int) vec { return next(g.read)[0] }))
			g.prefetchBeside(4 * quickOps)
		})
		g.countdown(left, func() { r.take(total, next(g.read)) })
		tail(total)
		return r.finish(total)
	}
	even, odd := empty(), empty()
	g.inPairs(5, func() { r.take(even, next(g.read)) }, func() { r.take(odd, next(g.read)) })
	tail(odd)
	r.merge(even, odd)
	return r.finish(even)
}

// readTail returns a read that fills the lanes beyond a mask.
func (g *generator) readTail(part mask, filler float64) func(way int, from operand.Mem) vec {
	return func(way int, from operand.Mem) vec {
		if way == abi.Splat {
			return g.choose(part, g.splat(from), g.constant(filler))
		}
		return g.choose(part, g.loadPart(part, from), g.constant(filler))
	}
}

// rowsAtOnce is how many rows of a matrix share each load of the vector that multiplies it.
const rowsAtOnce = 3

// dotRows multiplies a few rows by one vector, and moves past them. It adds in the order
// of reduceRow, so that a row's bits do not depend on its place.
func (g *generator) dotRows(dot reducer, c cursors) {
	rows, x := g.fan(c[1], g.stride(1, 1), rowsAtOnce), g.word(c[2])
	zero := func(int) vec { return g.zero() }
	even, odd := loadEach(rowsAtOnce, zero), loadEach(rowsAtOnce, zero)
	take := func(totals []vec) {
		v := g.load(at(x, 0))
		for i, total := range totals {
			g.addProduct(total, v, rows.at(i))
		}
		g.shift(rows, g.stride(1, 2))
		g.ADDQ(g.stride(2, 2), x)
	}
	// Rows in step confuse the hardware's prefetcher, so this asks for those after next.
	later := g.GP64()
	g.IMUL3Q(operand.U8(2*rowsAtOnce), rows.gap, later)
	g.ADDQ(c[1], later)
	g.inPairs(5*rowsAtOnce, func() {
		for line := range rowsAtOnce * 2 * g.width / memory.Line {
			g.PREFETCHT0(at(later, line*memory.Line))
		}
		g.ADDQ(operand.U32(rowsAtOnce*2*g.width), later)
		take(even)
	}, func() { take(odd) })
	g.ifTail(func(part mask) {
		v := g.loadPart(part, at(x, 0))
		for i, total := range odd {
			g.addProduct(total, v, g.loadPart(part, rows.at(i)))
		}
	})
	for i := range rowsAtOnce {
		g.storeAcross(dot, g.add(odd[i], even[i]), at(c[0], 0))
		g.advance(c[:2], 0, 1)
	}
}

// inPairs takes Count[2] vectors, even and odd in turn. A pair lasts for the given operations.
func (g *generator) inPairs(ops int, even, odd func()) {
	pairs := g.word(g.count(2))
	g.SHRQ(operand.U8(1), pairs)
	g.countdown(pairs, func() {
		even()
		odd()
		g.prefetchBeside(ops)
	})
	g.TESTB(operand.U8(1), g.count(2))
	g.skipping(g.JZ, even)
}

// storeAcross combines all lanes of x by halves, and stores that one number.
func (g *generator) storeAcross(r reducer, x vec, to operand.Mem) {
	for half := g.width / 2; half >= g.size(); half /= 2 {
		upper := g.vector()
		switch {
		case half == 32:
			g.VSHUFF64X2(operand.U8(0b01_00_11_10), x, x, upper)
		case half == 16 && g.avx512():
			g.VSHUFF64X2(operand.U8(0b10_11_00_01), x, x, upper)
		case half == 16:
			g.VPERM2F128(operand.U8(1), x, x, upper)
		case half == 8:
			g.VUNPCKHPD(x, x, upper)
		default:
			g.VMOVSHDUP(x, upper)
		}
		x = r.across(x, upper)
	}
	typed(g, g.VMOVSD, g.VMOVSS)(x.AsX(), to)
}
