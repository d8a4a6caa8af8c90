package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// polynomial evaluates Σ cᵢxⁱ by Horner's rule in x^chains, as that many independent sums.
// More chains wait less for each other, and take a few more operations. It is a power of two.
func (g *generator) polynomial(x vec, c []float64, chains int) vec {
	powers := []vec{x} // x, x², x⁴, …
	for 1<<len(powers) <= chains {
		powers = append(powers, g.mul(powers[len(powers)-1], powers[len(powers)-1]))
	}
	sums := make([]vec, chains)
	for i, coefficient := range slices.Backward(c) {
		if sum := &sums[i%chains]; *sum == nil {
			*sum = g.constant(coefficient)
		} else {
			*sum = g.hornerStep(*sum, powers[len(powers)-1], g.fixed(coefficient))
		}
	}
	for level := len(powers) - 2; level >= 0; level-- {
		for i := range 1 << level {
			sums[i] = g.addProduct(sums[i], sums[i+1<<level], powers[level])
		}
	}
	return sums[0]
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
	if !g.avx512() {
		rounder += 2 * float64(g.exponentBias())
	}
	counted := g.addProduct(g.constant(rounder), x, g.fixed(math.Log2E))
	t := g.sub(counted, g.fixed(rounder))
	const ln2High = 0x1.62ep-1 // short enough for t·ln2High to be exact
	r := g.subtractProduct(x, t, g.fixed(typed(g, math.Ln2, ln2High)))
	r = g.subtractProduct(r, t, g.fixed(typed(g, math.Ln2-0x1.62e42fefa39efp-1, math.Ln2-ln2High)))
	c := expCoefficients(degree, math.Ln2/2/steps)[1:] // of (eʳ − 1)/r
	if g.avx512() {
		series, root := g.polynomial(r, c, 1), g.sixteenths(counted)
		return g.result(g.VSCALEFPD, g.VSCALEFPS, t, g.addProduct(root, g.mul(root, r), series))
	}
	power := g.hornerStep(g.polynomial(r, c, 2), r, g.fixed(1))
	// 2ᵗ is two factors, so that each is a normal number even if the result is not. The low
	// bits of counted are the sum of their biased exponents.
	first := g.result(g.VPSRLQ, g.VPSRLD, operand.U8(1), counted)
	second := g.result(g.VPSUBQ, g.VPSUBD, first, counted)
	return g.mul(g.mul(power, g.asExponent(first)), g.asExponent(second))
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

// asExponent returns the power of two whose biased exponent is the low bits of each lane.
func (g *generator) asExponent(bits vec) vec {
	return g.result(g.VPSLLQ, g.VPSLLD, operand.U8(g.mantissaBits()), bits)
}
