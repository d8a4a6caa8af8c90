package unroll

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// An evaluator runs code by the definitions of its operations. It has no shared steps.
type evaluator struct {
	*Code
	inputs  [][]float64
	seed    uint64
	member  int
	buffers map[int][]float64
	values  map[Value]float64
	turns   [program.MaxDepth]int
	status  program.Status
}

// evaluate returns a member's status, and its outputs by position.
func evaluate(c *Code, inputs [][]float64, seed uint64, member int) (program.Status, map[int][]float64) {
	e := evaluator{Code: c, inputs: inputs, seed: seed, member: member, buffers: map[int][]float64{}, values: map[Value]float64{}}
	outputs := map[int][]float64{}
	for id, b := range c.Program.Buffers {
		for i := range b.Size() {
			x := math.NaN()
			if b.Role == program.Input {
				x = inputs[b.Operand][(member*b.Size()+i)%len(inputs[b.Operand])]
			}
			e.buffers[id] = append(e.buffers[id], x)
		}
		if b.Role == program.Output {
			outputs[b.Operand] = e.buffers[id]
		}
	}
	e.run(0, 0)
	return e.status, outputs
}

// run goes from v to the end of its loop, and returns where that is.
func (e *evaluator) run(v Value, depth int) Value {
	for ; int(v) < len(e.Instructions) && e.Instructions[v].Op != End; v++ {
		in := e.Instructions[v]
		if in.Op != Loop {
			e.values[v] = (&builder{element: e.Program.Element}).rounded(e.result(in))
			continue
		}
		start := v
		for e.turns[depth] = 0; e.turns[depth] < in.Count; e.turns[depth]++ {
			v = e.run(start+1, depth+1)
			for within := start; within < v; within++ {
				delete(e.values, within)
			}
		}
		e.turns[depth] = math.MinInt32 // no window may move with it now
	}
	return v
}

func (e *evaluator) entry(p Place) *float64 {
	w := e.Windows[p.Window]
	cols := e.Program.Buffers[w.Buffer].Cols
	offset := int(p.Row)*cols + int(p.Col)
	for depth, move := range w.Moves {
		offset += e.turns[depth] * move.Offset(cols, 1)
	}
	return &e.buffers[w.Buffer][offset]
}

func (e *evaluator) result(in Instruction) float64 {
	var args [3]float64
	for i, arg := range in.Args[:in.Op.Arity()] {
		x, made := e.values[arg]
		if args[i] = x; !made {
			panic(arg.String() + " is used outside its loop, or before it is made")
		}
	}
	a, b, c := args[0], args[1], args[2]
	fraction, exponent := math.Frexp(math.Abs(a))
	switch in.Op {
	case Const:
		return in.Number
	case Load:
		return *e.entry(in.Place)
	case Store:
		*e.entry(in.Place) = a
	case Draw:
		return program.Draw(e.seed, e.member, int(in.Stream), in.Count)
	case Check:
		if !(a <= in.Number) && e.status == program.Solved {
			e.status = in.Status
		}
	case Rsqrt:
		return 1 / math.Sqrt(a)
	case Exp:
		return math.Exp(a)
	case Erfcx:
		return math.Exp(a*a) * math.Erfc(a)
	case Binade:
		return math.Ldexp(truth(a != 0), exponent-1)
	case Exponent:
		return math.Logb(a)
	case Mantissa:
		return min(max(2*fraction, 1), 2)
	case Log:
		return math.Log(a) + b*math.Ln2
	case Select:
		return map[float64]float64{1: b, 0: c}[a]
	}
	x, _ := fold(in.Op, a, b, c)
	return x
}
