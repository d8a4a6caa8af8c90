package main

import (
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *generator) transferKernels() {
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

// A transfer says how a kernel moves numbers between members and groups.
type transfer struct {
	// run moves one run, given its address in each lane's member and the address in the
	// group of each of its numbers. It asks for each lane's once, in order.
	run func(member, number func(int) operand.Mem)
	// scalars moves a vector of consecutive members that are one number each.
	scalars func(members, group operand.Mem)
	// finish, if not nil, ends each group.
	finish func()
}

func (g *generator) transfer(r run, t transfer) {
	g.startPrefetching()
	group, batch, table := g.address(0), g.word(g.state(unsafe.Offsetof(frame.First))), g.arg(unsafe.Offsetof(args.Table))
	g.IMULQ(g.stride(1, 0), batch)
	g.ADDQ(g.address(1), batch)
	entry := func(row reg.Register, i int) reg.Register {
		r := g.GP64()
		g.MOVLQSX(at(row, 4*i), r)
		return r
	}
	eachGroup := func(body func()) {
		g.repeat(g.word(g.count(0)), func() {
			if body(); t.finish != nil {
				t.finish()
			}
			g.ADDQ(g.stride(0, 0), group)
		})
	}

	eachRun := func(members func(start reg.Register) func(lane int) operand.Mem) {
		row := g.word(table)
		g.repeat(g.word(g.count(1)), func() {
			start := entry(row, 0)
			g.ADDQ(batch, start)
			t.run(members(start), func(i int) operand.Mem { return indexed(group, entry(row, 1+i), 1) })
			g.prefetchBeside(g.transposeOps * g.lanes())
			g.ADDQ(operand.U8(4*(1+g.lanes())), row)
		})
	}

	scattered, done := g.label("scattered"), g.label("done")
	g.CMPB(g.state(unsafe.Offsetof(frame.Consecutive)), operand.U8(0))
	g.JE(scattered)
	size := g.word(g.stride(1, 0))
	if r.length == 1 {
		g.CMPQ(size, operand.U8(g.size()))
		g.skipping(g.JNE, func() {
			number := entry(g.word(table), 1)
			eachGroup(func() {
				t.scalars(at(batch, 0), indexed(group, number, 1))
				g.ADDQ(operand.U8(g.width), batch)
			})
			g.JMP(done)
		})
	}
	eachGroup(func() {
		eachRun(func(start reg.Register) func(int) operand.Mem { return g.inTurn(start, size) })
		step := g.word(size)
		g.SHLQ(operand.U8(bits.TrailingZeros(uint(g.lanes()))), step)
		g.ADDQ(step, batch)
	})
	g.JMP(done)

	g.Label(string(scattered))
	indices, offsets := g.GP64(), g.AllocLocal(8*g.lanes())
	g.LEAQ(g.state(unsafe.Offsetof(frame.Members)), indices)
	eachGroup(func() {
		for done := 0; done < 8*g.lanes(); done += g.width {
			product := g.vector()
			g.VPBROADCASTQ(g.stride(1, 0), product)
			g.VPMULUDQ(at(indices, done), product, product)
			g.store(offsets.Offset(done), product)
		}
		g.ADDQ(operand.U32(8*g.lanes()), indices)
		eachRun(func(start reg.Register) func(int) operand.Mem {
			return func(lane int) operand.Mem { return indexed(start, g.word(offsets.Offset(8*lane)), 1) }
		})
	})
	g.Label(string(done))
}

// inTurn addresses evenly spaced places, which must be asked for in order. It moves the cursor.
func (g *generator) inTurn(cursor, gap reg.Register) func(i int) operand.Mem {
	return func(i int) operand.Mem {
		if i%2 == 1 {
			return indexed(cursor, gap, 1)
		}
		if i > 0 {
			g.LEAQ(indexed(cursor, gap, 2), cursor)
		}
		return at(cursor, 0)
	}
}

func (g *generator) loadLanes(r run) {
	g.transfer(r, transfer{
		scalars: func(members, group operand.Mem) { g.store(group, g.load(members)) },
		run: func(member, number func(int) operand.Mem) {
			rows := make([]vec, g.lanes())
			for lane := range rows {
				rows[lane] = g.loadRun(r, member(lane))
			}
			for i, column := range slices.Backward(g.transposed(rows, r.length)) {
				g.store(number(i), column)
			}
		},
	})
}

func (g *generator) loadRun(r run, from operand.Mem) vec {
	if r.part != nil {
		return g.loadPart(r.part, from)
	}
	x := g.vector()
	if r.length < g.lanes() {
		x = g.zero() // tells avo that nothing is live beyond the narrow register
	}
	g.move(r, x, func(low reg.Register) (operand.Op, operand.Op) { return from, low })
	return x
}

func (g *generator) storeLanes(r run) {
	failed, poison := g.failures(), g.zero() // NaN in each lane that has stored a number that is not finite
	watch := func(columns ...vec) {
		for _, x := range columns {
			g.VORPD(g.sub(x, x), poison, poison)
		}
	}
	g.transfer(r, transfer{
		scalars: func(members, group operand.Mem) {
			x := g.load(group)
			watch(x)
			g.store(members, x)
		},
		run: func(member, number func(int) operand.Mem) {
			columns := make([]vec, r.length)
			for i := range columns {
				columns[i] = g.load(number(i))
			}
			watch(columns...)
			for lane, row := range g.transposed(columns, g.lanes()) {
				if r.part != nil {
					g.storePart(r.part, member(lane), row)
				} else {
					g.move(r, row, func(low reg.Register) (from, to operand.Op) { return low, member(lane) })
				}
			}
		},
		finish: func() {
			g.ifKeep(func() { g.fail(failed, g.compare(unordered, poison, poison)) })
			g.ADDQ(operand.U8(4), failed)
			g.VXORPD(poison, poison, poison)
		},
	})
}
