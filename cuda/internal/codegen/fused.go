package codegen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/schur/schur/internal/program"
)

// FusedSymbol is the name of every fused kernel in its module.
const FusedSymbol = "schur_fused"

// Fused is one kernel that runs a list of steps. Its arguments are a Batch, and then the address of each of Buffers.
type Fused struct {
	Source      string
	Buffers     []int // of the program
	Team        int   // threads for each member
	Threads     int   // in a block
	SharedBytes int   // of a block
}

// Blocks returns the size of the grid for that many members.
func (f *Fused) Blocks(members int) int { return Parts(members, f.Threads/f.Team) }

// FuseMember returns the kernel for the member steps, or nil if there are none or they are too
// large for a block with that much shared memory. A member gets a thread if that can hold it, and else a team.
func FuseMember(p *program.Program, sharedBytes int) *Fused {
	if f := fuseScalar(p, sharedBytes); f != nil {
		return f
	}
	l := memberLayout(p, sharedBytes)
	if !isSmall(l.program, l.steps) || l.sharedBytes() > sharedBytes {
		return nil
	}
	return l.fuse()
}

// FuseShared is FuseMember for the shared steps, which make a batch of one.
func FuseShared(p *program.Program) *Fused {
	if !isSmall(p, p.Shared) {
		return nil
	}
	return sharedLayout(p).fuse()
}

// A frame is what all fused kernels have in common.
type frame struct {
	program *program.Program
	steps   []program.Step
	team    int // threads for each member
	threads int // in a block
	slab    int // numbers of shared memory for each team
}

func (f frame) sharedBytes() int { return f.threads / f.team * f.slab * f.program.Element.Bytes() }

// kernel writes a kernel around a body, which may use batch, team, crew and a pointer to the crew's part of each buffer.
func (f frame) kernel(w *writer, header string, blocks int, body func()) *Fused {
	buffers, parameters := f.globalBuffers(), slices.Clone(batchParameters)
	for _, i := range buffers {
		parameters = append(parameters, fmt.Sprint("address", i))
	}
	w.prelude(f.program.Element, header)
	w.kernel(FusedSymbol, f.threads, blocks, parameters, func() {
		w.line("const Batch batch{%s};", strings.Join(batchParameters, ", "))
		w.line("[[maybe_unused]] const Team<%d, %d, %d> team{batch};", f.team, f.threads, f.slab)
		w.line("const Crew<%d, %d, %d> crew{{batch}};", f.team, f.threads, f.slab)
		w.line("if (crew.present == 0) return;")
		for _, i := range buffers {
			w.line("[[maybe_unused]] real* const buffer%d = reinterpret_cast<real*>(address%[1]d) + crew.first * %d;", i, f.each(i))
		}
		body()
	})
	return &Fused{w.String(), buffers, f.team, f.threads, f.sharedBytes()}
}

func (f frame) globalBuffers() (buffers []int) {
	program.Walk(f.steps, func(s *program.Step) {
		s.Views(func(v *program.View) {
			if b := f.program.Buffers[v.Buffer]; !isLocal(b) && b.Role != program.Constant {
				buffers = append(buffers, v.Buffer)
			}
		})
	})
	slices.Sort(buffers)
	return slices.Compact(buffers)
}

// each is the distance from one member's buffer to the next one's.
func (f frame) each(buffer int) int {
	switch b := f.program.Buffers[buffer]; {
	case isLocal(b):
		return f.slab
	case b.Shared:
		return 0
	default:
		return b.Size()
	}
}

// loop writes a loop at a depth of loops.
func (w *writer) loop(depth, count int, body func()) {
	w.line("#pragma unroll 1")
	w.block(fmt.Sprintf("for (unsigned turn%d = 0; turn%[1]d < %d; ++turn%[1]d)", depth, count), body)
}

// moves returns the terms that the loops' counters add to an index, in a buffer whose rows are so far apart.
func moves(byDepth [program.MaxDepth]program.Point, leading int) (terms string) {
	for depth, move := range byDepth {
		if by := move.Offset(leading, 1); by != 0 {
			terms += fmt.Sprintf(" + int(turn%d) * %d", depth, by)
		}
	}
	return terms
}

// literal is x exactly.
func literal(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Sprintf("__longlong_as_double(%d)", int64(math.Float64bits(x)))
	}
	return fmt.Sprintf("%x", x)
}
