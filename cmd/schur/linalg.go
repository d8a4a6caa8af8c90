package main

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
)

var (
	logdetResult = result{name: "logdet", about: "log|det| of the whole matrix"}
	signResult   = result{name: "sign", about: "the sign of its determinant"}

	blockOperands = []operand{
		{name: "a", axes: "p,p", about: "top left block", traits: symmetric, symmetricUnless: "c"},
		{name: "b", axes: "p,q", about: "top right block"},
		{name: "c", axes: "q,p", about: "bottom left block, Bᵀ by default", traits: optional},
		{name: "d", axes: "q,q", about: "bottom right block", traits: symmetric, symmetricUnless: "c"},
	}
)

func (c *call[T]) blocks() engine.Partitioned[T] {
	return engine.Partitioned[T]{A: c.in["a"], B: c.in["b"], C: c.in["c"], D: c.in["d"]}
}

// rightSides are the two ways to give the right side of a system of order n.
func rightSides(n axes) []operand {
	return []operand{
		{name: "y", axes: n, about: "right side"},
		{name: "rhs", axes: n + ",k", about: "k right sides, as columns", insteadOf: "y"},
	}
}

// rightSide names the one of rightSides that is given.
func (p *problem) rightSide() string {
	if p.holds("y") {
		return "y"
	}
	return "rhs"
}

// solutions are the results that answer rightSides, followed by others.
func solutions(n axes, others ...result) []result {
	return append([]result{
		{name: "x", axes: n, about: "solution", when: "y"},
		{name: "x", axes: n + ",k", about: "solutions", when: "rhs"},
		logdetResult,
	}, others...)
}

var choleskyOp = &operation{
	name:     "cholesky",
	short:    "Factor a positive definite A as LLᵀ",
	long:     "Factors a positive definite matrix as A = LLᵀ, in O(n³).",
	example:  "schur cholesky a='[[4,2],[2,5]]'",
	operands: []operand{{name: "a", axes: "n,n", about: "positive definite matrix", traits: symmetric}},
	flags:    []flag{jitterFlag},
	results:  []result{{name: "l", axes: "n,n", about: "lower triangular factor"}, logdetResult, jitterResult},
	float64:  cholesky[float64],
	float32:  cholesky[float32],

	solvesAgainst: "A",
}

func cholesky[T engine.Float](c *call[T]) computation {
	out := c.factor()
	return func(ctx context.Context) error {
		return c.engine.Cholesky(ctx, out, c.in["a"], c.options...)
	}
}

var solveOp = &operation{
	name:  "solve",
	short: "Solve Ax = y",
	long:  "Solves Ax = y for a positive definite A or, with --general, for any invertible A, in O(n³).",
	example: `schur solve a='[[4,2],[2,5]]' y='[2,9]'
schur solve --general a='[[0,1],[2,0]]' rhs='[[1,0],[0,1]]' --json`,
	operands: append([]operand{
		{name: "a", axes: "n,n", about: "matrix", traits: symmetric, symmetricUnless: "--general"},
	}, rightSides("n")...),
	flags:   []flag{switchFlag("general", "take any invertible matrix, by pivoted LU"), jitterFlag},
	results: solutions("n", result{name: "sign", about: signResult.about, when: "--general"}, jitterResult),
	float64: solve[float64],
	float32: solve[float32],
	remark:  compareEvidence,
	measure: func(p *problem) error {
		if p.holds("--general") && p.holds("--jitter auto") {
			return refuse("--jitter is for covariances, and cannot go with --general")
		}
		return nil
	},

	solvesAgainst: "A",
}

func solve[T engine.Float](c *call[T]) computation {
	out, y := c.solution(), c.rightSide()
	if c.holds("--general") {
		return func(ctx context.Context) error { return c.engine.SolveGeneral(ctx, out, c.in["a"], c.in[y]) }
	}
	return func(ctx context.Context) error {
		return c.engine.Solve(ctx, out, c.in["a"], c.in[y], c.options...)
	}
}

var choleskyUpdateOp = &operation{
	name:    "cholesky-update",
	short:   "Add and remove low-rank terms in a Cholesky factor",
	long:    "Turns the factor of LLᵀ into that of LLᵀ + PPᵀ − MMᵀ, in O(n²(k+j)).",
	example: "schur cholesky-update l='[[2,0],[1,2]]' plus='[[1],[1]]'",
	operands: []operand{
		{name: "l", axes: "n,n", about: "Cholesky factor", traits: lower},
		{name: "plus", axes: "n,k", about: "P, the columns to add", traits: optional},
		{name: "minus", axes: "n,j", about: "M, the columns to remove", traits: optional},
	},
	results: []result{{name: "l", axes: "n,n", about: "the new factor"}, logdetResult},
	float64: choleskyUpdate[float64],
	float32: choleskyUpdate[float32],

	solvesAgainst: "the new matrix",
}

func choleskyUpdate[T engine.Float](c *call[T]) computation {
	out := c.factor()
	return func(ctx context.Context) error {
		return c.engine.CholeskyUpdate(ctx, out, engine.Cholesky[T]{L: c.in["l"]}, c.in["plus"], c.in["minus"])
	}
}

var choleskyAppendOp = &operation{
	name:    "cholesky-append",
	short:   "Extend a Cholesky factor by new rows and columns",
	long:    "Turns the factor of LLᵀ into that of [[LLᵀ, B], [Bᵀ, D]], in O(n²q + nq² + q³).",
	example: "schur cholesky-append l='[[2,0],[1,2]]' b='[[2],[3]]' d='[[6]]'",
	operands: []operand{
		{name: "l", axes: "n,n", about: "Cholesky factor", traits: lower},
		{name: "b", axes: "n,q", about: "the new columns, above D"},
		{name: "d", axes: "q,q", about: "the new diagonal block", traits: symmetric},
	},
	flags:   []flag{jitterFlag},
	results: []result{{name: "l", axes: "n+q,n+q", about: "the new factor"}, logdetResult, jitterResult},
	float64: choleskyAppend[float64],
	float32: choleskyAppend[float32],

	solvesAgainst: "the new matrix",
}

func choleskyAppend[T engine.Float](c *call[T]) computation {
	out := c.factor()
	return func(ctx context.Context) error {
		return c.engine.CholeskyAppend(ctx, out, engine.Cholesky[T]{L: c.in["l"]}, c.in["b"], c.in["d"], c.options...)
	}
}

var complementOp = &operation{
	name:     "complement",
	short:    "Form the Schur complement D − CA⁻¹B",
	long:     "Eliminates one diagonal block of [[A, B], [C, D]]. Only that block must be invertible.",
	example:  "schur complement a='[[4,2],[2,5]]' b='[[2],[3]]' d='[[6]]'",
	operands: blockOperands,
	flags:    []flag{choiceFlag("of", "the block to eliminate", "a", "d")},
	results: []result{
		{name: "s", axes: "q,q", about: "D − CA⁻¹B", when: "--of a"},
		{name: "s", axes: "p,p", about: "A − BD⁻¹C", when: "--of d"},
	},
	float64: complement[float64],
	float32: complement[float32],

	solvesAgainst: "the eliminated block",
}

func complement[T engine.Float](c *call[T]) computation {
	out, eliminate := c.single("s"), c.engine.Complement
	if c.holds("--of d") {
		eliminate = c.engine.ComplementOfD
	}
	return func(ctx context.Context) error { return eliminate(ctx, out, c.blocks()) }
}

var blockSolveOp = &operation{
	name:     "block-solve",
	short:    "Solve [[A, B], [C, D]]x = y",
	long:     "Solves Mx = y for M = [[A, B], [C, D]]. It is right whenever M is well conditioned, even if A is not.",
	example:  "schur block-solve a='[[4,2],[2,5]]' b='[[1],[1]]' d='[[0]]' y='[7,8,2]'",
	operands: slices.Concat(blockOperands, rightSides("p+q")),
	results:  solutions("p+q", signResult),
	float64:  blockSolve[float64],
	float32:  blockSolve[float32],

	solvesAgainst: "M",
}

func blockSolve[T engine.Float](c *call[T]) computation {
	out, y := c.solution(), c.rightSide()
	return func(ctx context.Context) error {
		return c.engine.BlockSolve(ctx, out, c.blocks(), c.in[y])
	}
}

var blockInverseOp = &operation{
	name:     "block-inverse",
	short:    "Invert [[A, B], [C, D]]",
	long:     "Inverts M = [[A, B], [C, D]]. It is right whenever M is well conditioned, even if A is not.",
	example:  "schur block-inverse a='[[0]]' b='[[1]]' c='[[2]]' d='[[3]]'",
	operands: blockOperands,
	results:  []result{{name: "inverse", axes: "p+q,p+q", about: "M⁻¹"}, logdetResult, signResult},
	float64:  blockInverse[float64],
	float32:  blockInverse[float32],

	solvesAgainst: "M",
}

func blockInverse[T engine.Float](c *call[T]) computation {
	out := c.solution()
	c.out["inverse"] = &out.X
	return func(ctx context.Context) error {
		return c.engine.BlockInverse(ctx, out, c.blocks())
	}
}

var woodburyOp = &operation{
	name:  "woodbury",
	short: "Solve (Z + UWVᵀ)x = y",
	long: `Solves (Z + UWVᵀ)x = y: for a diagonal Z in O(nm²), where the dense path takes O(n³).
It is right whenever the sum is well conditioned; Z and W need not be symmetric, definite or invertible.`,
	example: `schur woodbury z_diag=0.5 u='[[1],[1],[1]]' y='[1,2,4]'
schur woodbury examples/co2-models.npz`,
	operands: append([]operand{
		{name: "z_diag", axes: "n", about: "the diagonal of Z", traits: repeated},
		{name: "z", axes: "n,n", about: "a full Z", insteadOf: "z_diag"},
		{name: "u", axes: "n,m", about: "left factor"},
		{name: "w", axes: "m,m", about: "middle factor, I by default", traits: optional},
		{name: "v", axes: "n,m", about: "right factor, U by default", traits: optional},
	}, rightSides("n")...),
	flags:   []flag{pathFlag},
	results: solutions("n", signResult),
	float64: woodbury[float64],
	float32: woodbury[float32],
	remark:  compareEvidence,

	solvesAgainst: "Z + UWVᵀ",
}

func woodbury[T engine.Float](c *call[T]) computation {
	out, y := c.solution(), c.rightSide()
	c.path = &out.Path
	return func(ctx context.Context) error {
		m := engine.LowRankSum[T]{ZDiag: c.in["z_diag"], Z: c.in["z"], U: c.in["u"], W: c.in["w"], V: c.in["v"]}
		return c.engine.Woodbury(ctx, out, m, c.in[y], c.options...)
	}
}

var pushThroughOp = &operation{
	name:    "push-through",
	short:   "Form (I + UVᵀ)⁻¹U",
	long:    "Forms (I + UVᵀ)⁻¹U = U(I + VᵀU)⁻¹, by solving whichever system is smaller.",
	example: "schur push-through u='[[1],[2]]' v='[[1],[1]]'",
	operands: []operand{
		{name: "u", axes: "n,m", about: "left factor"},
		{name: "v", axes: "n,m", about: "right factor"},
	},
	results: []result{{name: "x", axes: "n,m", about: "(I + UVᵀ)⁻¹U"}},
	float64: pushThrough[float64],
	float32: pushThrough[float32],

	solvesAgainst: "I + UVᵀ",
}

func pushThrough[T engine.Float](c *call[T]) computation {
	out := c.single("x")
	return func(ctx context.Context) error {
		return c.engine.PushThrough(ctx, out, c.in["u"], c.in["v"])
	}
}
