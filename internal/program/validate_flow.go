package program

import (
	"fmt"
	"slices"
)

// A hole is entries whose values are undefined: never set, left so above a diagonal, or computed
// from such entries.
type hole struct {
	region
	source int  // the buffer in which they arose
	above  bool // they arose above its diagonal, where a mask or a choice of rows may avoid them
}

func (h hole) moved(to region) hole {
	h.region = to
	return h
}

// A flow follows the holes through a program. Computing with a hole is harmless, and whole
// matrices are often copied for the sake of a triangle; the fault is a hole that reaches an output,
// a check, a pivot or an index.
//
// It holds only entries that are certainly undefined, and forgets those that cost too much to
// follow. So it may miss a fault, but never invents one.
type flow struct {
	*Program
	holes [][]hole // by buffer; a list is never changed, only extended or replaced
	turns counters
}

// These bound the work for each step.
const (
	mostHoles    = 32 // in a buffer
	suspectTurns = 2  // that are run because they may read a hole, besides a loop's first and last
	skipRounds   = 3  // for the holes to untilStable over the other turns
)

func newFlow(p *Program) *flow {
	f, initial := &flow{Program: p, holes: make([][]hole, len(p.Buffers))}, make([]hole, len(p.Buffers))
	for id, b := range p.Buffers {
		initial[id] = hole{rectangle(below(b.Rows), below(b.Cols)), id, b.Lower}
		if b.Lower {
			initial[id].region = initial[id].from(byDiagonal, 1)
		}
		if (b.Role == Temporary || b.Role == Output || b.Lower) && !initial[id].empty() {
			f.holes[id] = initial[id : id+1 : id+1]
		}
	}
	return f
}

// requireOutputs panics unless every entry of every output is defined.
func (f *flow) requireOutputs() {
	for id, holes := range f.holes {
		if len(holes) > 0 && f.Buffers[id].Role == Output {
			f.refuse("entry %v of %s is undefined in the end: %s", holes[0].corner(), f.describe(id), f.cause(holes[0]))
		}
	}
}

func (f *flow) cause(h hole) string {
	if h.above {
		return fmt.Sprintf("it comes from above the diagonal of %s", f.describe(h.source))
	}
	return fmt.Sprintf("it comes from where %s was not set", f.describe(h.source))
}

func (f *flow) run(steps []Step, depth int) {
	for i := range steps {
		if s := &steps[i]; s.Op == Loop {
			f.loop(s, depth)
		} else {
			f.step(s)
		}
	}
}

// loop runs the first turn, the last and a few suspect ones, and skips those between.
func (f *flow) loop(s *Step, depth int) {
	for turn, suspects := 0, 0; ; suspects++ {
		f.turns[depth] = only(turn)
		f.run(s.Body, depth+1)
		rest := interval{turn + 1, s.Count - 1}
		if rest.empty() {
			return
		}
		if turn = rest.last; suspects < suspectTurns {
			f.turns[depth] = only(0)
			turn = f.suspect(s.Body, depth, depth+1, rest)
		}
		f.skip(s.Body, depth, interval{rest.first, turn - 1})
	}
}

// suspect returns the first of the turns at which the loop at the depth moves an operand of the steps
// onto a hole, or else the last. The steps stand within the given number of loops.
func (f *flow) suspect(steps []Step, depth, loops int, turns interval) int {
	for i := range steps {
		s := &steps[i]
		if s.Op == Loop {
			f.turns[loops] = below(s.Count)
			turns.last = f.suspect(s.Body, depth, loops+1, turns)
		}
		for j := range s.In {
			v := &s.In[j]
			for _, h := range f.holes[v.Buffer] {
				if v.Moves[depth] == (Point{}) {
					break
				}
				if met := v.toBuffer(v.all(), &f.turns).meetings(v.Moves[depth], h.region, turns); !met.empty() {
					turns.last = met.first
				}
			}
		}
	}
	return turns.last
}

// skip runs the body for many turns at once: a view that moves then reads no hole, and sets all
// that it sweeps. Once such a round closes no hole, no later one would.
func (f *flow) skip(body []Step, depth int, turns interval) {
	for round := 0; !turns.empty(); round, turns.first = round+1, turns.first+1 {
		var written []int
		var before [][]hole
		Walk(body, func(s *Step) {
			for i := range s.Out {
				if id := s.Out[i].Buffer; len(f.holes[id]) > 0 {
					written, before = append(written, id), append(before, f.holes[id])
				}
			}
		})
		if round == skipRounds {
			for _, id := range written {
				f.holes[id] = nil
			}
			return
		}
		f.turns[depth] = turns
		f.run(body, depth+1)
		if slices.EqualFunc(written, before, func(id int, holes []hole) bool { return covers(f.holes[id], holes...) }) {
			return
		}
	}
}

// covers reports whether each of the others lies within one of the holes, and is no harder to avoid.
func covers(holes []hole, others ...hole) bool {
	return !slices.ContainsFunc(others, func(other hole) bool {
		return !slices.ContainsFunc(holes, func(h hole) bool { return h.contains(other.region) && (other.above || !h.above) })
	})
}

func (f *flow) step(s *Step) {
	made := f.made(s)
	for i := range s.Out {
		v := &s.Out[i]
		part := s.Part
		if s.Op == Cholesky && i == 0 {
			part = Lower
		}
		if !s.InPlace() || i > 0 || s.Op == Scatter {
			f.close(s, v, part)
		}
		if len(made) == 0 && part != Lower || !v.exact(&f.turns) {
			continue
		}
		for _, h := range made {
			if part == Lower {
				h.region = h.upTo(byDiagonal, 0)
			}
			f.open(v, h)
		}
		if part == Lower {
			f.open(v, hole{v.all().from(byDiagonal, 1), v.Buffer, true})
		}
	}
}

// close removes the holes that the step overwrites in v. A Scatter of some rows is taken to
// close only those that can be avoided.
func (f *flow) close(s *Step, v *View, part Part) {
	holes := f.holes[v.Buffer]
	if len(holes) == 0 {
		return
	}
	entries := v.all()
	if part == Lower && !v.exact(&f.turns) {
		entries = entries.upTo(byDiagonal, 0)
	}
	cut := v.toBuffer(entries, &f.turns)
	f.holes[v.Buffer] = nil
	for _, h := range holes {
		switch {
		case s.Op == Scatter && s.In[0].Rows < v.Rows && !h.above:
			f.add(v.Buffer, h)
		case !cut.contains(h.region):
			h.without(cut, func(piece region) { f.add(v.Buffer, h.moved(piece)) })
		}
	}
}

// open adds a hole in the entries of the exact view v.
func (f *flow) open(v *View, h hole) {
	if !h.empty() {
		f.add(v.Buffer, h.moved(v.toBuffer(h.region, &f.turns)))
	}
}

func (f *flow) add(id int, h hole) {
	if len(f.holes[id]) < mostHoles && !covers(f.holes[id], h) {
		f.holes[id] = append(f.holes[id], h)
	}
}

// read returns the holes among the entries of v.
func (f *flow) read(v *View) (holes []hole) {
	if len(f.holes[v.Buffer]) == 0 || !v.exact(&f.turns) {
		return nil
	}
	b := &f.Buffers[v.Buffer]
	for _, h := range f.holes[v.Buffer] {
		// A Lower copy of a variable, which would have made this so, may have been coalesced.
		h.above = h.above || h.source == v.Buffer && b.Rows == b.Cols && h.region[byDiagonal].first > 0
		if h.region = v.fromBuffer(h.region, &f.turns); !h.empty() {
			holes = append(holes, h)
		}
	}
	return holes
}

// changed returns the holes with a change made to each, less those that this empties.
func changed(holes []hole, change func(region) region) []hole {
	for i := range holes {
		holes[i].region = change(holes[i].region)
	}
	return slices.DeleteFunc(holes, func(h hole) bool { return h.empty() })
}

func lowerTriangle(holes []hole) []hole {
	return changed(holes, func(r region) region { return r.upTo(byDiagonal, 0) })
}

func unavoidable(holes []hole) []hole {
	return slices.DeleteFunc(holes, func(h hole) bool { return h.above })
}

// forbid panics if the step reads any of the holes, which are among the entries of v.
func (f *flow) forbid(s *Step, v *View, holes []hole) {
	if len(holes) > 0 {
		at := v.toBuffer(holes[0].region, &f.turns).corner()
		f.refuse("%v reads entry %v of %s, which is undefined: %s", s.Op, at, f.describe(v.Buffer), f.cause(holes[0]))
	}
}

// made returns the holes that the step's operands make in Out[0], and panics if one does harm.
func (f *flow) made(s *Step) (holes []hole) {
	switch s.Op {
	case Copy:
		return f.copied(s)
	case Map:
		return f.mapped(s)
	case Reduce, Product, Distance:
		return f.summed(s)
	case Solve:
		return f.solved(s)
	case Cholesky:
		f.forbid(s, &s.Out[0], lowerTriangle(f.read(&s.Out[0])))
	case LU:
		f.forbid(s, &s.Out[0], f.read(&s.Out[0]))
	case Gather, Scatter:
		f.forbid(s, &s.In[0], unavoidable(f.read(&s.In[0])))
		f.forbid(s, &s.In[1], f.read(&s.In[1]))
	case Smallest, Check:
		f.forbid(s, &s.In[0], f.read(&s.In[0]))
	case Normal:
	default:
		panic("program: unknown step")
	}
	return nil
}

func (f *flow) copied(s *Step) []hole {
	holes := f.read(&s.In[0])
	if s.Part != Full {
		holes = lowerTriangle(holes)
	}
	if s.Finite {
		f.forbid(s, &s.In[0], holes)
	}
	if s.Part == Mirror {
		holes = append(holes, changed(slices.Clone(holes), region.transposed)...)
	}
	return holes
}

func (f *flow) mapped(s *Step) (holes []hole) {
	if s.Func != Select {
		for i := range s.In {
			holes = append(holes, f.read(&s.In[i])...)
		}
		return holes
	}
	// The condition may be a mask that avoids one operand's upper triangle, but not both.
	yes, no := f.read(&s.In[1]), f.read(&s.In[2])
	for _, h := range yes {
		holes = append(holes, changed(slices.Clone(no), h.and)...)
	}
	return slices.Concat(f.read(&s.In[0]), holes, unavoidable(yes), unavoidable(no))
}

// summed spreads each term's holes to all the sums that take it.
func (f *flow) summed(s *Step) (holes []hole) {
	for i := range s.In {
		for _, h := range f.read(&s.In[i]) {
			rows, cols := below(s.Out[0].Rows), below(s.Out[0].Cols)
			if i == 0 || s.Op == Reduce {
				rows = h.region[byRow]
			} else if i == 1 {
				cols = h.region[byCol]
			}
			holes = append(holes, h.moved(rectangle(rows, cols)))
		}
	}
	return holes
}

// solved spreads the holes on the right-hand side along their columns, as substitution does.
func (f *flow) solved(s *Step) []hole {
	gap := 0
	if s.Unit {
		gap = 1
	}
	f.forbid(s, &s.In[0], changed(f.read(&s.In[0]), func(r region) region {
		if s.Upper {
			return r.from(byDiagonal, gap)
		}
		return r.upTo(byDiagonal, -gap)
	}))
	return changed(f.read(&s.Out[0]), func(r region) region {
		columns := rectangle(below(s.Out[0].Rows), r[byCol])
		if s.Upper {
			return columns.upTo(byRow, r[byRow].last).from(byDiagonal, r[byDiagonal].first)
		}
		return columns.from(byRow, r[byRow].first).upTo(byDiagonal, r[byDiagonal].last)
	})
}
