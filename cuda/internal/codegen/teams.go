package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schur/schur/internal/program"
)

// A fuser writes the kernel of a layout.
type fuser struct {
	layout
	writer
}

func (l layout) fuse() *Fused {
	f := fuser{layout: l}
	return l.kernel(&f.writer, "fused.cuh", l.blocks, func() { f.list(l.steps, 0) })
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
			f.loop(depth, s.Count, func() { f.list(s.Body, depth+1) })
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
		return fmt.Sprintf("cholesky<%d>(team, team.slab, %s)", f.panelWidth(s.Out[0].Rows), views)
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
	if f.isPacked(v.Buffer) {
		return fmt.Sprintf("Packed<%d, %d, %d, %d, %d, %d, %d, %d, %d>{%s.slab + %d}", v.Rows, v.Cols,
			v.Origin.Row, v.Origin.Col, v.Down.Row, v.Down.Col, v.Across.Row, v.Across.Col, f.slab, who, f.offsets[v.Buffer])
	}
	offset := func(p program.Point) int { return p.Offset(leading(b), 1) }
	origin := fmt.Sprintf("buffer%d + %d", v.Buffer, offset(v.Origin))
	if isLocal(b) {
		origin = fmt.Sprintf("%s.slab + %d", who, f.offsets[v.Buffer]+offset(v.Origin))
	}
	origin += moves(v.Moves, leading(b))
	return fmt.Sprintf("View<%d, %d, %d, %d, %d>{%s}", v.Rows, v.Cols, offset(v.Down), offset(v.Across), f.each(v.Buffer), origin)
}
