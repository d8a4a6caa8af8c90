package program

import (
	"math"
	"math/bits"
)

// Draw returns a standard normal number that is a function of its arguments alone:
// Philox4x32-10 (Salmon and others, 2011), then the Box–Muller transform in float64.
// The counter holds 48 bits each of entry and member, and the stream.
func Draw(seed uint64, member, stream, entry int) float64 {
	m, e := uint64(member), uint64(entry)
	x := philox([4]uint32{uint32(e), uint32(m), uint32(e>>32) | uint32(m>>32)<<16, uint32(stream)}, seed)
	radius := math.Sqrt(-2 * math.Log(uniform(x[0], x[1])))
	return radius * math.Cos(2*math.Pi*uniform(x[2], x[3]))
}

// uniform maps 52 of the bits into the open interval (0, 1).
func uniform(high, low uint32) float64 {
	return (float64((uint64(high)<<32|uint64(low))>>12) + 0.5) * 0x1p-52
}

func philox(x [4]uint32, key uint64) [4]uint32 {
	k0, k1 := uint32(key), uint32(key>>32)
	for range 10 {
		high0, low0 := bits.Mul32(0xD2511F53, x[0])
		high1, low1 := bits.Mul32(0xCD9E8D57, x[2])
		x = [4]uint32{high1 ^ x[1] ^ k0, low1, high0 ^ x[3] ^ k1, low0}
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
	return x
}
