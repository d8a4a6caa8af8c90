package jit

import (
	"math"
	"unsafe"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Normals is [program.DrawPair] as machine code, with a pair in each lane. It agrees to rounding.
type Normals struct{ *machineCode }

// The vectors of its frame: the four words of the counter, and the two draws.
const (
	counterWords = 4
	evenDraws    = counterWords
	oddDraws     = counterWords + 1
)

const philoxRounds = 10

// compileNormals returns code that reads the key of each round from the first base.
func compileNormals(isa *asm.ISA) (*Normals, error) {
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
	l.interleave(MostGroups)
	machine, err := l.finish()
	if err != nil {
		return nil, err
	}
	return &Normals{machine}, nil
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

// A Sampler collects one thread's requests for draws until they fill a tile.
type Sampler[T program.Float] struct {
	code    *Normals
	args    executable.Arguments
	frame   []float64
	keys    [2 * philoxRounds]uint64
	base    uintptr
	to      []T
	waiting [][2]int // where in that each pair goes
}

// Start says where the next draws go, and gives their seed.
func (s *Sampler[T]) Start(code *Normals, to []T, seed uint64) {
	s.code, s.to, s.frame = code, to, memory.Grown(s.frame, code.frameBytes/8)
	s.args = executable.Arguments{Frame: unsafe.Pointer(&s.frame[0]), Constants: unsafe.Pointer(&code.constants[0]), Bases: &s.base}
	k0, k1 := uint32(seed), uint32(seed>>32)
	for round := range philoxRounds {
		s.keys[2*round], s.keys[2*round+1] = uint64(k0), uint64(k1)
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
}

// Draw asks for a pair of draws for each member. Those of the i-th go to the indices even + i and
// odd + i, which may be the same if the odd one is not wanted.
func (s *Sampler[T]) Draw(origin int, members []int, stream, pair, even, odd int) {
	tile := s.code.members
	for i, member := range members {
		m, p, words := uint64(origin+member), uint64(pair), s.frame[len(s.waiting):]
		words[0], words[tile] = math.Float64frombits(p), math.Float64frombits(m)
		words[2*tile], words[3*tile] = math.Float64frombits(p>>32|m>>32<<16), math.Float64frombits(uint64(stream))
		if s.waiting = append(s.waiting, [2]int{even + i, odd + i}); len(s.waiting) == tile {
			s.Flush()
		}
	}
}

// Flush makes the draws that are still waiting.
func (s *Sampler[T]) Flush() {
	if len(s.waiting) == 0 {
		return
	}
	s.base = uintptr(unsafe.Pointer(&s.keys))
	s.code.executable.Call(0, &s.args)
	even, odd := s.frame[evenDraws*s.code.members:], s.frame[oddDraws*s.code.members:]
	for lane, at := range s.waiting {
		s.to[at[1]] = T(odd[lane])
		s.to[at[0]] = T(even[lane])
	}
	s.waiting = s.waiting[:0]
}
