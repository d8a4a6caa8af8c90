package program_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/schur/schur/internal/program" //nolint:revive // the cases read as programs do
)

// refusal returns the message with which f panics, if it does.
func refusal(f func()) (message string) {
	defer func() {
		if r := recover(); r != nil {
			message = fmt.Sprint(r)
		}
	}()
	f()
	return ""
}

// A sheet has the n×n inputs a and s, of which s is a triangle, the column y and the shared column z.
type sheet struct {
	*Builder
	n       int
	a, y, z Value
	s       Symmetric
}

func onSheet(n int, write func(sheet)) (string, Signature, func(*Builder)) {
	return "test", Signature{Outputs: []string{"x"}, Inputs: []Operand{
		{Name: "a", Rows: n, Cols: n}, {Name: "s", Rows: n, Cols: n, Lower: true}, {Name: "y", Rows: n, Cols: 1}, {Name: "z", Rows: n, Cols: 1, Shared: true},
	}}, func(b *Builder) { write(sheet{b, n, b.Matrix("a"), b.Matrix("y"), b.Matrix("z"), b.Symmetric("s")}) }
}

func (b sheet) out(m Matrix) { b.Output("x", m) }

// filled returns a column in which a loop has set count rows, from the first one given.
func (b sheet) filled(first, count int) Value {
	v := b.Blank(b.n, 1)
	b.Loop(count, func(i Span) { v.Rows(i.Shifted(first)).Set(b.y.Rows(i)) })
	return v
}

// punctured returns y without its middle entry.
func (b sheet) punctured() Value {
	v, rest := b.filled(0, b.n/2), Range(b.n/2+1, b.n)
	v.Rows(rest).Set(b.y.Rows(rest))
	return v
}

// escaped returns the counter of a loop that has ended.
func (b sheet) escaped() (counter Span) {
	b.Loop(2, func(i Span) { counter = i })
	return counter
}

// A validator that visited entries or turns would not finish at the larger size.
var sheetSizes = []int{12, 1_200_000}

const (
	unset   = "was not set"
	junk    = "above the diagonal"
	escapes = "escaped its loop"
	leaves  = "rows "
)

var faultyPrograms = map[string]struct {
	want  string
	write func(sheet)
}{
	"one turn too many":   {leaves, func(b sheet) { b.out(b.filled(0, b.n+1)) }},
	"a shifted last turn": {leaves, func(b sheet) { b.out(b.filled(1, b.n)) }},
	"blocks too many":     {leaves, func(b sheet) { b.Loop(b.n/2, func(i Span) { b.a.Cols(i.Blocks(3)).RequireFinite() }) }},
	"off a block, though not off its buffer": {leaves, func(b sheet) {
		b.Loop(4, func(i Span) { b.y.Rows(Range(0, 3)).Rows(i).RequireFinite() })
	}},
	"off a panel, in an inner loop": {leaves, func(b sheet) {
		b.Panels(b.n, 4, func(rows Span) { b.Loop(5, func(i Span) { b.y.Rows(rows).Rows(i).RequireFinite() }) })
	}},

	"a counter after its loop": {escapes, func(b sheet) { b.out(b.y.Rows(b.escaped())) }},
	"a counter in the next loop": {escapes, func(b sheet) {
		i := b.escaped()
		b.Loop(2, func(Span) { b.y.Rows(i).RequireFinite() })
	}},
	"a view in the next loop": {escapes, func(b sheet) {
		var row Value
		b.Loop(2, func(i Span) { row = b.a.Rows(i) })
		b.Loop(2, func(Span) { row.T().RequireFinite() })
	}},
	"a view moved again by the next loop": {escapes, func(b sheet) {
		var row Value
		b.Loop(2, func(i Span) { row = b.a.Rows(i) })
		b.Loop(2, func(j Span) { row.Cols(j).RequireFinite() })
	}},
	"an inner counter in the outer loop": {escapes, func(b sheet) {
		b.Loop(2, func(i Span) { b.a.Block(i, b.escaped()).RequireFinite() })
	}},

	"a blank":                   {unset, func(b sheet) { b.out(b.Blank(b.n, 2).Exp()) }},
	"all but the first row":     {unset, func(b sheet) { b.out(b.filled(1, b.n-1).Sum()) }},
	"all but the last row":      {unset, func(b sheet) { b.out(b.a.Times(b.filled(0, b.n-1))) }},
	"all but the middle row":    {unset, func(b sheet) { b.punctured().RequireFinite() }},
	"unset weights":             {unset, func(b sheet) { b.out(b.a.Times(b.y, b.punctured()).Rows(At(0))) }},
	"an unset right-hand side":  {unset, func(b sheet) { b.out(b.s.Cholesky().L.Solve(b.punctured()).Rows(At(b.n - 1))) }},
	"an unset choice":           {unset, func(b sheet) { b.out(b.y.Select(b.y, b.punctured())) }},
	"unset indices":             {unset, func(b sheet) { b.out(b.y.Gather(b.punctured())) }},
	"gathering what is not set": {unset, func(b sheet) { b.out(b.punctured().Gather(b.y)) }},
	"ranking what is not set":   {unset, func(b sheet) { b.out(b.punctured().Smallest(1)) }},
	"scattering too few":        {unset, func(b sheet) { b.out(b.Blank(b.n, 1).Scattered(b.y.Rows(At(0)), b.Const(1))) }},
	"a diagonal alone":          {unset, func(b sheet) { v := b.Blank(b.n, b.n); v.Diagonal().Set(b.y); b.out(v.AsSymmetric()) }},
	"adding to a blank":         {unset, func(b sheet) { v := b.Blank(b.n, 1); v.AddProduct(b.a, b.y); b.out(v) }},
	"every other row": {unset, func(b sheet) {
		v := b.Blank(b.n, 1)
		b.Loop(b.n/2, func(i Span) { v.Rows(i.Blocks(2)).Rows(At(0)).Set(b.Const(1)) })
		b.out(v)
	}},
	"a sum that does not start": {unset, func(b sheet) {
		sum := b.Blank(1, 1)
		b.Loop(b.n, func(i Span) { sum.Set(sum.Add(b.y.Rows(i))) })
		b.out(sum)
	}},
	"the turn before the first": {unset, func(b sheet) {
		previous, x := b.Blank(1, 1), b.Result("x", b.n, 1)
		b.Loop(b.n, func(i Span) { x.Rows(i).Set(previous); previous.Set(b.y.Rows(i)) })
	}},
	"a hole at a middle turn": {unset, func(b sheet) {
		v, sum := b.punctured(), b.Zeros(1, 1)
		b.Panels(b.n, 3, func(rows Span) { b.Loop(3, func(i Span) { sum.Set(sum.Add(v.Rows(rows).Rows(i))) }) })
		b.out(sum)
	}},
	"reading ahead of writing": {unset, func(b sheet) {
		v := b.filled(0, 3)
		b.Loop(b.n/2-1, func(i Span) { v.Rows(i.Blocks(2)).RequireFinite(); v.Rows(i.Shifted(3)).Set(b.y.Rows(i)) })
	}},
	"a shared blank":        {unset, func(b sheet) { v := b.Blank(2, 1); v.Rows(At(0)).Set(b.z.Sum()); b.out(v.Mul(b.y.Sum())) }},
	"an output left out":    {unset, func(b sheet) { b.Result("x", 1, 1) }},
	"an output set in part": {unset, func(b sheet) { b.Result("x", b.n, 2).Cols(At(0)).Set(b.y) }},
	"an output's last panel": {unset, func(b sheet) {
		x := b.Result("x", b.n+1, 1)
		b.Panels(b.n, 4, func(s Span) { x.Rows(s).Set(b.y.Rows(s)) })
	}},

	"all of a triangle":           {junk, func(b sheet) { b.out(b.s.Lower()) }},
	"unchecked":                   {junk, func(b sheet) { b.OutputUnchecked("x", b.s.Lower().Neg()) }},
	"the other triangle":          {junk, func(b sheet) { b.out(b.s.Lower().T().AsSymmetric().Cholesky().LogDet()) }},
	"solving with the other":      {junk, func(b sheet) { b.out(b.s.Lower().T().LowerTriangle().Solve(b.y)) }},
	"LU of a triangle":            {junk, func(b sheet) { b.out(b.s.Lower().LU().LogDet()) }},
	"a Lower product, multiplied": {junk, func(b sheet) { b.out(SymmetricProduct(b.a, b.a.T()).Lower().Times(b.y)) }},
	"a Lower map, summed":         {junk, func(b sheet) { b.out(b.a.AsSymmetric().Map(Neg).Lower().Sum()) }},
	"a Lower sum into zeros":      {junk, func(b sheet) { v := b.Zeros(b.n, b.n); v.AsSymmetric().AddProduct(b.y, b.y.T()); b.out(v) }},
	"a triangle in both choices":  {junk, func(b sheet) { b.out(b.a.Select(b.s.Lower(), b.s.Lower().Neg())) }},
	"a triangle's rows":           {junk, func(b sheet) { b.Loop(b.n, func(i Span) { b.s.Lower().Rows(i).RequireFinite() }) }},
	"a triangle carried to the next turn": {junk, func(b sheet) {
		v := b.a.Clone()
		b.Loop(b.n, func(Span) { v.RequireFinite(); v.AsSymmetric().Set(b.s) })
	}},

	"an output read":           {"reads output", func(b sheet) { x := b.Result("x", b.n, 1); x.Set(b.y); x.RequireFinite() }},
	"an output declared twice": {"declares output 0 again", func(b sheet) { b.out(b.y); b.out(b.a) }},
	"a product into an output": {"cannot write output", func(b sheet) { b.Result("x", b.n, 1).AddProduct(b.a, b.y) }},
	"a product into an input":  {"cannot write input", func(b sheet) { b.y.AddProduct(b.a, b.z); b.out(b.y) }},
	"a sum into a constant":    {"cannot write constant", func(b sheet) { b.Const(1).AddProduct(b.z.T(), b.z); b.out(b.Const(1)) }},
	"a repeated result":        {"repeatedly", func(b sheet) { b.Result("x", 1, 1).Repeated(b.n, 1).Set(b.y) }},
	"a matrix of indices":      {"shapes", func(b sheet) { b.out(b.y.Gather(b.a)) }},
}

func TestBuildRefusesAFaultyProgram(t *testing.T) {
	for name, c := range faultyPrograms {
		for _, n := range sheetSizes {
			assert.Contains(t, refusal(func() { Build(onSheet(n, c.write)) }), c.want, "%s, at n = %d", name, n)
		}
	}
}

var soundPrograms = map[string]func(sheet){
	"filled row by row":      func(b sheet) { b.out(b.filled(0, b.n)) },
	"the part that is set":   func(b sheet) { b.out(b.punctured().Clone().Exp().Rows(Range(0, b.n/2))) },
	"solved up to a hole":    func(b sheet) { b.out(b.s.Cholesky().L.Solve(b.punctured()).Rows(Range(0, b.n/2))) },
	"a triangle's last row":  func(b sheet) { b.out(b.s.Lower().Times(b.y).Rows(At(b.n - 1))) },
	"a masked triangle":      func(b sheet) { b.out(b.a.LowerTriangle().Full().Select(b.s.Lower(), b.s.Lower().T())) },
	"a triangle in a block":  func(b sheet) { b.out(b.s.Cholesky().L.Extended(b.a, b.s)) },
	"a triangle solved back": func(b sheet) { b.out(b.s.Cholesky().L.T().Solve(b.s.Lower()).AsSymmetric()) },
	"a permutation undone":   func(b sheet) { b.out(b.Blank(b.n, 1).Scattered(b.y.Smallest(b.n), b.y)) },
	"a recurrence": func(b sheet) {
		v := b.filled(0, 1)
		b.Loop(b.n-1, func(i Span) { v.Rows(i.Shifted(1)).Set(v.Rows(i).Exp()) })
		b.out(v)
	},
	"even rows, then odd ones": func(b sheet) {
		x := b.Result("x", b.n, 1)
		for parity := range 2 {
			b.Loop(b.n/2, func(i Span) { x.Rows(i.Blocks(2)).Rows(At(parity)).Set(b.y.Rows(i)) })
		}
	},
	"a queue that fills": func(b sheet) {
		queue := b.Blank(b.n, 1)
		b.Loop(b.n, func(i Span) { queue.Set(queue.Rows(Range(1, b.n)).Over(b.y.Rows(i))) })
		b.out(queue)
	},
	"three loops deep": func(b sheet) {
		x := b.Result("x", b.n, b.n)
		b.Panels(b.n, 5, func(rows Span) {
			b.Loop(rows.Len(), func(i Span) { b.Loop(b.n, func(j Span) { x.Rows(rows).Block(i, j).Set(b.y.Rows(j)) }) })
		})
	},
	"more holes than are followed": func(b sheet) {
		x := b.Result("x", 202, 1)
		for i := range 202 {
			x.Rows(At(i * 37 % 202)).Set(b.y.Rows(At(0)))
		}
	},
}

func TestBuildAcceptsASoundProgram(t *testing.T) {
	for name, write := range soundPrograms {
		for _, n := range sheetSizes {
			assert.Empty(t, refusal(func() { Build(onSheet(n, write)).WithFetches(100) }), "%s, at n = %d", name, n)
		}
	}
}

// The runner refuses these with an error, since a caller's empty operand can bring them about.
func TestAProgramTooLargeForMemoryIsNoFault(t *testing.T) {
	for _, turns := range []int{1 << 50, 1 << 62, math.MaxInt} {
		p := Build(onSheet(4, func(b sheet) {
			shared, sum := b.z.Clone(), b.y.Clone()
			b.Loop(turns, func(Span) { shared.Set(shared.Exp()); sum.Set(sum.Add(shared)) })
			b.out(sum)
		}))
		assert.True(t, slices.ContainsFunc(p.Buffers, func(b Buffer) bool { return b.Rows > MostEntries }))
	}
}

// eachPrimitive returns a sound program, and the first of its member steps with the given primitive.
func eachPrimitive(op Op) (p *Program, first *Step) {
	p = Build(onSheet(4, func(b sheet) {
		x := b.a.LU().Solve(b.s.Cholesky().Solve(b.Normal(4, 4))).Distances(b.a, b.z.Exp())
		b.Loop(2, func(i Span) { x.AddProduct(b.a.Cols(i), b.a.Rows(i), b.y.Rows(i)) })
		b.out(x.Scattered(b.y.Smallest(2), b.Const(0)))
	}))
	Walk(p.Member, func(s *Step) {
		if first == nil && s.Op == op && (op != Reduce || s.Reduction == Dot) {
			first = s
		}
	})
	return p, first
}

// These are faults that the builder cannot make, but a pass could.
func TestValidationRefusesAFaultyStep(t *testing.T) {
	for i, c := range []struct {
		op   Op
		want string
		edit func(*Program, *Step)
	}{
		{Product, "leaves input 0", func(_ *Program, s *Step) { s.In[0].Moves[0].Col = 4 }},
		{Product, "leaves input 0", func(_ *Program, s *Step) { s.In[1].Moves[0].Row = -1 }},
		{Loop, "leaves input 0", func(_ *Program, s *Step) { s.Count = 5 }},
		{Gather, "leaves temporary", func(_ *Program, s *Step) { s.Out[0].Origin.Col++ }},
		{Gather, "leaves temporary", func(_ *Program, s *Step) { s.In[1].Down.Col = -1 }},
		{Product, escapes, func(_ *Program, s *Step) { s.In[0].Moves[1].Col = 1 }},
		{Check, escapes, func(_ *Program, s *Step) { s.In[0].Moves[0].Row = 1 }},
		{Normal, "empty view", func(_ *Program, s *Step) { s.Out[0].Rows = 0 }},
		{Normal, "does not exist", func(p *Program, s *Step) { s.Out[0].Buffer = len(p.Buffers) }},

		{Map, "unknown", func(_ *Program, s *Step) { s.Op = Loop + 1 }},
		{Map, "unknown", func(_ *Program, s *Step) { s.Func = Select + 1 }},
		{Copy, "unknown", func(_ *Program, s *Step) { s.Part = Mirror + 1 }},
		{Reduce, "unknown", func(_ *Program, s *Step) { s.Reduction = Least + 1 }},
		{Map, "that part", func(_ *Program, s *Step) { s.Part = Mirror }},
		{Solve, "that part", func(_ *Program, s *Step) { s.Part = Lower }},
		{Product, "sign", func(_ *Program, s *Step) { s.Sign = 2 }},
		{Distance, "sign", func(_ *Program, s *Step) { s.Sign = 1 }},
		{Check, "no failure", func(_ *Program, s *Step) { s.Status = Solved }},
		{Map, "operands", func(_ *Program, s *Step) { s.Func = MulAdd }},
		{Distance, "operands", func(_ *Program, s *Step) { s.In = s.In[:2] }},
		{Map, "has a body", func(_ *Program, s *Step) { s.Body = []Step{*s} }},
		{Loop, "no turns", func(_ *Program, s *Step) { s.Count = 0 }},
		{Normal, "repeat its draws", func(_ *Program, s *Step) { *s = Step{Op: Loop, Count: 2, Body: []Step{*s}} }},
		{Loop, "too deeply", func(_ *Program, s *Step) {
			for range MaxDepth {
				s.Body = []Step{*s}
			}
		}},

		{Product, "plain", func(_ *Program, s *Step) { s.Out[0] = s.Out[0].T() }},
		{Distance, "plain", func(_ *Program, s *Step) { s.In[1].Down = Point{} }},
		{Solve, "plain", func(_ *Program, s *Step) { s.In[0].Across = Point{} }},
		{Cholesky, "plain", func(_ *Program, s *Step) { s.Out[0] = s.Out[0].T() }},
		{LU, "plain", func(_ *Program, s *Step) { s.Out[0] = s.Out[0].T() }},

		{Map, "overlaps", func(_ *Program, s *Step) { s.In[0] = s.Out[0].T() }},
		{Copy, "overlaps", func(_ *Program, s *Step) { s.In[0] = s.Out[0] }},
		{LU, "overlaps", func(_ *Program, s *Step) { s.Out[1] = s.Out[0].Diagonal() }},
		{Product, "overlaps", func(_ *Program, s *Step) { // in the second turn alone
			s.In[2].Buffer, s.Out[0], s.In[0].Rows = s.Out[0].Buffer, s.Out[0].Block(1, 0, 3, 4), 3
		}},

		{Normal, "writes the shared", func(p *Program, s *Step) { p.Buffers[s.Out[0].Buffer].Shared = true }},
		{Check, "views a member's", func(p *Program, s *Step) { p.Shared = append(p.Shared, *s) }},
		{Normal, "cannot write input", func(_ *Program, s *Step) { s.Out[0].Buffer = 0 }},
		{Scatter, "no shared scalar", func(p *Program, s *Step) { p.Buffers[s.In[0].Buffer].Rows = 2 }},
		{Copy, "output, but shared", func(p *Program, _ *Step) {
			p.Buffers = append(p.Buffers, Buffer{Role: Output, Operand: 1, Shared: true})
		}},
		{Copy, "negative", func(p *Program, _ *Step) { p.Buffers = append(p.Buffers, Buffer{Rows: -1}) }},
		{Copy, "unknown role", func(p *Program, _ *Step) { p.Buffers = append(p.Buffers, Buffer{Role: Constant + 1}) }},
		{Normal, unset, func(_ *Program, s *Step) { s.Out[0].Rows-- }},
	} {
		p, s := eachPrimitive(c.op)
		c.edit(p, s)
		assert.Contains(t, refusal(p.Validate), c.want, "case %d", i)
	}
}

func TestValidationRefusesAnyViewOfAnotherShape(t *testing.T) {
	for op := range Loop {
		_, sound := eachPrimitive(op)
		for i := range len(sound.Out) + len(sound.In) {
			p, s := eachPrimitive(op)
			var views []*View
			s.Views(func(v *View) { views = append(views, v) })
			views[i].Cols++
			views[i].Buffer, p.Buffers = len(p.Buffers), append(p.Buffers, Buffer{Rows: 9, Cols: 9})
			// Draws and solves take any number of columns.
			if op != Normal && (op != Solve || i == 0) {
				assert.Contains(t, refusal(p.Validate), "shapes", "view %d of %v", i, op)
			}
		}
	}
}

func TestAStepMayWriteBesideWhatItReads(t *testing.T) {
	p, s := eachPrimitive(Product)
	s.In[2].Buffer, s.Out[0], s.In[0].Rows = s.Out[0].Buffer, s.Out[0].Block(2, 0, 2, 4), 2
	assert.Empty(t, refusal(p.Validate))
}

func TestFetchingValidatesWhatItReturns(t *testing.T) {
	p, s := eachPrimitive(Loop)
	s.Count = 5
	assert.Contains(t, refusal(func() { p.WithFetches(0) }), "leaves input 0")
}
