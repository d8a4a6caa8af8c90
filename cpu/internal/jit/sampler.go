package jit

import (
	"unsafe"

	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/cpu/internal/plain"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// A Sampler is one thread's way to draw. It collects requests until they fill a tile.
type Sampler[T program.Float] struct {
	code  *machineCode
	args  executable.Arguments
	frame []float64
	keys  [2 * philoxRounds]uint64
	base  uintptr

	to      []T
	waiting []request
	filled  int // the lanes that those take
}

// A request is a pair of draws for each of some members. The even ones go to consecutive
// places, and so do the odd ones. If those are not wanted, they go where the even ones overwrite them.
type request struct{ even, odd, members int }

// NewSampler returns a sampler for the compiler's instruction set.
func NewSampler[T program.Float](c *Compiler) *Sampler[T] { return &Sampler[T]{code: c.normals} }

// Normal does [program.Normal] for the members first + lanes[0], …, whose entries are side by side.
func (s *Sampler[T]) Normal(watch *team.Watch, out plain.Matrix[T], seed uint64, first int, lanes []int, stream int) {
	i, j := 0, 0
	next := func() (at int) {
		if at, j = i*out.RowStride+j*out.ColStride, j+1; j == out.Cols {
			i, j = i+1, 0
		}
		return at
	}
	s.start(out.Data, seed)
	for pair := 0; i < out.Rows && !watch.Stop(len(lanes)); pair++ {
		even := next()
		odd := even
		if i < out.Rows {
			odd = next()
		}
		s.request(first, lanes, stream, pair, even, odd)
	}
	s.finish()
}

func (s *Sampler[T]) start(to []T, seed uint64) {
	if s.to = to; s.frame == nil {
		s.frame = memory.Aligned[float64](s.code.frameBytes / 8)
		s.args = executable.Arguments{Frame: unsafe.Pointer(&s.frame[0]), Constants: unsafe.Pointer(&s.code.constants[0]), Bases: &s.base}
	}
	k0, k1 := uint32(seed), uint32(seed>>32)
	for round := range philoxRounds {
		s.keys[2*round], s.keys[2*round+1] = uint64(k0), uint64(k1)
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
}

func (s *Sampler[T]) request(first int, lanes []int, stream, pair, even, odd int) {
	for tile := s.code.members; len(lanes) > 0; {
		n, p := min(len(lanes), tile-s.filled), uint64(pair)
		words := unsafe.Slice((*uint64)(s.args.Frame), counterWords*tile)[s.filled:]
		x0, x1, x2, x3 := words[:n], words[tile:][:n], words[2*tile:][:n], words[3*tile:][:n]
		for i, lane := range lanes[:n] {
			m := uint64(first + lane)
			x0[i], x1[i], x2[i], x3[i] = p, m, p>>32|m>>32<<16, uint64(stream)
		}
		s.waiting = append(s.waiting, request{even, odd, n})
		if s.filled += n; s.filled == tile {
			s.flush()
		}
		lanes, even, odd = lanes[n:], even+n, odd+n
	}
}

func (s *Sampler[T]) flush() {
	s.base = uintptr(unsafe.Pointer(&s.keys))
	s.code.executable.Call(0, &s.args)
	even, odd := s.frame[evenDraws*s.code.members:], s.frame[oddDraws*s.code.members:]
	for _, r := range s.waiting {
		toEven, toOdd := s.to[r.even:][:r.members], s.to[r.odd:][:r.members]
		for i := range toEven {
			toOdd[i] = T(odd[i])
			toEven[i] = T(even[i])
		}
		even, odd = even[r.members:], odd[r.members:]
	}
	s.waiting, s.filled = s.waiting[:0], 0
}

func (s *Sampler[T]) finish() {
	if s.filled > 0 {
		s.flush()
	}
	s.to = nil
}
