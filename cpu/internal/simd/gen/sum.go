package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/schur/schur/cpu/internal/abi"
)

// This file writes the loop over k, where a block kernel spends its time.

// A term adds to an entry what Aᵢₖ and Bⱼₖ give.
type term struct {
	scaled bool // by Dₖ
	// weighted has A's column or B's row multiplied by Dₖ beforehand.
	weighted bool
	add      func(entry, a vec, b source, d vec)
	ops      int // for each entry
}

func plainTerm(add func(entry, a vec, b source) vec) term {
	return term{ops: 1, add: func(entry, a vec, b source, _ vec) { add(entry, a, b) }}
}

// A sum is the state of the loop.
type sum struct {
	*block
	term
	a, b, d reg.Register // at the next k
	left    reg.Register // values of k
}

// cost is the operations that could run during one value of k.
func (s *sum) cost() int { return max(s.ops*s.size(), 2*(s.rows+s.cols)) }

// overK adds the terms for each k, and returns B at the next k.
func (g *generator) overK(b *block, starts []operand.Mem, t term) fan {
	s := &sum{block: b, term: t, a: g.word(starts[operandA]), b: g.word(starts[operandB]), left: g.word(g.count(1))}
	if t.scaled {
		s.d = g.word(starts[operandD])
	}
	if !b.adjacent && g.unroll[b.way] > 1 && (b.rows == g.rows[b.way] || b.cols == g.cols[b.way]) {
		if b.way == abi.Vector {
			g.unrolled(s, alongK, alongK)
		} else {
			g.unrolled(s, acrossK, acrossK)
			g.unrolled(s, acrossK, alongK)
		}
	}
	left, right := g.rowsOf(b, operandA, s.a), g.fanAt(s.b, g.stride(operandB, 1), b.cols)
	g.countdown(s.left, func() {
		g.addTerms(s, left.at, right.at)
		g.shift(left, g.stride(operandA, 2))
		g.shift(right, g.stride(operandB, 2))
		g.prefetchBeside(s.cost())
	})
	return right
}

// addTerms does one value of k. It holds A's column in registers and passes over B's row,
// or the reverse if that column is too long.
func (g *generator) addTerms(s *sum, aAt, bAt func(int) operand.Mem) {
	var d vec
	if s.scaled {
		d = g.read(s.way, at(s.d, 0))
		g.ADDQ(g.stride(operandD, 2), s.d)
	}
	weighed := func(x vec, chosen bool) vec {
		if s.weighted && chosen {
			g.scale(x, d)
		}
		return x
	}
	readA := func(i int) vec { return weighed(g.load(aAt(i)), g.weighsA(s.block)) }
	readB := func(way int, from operand.Mem) vec { return weighed(g.read(way, from), !g.weighsA(s.block)) }

	needed := s.size() + s.rows + 1 // the block, A's column and one of B's row
	if s.scaled {
		needed++
	}
	if s.way != abi.AcrossGroups && needed > g.registers && s.cols < s.rows {
		row := loadEach(s.cols, func(j int) vec { return readB(s.way, bAt(j)) })
		for i := range s.rows {
			a := readA(i)
			for j, b := range row {
				s.add(s.entries[i][j], a, b, d)
			}
		}
		return
	}
	column := loadEach(s.rows, readA)
	for j := range s.cols {
		b := g.byRow(s.block, bAt(j), readB)
		s.column(j, func(i int) { s.add(s.entries[i][j], column[i], b(i), d) })
	}
}

// weighsA reports whether the weights go on A's column, as the shorter, and not on B's row. The
// two round differently, so the microkernel's choice ignores its rows, which vary with the threads.
func (g *generator) weighsA(b *block) bool {
	if b.way == abi.Splat {
		return g.rows[abi.Splat] <= b.cols
	}
	return b.rows <= b.cols
}

func loadEach(n int, load func(int) vec) []vec {
	x := make([]vec, n)
	for i := range x {
		x[i] = load(i)
	}
	return x
}

// A layout names the stride of an operand that is the size of one read.
type layout int

const (
	acrossK layout = 1 // a packed panel
	alongK  layout = 2
)

// unrolled takes most values of k, if the operands have the given layouts. Known strides become
// displacements, which cost no instructions.
func (g *generator) unrolled(s *sum, a, b layout) {
	past, bytesB := g.label("past"), g.width
	if s.way == abi.Splat {
		bytesB = g.size()
	}
	require := func(i int, l layout, n, bytes int) {
		if l == alongK || n > 1 {
			g.CMPQ(g.stride(i, int(l)), operand.U8(bytes))
			g.JNE(past)
		}
	}
	require(operandA, a, s.rows, g.width)
	require(operandB, b, s.cols, bytesB)

	terms := g.unroll[s.way]
	left, right := g.walk(s.a, operandA, a, s.rows, g.width, terms), g.walk(s.b, operandB, b, s.cols, bytesB, terms)
	g.whileLeft(s.left, terms, func() {
		for k := range terms {
			g.addTerms(s, left.at(k), right.at(k))
			left.passed(k)
			right.passed(k)
		}
		g.prefetchBeside(terms * s.cost())
	})
	g.Label(string(past))
}

// A walk addresses an operand within one turn of an unrolled loop.
type walk struct {
	at     func(k int) func(i int) operand.Mem
	passed func(k int) // moves the cursor, when that is due
}

func (g *generator) walk(cursor reg.Register, which int, l layout, n, bytes, terms int) walk {
	if l == alongK {
		f := g.fanAt(cursor, g.stride(which, 1), n)
		return walk{
			at: func(k int) func(int) operand.Mem {
				return func(i int) operand.Mem { return f.at(i).Offset(k * bytes) }
			},
			passed: func(k int) {
				if k+1 == terms {
					g.shift(f, operand.I32(terms*bytes))
				}
			},
		}
	}
	pair := g.fanAt(cursor, g.stride(which, 2), 2)
	return walk{
		at: func(k int) func(int) operand.Mem {
			return func(i int) operand.Mem { return pair.at(k % 2).Offset(i * bytes) }
		},
		passed: func(k int) {
			if k%2 == 1 {
				g.LEAQ(pair.at(2), cursor)
			}
		},
	}
}
