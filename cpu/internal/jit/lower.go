package jit

import (
	"math"

	"github.com/schur/schur/cpu/internal/jit/asm"
	"github.com/schur/schur/internal/unroll"
)

// A lowering turns one member's scalar code into instructions on a vector of members.
type lowering struct {
	*listing
	layout
	source *unroll.Code
	values []value // by the source's value

	loops  []*loop                     // that are open, from the outermost
	loads  map[unroll.Value]*blockLoad // transfer.go
	splits map[unroll.Value]split      // functions.go
	checks checkRun                    // status.go
}

func lower(source *unroll.Code, t asm.Target, strides Strides) (*listing, layout) {
	l := &lowering{
		listing: newListing(t), source: source, values: make([]value, len(source.Instructions)),
		loads: map[unroll.Value]*blockLoad{}, splits: map[unroll.Value]split{},
	}
	l.instructions = make([]instruction, 0, 2*len(source.Instructions))
	l.reserve(1) // for the statuses
	l.placeWindows(strides)
	l.calls, _ = l.body(0)
	return l.listing, l.layout
}

// body lowers the code from first to the end of its loop, and returns where that is.
func (l *lowering) body(first int) (calls []call, end int) {
	source := l.source.Instructions
	for ; ; first++ {
		for end = first; end < len(source) && source[end].Op < unroll.Loop; {
			end++
		}
		if end > first {
			calls = append(calls, call{routine: l.routine(first, end)})
		}
		if end == len(source) || source[end].Op == unroll.End {
			return calls, end
		}
		inner := &loop{count: source[end].Count}
		l.loops = append(l.loops, inner)
		inner.body, first = l.body(end + 1)
		l.loops, calls = l.loops[:len(l.loops)-1], append(calls, call{loop: inner})
	}
}

// routine lowers a stretch without loops, and returns its number.
func (l *lowering) routine(first, end int) int {
	clear(l.splits) // one that was made in a loop is not there after it
	l.planLoads(first, end)
	for v := first; v < end; v++ {
		switch in := &l.source.Instructions[v]; {
		case in.Op == unroll.Load:
			l.values[v] = l.load(unroll.Value(v))
		case in.Op == unroll.Store && l.isOperand(in.Place):
			v += l.storeOutput(l.source.Instructions[v:end]) - 1
		case in.Op == unroll.Store:
			l.access(asm.Store, l.address(in.Place), l.values[in.Args[0]])
		case in.Op == unroll.Check:
			l.check(l.values[in.Args[0]], in.Number, in.Status)
		default:
			l.values[v] = l.compute(in)
		}
	}
	l.recordChecks()
	l.endRoutine()
	l.looping = append(l.looping, len(l.loops) > 0)
	return len(l.looping) - 1
}

// direct gives the instruction for each operation that is exactly one.
var direct = [...]asm.Op{
	unroll.Sqrt: asm.Sqrt, unroll.Add: asm.Add, unroll.Sub: asm.Sub, unroll.Mul: asm.Mul, unroll.Div: asm.Div,
	unroll.Max: asm.Max, unroll.Min: asm.Min, unroll.Less: asm.Less, unroll.LessEqual: asm.LessEqual, unroll.Equal: asm.Equal,
	unroll.MulAdd: asm.MulAdd, unroll.MulSub: asm.MulSub, unroll.Select: asm.Select,
}

func (l *lowering) compute(in *unroll.Instruction) value {
	a, b, c := l.values[in.Args[0]], l.values[in.Args[1]], l.values[in.Args[2]]
	switch in.Op {
	case unroll.Const:
		return l.number(in.Number)
	case unroll.Draw:
		return l.access(asm.Load, l.placeDraw(int(in.Stream), in.Count))
	case unroll.Neg:
		return l.neg(a)
	case unroll.Abs:
		return l.abs(a)
	case unroll.Max, unroll.Min:
		if first := &l.source.Instructions[in.Args[0]]; first.Op != unroll.Const || math.IsNaN(first.Number) {
			return l.keepingNaN(direct[in.Op], a, b)
		}
	case unroll.Rsqrt:
		return l.rsqrt(a)
	case unroll.Root:
		return l.root(a, b)
	case unroll.Exp:
		return l.exp(a)
	case unroll.Erfcx:
		return l.erfcx(a)
	case unroll.Binade:
		return l.binade(a)
	case unroll.Exponent:
		return l.splitOnce(in.Args[0]).exponent
	case unroll.Mantissa:
		return l.splitOnce(in.Args[0]).mantissa
	case unroll.Log:
		return l.logScaled(in.Args[0], b)
	}
	if direct[in.Op].Arity() != in.Op.Arity() {
		panic("jit: unknown operation")
	}
	return l.apply(direct[in.Op], []value{a, b, c}[:in.Op.Arity()]...)
}

func (l *lowering) splitOnce(v unroll.Value) split {
	s, known := l.splits[v]
	switch {
	case known:
		return s
	case l.isNormal(v):
		s = l.splitNormal(l.values[v])
	default:
		s = l.split(l.values[v])
	}
	l.splits[v] = s
	return s
}

func (l *lowering) logScaled(a unroll.Value, power value) value {
	s := l.splitOnce(a)
	log := l.log(s.mantissa, l.apply(asm.Add, s.exponent, power))
	if l.isNormal(a) {
		return log
	}
	return l.apply(asm.Or, log, l.apply(asm.Less, l.values[a], l.number(0))) // true is a NaN
}

// isNormal reports whether v is sure to be a positive normal number, where it matters at all.
func (l *lowering) isNormal(v unroll.Value) bool {
	return l.source.Instructions[v].Op == unroll.Root || l.isProductOfMantissas(v)
}

func (l *lowering) isProductOfMantissas(v unroll.Value) bool {
	in := &l.source.Instructions[v]
	return in.Op == unroll.Mantissa || in.Op == unroll.Mul && l.isProductOfMantissas(in.Args[0]) && l.isProductOfMantissas(in.Args[1])
}
