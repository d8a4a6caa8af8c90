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
// large for a block with that much shared memory.
func FuseMember(p *program.Program, sharedBytes int) *Fused {
	l := memberLayout(p)
	if !isSmall(l.program, l.steps) || l.sharedBytes() > sharedBytes {
		return nil
	}
	return l.fuse(max(min(sharedBytes/max(l.sharedBytes(), 1), residentThreads/l.threads), 1))
}

// FuseShared is FuseMember for the shared steps, which make a batch of one.
func FuseShared(p *program.Program) *Fused {
	if !isSmall(p, p.Shared) {
		return nil
	}
	return sharedLayout(p).fuse(1)
}

func (l layout) sharedBytes() int { return l.threads / l.team * l.slab * l.program.Element.Bytes() }

// A fuser writes the kernel of a layout.
type fuser struct {
	layout
	writer
}

func (l layout) fuse(blocks int) *Fused {
	buffers, parameters := l.globalBuffers(), slices.Clone(batchParameters)
	for _, i := range buffers {
		parameters = append(parameters, fmt.Sprint("address", i))
	}
	f := fuser{layout: l}
	f.prelude(l.program.Element, "fused.cuh")
	f.kernel(FusedSymbol, l.threads, blocks, parameters, func() {
		f.line("const Batch batch{%s};", strings.Join(batchParameters, ", "))
		f.line("[[maybe_unused]] const Team<%d, %d, %d> team{batch};", l.team, l.threads, l.slab)
		f.line("const Crew<%d, %d, %d> crew{{batch}};", l.team, l.threads, l.slab)
		f.line("if (crew.present == 0) return;")
		for _, i := range buffers {
			f.line("real* const buffer%d = reinterpret_cast<real*>(address%[1]d) + crew.first * %d;", i, l.each(i))
		}
		f.list(l.steps, 0)
	})
	return &Fused{f.String(), buffers, l.team, l.threads, l.sharedBytes()}
}

func (l layout) globalBuffers() (buffers []int) {
	program.Walk(l.steps, func(s *program.Step) {
		s.Views(func(v *program.View) {
			if b := l.program.Buffers[v.Buffer]; !isLocal(b) && b.Role != program.Constant {
				buffers = append(buffers, v.Buffer)
			}
		})
	})
	slices.Sort(buffers)
	return slices.Compact(buffers)
}

// each is the distance from one member's buffer to the next one's.
func (l layout) each(buffer int) int {
	switch b := l.program.Buffers[buffer]; {
	case isLocal(b):
		return l.slab
	case b.Shared:
		return 0
	default:
		return b.Size()
	}
}

// list writes steps at a depth of loops, with a barrier after each. The barriers around a
// step of the crew are the crew's, and a run of fetches shares one wait.
func (f *fuser) list(steps []program.Step, depth int) {
	p := f.program
	for i, s := range steps {
		switch {
		case isFetch(p, s):
			if i == 0 || !isFetch(p, steps[i-1]) {
				f.meet()
			}
			f.line("fetch(crew, Part::%s, %s);", partNames[s.Part], f.views("crew", s, 2))
			if i+1 == len(steps) || !isFetch(p, steps[i+1]) {
				f.line("await_fetches();")
				f.line("crew.sync();")
			}
		case isStore(p, s):
			f.meet()
			f.line("store(crew, Part::%s, %t, %s);", partNames[s.Part], s.Finite, f.views("crew", s, 2))
			f.line("crew.sync();")
		case s.Op == program.Loop:
			f.line("#pragma unroll 1")
			f.block(fmt.Sprintf("for (unsigned turn%d = 0; turn%[1]d < %d; ++turn%[1]d)", depth, s.Count), func() { f.list(s.Body, depth+1) })
		default:
			f.line("%s;", f.call(s))
			f.line("team.sync();")
		}
	}
}

// meet makes the crew wait for teams of one, whose own barrier is empty.
func (f *fuser) meet() {
	if f.team == 1 {
		f.line("crew.sync();")
	}
}

// call returns the call of a step's device function.
func (f *fuser) call(s program.Step) string {
	views := f.views("team", s, 0)
	part := "Part::" + partNames[s.Part]
	switch s.Op {
	case program.Copy:
		return fmt.Sprintf("copy(team, %s, %t, %s)", part, s.Finite, views)
	case program.Map:
		return fmt.Sprintf("map(team, Func::%s, %s, %s)", funcNames[s.Func], part, f.views("team", s, 4))
	case program.Reduce:
		return f.reduce(s)
	case program.Product, program.Distance:
		term, t := map[program.Op]string{program.Product: "Multiplied", program.Distance: "SquaredDifference"}[s.Op], bestTiling(s, f.team)
		return fmt.Sprintf("contract<%s, %d, %d, %d>(team, %s, %d, %s)", term, t.height, t.width, t.lanes, part, s.Sign, f.views("team", s, 4))
	case program.Cholesky:
		return fmt.Sprintf("cholesky<%d>(team, team.slab, %s)", panelWidth(s.Out[0].Rows, f.team), views)
	case program.Solve:
		return fmt.Sprintf("solve<%t, %t, %d>(team, %s)", s.Upper, s.Unit, solveLanes(s.Out[0].Rows, s.Out[0].Cols, f.team), views)
	case program.Normal:
		return fmt.Sprintf("normal(team, %d, %s)", s.Count, views)
	case program.Check:
		return fmt.Sprintf("check(team, %s, %d, %s)", literal(s.Bound), uint8(s.Status), views)
	case program.LU, program.Gather, program.Scatter, program.Smallest:
		name := map[program.Op]string{program.LU: "lu", program.Gather: "gather", program.Scatter: "scatter", program.Smallest: "smallest"}[s.Op]
		return fmt.Sprintf("%s(team, %s)", name, views)
	default:
		panic("codegen: unknown step")
	}
}

// reduce accumulates in double where one thread's sum is long.
func (f *fuser) reduce(s program.Step) string {
	const shortSum = 64
	in := s.In[0]
	total, lanes := "real", ReduceLanes(in.Rows, in.Cols, f.team)
	if in.Cols > shortSum*lanes {
		total = "double"
	}
	return fmt.Sprintf("reduce<%s>(team, Reduction::%s, %d, %s)", total, reductionNames[s.Reduction], lanes, f.views("team", s, 3))
}

// views lists a step's results and operands as the team or the crew sees them, and then ones up to the given count.
func (f *fuser) views(who string, s program.Step, count int) string {
	var list []string
	for _, v := range slices.Concat(s.Out, s.In) {
		list = append(list, f.view(who, v))
	}
	for len(list) < count {
		list = append(list, "Constant<1, 1>{1}")
	}
	return strings.Join(list, ", ")
}

func (f *fuser) view(who string, v program.View) string {
	b := f.program.Buffers[v.Buffer]
	if b.Role == program.Constant {
		return fmt.Sprintf("Constant<%d, %d>{real(%s)}", v.Rows, v.Cols, literal(b.Value))
	}
	offset := func(p program.Point) int { return p.Offset(leading(b), 1) }
	origin := fmt.Sprintf("buffer%d + %d", v.Buffer, offset(v.Origin))
	if isLocal(b) {
		origin = fmt.Sprintf("%s.slab + %d", who, f.offsets[v.Buffer]+offset(v.Origin))
	}
	for depth, move := range v.Moves {
		if offset(move) != 0 {
			origin += fmt.Sprintf(" + int(turn%d) * %d", depth, offset(move))
		}
	}
	return fmt.Sprintf("View<%d, %d, %d, %d, %d>{%s}", v.Rows, v.Cols, offset(v.Down), offset(v.Across), f.each(v.Buffer), origin)
}

// literal is x exactly.
func literal(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Sprintf("__longlong_as_double(%d)", int64(math.Float64bits(x)))
	}
	return fmt.Sprintf("%x", x)
}
