package program

import (
	"errors"
	"fmt"
	"slices"
)

// MostEntries is more than any memory holds. Empty operands can claim any length, so a program
// may have a larger buffer, but then it must not be compiled.
const MostEntries = 1 << 50

// validate panics unless p keeps the rules that [Program], [Buffer] and [Step] state, on which
// backends rely: their kernels check nothing. It returns what p leaves undefined. Its cost follows
// the number of steps, whatever the sizes of the matrices and the counts of the loops.
func (p *Program) validate() *flow {
	if slices.ContainsFunc(p.Buffers, func(b Buffer) bool { return float64(b.Rows)*float64(b.Cols) > MostEntries }) {
		return &flow{Program: p}
	}
	for i := range p.Buffers {
		if err := p.checkBuffer(i); err != nil {
			p.refuse("buffer %d %v", i, err)
		}
	}
	p.checkSteps(p.Shared, place{shared: true})
	p.checkSteps(p.Member, place{})
	f := newFlow(p)
	f.run(p.Shared, 0)
	f.run(p.Member, 0)
	return f
}

func (p *Program) refuse(format string, args ...any) {
	panic(fmt.Sprintf("program: in %q, %s", p.Name, fmt.Sprintf(format, args...)))
}

// describe names a buffer in a message.
func (p *Program) describe(id int) string {
	b := p.Buffers[id]
	if b.Role == Input || b.Role == Output {
		id = b.Operand
	}
	return fmt.Sprintf("%s %d (%d×%d)", [...]string{"temporary", "input", "output", "constant"}[b.Role], id, b.Rows, b.Cols)
}

func (p *Program) checkBuffer(id int) error {
	switch b := p.Buffers[id]; {
	case b.Role > Constant:
		return errors.New("has an unknown role")
	case b.Rows < 0 || b.Cols < 0:
		return errors.New("has a negative size")
	case b.Role == Constant && (b.Rows != 1 || b.Cols != 1 || !b.Shared):
		return errors.New("is a constant, but no shared scalar")
	case b.Role == Output && b.Shared:
		return errors.New("is an output, but shared")
	case b.Role == Output && slices.ContainsFunc(p.Buffers[:id], func(c Buffer) bool { return c.Role == Output && c.Operand == b.Operand }):
		return fmt.Errorf("declares output %d again", b.Operand)
	}
	return nil
}

// A place is where a step stands: in which list, and within which loops.
type place struct {
	shared bool
	depth  int
	turns  counters
}

func (p *Program) checkSteps(steps []Step, at place) {
	for i := range steps {
		s := &steps[i]
		if err := p.checkStep(s, &at); err != nil {
			p.refuse("%v %v", s.Op, err)
		}
		if s.Op == Loop {
			inner := at
			inner.turns[at.depth], inner.depth = below(s.Count), at.depth+1
			p.checkSteps(s.Body, inner)
		}
	}
}

func (p *Program) checkStep(s *Step, at *place) error {
	if err := s.checkSettings(at); err != nil {
		return err
	}
	if outs, ins := s.operands(); len(s.Out) != outs || len(s.In) != ins {
		return fmt.Errorf("has %d results and %d operands, but takes %d and %d", len(s.Out), len(s.In), outs, ins)
	}
	for i := range s.In {
		if err := p.checkView(&s.In[i], at); err != nil {
			return err
		}
		if id := s.In[i].Buffer; p.Buffers[id].Role == Output {
			return fmt.Errorf("reads %s", p.describe(id))
		}
	}
	for i := range s.Out {
		if err := p.checkView(&s.Out[i], at); err != nil {
			return err
		}
		if err := p.checkResult(s, i, at); err != nil {
			return err
		}
	}
	switch {
	case !s.shapesFit():
		var shapes []string
		for _, v := range slices.Concat(s.Out, s.In) {
			shapes = append(shapes, fmt.Sprintf("%d×%d", v.Rows, v.Cols))
		}
		return fmt.Errorf("has shapes that do not fit: %v", shapes)
	case !s.stridesFit():
		return errors.New("needs plain views, and a result that is not transposed")
	}
	return nil
}

func (s *Step) checkSettings(at *place) error {
	contracts := s.Op == Product || s.Op == Distance
	switch {
	case s.Op > Loop || s.Part > Mirror || s.Func > Select || s.Reduction > Least:
		return errors.New("has an unknown primitive, part, function or reduction")
	case s.Part != Full && s.Op != Copy && (s.Part != Lower || s.Op != Map && !contracts):
		return errors.New("cannot write that part")
	case s.Sign != 0 && (s.Op != Product || s.Sign != 1 && s.Sign != -1):
		return fmt.Errorf("cannot have the sign %d", s.Sign)
	case s.Op == Check && (s.Status == Solved || s.Status > Orthogonal.Request()):
		return errors.New("has no failure for its status")
	case s.Op == Normal && (at.shared || at.depth > 0):
		return errors.New("would repeat its draws")
	case s.Op == Loop && (s.Count < 1 || at.depth == MaxDepth):
		return errors.New("has no turns, or is nested too deeply")
	case s.Op != Loop && len(s.Body) > 0:
		return errors.New("has a body")
	}
	return nil
}

// operands returns how many views the step should write and read.
func (s *Step) operands() (outs, ins int) {
	switch s.Op {
	case Copy, Solve, Smallest:
		return 1, 1
	case Map:
		return 1, s.Func.operands()
	case Reduce:
		if s.Reduction == Dot {
			return 1, 2
		}
		return 1, 1
	case Product:
		return 1, min(max(2, len(s.In)), 3)
	case Distance:
		return 1, 3
	case Cholesky:
		return 2, 0
	case LU:
		return 3, 0
	case Gather, Scatter:
		return 1, 2
	case Normal:
		return 1, 0
	case Check:
		return 0, 1
	case Loop:
		return 0, 0
	default:
		panic("program: unknown step")
	}
}

func (f Func) operands() int {
	switch f {
	case Neg, Abs, Sqrt, Log, Erfcx, Binade:
		return 1
	case Exp, Add, Sub, Mul, Div, Max, Min, Less, Equal:
		return 2
	case MulAdd, Select:
		return 3
	default:
		panic("program: unknown function")
	}
}

func (p *Program) checkView(v *View, at *place) error {
	if v.Buffer < 0 || v.Buffer >= len(p.Buffers) {
		return fmt.Errorf("views buffer %d, which does not exist", v.Buffer)
	}
	b, reach := &p.Buffers[v.Buffer], v.toBuffer(v.all(), &at.turns)
	switch rows, cols := reach[byRow], reach[byCol]; {
	case v.Rows < 1 || v.Cols < 1:
		return fmt.Errorf("has an empty view of %s", p.describe(v.Buffer))
	case slices.ContainsFunc(v.Moves[at.depth:], func(move Point) bool { return move != Point{} }):
		return fmt.Errorf("views %s by a counter that has escaped its loop", p.describe(v.Buffer))
	case rows.first < 0 || cols.first < 0 || rows.last >= b.Rows || cols.last >= b.Cols:
		return fmt.Errorf("leaves %s: it views rows %d to %d of columns %d to %d", p.describe(v.Buffer), rows.first, rows.last, cols.first, cols.last)
	case at.shared && !b.Shared:
		return fmt.Errorf("is shared, but views a member's %s", p.describe(v.Buffer))
	}
	return nil
}

// checkResult checks that the step may write Out[i].
func (p *Program) checkResult(s *Step, i int, at *place) error {
	v := &s.Out[i]
	switch b := &p.Buffers[v.Buffer]; {
	case b.Role != Temporary && (b.Role != Output || s.Op != Copy):
		return fmt.Errorf("cannot write %s", p.describe(v.Buffer))
	case b.Shared && !at.shared:
		return fmt.Errorf("is a member's, but writes the shared %s", p.describe(v.Buffer))
	case v.Rows > 1 && v.Down == Point{} || v.Cols > 1 && v.Across == Point{}:
		return fmt.Errorf("writes an entry of %s repeatedly", p.describe(v.Buffer))
	}
	for _, others := range [...][]View{s.In, s.Out[:i]} {
		for j := range others {
			if w := &others[j]; w.Buffer == v.Buffer && (s.Op != Map || *w != *v) && overlap(*v, *w, at.turns) {
				return fmt.Errorf("writes a view of %s that overlaps another", p.describe(v.Buffer))
			}
		}
	}
	return nil
}

// overlap reports whether two views of a buffer share an entry, at any turn of one loop while
// each of the others is at its first turn or its last.
func overlap(v, w View, turns counters) bool {
	for ends := range 1 << MaxDepth {
		for depth := range turns {
			var at counters
			for other := range turns {
				if other != depth && ends>>other&1 == 1 {
					at[other] = only(turns[other].last)
				}
			}
			closing := v.Moves[depth].plus(-1, w.Moves[depth])
			if v.exact(&at) && w.exact(&at) && !v.toBuffer(v.all(), &at).meetings(closing, w.toBuffer(w.all(), &at), turns[depth]).empty() {
				return true
			}
		}
	}
	return false
}

func (v *View) is(rows, cols int) bool { return v.Rows == rows && v.Cols == cols }

func allAre(views []View, rows, cols int) bool {
	for i := range views {
		if !views[i].is(rows, cols) {
			return false
		}
	}
	return true
}

func (s *Step) shapesFit() bool {
	if len(s.Out) == 0 {
		return allAre(s.In, 1, 1)
	}
	out, in, m, n := s.Out, s.In, s.Out[0].Rows, s.Out[0].Cols
	if s.Part != Full && m != n {
		return false
	}
	switch s.Op {
	case Copy, Map, Normal:
		return allAre(in, m, n)
	case Reduce:
		return n == 1 && allAre(in, m, in[0].Cols)
	case Product, Distance:
		return in[0].Rows == m && in[1].is(in[0].Cols, n) && allAre(in[2:], in[0].Cols, 1)
	case Cholesky:
		return m == n && out[1].is(1, 1)
	case Solve:
		return in[0].is(m, m)
	case LU:
		return m == n && out[1].is(m, 1) && out[2].is(1, 1)
	case Gather:
		return in[0].Cols == n && in[1].is(m, 1)
	case Scatter:
		return in[0].Rows <= m && in[0].Cols == n && in[1].is(in[0].Rows, 1)
	case Smallest:
		return n == 1 && in[0].Cols == 1 && in[0].Rows >= m
	default:
		panic("program: unknown step")
	}
}

func (s *Step) stridesFit() bool {
	if s.Op == Product || s.Op == Distance {
		return s.Out[0].Upright() && s.In[0].Plain() && s.In[1].Plain()
	}
	if s.Op == Solve {
		return s.Out[0].Upright() && s.In[0].Plain()
	}
	return s.Op != Cholesky && s.Op != LU || s.Out[0].Upright()
}
