package abi

import (
	"slices"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Lines returns the offsets of the cache lines that matter in consecutive members of an
// input or output, as a table for [Frame.Foresee]. Numbers take size bytes.
func Lines(b program.Buffer, members, size int) []int32 {
	var lines []int32
	next := 0
	for row := range members * b.Rows {
		start, length := row*b.Cols*size, b.Cols*size
		if b.Lower {
			length = (row%b.Rows + 1) * size
		}
		for next = max(next, start-start%memory.Line); next < start+length; next += memory.Line {
			lines = append(lines, int32(next))
		}
	}
	return slices.Grow(lines, Overrun)
}

// Forget empties the list of addresses to prefetch.
func (f *Frame) Forget() { f.Next, f.End = 0, 0 }

// Foresee adds lines, counted from an operand, to the list of addresses to prefetch.
// They need not be valid ones. It overwrites args.
func (f *Frame) Foresee(set *Set, args *Args, from Operand, lines []int32) {
	const entry = 8
	if need := f.End/entry + len(lines) + Overrun; need > len(f.Ahead) {
		f.Ahead = append(f.Ahead, make([]uintptr, need-len(f.Ahead))...)
	}
	args.Operands[0], args.Count[0], args.Table = from, len(lines), &lines[0]
	set.Foresee(args, f)
}
