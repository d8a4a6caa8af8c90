package lanes

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/program"
)

// A contraction is Cᵢⱼ = Σₖ AᵢₖBⱼₖ, as the block kernels take it: B is given transposed.
type contraction struct {
	c, a, b      grid
	d            grid    // a row of weights, or of a triangle's reciprocals, for the kernels that take one
	lower, upper bool    // only that triangle of C is wanted
	scalar       float64 // with keep, C gains this times the sum; without, C is set to the sum
	keep         bool
}

func (p contraction) transposed() contraction {
	p.c, p.a, p.b, p.lower, p.upper = p.c.t(), p.b, p.a, p.upper, p.lower
	return p
}

// block emits a block of the given shape. A single row would leave the kernel little to do
// between its counting, so it takes a few groups at once.
func (c *compiler[T]) block(kernels *abi.Blocks, p *contraction, repeats, i, j, rows, cols, depth, d int) {
	atOnce := c.groupsAtOnce(kernels, p)
	if rows > 1 || atOnce == 1 {
		c.call(kernels[p.b.way][rows-1][cols-1], p, repeats, i, j, depth, d)
		return
	}
	q := *p
	for _, g := range []*grid{&q.c, &q.a, &q.b, &q.d} {
		g.group *= atOnce
	}
	c.call(kernels[abi.AcrossGroups][atOnce-1][cols-1], &q, repeats/atOnce, i, j, depth, d)
}

// groupsAtOnce returns how many groups one of the kernels can take at a time.
func (c *compiler[T]) groupsAtOnce(kernels *abi.Blocks, p *contraction) int {
	if p.b.way != abi.Vector || kernels[abi.AcrossGroups][1][0] == nil {
		return 1
	}
	groups := c.set.Rows[abi.AcrossGroups]
	for c.groups%groups != 0 {
		groups--
	}
	return groups
}

// call emits the kernel for the block of C at (i, j), summing over depth values of k.
// The row D is taken from position d.
func (c *compiler[T]) call(kernel abi.Kernel, p *contraction, repeats, i, j, depth, d int) {
	c.emit(kernel, abi.Args{
		Operands: [4]abi.Operand{p.c.operand(i, j), p.a.operand(i, 0), p.b.operand(j, 0), p.d.operand(0, d)},
		Count:    [3]int{repeats, depth}, Scalar: p.scalar, Keep: p.keep,
	})
}

// row emits the blocks of C that start in row i, from column first up to end. If there is
// only one group, a kernel's repeats are free to walk along the row.
func (c *compiler[T]) row(kernels *abi.Blocks, p *contraction, repeats, i, rows, first, end, width int) {
	previous := 0
	for j, cols := range abi.Pieces(end-first, width) {
		if repeats > 1 || cols != previous {
			c.block(kernels, p, repeats, i, first+j, rows, cols, p.a.cols, 0)
			previous = cols
			continue
		}
		args := &c.calls[len(c.calls)-1].args
		args.Count[0]++
		for operand, stride := range [...]int{cols * p.c.across, 0, cols * p.b.down, 0} {
			args.Operands[operand].Stride[0] = stride
		}
	}
}

// groupsAsRows lets the groups take the place of C's rows, if B is shared and the rows are too few
// to fill the registers. It returns how often each block is then to be repeated.
func (c *compiler[T]) groupsAsRows(p *contraction) (repeats int) {
	rows := p.c.rows
	if p.b.way == abi.Vector || p.lower || p.upper || rows >= min(c.groups, c.set.Rows[abi.Splat]) {
		return c.groups
	}
	for _, g := range []*grid{&p.c, &p.a} {
		g.rows, g.down, g.group = c.groups, g.group, g.down
	}
	return rows
}

// contract covers the wanted part of C with blocks of at most the given width. The
// diagonal kernels, if there are any, skip what lies above the diagonal.
func (c *compiler[T]) contract(kernels *abi.Blocks, diagonal *[4]abi.Kernel, width int, p contraction) {
	if p.c.cols == 1 && c.groupsAtOnce(kernels, &p) > 1 {
		p = p.transposed()
	}
	way, repeats := p.b.way, c.groupsAsRows(&p)
	for i, rows := range abi.Pieces(p.c.rows, c.set.Rows[way]) {
		first, end := 0, p.c.cols
		if p.upper {
			first = i
		} else if p.lower {
			end = i + rows
		}
		if p.lower && diagonal != nil && way == abi.Vector {
			c.call(diagonal[rows-1], &p, repeats, i, i, p.a.cols, 0)
			end = i
		}
		c.row(kernels, &p, repeats, i, rows, first, end, width)
	}
}

// product sums in panels: short ones if that keeps tall operands in the L1 cache
// while several blocks read them, and else the longest that round well.
func (c *compiler[T]) product(s *program.Step, out grid, in []grid) {
	whole := contraction{c: out, a: in[0], b: in[1].t(), lower: s.Part == program.Lower, scalar: 1, keep: s.Sign != 0}
	if s.Sign < 0 {
		whole.scalar = -1
	}
	if whole.a.way == abi.Splat && (whole.b.way == abi.Vector || whole.b.rows < whole.a.rows) {
		whole = whole.transposed()
	}
	depth, longest, edge, weighted := whole.a.cols, 256, c.set.Rows[abi.Vector], len(in) > 2
	// A kernel that applies the weights does so again for every block of rows.
	fused := weighted && whole.b.way == abi.Vector && (whole.a.rows <= 3*edge || whole.b.rows == 1)
	if depth > 4*max(out.rows, out.cols) && (weighted && !fused || min(out.rows, out.cols) > edge) {
		longest = min(longest, max(32, smallTile/2/c.groups/(out.rows+out.cols)))
	}
	top := c.top
	for k, length := range abi.Pieces(depth, longest) {
		p, kernels, diagonal := whole, &c.set.Product, &c.set.LowerProduct
		p.a, p.b, p.keep = p.a.block(0, k, p.a.rows, length), p.b.block(0, k, p.b.rows, length), p.keep || k > 0
		if fused {
			p.d, kernels, diagonal = c.batched(in[2].block(k, 0, length, 1)).t(), &c.set.Weighted, &c.set.LowerWeighted
		} else if weighted {
			c.weigh(&p, in[2].block(k, 0, length, 1))
		}
		p.a = c.batched(p.a)
		c.contract(kernels, diagonal, c.set.Cols[p.b.way], p)
		c.top = top
	}
}

// weigh multiplies the weights into whichever operand makes less work.
func (c *compiler[T]) weigh(p *contraction, weights grid) {
	side := &p.a
	if p.b.way == abi.Vector && p.b.rows < p.a.rows {
		side = &p.b
	}
	weighted := c.scratch(side.cols, side.rows)
	weights.cols, weights.across = side.rows, 0
	c.each(&c.set.Map[program.Mul], program.Full, weighted, side.t(), weights)
	*side = weighted.t()
}

func (c *compiler[T]) distance(part program.Part, out, a, b, scale grid) {
	p := contraction{c: out, a: a, b: b.t(), d: scale.t(), lower: part == program.Lower, scalar: 1}
	if p.a.way == abi.Splat {
		p = p.transposed()
	}
	if p.a = c.batched(p.a); p.b.way == abi.Vector || p.d.way == abi.Vector {
		p.b, p.d = c.batched(p.b), c.batched(p.d)
	}
	c.contract(&c.set.Distance, nil, abi.DistanceCols, p)
}

// cholesky factors row block by row block, from the top: each block is solved against the
// factor above it, and the last is factored. It returns the reciprocals of the diagonal.
func (c *compiler[T]) cholesky(l, loss grid) grid {
	p := contraction{c: l, a: l, b: l, d: c.scratch(1, l.rows)}
	for i, rows := range abi.Pieces(l.rows, c.set.Rows[abi.Vector]) {
		for j, cols := range abi.Pieces(i, c.set.Cols[abi.Vector]) {
			c.block(&c.set.Solve, &p, c.groups, i, j, rows, cols, j, j)
		}
		diagonal := contraction{c: l, a: l, b: loss.repeated(l), d: p.d, keep: i > 0}
		c.call(c.set.Factor[rows-1], &diagonal, c.groups, i, i, i, i)
	}
	return p.d
}

// solve treats X = T⁻¹Y as Xᵀ = YᵀT⁻ᵀ, which is what the kernel does. An upper triangle is
// a lower one read backwards.
func (c *compiler[T]) solve(s *program.Step, x, triangle grid) {
	reciprocals := c.reciprocalsOf(s, triangle).t()
	if s.Upper {
		x, reciprocals, triangle = x.upsideDown(), reciprocals.upsideDown(), triangle.upsideDown().t().upsideDown().t()
	}
	c.substitute(x, triangle, reciprocals.t())
}

// substitute solves with a lower triangle, given the row of its diagonal's reciprocals.
func (c *compiler[T]) substitute(x, triangle, reciprocals grid) {
	p := contraction{c: x.t(), a: x.t(), b: triangle, d: reciprocals}
	way, repeats := triangle.way, c.groupsAsRows(&p)
	if way == abi.Splat {
		p.d.group = 0
	}
	for i, rows := range abi.Pieces(p.c.rows, c.set.Rows[way]) {
		for j, cols := range abi.Pieces(p.c.cols, c.set.Cols[way]) {
			c.block(&c.set.Solve, &p, repeats, i, j, rows, cols, j, j)
		}
	}
}

// reciprocalsOf returns the row of 1/tⱼⱼ.
func (c *compiler[T]) reciprocalsOf(s *program.Step, triangle grid) grid {
	if known, ok := c.reciprocals[s.In[0].Diagonal()]; ok && !s.Unit {
		return known
	}
	row := c.scratch(1, triangle.rows)
	ones := c.filled(1).repeated(row)
	if s.Unit {
		return ones
	}
	c.each(&c.set.Map[program.Div], program.Full, row, ones, triangle.diagonal().t())
	return row
}
