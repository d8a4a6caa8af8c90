package unroll

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// A builder collects instructions, and simplifies them as they come: it folds constants, shares
// equal expressions, and puts each outside every loop that does not change it. None of that
// alters a result.
type builder struct {
	element      program.Element
	instructions []Instruction
	depths       []uint8   // by value: the number of loops around it
	scopes       [][]Value // the order of the code so far, outside all loops and in each open one
	constants    map[uint64]Value
	expressions  map[expression]Value
}

type expression struct {
	op   uint32 // an Op, without the padding that would slow the map
	args [3]Value
}

func newBuilder(element program.Element, room int) builder {
	return builder{
		element: element, instructions: make([]Instruction, 0, room), scopes: [][]Value{nil},
		constants: map[uint64]Value{}, expressions: make(map[expression]Value, room),
	}
}

func (b *builder) depth() int { return len(b.scopes) - 1 }

// emit adds an instruction to the open loop at the given depth, ahead of any deeper one.
func (b *builder) emit(in Instruction, depth int) Value {
	v := Value(len(b.instructions))
	b.instructions, b.depths = append(b.instructions, in), append(b.depths, uint8(depth))
	b.scopes[depth] = append(b.scopes[depth], v)
	return v
}

func (b *builder) repeat(count int, body func()) {
	outer := b.depth()
	b.scopes = append(b.scopes, nil)
	b.emit(Instruction{Op: Loop, Count: count}, outer+1)
	body()
	b.emit(Instruction{Op: End}, outer+1)
	b.scopes[outer] = append(b.scopes[outer], b.scopes[outer+1]...)
	b.scopes = b.scopes[:outer+1]
}

func (b *builder) rounded(x float64) float64 {
	if b.element == program.Float32 {
		return float64(float32(x))
	}
	return x
}

func (b *builder) constant(x float64) Value {
	x = b.rounded(x)
	v, known := b.constants[math.Float64bits(x)]
	if !known {
		v = b.emit(Instruction{Op: Const, Number: x}, 0)
		b.constants[math.Float64bits(x)] = v
	}
	return v
}

// minusZero is what an empty sum holds: unlike +0, adding it changes nothing, not even a −0.
var minusZero = math.Copysign(0, -1)

// is reports whether v is the constant x. It tells the two zeros apart.
func (b *builder) is(v Value, x float64) bool {
	in := &b.instructions[v]
	return in.Op == Const && math.Float64bits(in.Number) == math.Float64bits(x)
}

func (b *builder) isZero(v Value) bool { return b.is(v, 0) || b.is(v, minusZero) }

func (b *builder) isConstant(v Value) bool { return b.instructions[v].Op == Const }

// apply returns op of the arguments.
func (b *builder) apply(op Op, args ...Value) Value {
	e, depth, constant := expression{op: uint32(op)}, uint8(0), true
	for i, arg := range args {
		e.args[i], depth, constant = arg, max(depth, b.depths[arg]), constant && b.isConstant(arg)
	}
	if constant {
		if x, folds := fold(op, b.instructions[e.args[0]].Number, b.instructions[e.args[1]].Number, b.instructions[e.args[2]].Number); folds {
			return b.constant(x)
		}
	}
	if commutes(op) && b.precedes(e.args[1], e.args[0]) {
		e.args[0], e.args[1] = e.args[1], e.args[0]
	}
	if v, simpler := b.identity(op, e.args[0], e.args[1], e.args[2]); simpler {
		return v
	}
	v, known := b.expressions[e]
	if !known {
		v = b.emit(Instruction{Op: op, Args: e.args}, int(depth))
		b.expressions[e] = v
	}
	return v
}

func commutes(op Op) bool {
	return op == Add || op == Mul || op == Max || op == Min || op == Equal || op == MulAdd || op == MulSub
}

// precedes orders the arguments that commute: constants first, and otherwise by age.
func (b *builder) precedes(v, w Value) bool {
	if b.isConstant(v) != b.isConstant(w) {
		return b.isConstant(v)
	}
	return v < w
}

// identity returns a simpler way to the same number, if there is one.
func (b *builder) identity(op Op, x, y, z Value) (Value, bool) {
	first := b.instructions[x]
	switch {
	case op == Add && b.is(x, minusZero), op == Mul && b.is(x, 1), (op == Max || op == Min) && x == y:
		return y, true
	case op == Sub && b.is(y, 0), op == Div && b.is(y, 1), op == Abs && (first.Op == Abs || first.Op == Root):
		return x, true
	case op == Neg && first.Op == Neg:
		return first.Args[0], true
	case op == Mul && b.is(x, -1):
		return b.apply(Neg, y), true
	case op == MulAdd && b.is(z, minusZero):
		return b.apply(Mul, x, y), true
	case op == MulAdd && b.is(x, 1), op == MulSub && b.is(x, -1):
		return b.apply(Add, z, y), true
	case op == MulAdd && b.is(x, -1), op == MulSub && b.is(x, 1):
		return b.apply(Sub, z, y), true
	case op == Select && (y == z || b.is(x, 1)):
		return y, true
	case op == Select && b.is(x, 0):
		return z, true
	}
	return 0, false
}

// fold returns op of constants, for the operations whose result does not depend on the machine.
func fold(op Op, a, b, c float64) (float64, bool) {
	switch op {
	case Neg:
		return -a, true
	case Abs:
		return math.Abs(a), true
	case Sqrt, Root:
		return math.Sqrt(a), true
	case Add:
		return a + b, true
	case Sub:
		return a - b, true
	case Mul:
		return a * b, true
	case Div:
		return a / b, true
	case Max:
		return max(a, b), true
	case Min:
		return min(a, b), true
	case Less:
		return truth(a < b), true
	case LessEqual:
		return truth(a <= b), true
	case Equal:
		return truth(a == b), true
	case MulAdd:
		return math.FMA(a, b, c), true
	case MulSub:
		return math.FMA(-a, b, c), true
	}
	return 0, false
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
