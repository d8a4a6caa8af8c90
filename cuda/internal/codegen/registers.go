package codegen

import (
	"maps"
	"slices"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/unroll"
)

// A thread's code is unrolled code, with the loops around each instruction.
type threadCode struct {
	*unroll.Code
	loops [][]span // by instruction, the outermost first
}

// A span is the instructions from first to last, such as a Loop and its End.
type span struct{ first, last int }

func (s span) meets(t span) bool { return s.first <= t.last && t.first <= s.last }

func newThreadCode(code *unroll.Code) threadCode {
	c := threadCode{Code: withLateLoads(code)}
	c.loops = make([][]span, len(c.Instructions))
	var ends []int
	var open []span
	for at, in := range slices.Backward(c.Instructions) {
		switch in.Op {
		case unroll.End:
			ends = append(ends, at)
		case unroll.Loop:
			open, ends = append(open, span{at, ends[len(ends)-1]}), ends[:len(ends)-1]
		}
	}
	for _, loop := range slices.Backward(open) {
		for at := loop.first; at <= loop.last; at++ {
			c.loops[at] = append(c.loops[at], loop)
		}
	}
	return c
}

func (c threadCode) buffer(p unroll.Place) program.Buffer {
	return c.Program.Buffers[c.Windows[p.Window].Buffer]
}

// withLateLoads loads each operand right before it is needed, within the loop that needs it. A member's
// own input is in shared memory, which is near, so one that goes long unused is dropped and loaded again.
func withLateLoads(code *unroll.Code) *unroll.Code {
	const longUnused = 96 // instructions
	late := &unroll.Code{Program: code.Program, Windows: code.Windows}
	isOperand := func(in unroll.Instruction) bool {
		return in.Op == unroll.Load && !isLocal(code.Program.Buffers[code.Windows[in.Place.Window].Buffer])
	}
	renamed, lastUse := make([]unroll.Value, len(code.Instructions)), map[unroll.Value]int{}
	emit := func(v unroll.Value, in unroll.Instruction) {
		renamed[v], late.Instructions = unroll.Value(len(late.Instructions)), append(late.Instructions, in)
	}
	for at, in := range code.Instructions {
		if isOperand(in) {
			continue
		}
		if in.Op == unroll.Loop || in.Op == unroll.End {
			clear(lastUse)
		}
		for i, arg := range in.Args[:in.Op.Arity()] {
			if load := code.Instructions[arg]; isOperand(load) {
				last, held := lastUse[arg]
				if !held || at-last > longUnused && !code.Program.Buffers[code.Windows[load.Place.Window].Buffer].Shared {
					emit(arg, load)
				}
				lastUse[arg] = at
			}
			in.Args[i] = renamed[arg]
		}
		emit(unroll.Value(at), in)
	}
	return late
}

// isIndexed reports whether a loop moves through a buffer. A temporary can otherwise be kept in registers.
func (c threadCode) isIndexed(buffer int) bool {
	return slices.ContainsFunc(c.Windows, func(w unroll.Window) bool { return w.Buffer == buffer && w.Moving() })
}

// variable returns the entry that an instruction loads or stores, if that is kept in a register.
func (c threadCode) variable(in unroll.Instruction) (unroll.Entry, bool) {
	if in.Op != unroll.Load && in.Op != unroll.Store {
		return unroll.Entry{}, false
	}
	buffer := c.Windows[in.Place.Window].Buffer
	return unroll.Entry{Buffer: buffer, Row: int(in.Place.Row), Col: int(in.Place.Col)}, isLocal(c.buffer(in.Place)) && !c.isIndexed(buffer)
}

// mostLive returns the most numbers that a thread holds at once.
func (c threadCode) mostLive() int {
	return c.liveWithin(span{0, len(c.Instructions) - 1}, map[any]bool{})
}

// liveWithin goes backwards through instructions, and turns the values and variables that are needed
// after them into those that are needed before.
func (c threadCode) liveWithin(s span, live map[any]bool) (most int) {
	for at := s.last; at >= s.first; at-- {
		in := c.Instructions[at]
		if in.Op == unroll.End {
			loop := c.loops[at][len(c.loops[at])-1]
			body, nextTurn := span{loop.first + 1, loop.last - 1}, map[any]bool{}
			c.liveWithin(body, nextTurn)
			maps.Copy(live, nextTurn)
			most, at = max(most, c.liveWithin(body, live)), loop.first
			continue
		}
		delete(live, unroll.Value(at))
		if entry, isVariable := c.variable(in); isVariable && in.Op == unroll.Load {
			live[entry] = true
		} else if isVariable {
			delete(live, entry)
		}
		for _, arg := range in.Args[:in.Op.Arity()] {
			if c.Instructions[arg].Op != unroll.Const {
				live[arg] = true
			}
		}
		most = max(most, len(live))
	}
	return most
}

// length estimates the number of machine instructions.
func (c threadCode) length() (total int) {
	for _, in := range c.Instructions {
		switch in.Op {
		case unroll.Draw:
			total += 256
		case unroll.Exp, unroll.Log, unroll.Erfcx:
			total += 64
		case unroll.Div, unroll.Sqrt, unroll.Rsqrt, unroll.Exponent, unroll.Mantissa:
			total += 16
		case unroll.Max, unroll.Min, unroll.Select, unroll.Check:
			total += 3
		default:
			total++
		}
	}
	return total
}
