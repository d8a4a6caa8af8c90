package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/shape"
)

var (
	meanOperand      = Operand{Name: "mean", Axes: "n", About: "mean"}
	covOperand       = Operand{Name: "cov", Axes: "n,n", About: "covariance", Traits: Symmetric}
	precisionOperand = Operand{Name: "precision", Axes: "n,n", About: "its inverse", Traits: Symmetric, InsteadOf: "cov"}

	// anyNormal is a distribution with its covariance in any form.
	anyNormal = []Operand{
		meanOperand, covOperand, precisionOperand,
		{Name: "z_diag", Axes: "n", About: "with u, the covariance diag(z) + UUᵀ", Traits: Repeated, InsteadOf: "cov"},
		{Name: "u", Axes: "n,m", About: "the loadings that go with z_diag", Traits: Optional},
	}
	densityOperands = append(slices.Clone(anyNormal), observations("y", "n"))

	evidenceResult = Result{Name: "log_evidence", About: "log density of the observations under the prior"}
	observedResult = Result{Name: "observed", About: "how many entries were observed", Integer: true}
)

// observations is an operand in which NaN marks a gap.
func observations(name string, axes shape.Axes) Operand {
	return Operand{Name: name, Axes: axes, About: "observations", Traits: Gaps}
}

// momentResults are a mean and a covariance in n dimensions, followed by others.
func momentResults(n shape.Axes, others ...Result) []Result {
	return append([]Result{{Name: "mean", Axes: n, About: "mean"}, {Name: "cov", Axes: n + "," + n, About: "covariance"}}, others...)
}

var normalOperations = []*Operation{
	{
		Name:  "logpdf",
		Short: "Find the log density of the observed entries",
		Long: `Finds the log density of the observed entries of y: in O(n³), or with z_diag and u in O(nm²),
accurately even if z_diag is tiny.`,
		Example: `schur logpdf mean='[0,0]' cov='[[2,1],[1,3]]' y='[[1,3],[null,3]]'
schur logpdf mean='[0,0,0]' z_diag=0.01 u='[[1],[1],[1]]' y='[1,1,1]'`,
		Operands:      densityOperands,
		parameters:    []Parameter{switchFor("gradient", "add the derivatives of logpdf by the operands", nil), pathParameter, jitterParameter},
		results:       append([]Result{{Name: "logpdf", About: "log density"}, observedResult, jitterResult}, derivativesOf("logpdf", "--gradient", densityOperands...)...),
		bind:          binders{logpdf[float64], logpdf[float32]},
		check:         checkFactors,
		solvesAgainst: "the observed covariance, or of the precision",
	},
	{
		Name:       "sample",
		Short:      "Draw from a normal distribution",
		Long:       "Draws from each member, whose covariance may be singular. The random numbers depend only on the\nseed and the member's index.",
		Example:    "schur sample mean='[0,0]' cov='[[2,1],[1,3]]' --draws 3 --seed 7",
		Operands:   anyNormal,
		parameters: append(slices.Clip(drawParameters), jitterParameter),
		results:    []Result{drawsResult("n"), jitterResult},
		bind:       binders{sample[float64], sample[float32]},
		check: func(p *Problem) error {
			if p.Holds("--condition") && !p.Holds("precision") {
				return refuse("--condition is given without precision; draws from a covariance solve against nothing")
			}
			return checkFactors(p)
		},
		solvesAgainst: "the precision",
	},
	{
		Name:              "marginal",
		Short:             "Keep some entries of a normal distribution",
		Long:              "Gives the distribution of the entries that --keep lists, in that order.",
		Example:           "schur marginal mean='[1,2,3]' cov='[[2,1,0],[1,3,1],[0,1,4]]' --keep 0,2",
		Operands:          []Operand{meanOperand, covOperand},
		parameters:        []Parameter{{Name: "keep", About: "the `INDICES` to keep, from 0, as in 0,2,5", Kind: Indices, axis: "k"}},
		results:           momentResults("k"),
		bind:              binders{marginal[float64], marginal[float32]},
		check:             func(p *Problem) error { return p.checkIndices("keep", "the indices to keep") },
		TrustsCovariances: true,
	},
	{
		Name:  "condition",
		Short: "Condition a normal distribution on some of its entries",
		Long: `Conditions on the entries of y that are not NaN, in O(n³). Those keep their values, with zero
covariance. Of cov, only the observed block must be positive definite.`,
		Example:           "schur condition mean='[0,0]' cov='[[2,1],[1,3]]' y='[null,3]'",
		Operands:          []Operand{meanOperand, covOperand, precisionOperand, observations("y", "n")},
		parameters:        []Parameter{jitterParameter},
		results:           momentResults("n", evidenceResult, observedResult, jitterResult),
		bind:              binders{condition[float64], condition[float32]},
		solvesAgainst:     "the observed covariance, or of the precision",
		TrustsCovariances: true,
	},
	{
		Name:              "condition-on",
		Short:             "Condition on listed entries, and drop them",
		Long:              "Gives the distribution of the other entries, given that those which --on lists have the values y.\nAn entry whose value is NaN is dropped, but not observed.",
		Example:           "schur condition-on mean='[1,2,3]' cov='[[2,1,0],[1,3,1],[0,1,4]]' y='[3]' --on 1",
		Operands:          []Operand{meanOperand, covOperand, observations("y", "p")},
		parameters:        []Parameter{{Name: "on", About: "the `INDICES` that y gives, from 0, as in 0,2,5", Kind: Indices}, jitterParameter},
		results:           momentResults("q", evidenceResult, observedResult, jitterResult),
		bind:              binders{conditionOn[float64], conditionOn[float32]},
		check:             checkListed,
		solvesAgainst:     "the observed covariance",
		TrustsCovariances: true,
	},
}

func checkFactors(p *Problem) error {
	if p.Holds("z_diag") != p.Holds("u") {
		return refuse("z_diag[n] and u[n,m] go together; wanted both, or neither")
	}
	return nil
}

// checkIndices requires a parameter to list distinct entries of the mean.
func (p *Problem) checkIndices(name, wanted string) error {
	indices, _ := p.Values[name].([]int)
	if len(indices) == 0 {
		return refuse("--%s is missing; wanted %s, as in --%[1]s 0,2,5", name, wanted)
	}
	for at, i := range indices {
		if n := p.Input("mean").Member[0]; i < 0 || i >= n {
			return refuse("--%s holds %d, but mean has length %d; wanted indices from 0 to %d", name, i, n, n-1)
		}
		if slices.Contains(indices[:at], i) {
			return refuse("--%s holds %d twice; wanted distinct indices", name, i)
		}
	}
	return nil
}

func checkListed(p *Problem) error {
	if err := p.checkIndices("on", "the indices that y gives"); err != nil {
		return err
	}
	y, listed := p.Input("y"), len(p.Values["on"].([]int))
	if y.Member[0] != listed {
		return refuse("%v; wanted one value for each of the %d indices in --on", y, listed)
	}
	p.measure("q", "--on", p.Input("mean").Member[0]-listed)
	return nil
}

func (c *Call[T]) normal() gaussian.Normal[T] {
	return gaussian.Normal[T]{Mean: c.In["mean"], Cov: c.In["cov"], Precision: c.In["precision"], ZDiag: c.In["z_diag"], U: c.In["u"]}
}

// posterior returns a destination for the results of conditioning.
func (c *Call[T]) posterior() *gaussian.Posterior[T] {
	p := new(gaussian.Posterior[T])
	c.into(p, &p.Status, posteriorPlaces(p))
	return p
}

func posteriorPlaces[T engine.Float](p *gaussian.Posterior[T]) results[T] {
	return results[T]{
		"mean": &p.Mean, "cov": &p.Cov, "variance": &p.Variance, "log_evidence": &p.LogEvidence, "observed": &p.Observed, "jitter": &p.Jitter,
		"gain": &p.Gain, "mahalanobis": &p.Mahalanobis, "innovation": &p.Innovation, "step_log_evidence": &p.StepLogEvidence,
	}
}

// prediction returns a destination for the results mean, cov and cross.
func (c *Call[T]) prediction() *gaussian.Prediction[T] {
	p := new(gaussian.Prediction[T])
	c.into(p, &p.Status, results[T]{"mean": &p.Mean, "cov": &p.Cov, "cross": &p.Cross})
	return p
}

func logpdf[T engine.Float](c *Call[T]) computation {
	out, wantsGradient := new(gaussian.DensitySlopes[T]), c.Holds("--gradient")
	c.into(out, &out.Status, results[T]{
		"logpdf": &out.LogPDF, "observed": &out.Observed, "jitter": &out.Jitter, "grad_mean": &out.ByMean, "grad_cov": &out.ByCov,
		"grad_precision": &out.ByPrecision, "grad_z_diag": &out.ByZDiag, "grad_u": &out.ByU, "grad_y": &out.ByY,
	})
	c.path = &out.Path
	return func(ctx context.Context) error {
		if wantsGradient {
			return gaussian.LogPDFGradient(ctx, c.engine, out, c.normal(), c.In["y"])
		}
		return gaussian.LogPDF(ctx, c.engine, &out.Density, c.normal(), c.In["y"])
	}
}

func sample[T engine.Float](c *Call[T]) computation {
	out := new(gaussian.Draws[T])
	c.into(out, &out.Status, results[T]{"draws": &out.X, "jitter": &out.Jitter})
	draws, seed := c.draws()
	return func(ctx context.Context) error {
		return gaussian.Sample(ctx, c.engine, out, c.normal(), draws, seed)
	}
}

func marginal[T engine.Float](c *Call[T]) computation {
	out, keep := c.prediction(), c.Values["keep"].([]int)
	return func(ctx context.Context) error { return gaussian.Marginal(ctx, c.engine, out, c.normal(), keep) }
}

func condition[T engine.Float](c *Call[T]) computation {
	out := c.posterior()
	return func(ctx context.Context) error {
		return gaussian.Condition(ctx, c.engine, out, c.normal(), c.In["y"])
	}
}

func conditionOn[T engine.Float](c *Call[T]) computation {
	out, indices := c.posterior(), c.Values["on"].([]int)
	return func(ctx context.Context) error {
		return gaussian.ConditionOn(ctx, c.engine, out, c.normal(), indices, c.In["y"])
	}
}
