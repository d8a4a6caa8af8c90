package cuda

import (
	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/internal/program"
)

// runLength is the most terms of a float32 sum in one call, since cuBLAS may put them all into one accumulator.
const runLength = 512

// product queues out = a·diag(w)·b, or adds sign times that. A triangular result is computed in full.
func (c *chunk) product(sign int, out, a, b codegen.Operand, w ...codegen.Operand) {
	if len(w) > 0 {
		if a.Rows < b.Cols {
			a = c.scaled(a.T(), w[0]).T()
		} else {
			b = c.scaled(b, w[0])
		}
	}
	count := c.count
	outs, outsLie := c.sideBySide(out)
	if bs, bsLie := c.sideBySide(b); a.Each == 0 && outsLie && bsLie {
		out, b, count = outs, bs, 1
	}
	if !isColumnMajor(out) {
		out, a, b = out.T(), b.T(), a.T()
	}
	alpha, beta := 1.0, 0.0
	if sign != 0 {
		alpha, beta = float64(sign), 1
	}
	done := 0
	if count == c.count {
		done = c.spreadSum(alpha, a, b, beta, out)
	}
	terms, run := a.Cols, a.Cols
	if c.program.Element == program.Float32 {
		run = runLength
	}
	for k := done; k < terms; k += run {
		if k > 0 {
			beta = 1
		}
		n := min(run, terms-k)
		c.gemm(alpha, c.rows(a.T(), k, n).T(), c.rows(b, k, n), beta, out, count)
	}
}

// spreadSum serves a long sum with a small result and few members, which would leave most of the card idle.
// The runs of one member's sum make a batch, whose results are then added. It returns how many terms it took.
func (c *chunk) spreadSum(alpha float64, a, b codegen.Operand, beta float64, out codegen.Operand) int {
	const leastRuns, mostEntries = 4, 1 << 14
	runs, entries := min(a.Cols/runLength, linalg.MaxBatch), out.Rows*out.Cols
	if runs < max(leastRuns, c.count) || entries > mostEntries {
		return 0
	}
	results := func(o codegen.Operand) codegen.Operand { return dense(driver.Ptr(o.Address), out.Cols, out.Rows).T() }
	partials, total := c.scratch(runs, entries), c.scratch(entries, 1)
	for i := range c.count {
		inRuns := func(o codegen.Operand) codegen.Operand {
			o = c.rows(c.ofMember(o, i), 0, runLength)
			o.Each = runLength * o.Down
			return o
		}
		c.gemm(alpha, inRuns(a.T()).T(), inRuns(b), 0, results(c.ofMember(partials, i)), runs)
	}
	c.reduce(program.Sum, []codegen.Operand{total, partials.T()})
	if beta == 0 {
		c.copy(program.Full, out, results(total))
	} else {
		c.entrywise(codegen.Map, codegen.Arguments{Kind: int(program.Add)}, out, out, results(total))
	}
	return runs * runLength
}

// rows views n rows from the first.
func (c *chunk) rows(o codegen.Operand, first, n int) codegen.Operand {
	o.Address, o.Rows = o.Address+int64(c.bytes(first*o.Down)), n
	return o
}

// scaled returns diag(w)·o.
func (c *chunk) scaled(o, w codegen.Operand) codegen.Operand {
	scaled := c.scratch(o.Rows, o.Cols)
	w.Cols, w.Across = o.Cols, 0
	c.entrywise(codegen.Map, codegen.Arguments{Kind: int(program.Mul)}, scaled, o, w)
	return scaled
}

// gemm takes a column-major result. A stride of 0 is not allowed, so a shared operand needs pointers.
func (c *chunk) gemm(alpha float64, a, b codegen.Operand, beta float64, out codegen.Operand, count int) {
	m, n, k := out.Rows, out.Cols, a.Cols
	if count == 1 || a.Each != 0 && b.Each != 0 {
		c.call(func(r linalg.Routines) error {
			return r.GemmStrided(m, n, k, alpha, stored(a), stored(b), beta, stored(out), count)
		})
		return
	}
	defer c.release(len(c.borrowed))
	as, bs := c.pointers(c.aligned(a)), c.pointers(c.aligned(b))
	c.updateAligned(out, func(outs linalg.Matrices) {
		c.call(func(r linalg.Routines) error { return r.GemmBatched(m, n, k, alpha, as, bs, beta, outs, count) })
	})
}
