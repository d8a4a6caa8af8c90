package program

import (
	"math"
	"math/bits"
)

// Draw returns a standard normal number that is a function of its arguments alone.
func Draw(seed uint64, member, stream, entry int) float64 {
	even, odd := DrawPair(seed, member, stream, entry/2)
	if entry%2 == 0 {
		return even
	}
	return odd
}

// DrawPair returns the draws for entries 2·pair and 2·pair + 1: Philox4x32-10 (Salmon and
// others, 2011), then the Box–Muller transform in float64. The counter holds 48 bits each
// of pair and member, and the stream.
func DrawPair(seed uint64, member, stream, pair int) (even, odd float64) {
	m, p := uint64(member), uint64(pair)
	x0, x1, x2, x3 := philox(uint32(p), uint32(m), uint32(p>>32)|uint32(m>>32)<<16, uint32(stream), seed)
	radius := math.Sqrt(-2 * math.Log(uniform(x0, x1)))
	sin, cos := math.Sincos(2 * math.Pi * uniform(x2, x3))
	return radius * cos, radius * sin
}

// uniform maps 52 of the bits into the open interval (0, 1).
func uniform(high, low uint32) float64 {
	return (float64(int64((uint64(high)<<32|uint64(low))>>12)) + 0.5) * 0x1p-52
}

// philox takes its counter as four words, since an array would not stay in registers.
func philox(x0, x1, x2, x3 uint32, key uint64) (_, _, _, _ uint32) {
	k0, k1 := uint32(key), uint32(key>>32)
	for range 10 {
		high0, low0 := bits.Mul32(0xD2511F53, x0)
		high1, low1 := bits.Mul32(0xCD9E8D57, x2)
		x0, x1, x2, x3 = high1^x1^k0, low1, high0^x3^k1, low0
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
	return x0, x1, x2, x3
}
