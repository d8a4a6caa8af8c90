package unroll

import (
	"slices"

	"github.com/schur/schur/internal/program"
)

func (u *unroller) step(s *program.Step) {
	out, in := u.matrices(s.Out), u.matrices(s.In)
	switch s.Op {
	case program.Copy:
		u.copy(s, &out[0], &in[0])
	case program.Map:
		out[0].fill(s.Part, func(i, j int) Value {
			var args [3]Value
			for k := range in {
				args[k] = in[k].at(i, j)
			}
			return u.function(s.Func, args[0], args[1], args[2])
		})
	case program.Reduce:
		u.reduce(s.Reduction, &out[0], in)
	case program.Product:
		u.product(s, &out[0], in)
	case program.Distance:
		u.distance(s.Part, &out[0], &in[0], &in[1], &in[2])
	case program.Cholesky:
		out[1].set(0, 0, u.cholesky(&out[0]))
	case program.Solve:
		u.solve(s.Upper, s.Unit, &out[0], &in[0])
	case program.LU:
		out[2].set(0, 0, u.lu(&out[0], &out[1]))
	case program.Gather:
		u.gather(&out[0], &in[0], &in[1])
	case program.Scatter:
		u.scatter(&out[0], &in[0], &in[1])
	case program.Smallest:
		u.smallest(&out[0], &in[0])
	case program.Normal:
		out[0].fill(program.Full, func(i, j int) Value {
			return u.emit(Instruction{Op: Draw, Stream: int32(s.Count), Count: i*out[0].Cols + j}, 0)
		})
	case program.Check:
		u.settleAssumptions()
		u.check(in[0].at(0, 0), u.rounded(s.Bound), s.Status)
	default:
		panic("unroll: unknown step")
	}
}

func (m *matrix) fill(part program.Part, entry func(i, j int) Value) {
	for i := range m.Rows {
		for j := range width(part, i, m.Cols) {
			m.set(i, j, entry(i, j))
		}
	}
}

func (u *unroller) copy(s *program.Step, to, from *matrix) {
	entry := func(i, j int) Value {
		switch {
		case j > i && s.Part == program.Mirror:
			return from.at(j, i)
		case j > i && s.Part == program.ZeroAbove:
			return u.constant(0)
		}
		return from.at(i, j)
	}
	if isPrivate(u.program.Buffers[to.Buffer]) && !s.Finite {
		to.fill(s.Part, entry)
		return
	}
	// The stores of an output come together, so that a backend can merge them.
	g := make(grid, to.Rows)
	for i := range g {
		for j := range width(s.Part, i, to.Cols) {
			g[i] = append(g[i], entry(i, j))
		}
	}
	if s.Finite {
		u.settleAssumptions()
		u.checkFinite(slices.Concat(g...), program.NotFinite)
	}
	to.write(g)
}

// direct gives the Op for each function that is exactly one.
var direct = [...]Op{
	program.Neg: Neg, program.Abs: Abs, program.Sqrt: Sqrt, program.Erfcx: Erfcx, program.Binade: Binade,
	program.Add: Add, program.Sub: Sub, program.Mul: Mul, program.Div: Div, program.Max: Max, program.Min: Min,
	program.MulAdd: MulAdd,
}

func (u *unroller) function(f program.Func, a, b, c Value) Value {
	switch f {
	case program.Exp:
		return u.apply(Exp, u.apply(Sub, a, b))
	case program.Log:
		return u.apply(Log, a, u.constant(0))
	case program.Less:
		return u.apply(Select, u.apply(Less, a, b), u.constant(1), u.constant(0))
	case program.Equal:
		return u.apply(Select, u.apply(Equal, a, b), u.constant(1), u.constant(0))
	case program.Select:
		if in := u.instructions[a]; in.Op == Select && u.is(in.Args[1], 1) && u.is(in.Args[2], 0) {
			return u.apply(Select, in.Args[0], b, c) // a is a comparison's truth, as a number
		}
		return u.apply(Select, u.apply(Equal, a, u.constant(0)), c, b)
	}
	return u.apply(direct[f], []Value{a, b, c}[:direct[f].Arity()]...)
}
