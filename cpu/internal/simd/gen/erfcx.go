package main

import (
	"math"
	"math/big"

	"github.com/mmcloughlin/avo/operand"
)

// erfcxCentre is the x that is mapped to t = 0.
const erfcxCentre = 4

// erfcx returns exp(x²)·erfc(x). For x ≥ 0 its product with x + ½ stays near ½, and is a smooth
// function of t = (x − 4)/(x + 4). The rest follows from erfcx(x) + erfcx(−x) = 2·exp(x²).
func (g *generator) erfcx(x vec) vec {
	size := g.abs(x)
	t := g.sub(g.constant(1), g.div(g.constant(2*erfcxCentre), g.add(size, g.fixed(erfcxCentre))))
	result := g.div(g.polynomial(t, erfcxCoefficients(typed(g, 23, 11)), 2), g.add(size, g.fixed(0.5)))

	negative := g.compare(less, x, g.zero())
	g.CMPL(g.bits(negative), operand.U8(0))
	g.skipping(g.JE, func() {
		const overflowed = 30
		size = g.result(g.VMINPD, g.VMINPS, g.fixed(overflowed), size)
		square := g.mul(size, size)
		lost := g.addProduct(g.neg(square), size, size) // in rounding x², which exp would magnify
		twice := g.mul(g.exp(square), g.hornerStep(lost, g.constant(2), g.fixed(2)))
		g.store(result, g.choose(negative, g.sub(twice, result), result))
	})
	return result
}

// erfcxCoefficients returns the polynomial in t that meets (x + ½)·erfcx(x) near Chebyshev's points.
func erfcxCoefficients(degree int) []float64 {
	// The points are rounded, so that the result does not depend on the machine's cosine.
	nodes, c := make([]exact, degree+1), make([]exact, degree+1)
	for i := range nodes {
		t := math.Round(math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1))*0x1p20) / 0x1p20
		x := exactly(erfcxCentre * (1 + t)).over(exactly(1 - t))
		nodes[i], c[i] = exactly(t), x.plus(exactly(0.5)).times(exactErfcx(x))
	}
	for order := 1; order <= degree; order++ { // Newton's divided differences
		for i := degree; i >= order; i-- {
			c[i] = c[i].minus(c[i-1]).over(nodes[i].minus(nodes[i-order]))
		}
	}
	for factor := degree - 1; factor >= 0; factor-- { // multiplied out
		for i := factor; i < degree; i++ {
			c[i] = c[i].minus(nodes[factor].times(c[i+1]))
		}
	}
	rounded := make([]float64, len(c))
	for i := range c {
		rounded[i], _ = c[i].Float64()
	}
	return rounded
}

// exactErfcx is right to 30 digits, for x ≥ 0.
func exactErfcx(x exact) exact {
	const head, terms = 0x1.c5bf891b4ef6bp0, 1000
	rootPi := exactly(head).plus(exactly(math.SqrtPi - head))
	if rough, _ := x.Float64(); rough > 1 { // Laplace's continued fraction
		tail := x
		for k := float64(terms); k > 0; k-- {
			tail = x.plus(exactly(k / 2).over(tail))
		}
		return exactly(1).over(rootPi.times(tail))
	}
	// Σ (−x)ᵏ/Γ(k/2 + 1)
	sum, term, next := exactly(0), exactly(1), exactly(-2).times(x).over(rootPi)
	for k := range terms {
		sum, term, next = sum.plus(term), next, term.times(x).times(x).over(exactly(float64(k)/2+1))
	}
	return sum
}

// An exact is a number of far more digits than any coefficient needs.
type exact struct{ *big.Float }

func exactly(x float64) exact { return exact{big.NewFloat(x).SetPrec(256)} }

func (a exact) plus(b exact) exact  { return exact{new(big.Float).Add(a.Float, b.Float)} }
func (a exact) minus(b exact) exact { return exact{new(big.Float).Sub(a.Float, b.Float)} }
func (a exact) times(b exact) exact { return exact{new(big.Float).Mul(a.Float, b.Float)} }
func (a exact) over(b exact) exact  { return exact{new(big.Float).Quo(a.Float, b.Float)} }
