package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schur/schur/internal/program"
)

// A testProgram is a small program in the making. A case names its operands and says what to do
// with them; the testProgram decides how they are stored and shared, and which loops surround it.
type testProgram struct {
	trial
	element  program.Element
	operands []*operand
	turns    []int // of the surrounding loops, innermost first
	exact    bool  // nothing rounds, so that results are whole numbers

	builder  *program.Builder
	counters []program.Span // outermost first
	outputs  []string
}

// mostOutputs is how many outputs a testProgram may have. They are named by number until they are written.
const mostOutputs = 24

func newTestProgram(t trial, element program.Element) *testProgram {
	s := &testProgram{trial: t, element: element}
	if t.n <= 65 {
		s.turns = [][]int{nil, nil, nil, nil, {2}, {3}, {2, 2}}[t.IntN(7)]
	}
	return s
}

// unlooped is for a case with loops of its own, or with outputs that need not be finite.
func (s *testProgram) unlooped() { s.turns = nil }

func (s *testProgram) add(o operand) {
	o.name = string(rune('a' + len(s.operands)))
	s.operands = append(s.operands, &o)
}

// matrix adds an operand whose entries are independent, so that they may be repeated.
func (s *testProgram) matrix(rows, cols int, from source) {
	s.add(operand{rows: rows, cols: cols, source: from, repeats: true})
}

// structured adds an operand that stays as its source made it.
func (s *testProgram) structured(rows, cols int, from source) {
	s.add(operand{rows: rows, cols: cols, source: from})
}

// triangle adds an operand with junk above its diagonal.
func (s *testProgram) triangle(n int, from source) {
	s.add(operand{rows: n, cols: n, source: from.lower(), triangle: true})
}

// A body writes a case's steps, given its operands in the order in which they were added.
type body func(in []program.Value)

func (s *testProgram) build(write body) *program.Program {
	signature := program.Signature{Element: s.element}
	for _, o := range s.operands {
		o.place(s.trial, len(s.turns))
		sample := o.stored(s.Rand, s.turns)
		signature.Inputs = append(signature.Inputs, program.Operand{
			Name: o.name, Rows: sample.rows, Cols: sample.cols, Shared: o.shared, Lower: o.declared(),
		})
	}
	for i := range mostOutputs {
		signature.Outputs = append(signature.Outputs, fmt.Sprint(i))
	}
	return program.Build("conformance", signature, func(b *program.Builder) {
		s.builder = b
		var in []program.Value
		for _, o := range s.operands {
			in = append(in, o.whole(b))
		}
		s.nest(len(s.turns)-1, in, write)
	})
}

func (s *testProgram) nest(depth int, frames []program.Value, write body) {
	in := slices.Clone(frames)
	if depth < 0 {
		for k, o := range s.operands {
			in[k] = o.unframed(frames[k])
		}
		write(in)
		return
	}
	s.builder.Loop(s.turns[depth], func(i program.Span) {
		for k, o := range s.operands {
			in[k] = o.turn(frames[k], depth, s.turns[depth], i)
		}
		s.counters = append(s.counters, i)
		s.nest(depth-1, in, write)
	})
}

func (s *testProgram) nextOutput(label string) string {
	s.outputs = append(s.outputs, label)
	return fmt.Sprint(len(s.outputs) - 1)
}

// result declares an output, and returns the part for the current turn of the loops.
func (s *testProgram) result(label string, rows, cols int) program.Value {
	for _, turns := range s.turns {
		rows *= turns
	}
	v := s.builder.Result(s.nextOutput(label), rows, cols)
	for i, counter := range s.counters {
		rows /= s.turns[len(s.turns)-1-i]
		v = v.Rows(counter.Blocks(rows))
	}
	return v
}

// output writes v, at times by way of a part of a variable, all of which is then written.
func (s *testProgram) output(label string, v program.Value) {
	rows, cols := v.Dims()
	switch s.IntN(8) {
	case 0:
		s.result(label+", set through a transpose", cols, rows).T().Set(v)
	case 1, 2:
		s.within(label, rows, cols, func(part program.Value) { part.Set(v) })
	default:
		s.result(label, rows, cols).Set(v)
	}
}

// within lets change work on a block of a variable, or the transpose of one, and writes all of it.
func (s *testProgram) within(label string, rows, cols int, change func(part program.Value)) {
	top, left := s.IntN(5), s.IntN(5)
	all := s.builder.Const(0.5).Repeated(top+rows+s.IntN(2), left+cols+s.IntN(2))
	if s.IntN(3) == 0 {
		all, label = all.T().Clone().T(), label+", transposed"
	} else {
		all = all.Clone()
	}
	change(all.Block(program.Range(top, top+rows), program.Range(left, left+cols)))
	s.result(fmt.Sprintf("%s, in a block at (%d, %d)", label, top, left), all.Height(), all.Width()).Set(all)
}

// square writes an n×n Symmetric or Triangular, at times by way of a variable.
func (s *testProgram) square(label string, n int, m program.Matrix) {
	if s.IntN(4) == 0 {
		s.within(label, n, n, func(part program.Value) { part.Set(m) })
		return
	}
	s.result(label, n, n).Set(m)
}

// unchecked writes a value that need not be finite.
func (s *testProgram) unchecked(label string, v program.Value) {
	s.builder.OutputUnchecked(s.nextOutput(label), v)
}

func (s *testProgram) String() string {
	lines := []string{fmt.Sprintf("within loops of %v turns, innermost first", s.turns)}
	for _, o := range s.operands {
		lines = append(lines, o.String())
	}
	return strings.Join(lines, "\n")
}
