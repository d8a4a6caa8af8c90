package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// polynomial evaluates Σ coefficient(i)·xⁱ up to the degree, by Horner's rule.
func (g *generator) polynomial(x vec, degree int, coefficient func(i int) float64) vec {
	sum := g.constant(coefficient(degree))
	for i := degree - 1; i >= 0; i-- {
		sum = g.addProduct(g.constant(coefficient(i)), sum, x)
	}
	return sum
}

func (g *generator) mantissaBits() int { return typed(g, 52, 23) }
func (g *generator) exponentBias() int { return typed(g, 1023, 127) }

// roots returns √x and 1/√x, each to about an ulp. Both are NaN or infinite unless x > 0.
func (g *generator) roots(x vec) (root, reciprocal vec) {
	if !g.avx512() {
		root = g.sqrt(x)
		return root, g.div(g.constant(1), root)
	}
	// From a 14-bit estimate y and e = 1 − xy²: 1/√x = y(1 + e/2 + 3e²/8 + 5e³/16 + …).
	y := g.result(g.VRSQRT14PD, g.VRSQRT14PS, x)
	e := g.subtractProduct(g.constant(1), g.mul(x, y), y)
	series := g.polynomial(e, typed(g, 2, 1), func(i int) float64 { return []float64{1. / 2, 3. / 8, 5. / 16}[i] })
	reciprocal = g.addProduct(y, g.mul(y, e), series)
	root = g.mul(x, reciprocal)
	excess := g.subtractProduct(g.load(x), root, root)
	return g.addProduct(root, excess, g.mul(reciprocal, g.constant(0.5))), reciprocal
}

// exp returns eˣ = 2ᵗ·eʳ, where t is x/ln 2 rounded: to sixteenths under AVX-512, which
// can look up 2^(j/16) in registers, and else to a whole number.
func (g *generator) exp(x vec) vec {
	steps, degree := 1.0, typed(g, 13, 7)
	if g.avx512() {
		steps, degree = 16, typed(g, 7, 3)
	}
	limit := typed(g, 750., 105.)
	x = g.clamp(x, -limit, limit)

	// Adding this rounds to the wanted step, and leaves the count of steps in the low bits.
	rounder := math.Ldexp(1.5, g.mantissaBits()) / steps
	counted := g.addProduct(g.constant(rounder), x, g.constant(math.Log2E))
	t := g.sub(counted, g.constant(rounder))
	const ln2High = 0x1.62ep-1 // short enough for t·ln2High to be exact
	r := g.subtractProduct(x, t, g.constant(typed(g, math.Ln2, ln2High)))
	r = g.subtractProduct(r, t, g.constant(typed(g, math.Ln2-0x1.62e42fefa39efp-1, math.Ln2-ln2High)))
	power := g.polynomial(r, degree, func(i int) float64 { return 1 / math.Gamma(float64(i+1)) })

	if g.avx512() {
		return g.result(g.VSCALEFPD, g.VSCALEFPS, t, g.mul(power, g.sixteenths(counted)))
	}
	// Two factors, so that each is a normal number even if the result is not.
	half := g.sub(g.addProduct(g.constant(rounder), t, g.constant(0.5)), g.constant(rounder))
	return g.mul(g.mul(power, g.twoToThe(half)), g.twoToThe(g.sub(t, half)))
}

// sixteenths returns 2^(j/16), where j is the low four bits of each lane.
func (g *generator) sixteenths(j vec) vec {
	powers := make([]float64, 16)
	for i := range powers {
		powers[i] = math.Exp2(float64(i) / 16)
	}
	table := g.numbers(powers...)
	if g.single() {
		return g.result(nil, g.VPERMPS, table, j)
	}
	out := g.load(table)
	g.VPERMT2PD(table.Offset(g.width), j, out)
	return out
}

// twoToThe returns 2ⁿ for a whole n in the range of normal numbers.
func (g *generator) twoToThe(n vec) vec {
	biased := g.add(n, g.constant(math.Ldexp(1, g.mantissaBits())+float64(g.exponentBias())))
	return g.result(g.VPSLLQ, g.VPSLLD, operand.U8(g.mantissaBits()), biased)
}

// split returns m in [1, 2) and e with |x| = m·2ᵉ. For 0, ∞ and NaN, e is log₂|x|.
func (g *generator) split(x vec) (m, e vec) {
	if g.avx512() {
		const positiveInOneToTwo = operand.U8(0b0100)
		return g.result(g.VGETMANTPD, g.VGETMANTPS, positiveInOneToTwo, x), g.result(g.VGETEXPPD, g.VGETEXPPS, x)
	}
	x = g.abs(x)
	subnormal, whole := g.compare(less, x, g.constant(g.element.Tiny())), math.Ldexp(1, g.mantissaBits())
	m, e = g.splitNormal(g.choose(subnormal, g.mul(x, g.constant(whole)), x))
	e = g.sub(e, g.choose(subnormal, g.constant(float64(g.mantissaBits())), g.zero()))
	e = g.choose(g.compare(equal, x, g.zero()), g.constant(math.Inf(-1)), e)
	return m, g.choose(g.compare(notLess, x, g.constant(math.Inf(1))), x, e)
}

// splitNormal is split for a positive normal number.
func (g *generator) splitNormal(x vec) (m, e vec) {
	if g.avx512() {
		return g.split(x)
	}
	whole := math.Ldexp(1, g.mantissaBits())
	biased := g.or(g.result(g.VPSRLQ, g.VPSRLD, operand.U8(g.mantissaBits()), x), g.constant(whole))
	m = g.or(g.result(g.VANDNPD, g.VANDNPS, x, g.constant(math.Inf(1))), g.constant(1))
	return m, g.sub(biased, g.constant(whole+float64(g.exponentBias())))
}

// logOfSplit returns ln(m·2ᵉ). With m moved into [√½, √2) and s = (m − 1)/(m + 1),
// ln m = 2s(1 + s²/3 + s⁴/5 + …).
func (g *generator) logOfSplit(m, e vec) vec {
	small := g.compare(less, m, g.constant(math.Sqrt2))
	m = g.choose(small, m, g.mul(m, g.constant(0.5)))
	e = g.choose(small, e, g.add(e, g.constant(1)))
	s := g.div(g.sub(m, g.constant(1)), g.add(m, g.constant(1)))
	series := g.polynomial(g.mul(s, s), typed(g, 9, 4), func(i int) float64 { return 2 / float64(2*i+1) })
	return g.addProduct(g.mul(s, series), e, g.constant(math.Ln2))
}

func (g *generator) log(x vec) vec {
	return g.choose(g.compare(less, x, g.zero()), g.constant(math.NaN()), g.logOfSplit(g.split(x)))
}
