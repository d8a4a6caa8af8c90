package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
)

var woodburyFactorOperand = Operand{Name: "factor", Axes: "n", About: "what woodbury-factor gave", Traits: Kept}

// sumOperands are the matrix Z + UWVᵀ.
var sumOperands = []Operand{
	{Name: "z_diag", Axes: "n", About: "the diagonal of Z", Traits: Repeated},
	{Name: "z", Axes: "n,n", About: "a full Z", InsteadOf: "z_diag"},
	{Name: "u", Axes: "n,m", About: "left factor"},
	{Name: "w", Axes: "m,m", About: "middle factor, I by default", Traits: Optional},
	{Name: "v", Axes: "n,m", About: "right factor, U by default", Traits: Optional},
}

var woodburyOperations = []*Operation{
	{
		Name:  "woodbury",
		Short: "Solve (Z + UWVᵀ)x = y",
		Long: `Solves (Z + UWVᵀ)x = y: for a diagonal Z in O(nm²), where the dense path takes O(n³).
It is right whenever the sum is well conditioned; Z and W need not be symmetric, definite or invertible.`,
		Example: `schur woodbury z_diag=0.5 u='[[1],[1],[1]]' y='[1,2,4]'
schur woodbury examples/co2-models.npz`,
		Operands:      slices.Concat(sumOperands, rightSides("n")),
		parameters:    []Parameter{pathParameter},
		results:       solutions("n", signResult),
		bind:          binders{woodbury[float64], woodbury[float32]},
		solvesAgainst: "Z + UWVᵀ",
	},
	{
		Name:  "woodbury-factor",
		Short: "Factor diag(z) + UWUᵀ",
		Long:  "Factors diag(z) + UWUᵀ in O(nm²). The factor refers to the operands, which must not change while it is in use.",
		Operands: []Operand{
			{Name: "z_diag", Axes: "n", About: "the diagonal of Z", Traits: Repeated},
			{Name: "u", Axes: "n,m", About: "left and right factor"},
			{Name: "w", Axes: "m,m", About: "middle factor, I by default", Traits: Optional},
		},
		results:       []Result{{Name: "factor", Axes: "n", About: "the factorization", Kept: true}, logdetResult, signResult},
		bind:          binders{woodburyFactor[float64], woodburyFactor[float32]},
		solvesAgainst: "Z + UWUᵀ",
	},
	{
		Name:          "woodbury-solve",
		Short:         "Solve with a Woodbury factor",
		Long:          "Solves (diag(z) + UWUᵀ)x = y, in O(nm) for each right side.",
		Operands:      append([]Operand{woodburyFactorOperand}, rightSides("n")...),
		results:       solutions("n", signResult),
		bind:          binders{woodburySolve[float64], woodburySolve[float32]},
		solvesAgainst: "Z + UWUᵀ",
	},
	{
		Name:       "woodbury-sample",
		Short:      "Draw with a Woodbury factor",
		Long:       "Draws from N(0, diag(z) + UWUᵀ), in O(nm) each.",
		Operands:   []Operand{woodburyFactorOperand},
		parameters: drawParameters,
		results:    []Result{drawsResult("n")},
		bind:       binders{woodburySample[float64], woodburySample[float32]},
	},
	{
		Name:    "push-through",
		Short:   "Form (I + UVᵀ)⁻¹U",
		Long:    "Forms (I + UVᵀ)⁻¹U = U(I + VᵀU)⁻¹, by solving whichever system is smaller.",
		Example: "schur push-through u='[[1],[2]]' v='[[1],[1]]'",
		Operands: []Operand{
			{Name: "u", Axes: "n,m", About: "left factor"},
			{Name: "v", Axes: "n,m", About: "right factor"},
		},
		results:       []Result{{Name: "x", Axes: "n,m", About: "(I + UVᵀ)⁻¹U"}},
		bind:          binders{pushThrough[float64], pushThrough[float32]},
		solvesAgainst: "I + UVᵀ",
	},
}

func (c *Call[T]) lowRankSum() engine.LowRankSum[T] {
	return engine.LowRankSum[T]{ZDiag: c.In["z_diag"], Z: c.In["z"], U: c.In["u"], W: c.In["w"], V: c.In["v"]}
}

func woodbury[T engine.Float](c *Call[T]) computation {
	out, y := c.solution(), c.rightSide()
	c.path = &out.Path
	return func(ctx context.Context) error {
		return c.engine.Woodbury(ctx, out, c.lowRankSum(), c.In[y])
	}
}

func woodburyFactor[T engine.Float](c *Call[T]) computation {
	out := new(engine.WoodburyFactor[T])
	c.into(out, &out.Status, results[T]{"logdet": &out.LogDet, "sign": &out.Sign})
	return c.keep("factor", out, func(ctx context.Context) error { return c.engine.WoodburyFactor(ctx, out, c.lowRankSum()) })
}

func woodburySolve[T engine.Float](c *Call[T]) computation {
	out, y := c.solution(), c.rightSide()
	return taking(c, "factor", func(ctx context.Context, m engine.WoodburyFactor[T]) error {
		return c.engine.WoodburySolve(ctx, out, m, c.In[y])
	})
}

func woodburySample[T engine.Float](c *Call[T]) computation {
	out := c.single("draws")
	draws, seed := c.draws()
	return taking(c, "factor", func(ctx context.Context, m engine.WoodburyFactor[T]) error {
		return c.engine.WoodburySample(ctx, out, m, draws, seed)
	})
}

func pushThrough[T engine.Float](c *Call[T]) computation {
	out := c.single("x")
	return func(ctx context.Context) error {
		return c.engine.PushThrough(ctx, out, c.In["u"], c.In["v"])
	}
}
