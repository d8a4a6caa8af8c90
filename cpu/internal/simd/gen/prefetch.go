package main

import (
	"unsafe"

	"github.com/mmcloughlin/avo/operand"

	"github.com/schur/schur/cpu/internal/abi"
)

func (g *generator) ahead(field uintptr) operand.Mem {
	return g.state(unsafe.Offsetof(frame.Ahead) + field)
}

// startPrefetching takes up the frame's abi.Prefetcher, for the rest of the kernel.
func (g *generator) startPrefetching() {
	g.cursor = g.word(g.ahead(unsafe.Offsetof(frame.Ahead.Cursor)))
}

func (g *generator) stopPrefetching() {
	if g.cursor != nil {
		g.MOVQ(g.cursor, g.ahead(unsafe.Offsetof(frame.Ahead.Cursor)))
	}
}

// prefetchBeside asks for the lines that are due during the given number of operations.
// At a slow pace it asks for some twice, which costs less than finding out. The lines
// stop in the L2 cache: the L1 has too few miss buffers to keep memory busy.
func (g *generator) prefetchBeside(ops int) {
	if !g.avx512() { // twice as many run at once
		ops = (ops + 1) / 2
	}
	ops = min(ops, 4*abi.OpsPerLine)
	g.CMPQ(g.cursor, g.ahead(unsafe.Offsetof(frame.Ahead.End)))
	g.skipping(g.JAE, func() {
		entry, list := g.word(g.cursor), g.word(g.ahead(unsafe.Offsetof(frame.Ahead.List)))
		g.SHRQ(operand.U8(abi.FractionBits), entry)
		g.LEAQ(indexed(list, entry, 8), entry)
		for i := range (ops + abi.OpsPerLine - 1) / abi.OpsPerLine {
			g.PREFETCHT1(at(g.word(at(entry, 8*i)), 0))
		}
	})
	step := g.GP64()
	g.IMUL3Q(operand.U8(ops), g.ahead(unsafe.Offsetof(frame.Ahead.Pace)), step)
	g.ADDQ(step, g.cursor)
}

func (g *generator) foreseeKernel() {
	g.function("Foresee", "Foresee", "addresses *uintptr, base uintptr, offsets *int32, n int", func() {
		to, offsets, left := g.parameter("addresses"), g.parameter("offsets"), g.parameter("n")
		base, addresses, top := g.vector(), g.vector(), g.label("loop")
		g.VPBROADCASTQ(g.spilled(g.parameter("base")), base)
		g.Label(string(top))
		g.VPMOVSXDQ(at(offsets, 0), addresses)
		g.VPADDQ(base, addresses, addresses)
		g.store(at(to, 0), addresses)
		g.ADDQ(operand.U8(g.width/2), offsets)
		g.ADDQ(operand.U8(g.width), to)
		g.SUBQ(operand.U8(g.width/8), left)
		g.JG(top)
	})
}
