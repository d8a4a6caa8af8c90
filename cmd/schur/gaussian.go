package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

var (
	meanOperand      = operand{name: "mean", axes: "n", about: "mean"}
	covOperand       = operand{name: "cov", axes: "n,n", about: "covariance", traits: symmetric}
	precisionOperand = operand{name: "precision", axes: "n,n", about: "its inverse", traits: symmetric, insteadOf: "cov"}

	// anyNormal is a distribution with its covariance in any form.
	anyNormal = []operand{
		meanOperand, covOperand, precisionOperand,
		{name: "z_diag", axes: "n", about: "with u, the covariance diag(z) + UUᵀ", traits: repeated, insteadOf: "cov"},
		{name: "u", axes: "n,m", about: "the loadings that go with z_diag", traits: optional},
	}

	evidenceResult = result{name: "log_evidence", about: "log density of the observations under the prior"}
	observedResult = result{name: "observed", about: "how many entries were observed", integer: true}
)

// observations is an operand in which NaN marks a gap.
func observations(name string, shape axes) operand {
	return operand{name: name, axes: shape, about: "observations", traits: gaps}
}

// momentResults are a mean and a covariance in n dimensions, followed by others.
func momentResults(n axes, others ...result) []result {
	return append([]result{{name: "mean", axes: n, about: "mean"}, {name: "cov", axes: n + "," + n, about: "covariance"}}, others...)
}

func checkFactors(p *problem) error {
	if p.holds("z_diag") != p.holds("u") {
		return refuse("z_diag[n] and u[n,m] go together; wanted both, or neither")
	}
	return nil
}

func (c *call[T]) normal() gaussian.Normal[T] {
	return gaussian.Normal[T]{Mean: c.in["mean"], Cov: c.in["cov"], Precision: c.in["precision"], ZDiag: c.in["z_diag"], U: c.in["u"]}
}

// posterior returns a destination for the results of conditioning.
func (c *call[T]) posterior() *gaussian.Posterior[T] {
	p := new(gaussian.Posterior[T])
	c.out, c.status = map[string]*engine.Batch[T]{
		"mean": &p.Mean, "cov": &p.Cov, "log_evidence": &p.LogEvidence, "observed": &p.Observed, "gain": &p.Gain, "jitter": &p.Jitter,
	}, &p.Status
	return p
}

// prediction returns a destination for the results mean, cov and cross.
func (c *call[T]) prediction() *gaussian.Prediction[T] {
	p := new(gaussian.Prediction[T])
	c.out, c.status = map[string]*engine.Batch[T]{"mean": &p.Mean, "cov": &p.Cov, "cross": &p.Cross}, &p.Status
	return p
}

// optionIf adds an option if the condition holds.
func (c *call[T]) optionIf(when condition, option engine.Option) {
	if c.holds(when) {
		c.options = append(c.options, option)
	}
}

var logpdfOp = &operation{
	name:  "logpdf",
	short: "Find the log density of the observed entries",
	long: `Finds the log density of the observed entries of y: in O(n³), or with z_diag and u in O(nm²),
accurately even if z_diag is tiny.`,
	example: `schur logpdf mean='[0,0]' cov='[[2,1],[1,3]]' y='[[1,3],[null,3]]'
schur logpdf mean='[0,0,0]' z_diag=0.01 u='[[1],[1],[1]]' y='[1,1,1]'`,
	operands: append(slices.Clone(anyNormal), observations("y", "n")),
	flags:    []flag{pathFlag, jitterFlag},
	results:  []result{{name: "logpdf", about: "log density"}, observedResult, jitterResult},
	float64:  logpdf[float64],
	float32:  logpdf[float32],
	measure:  checkFactors,

	solvesAgainst: "the observed covariance, or of the precision",
}

func logpdf[T engine.Float](c *call[T]) computation {
	out := new(gaussian.Density[T])
	c.out = map[string]*engine.Batch[T]{"logpdf": &out.LogPDF, "observed": &out.Observed, "jitter": &out.Jitter}
	c.status, c.path = &out.Status, &out.Path
	return func(ctx context.Context) error {
		return gaussian.LogPDF(ctx, c.engine, out, c.normal(), c.in["y"], c.options...)
	}
}

var sampleOp = &operation{
	name:     "sample",
	short:    "Draw from a normal distribution",
	long:     "Draws from each member, whose covariance may be singular. The random numbers depend only on the\nseed and the member's index.",
	example:  "schur sample mean='[0,0]' cov='[[2,1],[1,3]]' --draws 3 --seed 7",
	operands: anyNormal,
	flags: []flag{
		func(cmd *cobra.Command) {
			cmd.Flags().Var(new(positive(1)), "draws", "how many draws each member gets")
		},
		func(cmd *cobra.Command) { cmd.Flags().Var(new(seed), "seed", "picks the random numbers") },
		jitterFlag,
	},
	results: []result{{name: "draws", axes: "K,n", about: "one draw to each row"}, jitterResult},
	float64: sample[float64],
	float32: sample[float32],
	whole:   true,
	measure: func(p *problem) error {
		p.lengths = append(p.lengths, length{"K", "--draws", int(*p.flags.Lookup("draws").Value.(*positive))})
		if p.holds("--condition") && !p.holds("precision") {
			return refuse("--condition is given without precision; draws from a covariance solve against nothing")
		}
		return checkFactors(p)
	},

	solvesAgainst: "the precision",
}

func sample[T engine.Float](c *call[T]) computation {
	out := new(gaussian.Draws[T])
	c.out, c.status = map[string]*engine.Batch[T]{"draws": &out.X, "jitter": &out.Jitter}, &out.Status
	draws, seed := c.shape("K")[0], uint64(*c.flags.Lookup("seed").Value.(*seed))
	return func(ctx context.Context) error {
		return gaussian.Sample(ctx, c.engine, out, c.normal(), draws, seed, c.options...)
	}
}

var marginalOp = &operation{
	name:     "marginal",
	short:    "Keep some entries of a normal distribution",
	long:     "Gives the distribution of the entries that --keep lists, in that order.",
	example:  "schur marginal mean='[1,2,3]' cov='[[2,1,0],[1,3,1],[0,1,4]]' --keep 0,2",
	operands: []operand{meanOperand, covOperand},
	flags: []flag{func(cmd *cobra.Command) {
		cmd.Flags().IntSlice("keep", nil, "the `INDICES` to keep, from 0, as in 0,2,5")
	}},
	results: momentResults("k"),
	float64: marginal[float64],
	float32: marginal[float32],
	measure: checkKeep,

	checksCovariances: true,
}

func checkKeep(p *problem) error {
	keep, err := p.flags.GetIntSlice("keep")
	if err != nil || len(keep) == 0 {
		return refuse("--keep is missing; wanted the indices to keep, as in --keep 0,2,5")
	}
	for at, i := range keep {
		if n := p.shape("n")[0]; i < 0 || i >= n {
			return refuse("--keep holds %d, but mean has length %d; wanted indices from 0 to %d", i, n, n-1)
		}
		if slices.Contains(keep[:at], i) {
			return refuse("--keep holds %d twice; wanted distinct indices", i)
		}
	}
	p.lengths = append(p.lengths, length{"k", "--keep", len(keep)})
	return nil
}

func marginal[T engine.Float](c *call[T]) computation {
	out := c.prediction()
	return func(ctx context.Context) error {
		keep, err := c.flags.GetIntSlice("keep")
		if err != nil {
			return err
		}
		return gaussian.Marginal(ctx, c.engine, out, c.normal(), keep)
	}
}

var conditionOp = &operation{
	name:  "condition",
	short: "Condition a normal distribution on some of its entries",
	long: `Conditions on the entries of y that are not NaN, in O(n³). Those keep their values, with zero
covariance. Of cov, only the observed block must be positive definite.`,
	example:  "schur condition mean='[0,0]' cov='[[2,1],[1,3]]' y='[null,3]'",
	operands: []operand{meanOperand, covOperand, precisionOperand, observations("y", "n")},
	flags:    []flag{jitterFlag},
	results:  momentResults("n", evidenceResult, observedResult, jitterResult),
	float64:  conditionOnY[float64],
	float32:  conditionOnY[float32],

	solvesAgainst:     "the observed covariance, or of the precision",
	checksCovariances: true,
}

func conditionOnY[T engine.Float](c *call[T]) computation {
	out := c.posterior()
	return func(ctx context.Context) error {
		return gaussian.Condition(ctx, c.engine, out, c.normal(), c.in["y"], c.options...)
	}
}

var (
	twoNormals = []operand{
		{name: "mean1", axes: "n", about: "mean of N₁"}, {name: "cov1", axes: "n,n", about: "its covariance", traits: symmetric},
		{name: "mean2", axes: "n", about: "mean of N₂"}, {name: "cov2", axes: "n,n", about: "its covariance", traits: symmetric},
	}
	scaledResults = momentResults("n", result{name: "log_z", about: "log Z"}, jitterResult)
)

var productOp = &operation{
	name:     "product",
	short:    "Multiply two normal densities",
	long:     "Finds N and Z with N₁·N₂ = Z·N, in O(n³). Either covariance may be singular or vague.",
	example:  "schur product mean1='[0]' cov1='[[0.25]]' mean2='[1]' cov2='[[0.25]]'",
	operands: twoNormals,
	flags:    []flag{jitterFlag},
	results:  scaledResults,
	float64:  combine(gaussian.Product[float64]),
	float32:  combine(gaussian.Product[float32]),

	solvesAgainst:     "cov1 + cov2",
	checksCovariances: true,
}

var quotientOp = &operation{
	name:     "quotient",
	short:    "Divide one normal density by another",
	long:     "Finds N and Z with N₁/N₂ = Z·N, in O(n³). That is a Gaussian only if cov2 − cov1 is positive definite.",
	example:  "schur quotient mean1='[0]' cov1='[[1]]' mean2='[1]' cov2='[[2]]'",
	operands: twoNormals,
	flags:    []flag{jitterFlag},
	results:  scaledResults,
	float64:  combine(gaussian.Quotient[float64]),
	float32:  combine(gaussian.Quotient[float32]),

	solvesAgainst: "cov2 − cov1",
}

type combination[T engine.Float] func(context.Context, *engine.Engine[T], *gaussian.Scaled[T], gaussian.Normal[T], gaussian.Normal[T], ...engine.Option) error

func combine[T engine.Float](with combination[T]) binder[T] {
	return func(c *call[T]) computation {
		out := new(gaussian.Scaled[T])
		c.out, c.status = map[string]*engine.Batch[T]{"mean": &out.Mean, "cov": &out.Cov, "log_z": &out.LogZ, "jitter": &out.Jitter}, &out.Status
		return func(ctx context.Context) error {
			first := gaussian.Normal[T]{Mean: c.in["mean1"], Cov: c.in["cov1"]}
			second := gaussian.Normal[T]{Mean: c.in["mean2"], Cov: c.in["cov2"]}
			return with(ctx, c.engine, out, first, second, c.options...)
		}
	}
}
