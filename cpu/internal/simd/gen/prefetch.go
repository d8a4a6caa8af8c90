package main

import (
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
)

// opsPerPrefetch is about how many vector operations run while memory delivers a line.
// Prefetching any faster would only stall on full miss buffers.
const opsPerPrefetch = 8

// startPrefetching takes up the frame's list of addresses, for the rest of the kernel.
func (g *generator) startPrefetching() {
	end := g.word(g.state(unsafe.Offsetof(frame.Ahead)))
	g.next = g.word(end)
	g.ADDQ(g.state(unsafe.Offsetof(frame.Next)), g.next)
	g.ADDQ(g.state(unsafe.Offsetof(frame.End)), end)
	g.end = g.spilled(end)
}

// prefetchBeside asks for as many lines as can arrive during the given number of operations.
func (g *generator) prefetchBeside(ops int) {
	lines := min(4, (ops+opsPerPrefetch/2)/opsPerPrefetch)
	if !g.avx512() { // twice as many run at once
		lines = (lines + 1) / 2
	}
	if lines == 0 {
		return
	}
	g.CMPQ(g.next, g.end)
	g.skipping(g.JAE, func() {
		for i := range lines {
			g.PREFETCHT0(at(g.word(at(g.next, 8*i)), 0))
		}
		g.ADDQ(operand.U8(8*lines), g.next)
	})
}

func (g *generator) foreseeKernel() {
	g.kernel("Foresee", "Foresee", func() {
		base, offsets := g.vector(), g.word(g.arg(unsafe.Offsetof(args.Table)))
		g.VPBROADCASTQ(g.spilled(g.address(0)), base)
		to, left := g.word(g.state(unsafe.Offsetof(frame.Ahead))), g.word(g.count(0))
		g.ADDQ(g.state(unsafe.Offsetof(frame.End)), to)
		g.SHLQ(operand.U8(3), left)
		g.ADDQ(left, g.state(unsafe.Offsetof(frame.End)))

		top, addresses := g.label("loop"), g.vector()
		g.Label(string(top))
		g.VPMOVSXDQ(at(offsets, 0), addresses)
		g.VPADDQ(base, addresses, addresses)
		g.store(at(to, 0), addresses)
		g.ADDQ(operand.U8(g.width/2), offsets)
		g.ADDQ(operand.U8(g.width), to)
		g.SUBQ(operand.U8(g.width), left)
		g.JG(top)
	})
}
