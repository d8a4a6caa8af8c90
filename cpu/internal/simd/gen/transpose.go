package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
)

// transposed returns the first wanted columns of the square matrix with the given rows.
// Rows that are missing are arbitrary. Round by round it interleaves pairs of
// registers in ever larger pieces, and it writes only what the wanted columns need.
func (g *generator) transposed(rows []vec, wanted int) []vec {
	type cell struct{ round, i int }
	made := map[cell]vec{}
	var value func(round, i int) vec
	value = func(round, i int) vec {
		if round == 0 {
			if i >= len(rows) {
				return nil
			}
			return rows[i]
		}
		if _, done := made[cell{round, i}]; !done {
			apart := 1 << (round - 1)
			first, second := value(round-1, i&^apart), value(round-1, i|apart)
			if second == nil {
				second = first
			}
			if first != nil {
				made[cell{round, i}] = g.interleave(apart*g.size(), i&apart != 0, first, second)
			}
		}
		return made[cell{round, i}]
	}
	columns := make([]vec, wanted)
	for j := range columns {
		i := j
		if g.single() { // the first two rounds leave each four columns in the order 0, 2, 1, 3
			i = j&^3 | j&1<<1 | j&2>>1
		}
		columns[j] = value(bits.Len(uint(g.lanes()))-1, i)
	}
	return columns
}

// interleave mixes half of the pieces of a with the same half of b's.
func (g *generator) interleave(piece int, upper bool, a, b vec) vec {
	half, out := 0, g.vector()
	if upper {
		half = 1
	}
	switch {
	case piece == 4:
		[]instruction{g.VUNPCKLPS, g.VUNPCKHPS}[half](b, a, out)
	case piece == 8:
		[]instruction{g.VUNPCKLPD, g.VUNPCKHPD}[half](b, a, out)
	case g.avx512():
		g.VSHUFF64X2([]operand.U8{0x88, 0xdd}[half], b, a, out)
	case upper:
		g.VPERM2F128(operand.U8(0x31), b, a, out)
	default:
		g.VINSERTF128(operand.U8(1), b.AsX(), a, out)
	}
	return out
}

func (g *generator) transposeKernel() { g.kernel("Transpose", "Transpose", g.transposeBlocks) }

// transposeBlocks prefetches a few blocks ahead, since it meets more streams than the hardware follows.
func (g *generator) transposeBlocks() {
	g.outermost(2, func(starts []operand.Mem) {
		c, rows := cursorsFrom(g, starts), make([]vec, g.lanes())
		for i := range rows {
			rows[i] = g.load(at(c[1], 0))
			g.PREFETCHT1(at(c[1], 8*g.width))
			g.ADDQ(g.stride(1, 1), c[1])
		}
		block := g.word(g.stride(0, 0))
		for _, column := range g.transposed(rows, g.lanes()) {
			g.store(at(c[0], 0), column)
			g.PREFETCHT1(indexed(c[0], block, 4))
			g.ADDQ(g.stride(0, 1), c[0])
		}
	})
}
