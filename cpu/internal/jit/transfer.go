package jit

// A member's numbers lie side by side in memory, but each belongs in a vector of its own. So they
// are moved a block at a time from as many members as a block has lanes, and transposed:
//
//	member 0: a₀ b₀     load blocks:  a₀ b₀ | a₂ b₂     zip:  a₀ a₁ | a₂ a₃
//	member 1: a₁ b₁                   a₁ b₁ | a₃ b₃           b₀ b₁ | b₂ b₃
//
// What does not fill a block goes lane by lane. Nothing outside a member is touched.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/unroll"
)

// A blockLoad is a block of an input. It is loaded when the first of its numbers is wanted.
type blockLoad struct {
	at      asm.Address
	numbers []value
}

// A transfer is a number of an operand, and its value in the source.
type transfer struct {
	at    asm.Address
	value unroll.Value
}

func byOffset(a, b transfer) int { return cmp.Compare(a.at.Offset, b.at.Offset) }

// planLoads covers with blocks the numbers that a routine reads from inputs.
func (l *lowering) planLoads(first, end int) {
	byWindow := map[int32][]transfer{}
	for v := first; v < end; v++ {
		if in := &l.source.Instructions[v]; in.Op == unroll.Load && l.isOperand(in.Place) {
			byWindow[in.Place.Window] = append(byWindow[in.Place.Window], transfer{l.address(in.Place), unroll.Value(v)})
		}
	}
	for window, wanted := range byWindow {
		slices.SortFunc(wanted, byOffset)
		low, high := int32(0), wanted[0].at.Stride
		if l.source.Windows[window].Moving() { // only these are known to be in the member at every turn
			low, high = wanted[0].at.Offset, wanted[len(wanted)-1].at.Offset+int32(l.Element.Bytes())
		}
		if high-low < asm.BlockBytes {
			continue
		}
		var block *blockLoad
		for _, t := range wanted {
			if block == nil || t.at.Offset >= block.at.Offset+asm.BlockBytes {
				block = &blockLoad{at: t.at}
				block.at.Offset = min(t.at.Offset, high-asm.BlockBytes)
			}
			l.loads[t.value] = block
		}
	}
}

func (l *lowering) load(v unroll.Value) value {
	place := l.source.Instructions[v].Place
	at, block := l.address(place), l.loads[v]
	switch kind := l.windows[place.Window].kind; {
	case kind == shared:
		return l.access(asm.Splat, at)
	case kind == temporary:
		return l.access(asm.Load, at)
	case block == nil:
		return l.access(asm.LoadLanes, at)
	case block.numbers == nil:
		rows := make([]value, l.BlockLanes())
		for member := range rows {
			rows[member] = l.access(asm.LoadBlocks, block.at.OfMember(member))
		}
		block.numbers = l.transposed(rows)
	}
	return block.numbers[int(at.Offset-block.at.Offset)/l.Element.Bytes()]
}

// storeOutput does the stores through one window that the code begins with, and returns how many those are.
func (l *lowering) storeOutput(code []unroll.Instruction) (stores int) {
	latest := map[unroll.Place]transfer{}
	for _, in := range code {
		if in.Op != unroll.Store || in.Place.Window != code[0].Place.Window {
			break
		}
		latest[in.Place] = transfer{l.address(in.Place), in.Args[0]}
		stores++
	}
	for rest := slices.SortedFunc(maps.Values(latest), byOffset); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].at == rest[0].at.Plus(n*l.Element.Bytes()) {
			n++
		}
		l.storeConsecutive(rest[:n])
		rest = rest[n:]
	}
	return stores
}

func (l *lowering) storeConsecutive(run []transfer) {
	width := l.BlockLanes()
	for first := 0; first < len(run); {
		if len(run) < width || first == len(run)-1 {
			l.access(asm.StoreLanes, run[first].at, l.values[run[first].value])
			first++
			continue
		}
		first = min(first, len(run)-width) // the last block may overlap the one before
		numbers := make([]value, width)
		for i := range numbers {
			numbers[i] = l.values[run[first+i].value]
		}
		for member, row := range l.transposed(numbers) {
			l.access(asm.StoreBlocks, run[first].at.OfMember(member), row)
		}
		first += width
	}
}

// transposed takes two or four vectors, and transposes the square that each of their blocks makes.
func (l *listing) transposed(rows []value) []value {
	low, high := l.apply(asm.ZipLow, rows[0], rows[1]), l.apply(asm.ZipHigh, rows[0], rows[1])
	if len(rows) == 2 {
		return []value{low, high}
	}
	rest := l.transposed(rows[2:])
	return []value{
		l.apply(asm.ZipLowHalves, low, rest[0]), l.apply(asm.ZipHighHalves, low, rest[0]),
		l.apply(asm.ZipLowHalves, high, rest[1]), l.apply(asm.ZipHighHalves, high, rest[1]),
	}
}
