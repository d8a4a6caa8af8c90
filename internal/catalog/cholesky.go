package catalog

import (
	"context"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/shape"
)

var (
	logdetResult = Result{Name: "logdet", About: "log|det| of the whole matrix"}
	signResult   = Result{Name: "sign", About: "the sign of its determinant"}
)

// rightSides are the two ways to give the right side of a system of order n.
func rightSides(n shape.Axes) []Operand {
	return []Operand{
		{Name: "y", Axes: n, About: "right side"},
		{Name: "rhs", Axes: n + ",k", About: "k right sides, as columns", InsteadOf: "y"},
	}
}

// rightSide names the one of rightSides that is given.
func (p *Problem) rightSide() string {
	if p.Holds("y") {
		return "y"
	}
	return "rhs"
}

// solutions are the results that answer rightSides, followed by others.
func solutions(n shape.Axes, others ...Result) []Result {
	return append([]Result{
		{Name: "x", Axes: n, About: "solution", When: "y"},
		{Name: "x", Axes: n + ",k", About: "solutions", When: "rhs"},
		logdetResult,
	}, others...)
}

var (
	factorOperand   = Operand{Name: "l", Axes: "n,n", About: "Cholesky factor", Traits: Lower}
	solveOperand    = Operand{Name: "a", Axes: "n,n", About: "matrix", Traits: Symmetric, SymmetricUnless: "--general"}
	solveParameters = []Parameter{switchFor("general", "take any invertible matrix, by pivoted LU", nil), jitterParameter}
)

func checkSolve(p *Problem) error {
	if p.Holds("--general") && p.Holds("--jitter auto") {
		return refuse("--jitter is for covariances, and cannot go with --general")
	}
	return nil
}

var choleskyOperations = []*Operation{
	{
		Name:          "cholesky",
		Short:         "Factor a positive definite A as LLᵀ",
		Long:          "Factors a positive definite matrix as A = LLᵀ, in O(n³).",
		Example:       "schur cholesky a='[[4,2],[2,5]]'",
		Operands:      []Operand{{Name: "a", Axes: "n,n", About: "positive definite matrix", Traits: Symmetric}},
		parameters:    []Parameter{jitterParameter},
		results:       []Result{{Name: "l", Axes: "n,n", About: "lower triangular factor"}, logdetResult, jitterResult},
		bind:          binders{cholesky[float64], cholesky[float32]},
		solvesAgainst: "A",
	},
	{
		Name:  "solve",
		Short: "Solve Ax = y",
		Long:  "Solves Ax = y for a positive definite A or, with --general, for any invertible A, in O(n³).",
		Example: `schur solve a='[[4,2],[2,5]]' y='[2,9]'
schur solve --general a='[[0,1],[2,0]]' rhs='[[1,0],[0,1]]' --json`,
		Operands:      append([]Operand{solveOperand}, rightSides("n")...),
		parameters:    solveParameters,
		results:       solutions("n", Result{Name: "sign", About: signResult.About, When: "--general"}, jitterResult),
		bind:          binders{solve[float64], solve[float32]},
		check:         checkSolve,
		solvesAgainst: "A",
	},
	{
		Name:          "cholesky-solve",
		Short:         "Solve LLᵀx = y from a kept factor",
		Long:          "Solves LLᵀx = y with a factor from cholesky, in O(n²) for each right side.",
		Example:       "schur cholesky-solve l='[[2,0],[1,2]]' y='[2,9]'",
		Operands:      append([]Operand{factorOperand}, rightSides("n")...),
		results:       solutions("n"),
		bind:          binders{choleskySolve[float64], choleskySolve[float32]},
		solvesAgainst: "LLᵀ",
	},
	{
		Name:       "cholesky-sample",
		Short:      "Draw from N(0, LLᵀ)",
		Long:       "Draws with a kept factor, in O(n²) each. The random numbers depend only on the seed and the member's index.",
		Example:    "schur cholesky-sample l='[[2,0],[1,2]]' --draws 3 --seed 7",
		Operands:   []Operand{factorOperand},
		parameters: drawParameters,
		results:    []Result{drawsResult("n")},
		bind:       binders{choleskySample[float64], choleskySample[float32]},
	},
	{
		Name:    "cholesky-update",
		Short:   "Add and remove low-rank terms in a Cholesky factor",
		Long:    "Turns the factor of LLᵀ into that of LLᵀ + PPᵀ − MMᵀ, in O(n²(k+j)).",
		Example: "schur cholesky-update l='[[2,0],[1,2]]' plus='[[1],[1]]'",
		Operands: []Operand{
			factorOperand,
			{Name: "plus", Axes: "n,k", About: "P, the columns to add", Traits: Optional},
			{Name: "minus", Axes: "n,j", About: "M, the columns to remove", Traits: Optional},
		},
		results:       []Result{{Name: "l", Axes: "n,n", About: "the new factor"}, logdetResult},
		bind:          binders{choleskyUpdate[float64], choleskyUpdate[float32]},
		solvesAgainst: "the new matrix",
	},
	{
		Name:    "cholesky-append",
		Short:   "Extend a Cholesky factor by new rows and columns",
		Long:    "Turns the factor of LLᵀ into that of [[LLᵀ, B], [Bᵀ, D]], in O(n²q + nq² + q³).",
		Example: "schur cholesky-append l='[[2,0],[1,2]]' b='[[2],[3]]' d='[[6]]'",
		Operands: []Operand{
			factorOperand,
			{Name: "b", Axes: "n,q", About: "the new columns, above D"},
			{Name: "d", Axes: "q,q", About: "the new diagonal block", Traits: Symmetric},
		},
		parameters:    []Parameter{jitterParameter},
		results:       []Result{{Name: "l", Axes: "n+q,n+q", About: "the new factor"}, logdetResult, jitterResult},
		bind:          binders{choleskyAppend[float64], choleskyAppend[float32]},
		solvesAgainst: "the new matrix",
	},
}

// solution returns a destination for the results x, logdet, sign and jitter.
func (c *Call[T]) solution() *engine.Solution[T] {
	s := new(engine.Solution[T])
	c.into(s, &s.Status, results[T]{"x": &s.X, "logdet": &s.LogDet, "sign": &s.Sign, "jitter": &s.Jitter})
	return s
}

// factor returns a destination for the results l, logdet and jitter.
func (c *Call[T]) factor() *engine.Cholesky[T] {
	f := new(engine.Cholesky[T])
	c.into(f, &f.Status, results[T]{"l": &f.L, "logdet": &f.LogDet, "jitter": &f.Jitter})
	return f
}

func cholesky[T engine.Float](c *Call[T]) computation {
	out := c.factor()
	return func(ctx context.Context) error {
		return c.engine.Cholesky(ctx, out, c.In["a"])
	}
}

func solve[T engine.Float](c *Call[T]) computation {
	out, y := c.solution(), c.rightSide()
	if c.Holds("--general") {
		return func(ctx context.Context) error { return c.engine.SolveGeneral(ctx, out, c.In["a"], c.In[y]) }
	}
	return func(ctx context.Context) error {
		return c.engine.Solve(ctx, out, c.In["a"], c.In[y])
	}
}

func choleskySolve[T engine.Float](c *Call[T]) computation {
	out, y := c.solution(), c.rightSide()
	return func(ctx context.Context) error {
		return c.engine.CholeskySolve(ctx, out, engine.Cholesky[T]{L: c.In["l"]}, c.In[y])
	}
}

func choleskySample[T engine.Float](c *Call[T]) computation {
	out := c.single("draws")
	draws, seed := c.draws()
	return func(ctx context.Context) error {
		return c.engine.CholeskySample(ctx, out, engine.Cholesky[T]{L: c.In["l"]}, draws, seed)
	}
}

func choleskyUpdate[T engine.Float](c *Call[T]) computation {
	out := c.factor()
	return func(ctx context.Context) error {
		return c.engine.CholeskyUpdate(ctx, out, engine.Cholesky[T]{L: c.In["l"]}, c.In["plus"], c.In["minus"])
	}
}

func choleskyAppend[T engine.Float](c *Call[T]) computation {
	out := c.factor()
	return func(ctx context.Context) error {
		return c.engine.CholeskyAppend(ctx, out, engine.Cholesky[T]{L: c.In["l"]}, c.In["b"], c.In["d"])
	}
}
