package jit

import (
	"math"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/program"
)

// The vectors in the frame of the code that draws: the four words of the counter, and the two draws.
const (
	counterWords = 4
	evenDraws    = counterWords
	oddDraws     = counterWords + 1
)

const philoxRounds = 10

// compileNormals returns [program.DrawPair] with a pair in each lane, which agrees to rounding.
// It reads the key of each round from the first base.
func compileNormals(isa *asm.ISA) (*machineCode, error) {
	l := newListing(asm.Target{ISA: isa, Element: program.Float64})
	frame := l.reserve(oddDraws + 1)
	var counter [counterWords]value
	for i := range counter {
		counter[i] = l.access(asm.Load, frame.Plus(i*l.Bytes))
	}
	x := l.philox(counter)
	s := l.splitNormal(l.uniform(x[0], x[1]))
	radius := l.apply(asm.Sqrt, l.mul(l.number(-2), l.log(s.mantissa, s.exponent)))
	even, odd := l.polar(radius, l.uniform(x[2], x[3]))
	l.access(asm.Store, frame.Plus(evenDraws*l.Bytes), even)
	l.access(asm.Store, frame.Plus(oddDraws*l.Bytes), odd)
	l.endRoutine()
	l.interleave(mostGroups)
	return l.finish()
}

// philox keeps each word in the low half of a lane. The high half holds anything.
func (l *listing) philox(x [counterWords]value) [counterWords]value {
	mix := func(product, word value, key int) value {
		mixed := l.apply(asm.Xor, word, l.access(asm.Splat, asm.Address{}.Plus(8*key)))
		return l.apply(asm.Xor, l.shifted(asm.ShiftRight, product, 32), mixed)
	}
	for round := range philoxRounds {
		p0, p1 := l.apply(asm.MulWide, x[0], l.bits(0xD2511F53)), l.apply(asm.MulWide, x[2], l.bits(0xCD9E8D57))
		x = [...]value{mix(p1, x[1], 2*round), p1, mix(p0, x[3], 2*round+1), p0}
	}
	return x
}

// uniform returns (k + ½)/2⁵², where k is the first 52 bits of two words.
func (l *listing) uniform(high, low value) value {
	bits := l.apply(asm.Or, l.shifted(asm.ShiftLeft, high, 32), l.apply(asm.And, low, l.bits(math.MaxUint32)))
	return l.sub(l.apply(asm.Or, l.shifted(asm.ShiftRight, bits, 12), l.number(1)), l.number(1-0x1p-53))
}

// polar returns r·cos 2πu and r·sin 2πu. With 2u = k + t and |t| ≤ ½, those are (−1)ᵏ·r times cos πt and sin πt.
func (l *listing) polar(r, u value) (x, y value) {
	rounded := l.mulAdd(u, l.number(2), l.number(l.rounder()))
	angle := l.mul(l.mulAdd(u, l.number(2), l.sub(l.number(l.rounder()), rounded)), l.number(math.Pi))
	r = l.apply(asm.Xor, r, l.shifted(asm.ShiftLeft, rounded, 63))
	square := l.mul(angle, angle)
	taylor := func(first int) value {
		return l.polynomial(square, series(11, func(i int) float64 { return float64(1-i%2*2) / factorial(first+2*i) }))
	}
	return l.mul(r, taylor(0)), l.mul(l.mul(r, angle), taylor(1))
}
