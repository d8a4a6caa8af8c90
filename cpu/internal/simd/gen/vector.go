package main

import (
	"math"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/schur/schur/cpu/internal/abi"
)

// This file hides the instruction set and the element type behind arithmetic on vectors.

type (
	vec         = reg.VecVirtual
	mask        = reg.Register // an opmask under AVX-512, and a vector under AVX2
	source      = operand.Op   // a vector, or one in memory
	instruction = func(...operand.Op)
)

func (g *generator) vector() vec {
	if g.avx512() {
		return g.ZMM()
	}
	return g.YMM()
}

// typed picks an instruction, or anything else, by element type.
func typed[T any](g *generator, double, single T) T {
	if g.single() {
		return single
	}
	return double
}

// result applies an instruction to operands in Go's order, into a new register.
func (g *generator) result(double, single instruction, operands ...operand.Op) vec {
	out := g.vector()
	typed(g, double, single)(append(operands, out)...)
	return out
}

func (g *generator) load(from operand.Op) vec            { return g.result(g.VMOVUPD, g.VMOVUPS, from) }
func (g *generator) store(to operand.Op, x reg.Register) { typed(g, g.VMOVUPD, g.VMOVUPS)(x, to) }
func (g *generator) splat(from operand.Op) vec {
	return g.result(g.VBROADCASTSD, g.VBROADCASTSS, from)
}

// read loads a vector in one of the ways that abi names.
func (g *generator) read(way int, from operand.Mem) vec {
	if way == abi.Splat {
		return g.splat(from)
	}
	return g.load(from)
}

func (g *generator) add(a vec, b source) vec { return g.result(g.VADDPD, g.VADDPS, b, a) }
func (g *generator) sub(a vec, b source) vec { return g.result(g.VSUBPD, g.VSUBPS, b, a) }
func (g *generator) mul(a vec, b source) vec { return g.result(g.VMULPD, g.VMULPS, b, a) }
func (g *generator) div(a vec, b source) vec { return g.result(g.VDIVPD, g.VDIVPS, b, a) }
func (g *generator) and(a vec, b source) vec { return g.result(g.VANDPD, g.VANDPS, b, a) }
func (g *generator) or(a vec, b source) vec  { return g.result(g.VORPD, g.VORPS, b, a) }
func (g *generator) sqrt(a vec) vec          { return g.result(g.VSQRTPD, g.VSQRTPS, a) }

func (g *generator) neg(a vec) vec {
	return g.result(g.VXORPD, g.VXORPS, g.fixed(math.Copysign(0, -1)), a)
}

func (g *generator) abs(a vec) vec {
	return g.result(g.VANDNPD, g.VANDNPS, a, g.constant(math.Copysign(0, -1)))
}

// addProduct does sum += a·b with one rounding, and returns sum.
func (g *generator) addProduct(sum, a vec, b source) vec {
	sum = g.writable(sum)
	typed(g, g.VFMADD231PD, g.VFMADD231PS)(b, a, sum)
	return sum
}

// subtractProduct does sum −= a·b with one rounding, and returns sum.
func (g *generator) subtractProduct(sum, a vec, b source) vec {
	sum = g.writable(sum)
	typed(g, g.VFNMADD231PD, g.VFNMADD231PS)(b, a, sum)
	return sum
}

// hornerStep does sum = sum·x + c with one rounding, and returns sum.
func (g *generator) hornerStep(sum, x vec, c source) vec {
	sum = g.writable(sum)
	typed(g, g.VFMADD213PD, g.VFMADD213PS)(c, x, sum)
	return sum
}

// scale does x *= by.
func (g *generator) scale(x vec, by source) { typed(g, g.VMULPD, g.VMULPS)(by, x, x) }

// greater and lesser give NaN if either operand is NaN, which the instructions alone do not.
func (g *generator) greater(a, b vec) vec { return g.keepNaN(g.result(g.VMAXPD, g.VMAXPS, b, a), a) }
func (g *generator) lesser(a, b vec) vec  { return g.keepNaN(g.result(g.VMINPD, g.VMINPS, b, a), a) }

func (g *generator) keepNaN(x, a vec) vec { return g.choose(g.compare(unordered, a, a), a, x) }

// clamp limits x to [low, high], and lets NaN through.
func (g *generator) clamp(x vec, low, high float64) vec {
	return g.result(g.VMINPD, g.VMINPS, g.result(g.VMAXPD, g.VMAXPS, x, g.constant(low)), g.constant(high))
}

// A predicate is the immediate of VCMPPD.
type predicate = operand.U8

const (
	equal     predicate = 0x00
	unordered predicate = 0x03
	notEqual  predicate = 0x04 // true of NaN
	less      predicate = 0x11
	notLess   predicate = 0x15 // true of NaN
	notAtMost predicate = 0x16 // true of NaN
)

func (g *generator) compare(p predicate, a vec, b source) mask {
	m := mask(g.vector())
	if g.avx512() {
		m = g.K()
	}
	typed(g, g.VCMPPD, g.VCMPPS)(p, b, a, m)
	return m
}

func (g *generator) choose(m mask, yes, no vec) vec {
	if g.avx512() {
		return g.result(g.VBLENDMPD, g.VBLENDMPS, yes, no, m)
	}
	out := g.vector()
	typed(g, g.VBLENDVPD, g.VBLENDVPS)(m, yes, no, out)
	return out
}

// bits returns a mask with one bit to a lane.
func (g *generator) bits(m mask) reg.Register {
	r := g.GP32()
	if g.avx512() {
		g.KMOVW(m, r)
	} else {
		typed(g, g.VMOVMSKPD, g.VMOVMSKPS)(m, r)
	}
	return r
}

// tailMask selects the first Args.Tail lanes.
func (g *generator) tailMask() mask {
	if g.avx512() {
		ones, m := g.GP64(), g.K()
		g.MOVQ(operand.I32(-1), ones)
		g.BZHIQ(g.word(g.tail()), ones, ones)
		g.KMOVW(ones.As32(), m)
		return m
	}
	// A window that slides over negative numbers and then zeros.
	signs, window, back := make([]float64, 2*g.lanes()), g.GP64(), g.word(g.tail())
	for i := range g.lanes() {
		signs[i] = -1
	}
	g.LEAQ(g.numbers(signs...).Offset(g.width), window)
	g.NEGQ(back)
	return g.load(indexed(window, back, uint8(g.size())))
}

// loadPart reads only the selected lanes; the others are zero.
func (g *generator) loadPart(m mask, from operand.Mem) vec {
	out := g.vector()
	if g.avx512() {
		typed(g, g.VMOVUPD_Z, g.VMOVUPS_Z)(from, m, out)
	} else {
		typed(g, g.VMASKMOVPD, g.VMASKMOVPS)(from, m, out)
	}
	return out
}

func (g *generator) storePart(m mask, to operand.Mem, x vec) {
	if g.avx512() {
		typed(g, g.VMOVUPD, g.VMOVUPS)(x, m, to)
	} else {
		typed(g, g.VMASKMOVPD, g.VMASKMOVPS)(x, m, to)
	}
}

func (g *generator) zero() vec {
	x := g.vector()
	g.VXORPD(x, x, x)
	return x
}

// scalar returns Args.Scalar in every lane.
func (g *generator) scalar() vec {
	from := g.arg(unsafe.Offsetof(args.Scalar))
	if !g.single() {
		return g.splat(from)
	}
	x := g.XMM()
	g.VMOVSD(from, x)
	g.VCVTSD2SS(x, x, x)
	return g.splat(x)
}
