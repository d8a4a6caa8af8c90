package workload

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/testkit/loop"
)

var (
	orders = []Size{{N: 8}, {N: 64}}
	pairs  = []Size{{8, 4}, {64, 32}}

	blocks = []operand{each("a", n, n, covariance), each("b", n, m, small), each("d", m, m, covariance)}
)

// Woodbury solves (diag(z) + UUᵀ)x = y, with U n×m.
var Woodbury = &Operation{
	Name: "woodbury", Sizes: []Size{{64, 4}, {1024, 32}, {100000, 128}}, Loop: loop.Woodbury,
	operands: []operand{each("z_diag", n, 1, variances), each("u", n, m, unitRows), each("y", n, 1, standard)},
	float64:  woodbury[float64], float32: woodbury[float32],
}

var linearAlgebra = []*Operation{
	{
		Name: "cholesky", Sizes: orders,
		operands: []operand{each("a", n, n, covariance)},
		float64:  cholesky[float64], float32: cholesky[float32],
	},
	{
		Name: "solve", Sizes: []Size{{N: 4}, {N: 16}, {N: 64}, {N: 256}, {N: 1024}}, Loop: loop.Solve,
		operands: []operand{each("a", n, n, covariance), each("y", n, 1, standard)},
		float64:  solve[float64], float32: solve[float32],
	},
	{
		Name: "solve-general", Sizes: orders,
		operands: []operand{each("a", n, n, covariance), each("y", n, 1, standard)},
		float64:  solveGeneral[float64], float32: solveGeneral[float32],
	},
	{
		Name: "cholesky-update", Sizes: []Size{{8, 1}, {64, 4}},
		operands: []operand{each("l", n, n, covariance), each("plus", n, m, unitRows)},
		float64:  choleskyUpdate[float64], float32: choleskyUpdate[float32],
	},
	{
		Name: "cholesky-append", Sizes: pairs,
		operands: []operand{each("l", n, n, covariance), each("b", n, m, small), each("d", m, m, covariance)},
		float64:  choleskyAppend[float64], float32: choleskyAppend[float32],
	},
	{
		Name: "complement", Sizes: []Size{{4, 4}, {64, 64}}, Loop: loop.Complement,
		operands: blocks,
		float64:  complement[float64], float32: complement[float32],
	},
	{
		Name: "block-solve", Sizes: pairs,
		operands: append([]operand{each("y", nPlusM, 1, standard)}, blocks...),
		float64:  blockSolve[float64], float32: blockSolve[float32],
	},
	{
		Name: "block-inverse", Sizes: pairs,
		operands: blocks,
		float64:  blockInverse[float64], float32: blockInverse[float32],
	},
	Woodbury,
	{
		Name: "push-through", Sizes: []Size{{64, 4}, {1024, 32}},
		operands: []operand{each("u", n, m, small), each("v", n, m, small)},
		float64:  pushThrough[float64], float32: pushThrough[float32],
	},
}

func (c *call[T]) solution() *engine.Solution[T] {
	out := new(engine.Solution[T])
	c.gives("x", &out.X)
	c.gives("logdet", &out.LogDet)
	c.taken = &out.Path
	return out
}

func (c *call[T]) factor() *engine.Cholesky[T] {
	out := new(engine.Cholesky[T])
	c.gives("l", &out.L)
	c.gives("logdet", &out.LogDet)
	return out
}

func (c *call[T]) matrix(name string) *engine.Result[T] {
	out := new(engine.Result[T])
	c.gives(name, &out.X)
	return out
}

func (c *call[T]) partitioned() engine.Partitioned[T] {
	return engine.Partitioned[T]{A: c.in["a"], B: c.in["b"], D: c.in["d"]}
}

func cholesky[T engine.Float](c *call[T]) func(context.Context) error {
	out, a := c.factor(), c.in["a"]
	return func(ctx context.Context) error { return c.Cholesky(ctx, out, a) }
}

func solve[T engine.Float](c *call[T]) func(context.Context) error {
	out, a, y := c.solution(), c.in["a"], c.in["y"]
	return func(ctx context.Context) error { return c.Solve(ctx, out, a, y) }
}

func solveGeneral[T engine.Float](c *call[T]) func(context.Context) error {
	out, a, y := c.solution(), c.in["a"], c.in["y"]
	return func(ctx context.Context) error { return c.SolveGeneral(ctx, out, a, y) }
}

func choleskyUpdate[T engine.Float](c *call[T]) func(context.Context) error {
	out, a, plus := c.factor(), engine.Cholesky[T]{L: c.in["l"]}, c.in["plus"]
	return func(ctx context.Context) error { return c.CholeskyUpdate(ctx, out, a, plus, engine.Batch[T]{}) }
}

func choleskyAppend[T engine.Float](c *call[T]) func(context.Context) error {
	out, a, b, d := c.factor(), engine.Cholesky[T]{L: c.in["l"]}, c.in["b"], c.in["d"]
	return func(ctx context.Context) error { return c.CholeskyAppend(ctx, out, a, b, d) }
}

func complement[T engine.Float](c *call[T]) func(context.Context) error {
	out, whole := c.matrix("s"), c.partitioned()
	return func(ctx context.Context) error { return c.Complement(ctx, out, whole) }
}

func blockSolve[T engine.Float](c *call[T]) func(context.Context) error {
	out, whole, y := c.solution(), c.partitioned(), c.in["y"]
	return func(ctx context.Context) error { return c.BlockSolve(ctx, out, whole, y) }
}

func blockInverse[T engine.Float](c *call[T]) func(context.Context) error {
	out, whole := c.solution(), c.partitioned()
	return func(ctx context.Context) error { return c.BlockInverse(ctx, out, whole) }
}

func woodbury[T engine.Float](c *call[T]) func(context.Context) error {
	out, sum, y := c.solution(), engine.LowRankSum[T]{ZDiag: c.in["z_diag"], U: c.in["u"]}, c.in["y"]
	return func(ctx context.Context) error { return c.Woodbury(ctx, out, sum, y, c.path) }
}

func pushThrough[T engine.Float](c *call[T]) func(context.Context) error {
	out, u, v := c.matrix("x"), c.in["u"], c.in["v"]
	return func(ctx context.Context) error { return c.PushThrough(ctx, out, u, v) }
}
