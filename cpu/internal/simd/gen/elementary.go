package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// polynomial evaluates Σ coefficient(i)·xⁱ up to the degree, by Estrin's scheme, whose
// chain of dependent operations is only logarithmic.
func (g *generator) polynomial(x vec, degree int, coefficient func(i int) float64) vec {
	powers := []vec{x} // x, x², x⁴, …
	for 1<<len(powers) <= degree {
		powers = append(powers, g.mul(powers[len(powers)-1], powers[len(powers)-1]))
	}
	var terms func(first, level int) vec // 2^level of them
	terms = func(first, level int) vec {
		if level == 0 {
			return g.constant(coefficient(first))
		}
		low, middle := terms(first, level-1), first+1<<(level-1)
		if middle > degree {
			return low
		}
		return g.addProduct(low, terms(middle, level-1), powers[level-1])
	}
	return terms(0, len(powers))
}

func (g *generator) mantissaBits() int { return typed(g, 52, 23) }
func (g *generator) exponentBias() int { return typed(g, 1023, 127) }

// exp returns eˣ = 2ᵗ·eʳ, where t is x/ln 2 rounded: to sixteenths under AVX-512, which
// can look up 2^(j/16) in registers, and else to a whole number.
func (g *generator) exp(x vec) vec {
	steps, degree := 1.0, typed(g, 12, 6)
	if g.avx512() {
		steps, degree = 16, typed(g, 6, 4)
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
	c := expCoefficients(degree, math.Ln2/2/steps)
	if g.avx512() {
		series := g.constant(c[degree]) // (eʳ − 1)/r, by Horner's rule, which takes the fewest operations
		for i := degree - 1; i >= 1; i-- {
			series = g.writable(series)
			typed(g, g.VFMADD213PD, g.VFMADD213PS)(g.constant(c[i]), r, series)
		}
		root := g.sixteenths(counted)
		return g.result(g.VSCALEFPD, g.VSCALEFPS, t, g.addProduct(root, g.mul(root, r), series))
	}
	power := g.addProduct(g.constant(1), r, g.polynomial(r, degree-1, func(i int) float64 { return c[i+1] }))
	// Two factors, so that each is a normal number even if the result is not.
	half := g.sub(g.addProduct(g.constant(rounder), t, g.constant(0.5)), g.constant(rounder))
	return g.mul(g.mul(power, g.twoToThe(half)), g.twoToThe(g.sub(t, half)))
}

// expCoefficients returns a polynomial of even degree for eʳ, where |r| ≤ bound. It is
// Taylor's of one degree more, less the multiple of a Chebyshev polynomial that removes the last term.
func expCoefficients(degree int, bound float64) []float64 {
	n := degree + 1
	c := []float64{1}
	for i := 1; i <= n; i++ {
		c = append(c, c[i-1]/float64(i))
	}
	for k, term := 1, c[n]; 2*k <= n; k++ {
		term *= -bound * bound * float64((n-2*k+2)*(n-2*k+1)) / float64(4*k*(n-k))
		c[n-2*k] -= term
	}
	return c[:n]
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
