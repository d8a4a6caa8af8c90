package gaussian

import (
	"math"
	"strconv"

	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A tape keeps named values from some steps of a forward pass, for a backward one. What is never
// read back takes neither time nor memory.
type tape struct {
	first  program.Span
	length int
	values map[string]program.Value
}

func newTape(first program.Span, length int) tape {
	return tape{first, length, map[string]program.Value{}}
}

func (p tape) put(name string, t program.Span, v program.Value) { p.place(name, t, v).Set(v) }

func (p tape) putSymmetric(name string, t program.Span, s program.Symmetric) {
	p.place(name, t, s.Lower()).AsSymmetric().Set(s)
}

func (p tape) place(name string, t program.Span, like program.Value) program.Value {
	if _, known := p.values[name]; !known {
		p.values[name] = like.Builder().Blank(p.length*like.Height(), like.Width())
	}
	return p.get(name, t)
}

func (p tape) get(name string, t program.Span) program.Value {
	all := p.values[name]
	return all.Rows(t.Minus(p.first).Blocks(all.Height() / p.length))
}

// record keeps what an update has left of step t.
func (p tape) record(t program.Span, x estimator, c correction) {
	x.keep(p, t)
	p.put("gain", t, c.gain)
	p.put("weighted", t, c.weighted)
	p.putSymmetric("precision", t, c.precision)
	if c.precisionRoot.C.Builder() != nil {
		p.put("precision's C", t, c.precisionRoot.C)
		p.put("precision's D", t, c.precisionRoot.D)
	}
}

// correction returns the one that was recorded. Below the state's n rows, its gain may have those of a link.
func (p tape) correction(t program.Span) correction {
	c := correction{gain: p.get("gain", t), weighted: p.get("weighted", t), precision: p.get("precision", t).AsSymmetric()}
	if _, factored := p.values["precision's C"]; factored {
		c.precisionRoot = posterior.Pivoted{C: p.get("precision's C", t), D: p.get("precision's D", t)}
	}
	return c
}

// A stretch is the steps from, …, to − 1. If it has no blocks, its tape holds them all, and may start at −1 with
// the prior. Otherwise that holds the estimator as each block began, from which a backward pass filters the block again.
type stretch struct {
	from, to, blocks int
	tape             tape
}

// longTape is how many numbers a tape holds before it is quicker to filter twice than to leave the cache.
const longTape = 1 << 16

// divide splits some steps, each of which would put size numbers on a tape, so that no tape is longer than
// O(√steps). The first step of a series and the last are unlike the others, and so are in no block.
func divide(from, to, size int) []stretch {
	blockLength := int(math.Sqrt(float64(to - from)))
	if float64(to-from)*float64(size) <= longTape || blockLength < 4 {
		return []stretch{{from: from, to: to}}
	}
	blocks := (to - from - 2) / blockLength
	start := to - 1 - blocks*blockLength
	return []stretch{{from: from, to: start}, {from: start, to: to - 1, blocks: blocks}, {from: to - 1, to: to}}
}

func (s stretch) blockLength() int { return (s.to - s.from) / s.blocks }

// firstOf returns the first step of a block.
func (s stretch) firstOf(block program.Span) program.Span {
	return block.Times(s.blockLength()).Shifted(s.from)
}

// save keeps the estimator as it begins a block.
func (s stretch) save(block program.Span, x estimator) {
	whole, symmetric := x.variables()
	for i, v := range whole {
		s.tape.put(strconv.Itoa(i), block, v)
	}
	for i, v := range symmetric {
		s.tape.putSymmetric(strconv.Itoa(len(whole)+i), block, v)
	}
}

// restore undoes save.
func (s stretch) restore(block program.Span, x estimator) {
	whole, symmetric := x.variables()
	for i, v := range whole {
		v.Set(s.tape.get(strconv.Itoa(i), block))
	}
	for i, v := range symmetric {
		v.Set(s.tape.get(strconv.Itoa(len(whole)+i), block).AsSymmetric())
	}
}
