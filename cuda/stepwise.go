package cuda

import (
	"context"
	"slices"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/internal/program"
)

// turns holds the counters of the enclosing loops.
type turns [program.MaxDepth]int

// stepByStep is the vendor route: it queues each step for the whole chunk.
func (c *chunk) stepByStep(ctx context.Context, steps []program.Step, at turns, depth int) {
	for i := range steps {
		s := &steps[i]
		if s.Op == program.Loop {
			for at[depth] = 0; at[depth] < s.Count && c.err == nil; at[depth]++ {
				c.stepByStep(ctx, s.Body, at, depth+1)
			}
			at[depth] = 0
			continue
		}
		if c.try(ctx.Err); c.err != nil {
			return
		}
		var operands []codegen.Operand
		for _, v := range slices.Concat(s.Out, s.In) {
			operands = append(operands, c.operand(v, at))
		}
		held := len(c.borrowed)
		c.step(s, operands)
		c.release(held)
	}
}

func (c *chunk) operand(v program.View, at turns) codegen.Operand {
	b := c.program.Buffers[v.Buffer]
	start := v.Origin.Offset(b.Cols, 1)
	for depth, move := range v.Moves {
		start += at[depth] * move.Offset(b.Cols, 1)
	}
	o := codegen.Operand{
		Address: int64(c.buffers[v.Buffer].Add(c.bytes(start))),
		Rows:    v.Rows, Cols: v.Cols, Down: v.Down.Offset(b.Cols, 1), Across: v.Across.Offset(b.Cols, 1),
	}
	if !b.Shared {
		o.Each = b.Size()
	}
	return o
}

// dense is a row-major matrix for each member.
func dense(address driver.Ptr, rows, cols int) codegen.Operand {
	return codegen.Operand{Address: int64(address), Rows: rows, Cols: cols, Down: cols, Across: 1, Each: rows * cols}
}

// scratch is a dense matrix for each member, until the step ends.
func (c *chunk) scratch(rows, cols int) codegen.Operand {
	return dense(c.borrow(c.bytes(c.count*rows*cols)), rows, cols)
}

// step queues one step, whose results come first among the operands.
func (c *chunk) step(s *program.Step, o []codegen.Operand) {
	switch s.Op {
	case program.Product:
		c.product(s.Sign, o[0], o[1], o[2], o[3:]...)
	case program.Cholesky:
		c.cholesky(o[0], o[1])
	case program.Solve:
		c.solve(o[0], o[1], s.Upper, s.Unit)
	case program.LU:
		c.lu(o[0], o[1], o[2])
	case program.Copy:
		args := codegen.Arguments{Part: s.Part}
		if s.Finite {
			args.Kind = 1
		}
		c.entrywise(codegen.Copy, args, o...)
	case program.Map:
		c.entrywise(codegen.Map, codegen.Arguments{Kind: int(s.Func), Part: s.Part}, o...)
	case program.Distance:
		c.entrywise(codegen.Distance, codegen.Arguments{Part: s.Part}, o...)
	case program.Gather:
		c.entrywise(codegen.Gather, codegen.Arguments{}, o...)
	case program.Normal:
		c.entrywise(codegen.Normal, codegen.Arguments{Kind: s.Count}, o...)
	case program.Scatter:
		c.launch(codegen.Scatter, codegen.Arguments{Team: codegen.CeilPowerOfTwo(o[0].Cols)}, o...)
	case program.Reduce:
		c.reduce(s.Reduction, o)
	case program.Smallest:
		c.launch(codegen.Smallest, codegen.Arguments{Team: lanesFor(o[1].Rows)}, o...)
	case program.Check:
		c.launch(codegen.Check, codegen.Arguments{Team: 1, Kind: int(s.Status), Bound: s.Bound}, o...)
	default:
		panic("cuda: unknown step")
	}
}

// launch queues a step kernel with a team for each member.
func (c *chunk) launch(kernel codegen.StepKernel, args codegen.Arguments, operands ...codegen.Operand) {
	args.Batch, args.Operands = c.batch, operands
	threads := min(codegen.Parts(c.count*args.Team, codegen.Warp)*codegen.Warp, codegen.StepThreads)
	c.try(func() error {
		return c.lane.launch(c.backend.stepwise[c.program.Element], kernel.Symbol(), codegen.Parts(c.count*args.Team, threads), threads, args.Words())
	})
}

// entrywise launches a kernel whose team shares out the entries of the first operand, a few to a thread.
func (c *chunk) entrywise(kernel codegen.StepKernel, args codegen.Arguments, operands ...codegen.Operand) {
	const entriesPerThread = 4
	args.Team = codegen.CeilPowerOfTwo(codegen.Parts(operands[0].Rows*operands[0].Cols, entriesPerThread))
	c.launch(kernel, args, operands...)
}

func (c *chunk) copy(part program.Part, to, from codegen.Operand) {
	c.entrywise(codegen.Copy, codegen.Arguments{Part: part}, to, from)
}

// lanesFor is how many threads share a sum or a search over that many terms.
func lanesFor(terms int) int {
	const termsPerLane = 4
	return min(codegen.CeilPowerOfTwo(codegen.Parts(terms, termsPerLane)), codegen.Warp)
}

func (c *chunk) reduce(r program.Reduction, o []codegen.Operand) {
	lanes := lanesFor(o[1].Cols)
	c.launch(codegen.Reduce, codegen.Arguments{Team: codegen.CeilPowerOfTwo(o[1].Rows) * lanes, Lanes: lanes, Kind: int(r)}, o...)
}
