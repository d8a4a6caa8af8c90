package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// split returns m in [1, 2) and e with |x| = m·2ᵉ. For 0, ∞ and NaN, e is log₂|x|.
func (g *generator) split(x vec) (m, e vec) {
	if g.avx512() {
		const positiveInOneToTwo = operand.U8(0b0100)
		return g.result(g.VGETMANTPD, g.VGETMANTPS, positiveInOneToTwo, x), g.result(g.VGETEXPPD, g.VGETEXPPS, x)
	}
	x = g.abs(x)
	subnormal, whole := g.compare(less, x, g.fixed(g.element.Tiny())), math.Ldexp(1, g.mantissaBits())
	m, e = g.splitNormal(g.choose(subnormal, g.mul(x, g.fixed(whole)), x))
	e = g.sub(e, g.choose(subnormal, g.constant(float64(g.mantissaBits())), g.zero()))
	e = g.choose(g.compare(equal, x, g.zero()), g.constant(math.Inf(-1)), e)
	return m, g.choose(g.compare(notLess, x, g.fixed(math.Inf(1))), x, e)
}

// splitNormal is split for a positive normal number.
func (g *generator) splitNormal(x vec) (m, e vec) {
	if g.avx512() {
		return g.split(x)
	}
	whole := math.Ldexp(1, g.mantissaBits())
	biased := g.or(g.result(g.VPSRLQ, g.VPSRLD, operand.U8(g.mantissaBits()), x), g.fixed(whole))
	m = g.or(g.result(g.VANDNPD, g.VANDNPS, x, g.constant(math.Inf(1))), g.fixed(1))
	return m, g.sub(biased, g.fixed(whole+float64(g.exponentBias())))
}

// logOfSplit returns ln(m·2ᵉ). With m moved into [√½, √2) and s = (m − 1)/(m + 1),
// ln m = 2s(1 + s²/3 + s⁴/5 + …).
func (g *generator) logOfSplit(m, e vec) vec {
	small := g.compare(less, m, g.fixed(math.Sqrt2))
	m = g.choose(small, m, g.mul(m, g.fixed(0.5)))
	e = g.choose(small, e, g.add(e, g.fixed(1)))
	s := g.div(g.sub(m, g.fixed(1)), g.add(m, g.fixed(1)))
	c := make([]float64, typed(g, 10, 5))
	for i := range c {
		c[i] = 2 / float64(2*i+1)
	}
	series := g.polynomial(g.mul(s, s), c, 2)
	return g.addProduct(g.mul(s, series), e, g.fixed(math.Ln2))
}

func (g *generator) log(x vec) vec {
	return g.choose(g.compare(less, x, g.zero()), g.constant(math.NaN()), g.logOfSplit(g.split(x)))
}

// timesSplit multiplies m·2ᵉ by |x| for one x or for four, and keeps m in [1, 2).
func (g *generator) timesSplit(m, e vec, x []vec) {
	general := func() {
		mantissas := loadEach(len(x), func(i int) vec {
			mx, ex := g.split(x[i])
			g.store(e, g.add(e, ex))
			return mx
		})
		for len(mantissas) > 1 {
			mantissas = g.pairProducts(mantissas)
		}
		g.keepSplit(m, e, g.mul(m, mantissas[0]))
	}
	if g.avx512() {
		general()
		return
	}
	// AVX2 is slow to split x, and need not unless a product leaves the normal numbers. Two
	// steps of its exponent down or up then reach the sign bit. One step would miss a product
	// that was rounded up to the least normal number, where the two paths differ.
	var product, least vec
	if len(x) == 1 {
		product = g.abs(g.mul(m, x[0]))
		least = product
	} else {
		pairs := g.pairProducts(x)
		left, right := g.abs(pairs[0]), g.abs(pairs[1])
		product = g.mul(m, g.mul(left, right))
		least = g.result(g.VMINPD, g.VMINPS, product, g.result(g.VMINPD, g.VMINPS, left, right))
	}
	step := g.fixed(2 * g.element.Tiny())
	overflow := g.or(g.result(g.VPADDQ, g.VPADDD, step, product), product) // a NaN may have its sign set
	beyond := g.or(g.result(g.VPSUBQ, g.VPSUBD, step, least), overflow)
	rare, done := g.label("rare"), g.label("done")
	typed(g, g.VTESTPD, g.VTESTPS)(beyond, beyond)
	g.JNZ(rare)
	g.keepSplit(m, e, product)
	g.Label(string(done))
	g.asides = append(g.asides, func() {
		g.Label(string(rare))
		general()
		g.JMP(done)
	})
}

// keepSplit sets m to the mantissa of a positive normal x, and adds its exponent to e.
func (g *generator) keepSplit(m, e, x vec) {
	mx, ex := g.splitNormal(x)
	g.store(m, mx)
	g.store(e, g.add(e, ex))
}

func (g *generator) pairProducts(x []vec) []vec {
	return loadEach(len(x)/2, func(i int) vec { return g.mul(x[2*i], x[2*i+1]) })
}
