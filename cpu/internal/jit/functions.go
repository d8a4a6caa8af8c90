package jit

import (
	"math"
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
)

func (l *listing) add(a, b value) value       { return l.apply(asm.Add, a, b) }
func (l *listing) sub(a, b value) value       { return l.apply(asm.Sub, a, b) }
func (l *listing) mul(a, b value) value       { return l.apply(asm.Mul, a, b) }
func (l *listing) div(a, b value) value       { return l.apply(asm.Div, a, b) }
func (l *listing) less(a, b value) value      { return l.apply(asm.Less, a, b) }
func (l *listing) mulAdd(a, b, c value) value { return l.apply(asm.MulAdd, a, b, c) }
func (l *listing) mulSub(a, b, c value) value { return l.apply(asm.MulSub, a, b, c) }
func (l *listing) choose(a, b, c value) value { return l.apply(asm.Select, a, b, c) }

func (l *listing) signBit() value    { return l.number(math.Copysign(0, -1)) }
func (l *listing) neg(a value) value { return l.apply(asm.Xor, a, l.signBit()) }
func (l *listing) abs(a value) value {
	return l.apply(asm.And, a, l.bits(typed[uint64](l, 1<<63-1, 1<<31-1)))
}

func (l *listing) fractionBits() int { return typed(l, 52, 23) }
func (l *listing) bias() float64     { return typed(l, 1023., 127.) }

// rounder is a number whose last digit is the units. Adding it to x rounds that, and leaves it in the low bits.
func (l *listing) rounder() float64 { return math.Ldexp(1.5, l.fractionBits()) }

// keepingNaN is asm.Max or asm.Min, and NaN if either argument is.
func (l *listing) keepingNaN(op asm.Op, a, b value) value {
	return l.choose(l.apply(asm.Equal, a, a), l.apply(op, a, b), a)
}

// polynomial returns Σ cᵢxⁱ by Horner's rule in x². The even and the odd terms do not wait for each other.
func (l *listing) polynomial(x value, c []float64) value {
	var sums [2]value
	square := l.mul(x, x)
	for i, coefficient := range slices.Backward(c) {
		if i >= len(c)-2 {
			sums[i%2] = l.number(coefficient)
		} else {
			sums[i%2] = l.mulAdd(sums[i%2], square, l.number(coefficient))
		}
	}
	return l.mulAdd(sums[1], x, sums[0])
}

// series returns the coefficients term(0), …, term(n − 1).
func series(n int, term func(i int) float64) []float64 {
	c := make([]float64, n)
	for i := range c {
		c[i] = term(i)
	}
	return c
}

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }

// rsqrt refines an estimate y, if there is one: with e = 1 − ay², 1/√a = y(1 + e/2 + 3e²/8 + 5e³/16 + …).
func (l *listing) rsqrt(a value) value {
	if !l.Extended {
		return l.div(l.number(1), l.apply(asm.Sqrt, a))
	}
	y := l.apply(asm.RsqrtEstimate, a)
	e := l.mulSub(l.mul(a, y), y, l.number(1))
	return l.mulAdd(l.mul(y, e), typed(l, l.polynomial(e, []float64{1. / 2, 3. / 8, 5. / 16}), l.number(0.5)), y)
}

// root returns √a, given its reciprocal from rsqrt. Where that was refined, so is this, by a step of Newton's.
func (l *listing) root(a, reciprocal value) value {
	if division := l.instructions[reciprocal]; division.op == asm.Div {
		return division.args[1]
	}
	s := l.mul(a, reciprocal)
	return l.mulAdd(l.mulSub(s, s, a), l.mul(reciprocal, l.number(0.5)), s)
}

// exp returns eˣ = 2ᵗ·eʳ, where t is x/ln 2 rounded.
func (l *listing) exp(x value) value {
	limit := typed(l, 750., 105.) // beyond which it is 0 or +∞
	x = l.apply(asm.Min, l.number(limit), l.apply(asm.Max, l.number(-limit), x))
	t := l.sub(l.mulAdd(x, l.number(math.Log2E), l.number(l.rounder())), l.number(l.rounder()))

	const ln2High = 0x1.62ep-1 // short enough for t·ln2High to be exact
	r := l.mulSub(t, l.number(math.Ln2-ln2High), l.mulSub(t, l.number(ln2High), x))
	taylor := series(typed(l, 13, 7), func(i int) float64 { return 1 / factorial(i+1) })
	return l.scale(l.mulAdd(l.polynomial(r, taylor), r, l.number(1)), t)
}

// scale returns a·2ᵗ. That takes two factors, for each to be a normal number even if the result is not.
func (l *listing) scale(a, t value) value {
	if l.Extended {
		return l.apply(asm.Scale, a, t)
	}
	biasing := l.number(l.rounder() + l.bias()) // leaves a biased exponent in the low bits
	first := l.mulAdd(t, l.number(0.5), biasing)
	second := l.add(l.sub(t, l.sub(first, biasing)), biasing)
	return l.mul(l.mul(a, l.shifted(asm.ShiftLeft, first, l.fractionBits())), l.shifted(asm.ShiftLeft, second, l.fractionBits()))
}

// A split is |x| = mantissa·2^exponent, as [unroll.Mantissa] and [unroll.Exponent] have them.
type split struct{ mantissa, exponent value }

// splitNormal takes a positive normal number.
func (l *listing) splitNormal(x value) split {
	if l.Extended {
		return l.split(x)
	}
	fraction := l.apply(asm.And, x, l.bits(1<<l.fractionBits()-1))
	biased := l.apply(asm.Or, l.shifted(asm.ShiftRight, x, l.fractionBits()), l.number(l.rounder()))
	return split{l.apply(asm.Or, fraction, l.number(1)), l.sub(biased, l.number(l.rounder()+l.bias()))}
}

func (l *listing) split(x value) split {
	if l.Extended {
		return split{l.apply(asm.Mantissa, x), l.apply(asm.Exponent, x)}
	}
	x = l.abs(x)
	subnormal := l.less(x, l.number(l.Element.Tiny()))
	s := l.splitNormal(l.choose(subnormal, l.mul(x, l.number(1/l.Element.Epsilon())), x))
	e := l.sub(s.exponent, l.apply(asm.And, subnormal, l.number(float64(l.fractionBits()))))
	e = l.choose(l.apply(asm.Equal, x, l.number(0)), l.number(math.Inf(-1)), e)
	return split{s.mantissa, l.choose(l.less(x, l.number(math.Inf(1))), e, x)}
}

// log returns ln(m·2ᵉ), for m in [1, 2). With m moved into [√½, √2) and s = (m − 1)/(m + 1),
// ln m = 2s(1 + s²/3 + s⁴/5 + …).
func (l *listing) log(m, e value) value {
	one := l.number(1)
	large := l.less(l.number(math.Sqrt2), m)
	centre := l.choose(large, l.number(2), one)
	s := l.div(l.sub(m, centre), l.add(m, centre))
	sum := l.polynomial(l.mul(s, s), series(typed(l, 10, 5), func(i int) float64 { return 2 / float64(2*i+1) }))
	return l.mulAdd(l.add(e, l.apply(asm.And, large, one)), l.number(math.Ln2), l.mul(s, sum))
}

// binade keeps the bits of the exponent.
func (l *listing) binade(a value) value { return l.apply(asm.And, a, l.number(math.Inf(1))) }

// erfcx returns exp(x²)·erfc(x). For x ≥ 0 its product with x + ½ is a smooth function of
// t = (x − 4)/(x + 4). The rest follows from erfcx(x) + erfcx(−x) = 2·exp(x²).
func (l *listing) erfcx(x value) value {
	size := l.abs(x)
	t := l.sub(l.number(1), l.div(l.number(8), l.add(size, l.number(4))))
	positive := l.div(l.polynomial(t, erfcxCoefficients[l.Element]), l.add(size, l.number(0.5)))

	const overflowed = 30
	size = l.apply(asm.Min, l.number(overflowed), size)
	square := l.mul(size, size)
	excess := l.mulSub(size, size, square) // from rounding x², which exp would magnify
	twice := l.mul(l.exp(square), l.mulSub(excess, l.number(2), l.number(2)))
	return l.choose(l.less(x, l.number(0)), l.sub(twice, positive), positive)
}

// erfcxCoefficients are those that the generator in package simd finds, by interpolating at Chebyshev's points.
var erfcxCoefficients = [...][]float64{
	{
		0.6164975593127763, -0.06981055842028125, 0.007689826051305081, 0.0340485271273431,
		-0.05051953301792647, 0.04686641749932586, -0.033165182910251834, 0.0185837577659216,
		-0.008098866989962157, 0.0025159850162743327, -0.0003788868570917883, -9.962850206084035e-05,
		7.531155892528832e-05, -1.2199058971320482e-05, -5.612570176132927e-06, 2.853619787433479e-06,
		1.4902980133101394e-07, -4.109010335120907e-07, 3.555956329093791e-08, 5.341721525244273e-08,
		-8.178692505314906e-09, -6.272412978415789e-09, 7.856077800015996e-10, 4.827704640135632e-10,
	},
	{
		0.6164975302439413, -0.06981055570545416, 0.007691921452024967, 0.03404833074585725,
		-0.05054412749552705, 0.04686876394527442, -0.03305893183907123, 0.018573249513931085,
		-0.00830867315855403, 0.002538145398700016, -0.0001829541549894787, -0.0001231402028750208,
	},
}
