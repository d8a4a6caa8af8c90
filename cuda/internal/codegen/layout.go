package codegen

import (
	"math"
	"slices"

	"github.com/schur/schur/internal/program"
)

// How members are laid on a multiprocessor. The figures suit one with about 228 KB of shared memory and 64K registers.
const (
	// residentThreads are enough to hide the latency of a pivot, and have 168 registers each.
	residentThreads = 384
	// bytesPerThread of live values lets about that many be resident. A team should be no larger than that takes,
	// since every member of a warp shares in each instruction, and the threads of a small team idle less.
	bytesPerThread = 640
	// largestTeam leaves each thread 255 registers.
	largestTeam = 256
	// wholeInput is the most entries of an input that is fetched once, rather than panel by panel.
	wholeInput = 4096
	// largestView is the most entries in an operand of a fused step. A larger step is worth a library call.
	largestView = 1 << 15
	// earlyFetchGrowth is the share by which the live values may grow so that all inputs are fetched at once.
	earlyFetchGrowth = 1.0 / 8
)

// A layout says who runs a list of steps and where its buffers lie.
type layout struct {
	frame
	blocks  int    // on a multiprocessor
	offsets []int  // of members' temporaries in the slab, by buffer; a pivot column's room comes first
	packed  []bool // by buffer
}

func (l layout) isPacked(buffer int) bool { return l.packed != nil && l.packed[buffer] }

// residentBlocks is how many blocks are wanted on a multiprocessor, as far as they fit in its shared memory.
func residentBlocks(sharedBytes, blockBytes, threads int) int {
	const reserved = 1 << 10 // by the system, for each block
	return max(min((sharedBytes+reserved)/(blockBytes+reserved), residentThreads/threads), 1)
}

// Each of a multiprocessor's schedulers has registers for its own warps.
const schedulers, registersOfALane, mostRegisters = 4, 512, 255

// blocksWithRegisters is how many blocks fit if each thread has that many registers.
func blocksWithRegisters(registers, threads int) int {
	return schedulers * (registersOfALane / min(registers, mostRegisters)) * Warp / threads
}

// registers is how many each thread may have.
func (l layout) registers() int {
	return min(registersOfALane/Parts(l.blocks*l.threads/Warp, schedulers), mostRegisters)
}

// leading is the distance between a buffer's rows. In shared memory it is odd, so that a column spreads over all banks.
func leading(b program.Buffer) int {
	if isLocal(b) {
		return b.Cols | 1
	}
	return b.Cols
}

// isLocal reports whether a buffer lives in shared memory.
func isLocal(b program.Buffer) bool { return b.Role == program.Temporary && !b.Shared }

func arrange(p *program.Program, packed []bool) program.Workspace {
	_, member := p.Arrange(func(i int) int {
		if packed[i] {
			return packedSize(p.Buffers[i].Rows)
		}
		return (p.Buffers[i].Rows-1)*leading(p.Buffers[i]) + p.Buffers[i].Cols
	})
	return member
}

// largest returns the most entries in a view of a buffer that counts.
func largest(p *program.Program, steps []program.Step, counts func(program.Buffer) bool) (entries int) {
	program.Walk(steps, func(s *program.Step) {
		s.Views(func(v *program.View) {
			if counts(p.Buffers[v.Buffer]) {
				entries = max(entries, v.Size())
			}
		})
	})
	return entries
}

func anyBuffer(program.Buffer) bool { return true }

// isSmall reports whether the steps suit one team, and offsets within a member fit 32 bits.
func isSmall(p *program.Program, steps []program.Step) bool {
	return len(steps) > 0 && largest(p, steps, anyBuffer) <= largestView &&
		!slices.ContainsFunc(p.Buffers, func(b program.Buffer) bool { return b.Size() > math.MaxInt32 })
}

// memberLayout keeps a member's live values in shared memory, and sizes its team by them.
func memberLayout(p *program.Program, sharedBytes int) layout {
	p = p.WithFetches(wholeInput)
	packed := triangles(p)
	workspace := arrange(p, packed)
	early := fetchingEarly(p)
	if grown := arrange(early, packed); float64(grown.Size) <= float64(workspace.Size)*(1+earlyFetchGrowth) {
		p, workspace = early, grown
	}
	entries := max(workspace.Size, largest(p, p.Member, func(b program.Buffer) bool { return b.Role == program.Output })/2)
	team := max(Parts(entries*p.Element.Bytes(), bytesPerThread), leastTeam(p.Member))
	team = min(CeilPowerOfTwo(team), largestTeam)

	l := layout{frame: frame{p, p.Member, team, max(team, Warp), 0}, offsets: workspace.Offsets, packed: packed}
	room := l.columnRoom()
	for i := range l.offsets {
		l.offsets[i] += room
	}
	// With an odd multiple of the team's size, the teams of a warp fall in different banks.
	lanes := min(team, Warp)
	l.slab = (Parts(room+workspace.Size, lanes) | 1) * lanes
	l.blocks = residentBlocks(sharedBytes, l.sharedBytes(), l.threads)
	return l
}

// sharedLayout has one team work in global memory, where the members will read what it leaves.
func sharedLayout(p *program.Program) layout {
	const entriesPerThread = 4
	team := min(max(CeilPowerOfTwo(largest(p, p.Shared, anyBuffer)/entriesPerThread), Warp), largestTeam)
	l := layout{frame: frame{p, p.Shared, team, team, 0}, blocks: 1}
	l.slab = l.columnRoom()
	return l
}

// columnRoom is how many numbers the pivot columns of the factorizations need.
func (l layout) columnRoom() (room int) {
	program.Walk(l.steps, func(s *program.Step) {
		if s.Op == program.Cholesky && l.team > 1 {
			room = max(room, 2*min(s.Out[0].Rows, widestPanel))
		}
	})
	return room
}

func isFetch(p *program.Program, s program.Step) bool {
	return s.Op == program.Copy && p.Buffers[s.In[0].Buffer].Role == program.Input && !p.Buffers[s.In[0].Buffer].Shared
}

func isStore(p *program.Program, s program.Step) bool {
	return s.Op == program.Copy && p.Buffers[s.Out[0].Buffer].Role == program.Output
}

// fetchingEarly moves the fetches outside loops to the start, so that a member waits for memory once.
func fetchingEarly(p *program.Program) *program.Program {
	var fetches, rest []program.Step
	used := make([]bool, len(p.Buffers))
	for i, s := range p.Member {
		if isFetch(p, s) && !used[s.Out[0].Buffer] {
			fetches = append(fetches, s)
		} else {
			rest = append(rest, s)
		}
		program.Walk(p.Member[i:i+1], func(s *program.Step) { s.Views(func(v *program.View) { used[v.Buffer] = true }) })
	}
	early := *p
	early.Member = append(fetches, rest...)
	return &early
}
