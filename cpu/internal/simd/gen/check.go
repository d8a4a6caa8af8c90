package main

import (
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// failures returns the address of the first group's failed lanes.
func (g *generator) failures() reg.Register {
	p := g.GP64()
	g.LEAQ(g.state(unsafe.Offsetof(frame.Failed)), p)
	return p
}

func (g *generator) fail(group reg.Register, lanes mask) {
	failed := g.bits(lanes)
	g.TESTL(failed, failed)
	g.skipping(g.JZ, func() {
		g.ORL(failed, at(group, 0))
		g.ORL(failed, g.state(unsafe.Offsetof(frame.AnyFailed)))
	})
}

func (g *generator) checkKernel() {
	g.kernel("Check", "Check", func() {
		value, bound, failed := g.address(0), g.scalar(), g.failures()
		g.repeat(g.word(g.count(0)), func() {
			g.fail(failed, g.compare(notAtMost, g.load(at(value, 0)), bound))
			g.ADDQ(g.stride(0, 0), value)
			g.ADDQ(operand.U8(4), failed)
		})
	})
}
