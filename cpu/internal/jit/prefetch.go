package jit

import (
	"cmp"
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/memory"
)

const (
	// prefetchBytes is how far ahead to ask: about what memory delivers during its own latency.
	prefetchBytes = 4096
	// mostAhead bounds that in members, and is a tile at least.
	mostAhead = 128
)

// prefetch has each routine ask for what it will touch in a later tile. A processor drops prefetches
// that come faster than memory serves them, so they are spread evenly. The loops are left to its own prefetcher.
// The result is how many members ahead that tile is.
func (l *listing) prefetch(looping []bool) (ahead int) {
	var before [][]asm.Address // by routine
	total, start := 0, 0
	lengths := l.routineLengths()
	for routine, length := range lengths {
		var lines []asm.Address
		if !looping[routine] {
			lines = l.linesTouched(l.instructions[start : start+length])
		}
		before, total, start = append(before, lines), total+len(lines), start+length+1
	}
	if total == 0 {
		return 0
	}
	tile := l.groups * l.Lanes()
	ahead = tile * min(mostAhead/tile, 1+prefetchBytes/(total*memory.Line))

	routine, position, asked := 0, 0, 0
	l.rewrite(len(l.instructions)+total, func(_ value, in instruction) value {
		for lines := before[routine]; asked*lengths[routine] < position*len(lines); asked++ {
			l.access(asm.Prefetch, lines[asked].OfMember(ahead))
		}
		if position++; in.op == asm.Return {
			routine, position, asked = routine+1, 0, 0
		}
		return l.emit(in)
	})
	return ahead
}

// linesTouched returns an address in each cache line of the operands that the instructions touch,
// supposing that the members are consecutive.
func (l *listing) linesTouched(instructions []instruction) []asm.Address {
	var touched []asm.Address
	for _, in := range instructions {
		step := 1
		if in.op == asm.LoadBlocks || in.op == asm.StoreBlocks {
			step = l.BlockLanes()
		}
		for member := 0; member < l.Lanes() && in.at.Stride != 0; member += step {
			touched = append(touched, in.at.OfMember(member))
		}
	}
	distance := func(a asm.Address) int { return int(a.Member)*int(a.Stride) + int(a.Offset) }
	slices.SortFunc(touched, func(a, b asm.Address) int { return cmp.Or(cmp.Compare(a.Base, b.Base), distance(a)-distance(b)) })
	return slices.CompactFunc(touched, func(a, b asm.Address) bool {
		return a.Base == b.Base && distance(a)/memory.Line == distance(b)/memory.Line
	})
}
