package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
)

var blockOperands = []Operand{
	{Name: "a", Axes: "p,p", About: "top left block", Traits: Symmetric, SymmetricUnless: "c"},
	{Name: "b", Axes: "p,q", About: "top right block"},
	{Name: "c", Axes: "q,p", About: "bottom left block, Bᵀ by default", Traits: Optional},
	{Name: "d", Axes: "q,q", About: "bottom right block", Traits: Symmetric, SymmetricUnless: "c"},
}

var blockOperations = []*Operation{
	{
		Name:       "complement",
		Short:      "Form the Schur complement D − CA⁻¹B",
		Long:       "Eliminates one diagonal block of [[A, B], [C, D]]. Only that block must be invertible.",
		Example:    "schur complement a='[[4,2],[2,5]]' b='[[2],[3]]' d='[[6]]'",
		Operands:   blockOperands,
		parameters: []Parameter{choiceOf("of", "the block to eliminate", "a", "d")},
		results: []Result{
			{Name: "s", Axes: "q,q", About: "D − CA⁻¹B", When: "--of a"},
			{Name: "s", Axes: "p,p", About: "A − BD⁻¹C", When: "--of d"},
		},
		bind:          binders{complement[float64], complement[float32]},
		solvesAgainst: "the eliminated block",
	},
	{
		Name:          "block-solve",
		Short:         "Solve [[A, B], [C, D]]x = y",
		Long:          "Solves Mx = y for M = [[A, B], [C, D]]. It is right whenever M is well conditioned, even if A is not.",
		Example:       "schur block-solve a='[[4,2],[2,5]]' b='[[1],[1]]' d='[[0]]' y='[7,8,2]'",
		Operands:      slices.Concat(blockOperands, rightSides("p+q")),
		results:       solutions("p+q", signResult),
		bind:          binders{blockSolve[float64], blockSolve[float32]},
		solvesAgainst: "M",
	},
	{
		Name:          "block-inverse",
		Short:         "Invert [[A, B], [C, D]]",
		Long:          "Inverts M = [[A, B], [C, D]]. It is right whenever M is well conditioned, even if A is not.",
		Example:       "schur block-inverse a='[[0]]' b='[[1]]' c='[[2]]' d='[[3]]'",
		Operands:      blockOperands,
		results:       []Result{{Name: "inverse", Axes: "p+q,p+q", About: "M⁻¹"}, logdetResult, signResult},
		bind:          binders{blockInverse[float64], blockInverse[float32]},
		solvesAgainst: "M",
	},
}

func (c *Call[T]) blocks() engine.Partitioned[T] {
	return engine.Partitioned[T]{A: c.In["a"], B: c.In["b"], C: c.In["c"], D: c.In["d"]}
}

func complement[T engine.Float](c *Call[T]) computation {
	out := c.single("s")
	if c.Holds("--of d") {
		return func(ctx context.Context) error { return c.engine.ComplementOfD(ctx, out, c.blocks()) }
	}
	return func(ctx context.Context) error { return c.engine.Complement(ctx, out, c.blocks()) }
}

func blockSolve[T engine.Float](c *Call[T]) computation {
	out, y := c.solution(), c.rightSide()
	return func(ctx context.Context) error {
		return c.engine.BlockSolve(ctx, out, c.blocks(), c.In[y])
	}
}

func blockInverse[T engine.Float](c *Call[T]) computation {
	out := c.solution()
	c.out["inverse"] = &out.X
	return func(ctx context.Context) error {
		return c.engine.BlockInverse(ctx, out, c.blocks())
	}
}
