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
func (g *generator) startPrefetching() { g.wait = g.word(g.ahead(unsafe.Offsetof(frame.Ahead.Wait))) }

func (g *generator) stopPrefetching() {
	if g.wait != nil {
		g.MOVQ(g.wait, g.ahead(unsafe.Offsetof(frame.Ahead.Wait)))
	}
}

// prefetchBeside counts off the given number of operations, and asks for any lines that are due.
func (g *generator) prefetchBeside(ops int) {
	if !g.avx512() { // twice as many run at once
		ops = (ops + 1) / 2
	}
	due, resume := g.label("prefetch"), g.label("resume")
	g.SUBQ(operand.U8(ops), g.wait)
	g.JS(due)
	g.Label(string(resume))
	g.asides = append(g.asides, func() {
		g.Label(string(due))
		g.ADDQ(g.ahead(unsafe.Offsetof(frame.Ahead.Interval)), g.wait)
		next := g.ahead(unsafe.Offsetof(frame.Ahead.Next))
		entry := g.word(next)
		g.ADDQ(operand.U8(abi.Burst), next)
		g.CMPQ(entry, g.ahead(unsafe.Offsetof(frame.Ahead.End)))
		g.JAE(resume)
		g.SHLQ(operand.U8(3), entry)
		g.ADDQ(g.ahead(unsafe.Offsetof(frame.Ahead.List)), entry)
		for i := range abi.Burst {
			// Only to the L2 cache: the L1 has too few miss buffers to keep memory busy.
			g.PREFETCHT1(at(g.word(at(entry, 8*i)), 0))
		}
		g.JMP(resume)
	})
}

func (g *generator) listAddressesKernel() {
	g.function("ListAddresses", "ListAddresses", "addresses *uintptr, base uintptr, offsets *int32, n int", func() {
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
