package cpu

import (
	"math"

	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// A pattern says which of some shared entries are 0, 1 or −1. Machine code takes those as
// constants, so a transition matrix of mostly zeros costs next to nothing.
type pattern []int8

// otherNumber stands for the rest.
const otherNumber = 2

// mostPatterned is the most entries of a shared buffer that are worth looking through for each job.
const mostPatterned = 64 * 64

// patternedEntries lists the entries that a program's patterns are of.
func patternedEntries(p *program.Program, options unroll.Options) (entries []unroll.Entry) {
	for _, buffer := range options.SharedBuffers(p) {
		for k, b := 0, p.Buffers[buffer]; k < b.Size() && b.Size() <= mostPatterned; k++ {
			entries = append(entries, unroll.Entry{Buffer: buffer, Row: k / b.Cols, Col: k % b.Cols})
		}
	}
	return entries
}

// appendPattern reads the entries in the machine's job.
func appendPattern[T program.Float](p pattern, m *interp.Machine[T], entries []unroll.Entry) pattern {
	for _, e := range entries {
		row, col := m.Code.Strides(e.Buffer)
		if x := float64(m.Data(e.Buffer, 0)[e.Row*row+e.Col*col]); math.Abs(x) == 1 || math.Float64bits(x) == 0 {
			p = append(p, int8(x))
		} else {
			p = append(p, otherNumber)
		}
	}
	return p
}

func (p pattern) mostlyZeros() bool {
	zeros := 0
	for _, x := range p {
		if x == 0 {
			zeros++
		}
	}
	return 2*zeros > len(p)
}

func (p pattern) known(entries []unroll.Entry) map[unroll.Entry]float64 {
	known := map[unroll.Entry]float64{}
	for i, x := range p {
		if x != otherNumber {
			known[entries[i]] = float64(x)
		}
	}
	return known
}
