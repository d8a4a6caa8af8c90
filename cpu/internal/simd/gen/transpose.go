package main

import (
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transposed returns the first wanted columns of the square matrix with the given rows.
// Rows that are missing are arbitrary. Round by round it interleaves pairs of
// registers in ever larger pieces, and it writes only what the wanted columns need.
func (g *generator) transposed(rows []vec, wanted int) []vec {
	type cell struct{ round, i int }
	made := map[cell]vec{}
	var value func(round, i int) vec
	value = func(round, i int) vec {
		if round == 0 {
			if i >= len(rows) {
				return nil
			}
			return rows[i]
		}
		if _, done := made[cell{round, i}]; !done {
			apart := 1 << (round - 1)
			first, second := value(round-1, i&^apart), value(round-1, i|apart)
			if second == nil {
				second = first
			}
			if first != nil {
				made[cell{round, i}] = g.interleave(apart*g.size(), i&apart != 0, first, second)
			}
		}
		return made[cell{round, i}]
	}
	columns := make([]vec, wanted)
	for j := range columns {
		i := j
		if g.single() { // the first two rounds leave each four columns in the order 0, 2, 1, 3
			i = j&^3 | j&1<<1 | j&2>>1
		}
		columns[j] = value(bits.Len(uint(g.lanes()))-1, i)
	}
	return columns
}

// interleave mixes half of the pieces of a with the same half of b's.
func (g *generator) interleave(piece int, upper bool, a, b vec) vec {
	half, out := 0, g.vector()
	if upper {
		half = 1
	}
	switch {
	case piece == 4:
		[]instruction{g.VUNPCKLPS, g.VUNPCKHPS}[half](b, a, out)
	case piece == 8:
		[]instruction{g.VUNPCKLPD, g.VUNPCKHPD}[half](b, a, out)
	case g.avx512():
		g.VSHUFF64X2([]operand.U8{0x88, 0xdd}[half], b, a, out)
	default:
		g.VPERM2F128([]operand.U8{0x20, 0x31}[half], b, a, out)
	}
	return out
}

func (g *generator) transposeKernels() {
	g.kernel("Transpose", "Transpose", g.transposeBlocks)
	for _, direction := range []struct {
		name string
		body func(run)
	}{{"Load", g.loadLanes}, {"Store", g.storeLanes}} {
		g.kernel(direction.name+"Part", direction.name+" 3", func() { direction.body(run{g.lanes() - 1, g.tailMask()}) })
		for n := 1; n <= g.lanes(); n++ {
			if place := fmt.Sprint(direction.name, " ", n); bits.OnesCount(uint(n)) == 1 {
				g.kernel(fmt.Sprint(direction.name, n), place, func() { direction.body(run{length: n}) })
			} else {
				g.table.set(place, g.prefix()+direction.name+"Part")
			}
		}
	}
}

// transposeBlocks prefetches a few blocks ahead, since it meets more streams than the hardware follows.
func (g *generator) transposeBlocks() {
	g.outermost(2, func(starts []operand.Mem) {
		c, rows := cursorsFrom(g, starts), make([]vec, g.lanes())
		for i := range rows {
			rows[i] = g.load(at(c[1], 0))
			g.PREFETCHT1(at(c[1], 8*g.width))
			g.ADDQ(g.stride(1, 1), c[1])
		}
		block := g.word(g.stride(0, 0))
		for _, column := range g.transposed(rows, g.lanes()) {
			g.store(at(c[0], 0), column)
			g.PREFETCHT1(indexed(c[0], block, 4))
			g.ADDQ(g.stride(0, 1), c[0])
		}
	})
}

// A run is consecutive numbers of one member: a power of two of them, or those in a mask.
type run struct {
	length int
	part   mask
}

// move copies a run between memory and the low lanes of x, in Go's order of operands.
func (g *generator) move(r run, x vec, order func(low reg.Register) (from, to operand.Op)) {
	switch r.length * g.size() {
	case 4:
		g.VMOVSS(order(x.AsX()))
	case 8:
		g.VMOVSD(order(x.AsX()))
	case 16:
		g.VMOVUPD(order(x.AsX()))
	case 32:
		g.VMOVUPD(order(x.AsY()))
	default:
		g.VMOVUPD(order(x))
	}
}

// eachRun runs body for each run in the table, for each group. It gives the run's address
// in each lane's member, and the address in the group of each of its numbers.
func (g *generator) eachRun(perGroup func(runs func()), body func(member, number func(int) operand.Mem)) {
	g.startPrefetching()
	group, batch, indices := g.address(0), g.spilled(g.address(1)), g.GP64()
	g.LEAQ(g.state(unsafe.Offsetof(frame.Members)), indices)
	members := g.AllocLocal(8 * g.lanes())
	g.repeat(g.word(g.count(0)), func() {
		for lane := range g.lanes() {
			p := g.word(at(indices, 8*lane))
			g.IMULQ(g.stride(1, 0), p)
			g.ADDQ(batch, p)
			g.MOVQ(p, members.Offset(8*lane))
		}
		perGroup(func() {
			table := g.word(g.arg(unsafe.Offsetof(args.Table)))
			entry := func(i int) reg.Register {
				r := g.GP64()
				g.MOVLQSX(at(table, 4*i), r)
				return r
			}
			g.repeat(g.word(g.count(1)), func() {
				start := entry(0)
				body(
					func(lane int) operand.Mem { return indexed(g.word(members.Offset(8*lane)), start, 1) },
					func(i int) operand.Mem { return indexed(group, entry(1+i), 1) },
				)
				g.prefetchBeside(3 * g.lanes())
				g.ADDQ(operand.U8(4*(1+g.lanes())), table)
			})
		})
		g.ADDQ(g.stride(0, 0), group)
		g.ADDQ(operand.U32(8*g.lanes()), indices)
	})
}

func (g *generator) loadLanes(r run) {
	g.eachRun(func(runs func()) { runs() }, func(member, number func(int) operand.Mem) {
		rows := make([]vec, g.lanes())
		for lane := range rows {
			if r.part != nil {
				rows[lane] = g.loadPart(r.part, member(lane))
				continue
			}
			rows[lane] = g.vector()
			if r.length < g.lanes() {
				rows[lane] = g.zero() // tells avo that nothing is live beyond the narrow register
			}
			g.move(r, rows[lane], func(low reg.Register) (from, to operand.Op) { return member(lane), low })
		}
		for i, column := range slices.Backward(g.transposed(rows, r.length)) {
			g.store(number(i), column)
		}
	})
}

func (g *generator) storeLanes(r run) {
	var poison vec // NaN in each lane that has stored a number that is not finite
	failed := g.failures()
	g.eachRun(func(runs func()) {
		poison = g.zero()
		runs()
		g.ifKeep(func() { g.fail(failed, g.compare(unordered, poison, poison)) })
		g.ADDQ(operand.U8(4), failed)
	}, func(member, number func(int) operand.Mem) {
		columns, sum := make([]vec, r.length), g.zero()
		for i := range columns {
			columns[i] = g.load(number(i))
			g.addProduct(sum, columns[i], g.zero())
		}
		g.store(poison, g.add(poison, sum))
		for lane, row := range g.transposed(columns, g.lanes()) {
			if r.part != nil {
				g.storePart(r.part, member(lane), row)
				continue
			}
			g.move(r, row, func(low reg.Register) (from, to operand.Op) { return low, member(lane) })
		}
	})
}
