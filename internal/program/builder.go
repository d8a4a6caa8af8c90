package program

import (
	"fmt"
	"math"
	"slices"
)

// A Signature lists the operands of a program, in the order in which a job gives them.
type Signature struct {
	Element Element
	Inputs  []Operand
	Outputs []string
	Rigour  Rigour
	Jitter  Jitter
}

// An Operand describes an input.
type Operand struct {
	Name       string
	Rows, Cols int
	Absent     bool
	Shared     bool
	Lower      bool // only the lower triangle is meaningful
}

// A Builder records steps. Shapes that do not fit are a fault in the program, not in
// a user's input, and panic.
type Builder struct {
	Element
	Rigour    Rigour
	Jitter    Jitter
	jittered  bool
	unchecked bool
	signature Signature
	buffers   []Buffer
	steps     []Step // of the innermost open loop
	open      []loop // outermost first
	loops     int    // so far
	streams   int    // Normal steps so far
	constants map[uint64]Value
	final     map[int]bool // the buffers of results that are no variables, and so never change
}

// A loop is one that is being recorded. They are numbered from 1 as they begin.
type loop struct{ number, count int }

// Build records what write does and returns it as a program: dead steps dropped,
// needless copies merged, and steps on shared values hoisted. It panics if the
// program leaves a buffer, uses an undefined entry or breaks any other rule of [Step].
func Build(name string, signature Signature, write func(*Builder)) *Program {
	p := record(name, signature, write)
	steps := p.prune(p.Member)
	p.inferSharing(steps)
	p.Unhoisted = p.coalesce(steps)
	p.Shared, p.Member = p.hoist(p.Unhoisted)
	p.validate().requireOutputs()
	return p
}

func record(name string, signature Signature, write func(*Builder)) *Program {
	b := &Builder{Element: signature.Element, Rigour: signature.Rigour, Jitter: signature.Jitter, signature: signature, constants: map[uint64]Value{}, final: map[int]bool{}}
	for i, in := range signature.Inputs {
		b.buffer(Buffer{Role: Input, Rows: in.Rows, Cols: in.Cols, Shared: in.Shared, Lower: in.Lower, Operand: i})
	}
	write(b)
	return &Program{Name: name, Element: b.Element, Buffers: b.buffers, Member: b.steps, Jittered: b.jittered}
}

func (b *Builder) buffer(buffer Buffer) Value {
	b.buffers = append(b.buffers, buffer)
	return Value{b, whole(len(b.buffers)-1, buffer)}
}

func (b *Builder) emit(s Step) {
	s.Views(func(v *View) {
		b.requireOpen(v.loop)
		v.loop = 0
	})
	if len(s.Out) == 0 || s.Out[0].Rows > 0 && s.Out[0].Cols > 0 {
		b.steps = append(b.steps, s)
	}
}

// requireOpen takes the number of a loop, or 0 for none. Steps know a counter only by its depth,
// and would take that of a closed loop for a later one's.
func (b *Builder) requireOpen(number int) {
	must(number == 0 || slices.ContainsFunc(b.open, func(l loop) bool { return l.number == number }), "a counter has escaped its loop")
}

func must(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf("program: "+format, args...))
	}
}

func (b *Builder) find(name string) int {
	return slices.IndexFunc(b.signature.Inputs, func(in Operand) bool { return in.Name == name && !in.Absent })
}

// Has reports whether the named input was given.
func (b *Builder) Has(name string) bool { return b.find(name) >= 0 }

// Wants reports whether the caller has a place for the named output.
func (b *Builder) Wants(name string) bool { return slices.Contains(b.signature.Outputs, name) }

func (b *Builder) input(name string) Value {
	i := b.find(name)
	must(i >= 0, "no input %q", name)
	return Value{b, whole(i, b.buffers[i])}
}

// Matrix returns the named input, all of which is meaningful.
func (b *Builder) Matrix(name string) Value {
	v := b.input(name)
	must(!b.buffers[v.view.Buffer].Lower, "input %q is a triangle", name)
	return v
}

// Symmetric returns the symmetric matrix whose lower triangle is the named input's.
func (b *Builder) Symmetric(name string) Symmetric { return b.input(name).AsSymmetric() }

// Symmetrics returns the named input: symmetric matrices one below another, of which only the lower triangles are meaningful.
func (b *Builder) Symmetrics(name string) Value { return b.input(name) }

// Triangular returns the lower triangle of the named input.
func (b *Builder) Triangular(name string) Triangular { return b.input(name).LowerTriangle() }

// Const returns a scalar.
func (b *Builder) Const(x float64) Value {
	bits := math.Float64bits(x)
	if _, known := b.constants[bits]; !known {
		b.constants[bits] = b.buffer(Buffer{Role: Constant, Rows: 1, Cols: 1, Shared: true, Value: x})
	}
	return b.constants[bits]
}

// Blank returns a variable, every entry of which must be set before it is read.
func (b *Builder) Blank(rows, cols int) Value { return b.buffer(Buffer{Rows: rows, Cols: cols}) }

// result returns the place for a value that one step makes and none changes.
func (b *Builder) result(rows, cols int) Value {
	v := b.Blank(rows, cols)
	b.final[v.view.Buffer] = true
	return v
}

// Zeros returns a variable that holds zeros.
func (b *Builder) Zeros(rows, cols int) Value { return b.Const(0).Repeated(rows, cols).Clone() }

// Identity returns a variable that holds I.
func (b *Builder) Identity(n int) Value { return b.Const(1).Repeated(n, 1).AsDiagonal() }

// Normal returns independent standard normal draws, which depend only on the job's
// seed and the member's index.
func (b *Builder) Normal(rows, cols int) Value {
	must(len(b.open) == 0, "draws in a loop would repeat")
	v := b.Blank(rows, cols)
	b.emit(Step{Op: Normal, Out: []View{v.view}, Count: b.streams})
	b.streams++
	return v
}

// Result declares the named output, to be written in parts with [Value.Set].
// A member that writes NaN or an infinity there fails with NotFinite.
func (b *Builder) Result(name string, rows, cols int) Value {
	i := slices.Index(b.signature.Outputs, name)
	must(i >= 0, "no output %q", name)
	return b.buffer(Buffer{Role: Output, Rows: rows, Cols: cols, Operand: i})
}

// Output declares the named output and sets all of it.
func (b *Builder) Output(name string, m Matrix) {
	v, _ := m.stored()
	b.Result(name, v.view.Rows, v.view.Cols).Set(m)
}

// OutputUnchecked is Output for a result in which NaN or an infinity is an answer.
func (b *Builder) OutputUnchecked(name string, v Value) {
	b.Result(name, v.view.Rows, v.view.Cols).SetUnchecked(v)
}

// Loop records body once, to be run count times; i moves through 0, …, count − 1.
// Values are carried from turn to turn in variables that are set before the loop.
// Neither i nor a view that moves with it may be used after the loop. A loop that
// would nest deeper than [MaxDepth] is recorded turn by turn.
func (b *Builder) Loop(count int, body func(i Span)) {
	switch {
	case count <= 1 || len(b.open) == MaxDepth:
		for i := range count {
			body(At(i))
		}
	default:
		i, outer, depth := At(0), b.steps, len(b.open)
		b.loops++
		i.moves[depth], i.loop = 1, b.loops
		b.steps, b.open = nil, append(b.open, loop{b.loops, count})
		body(i)
		b.open = b.open[:depth]
		b.steps = append(outer, Step{Op: Loop, Count: count, Body: b.steps})
	}
}

// Panels runs body on consecutive spans that cover 0, …, n − 1, each at most size long,
// so that workspace is sized for one span.
func (b *Builder) Panels(n, size int, body func(panel Span)) {
	b.Loop(n/size, func(i Span) { body(i.Blocks(size)) })
	if rest := n % size; rest > 0 {
		body(Range(n-rest, n))
	}
}
