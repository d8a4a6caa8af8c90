package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

// derivativesOf lists, for each operand, the derivative of something by it. They are given under the condition, which may be empty.
func derivativesOf(what string, when Condition, operands ...Operand) (derivatives []Result) {
	for _, o := range operands {
		r := Result{Name: "grad_" + o.Name, Axes: o.Axes, About: "derivative of " + what, When: when, ShapedLike: o.Name}
		if o.Is(Optional) || o.InsteadOf != "" || slices.ContainsFunc(operands, func(other Operand) bool { return other.InsteadOf == o.Name }) {
			if r.When = Condition(o.Name); when != "" {
				r.When = when + " and " + r.When
			}
		}
		derivatives = append(derivatives, r)
	}
	return derivatives
}

var (
	logdetBarOperand = Operand{Name: "logdet_bar", About: "derivative of the loss by logdet, 0 by default", Traits: Optional}
	solutionOperands = []Operand{
		{Name: "x", Axes: "n,k", About: "the solutions that were found"}, {Name: "x_bar", Axes: "n,k", About: "derivative of the loss by them"},
		logdetBarOperand,
	}
	byRightSide = derivativesOf("the loss", "", Operand{Name: "rhs", Axes: "n,k"})
)

var adjointOperations = []*Operation{
	{
		Name:  "solve-adjoint",
		Short: "Take derivatives back through solve",
		Long: `From the derivatives of a loss by the results of solve, finds those by its operands. That by a symmetric A
is symmetric, so that the change is the sum of grad_a·dA over all entries.`,
		Example:    "schur solve-adjoint a='[[4,2],[2,5]]' x='[[1],[2]]' x_bar='[[1],[0]]' logdet_bar=1",
		Operands:   append([]Operand{solveOperand}, solutionOperands...),
		parameters: solveParameters,
		results:    slices.Concat(derivativesOf("the loss", "", solveOperand), byRightSide),
		bind:       binders{solveAdjoint[float64], solveAdjoint[float32]},
		check:      checkSolve,
	},
	{
		Name:    "cholesky-adjoint",
		Short:   "Take derivatives back through cholesky",
		Long:    "From the derivatives of a loss by the results of cholesky, finds that by A, as solve-adjoint does.",
		Example: "schur cholesky-adjoint l='[[2,0],[1,2]]' l_bar='[[1,0],[0,0]]'",
		Operands: []Operand{
			factorOperand, {Name: "l_bar", Axes: "n,n", About: "derivative of the loss by it", Traits: Lower}, logdetBarOperand,
		},
		results: derivativesOf("the loss", "", Operand{Name: "a", Axes: "n,n"}),
		bind:    binders{choleskyAdjoint[float64], choleskyAdjoint[float32]},
	},
	{
		Name:       "woodbury-adjoint",
		Short:      "Take derivatives back through woodbury",
		Long:       "From the derivatives of a loss by the results of woodbury, finds those by its operands: for a diagonal Z in O(nm²).",
		Example:    "schur woodbury-adjoint z_diag=1 u='[[1],[1]]' x='[[0],[1]]' x_bar='[[1],[0]]' logdet_bar=1",
		Operands:   slices.Concat(sumOperands, solutionOperands),
		parameters: []Parameter{pathParameter},
		results:    slices.Concat(derivativesOf("the loss", "", sumOperands...), byRightSide),
		bind:       binders{woodburyAdjoint[float64], woodburyAdjoint[float32]},
	},
}

var processAdjointOperation = &Operation{
	Name:  "gp-adjoint",
	Short: "Find a process's evidence and its derivative by every operand",
	Long: `Finds the log evidence of exact regression, and its derivatives by the points, the readings, each one's noise
and the hyperparameters, in O(n³ + n²d).`,
	Example:    "schur gp-adjoint x='[[0],[1],[2]]' y='[1,2,0]' lengthscale=1 variance=1 noise=0.1",
	Operands:   regressionOperands(),
	parameters: []Parameter{kernelParameter, jitterParameter},
	results:    slices.Concat([]Result{evidenceResult, observedResult}, derivativesOf("log_evidence", "", regressionOperands()...), []Result{jitterResult}),
	bind:       binders{processAdjoint[float64], processAdjoint[float32]},
}

func (c *Call[T]) adjoint() *engine.Adjoint[T] {
	a := new(engine.Adjoint[T])
	c.into(a, &a.Status, results[T]{
		"grad_a": &a.ByA, "grad_rhs": &a.ByY, "grad_z_diag": &a.ByZDiag, "grad_z": &a.ByZ, "grad_u": &a.ByU, "grad_w": &a.ByW, "grad_v": &a.ByV,
	})
	return a
}

func solveAdjoint[T engine.Float](c *Call[T]) computation {
	out, general := c.adjoint(), c.Holds("--general")
	return func(ctx context.Context) error {
		if general {
			return c.engine.SolveGeneralAdjoint(ctx, out, c.In["a"], c.In["x"], c.In["x_bar"], c.In["logdet_bar"])
		}
		return c.engine.SolveAdjoint(ctx, out, c.In["a"], c.In["x"], c.In["x_bar"], c.In["logdet_bar"])
	}
}

func choleskyAdjoint[T engine.Float](c *Call[T]) computation {
	out := c.adjoint()
	return func(ctx context.Context) error {
		return c.engine.CholeskyAdjoint(ctx, out, engine.Cholesky[T]{L: c.In["l"]}, c.In["l_bar"], c.In["logdet_bar"])
	}
}

func woodburyAdjoint[T engine.Float](c *Call[T]) computation {
	out := c.adjoint()
	c.path = &out.Path
	return func(ctx context.Context) error {
		return c.engine.WoodburyAdjoint(ctx, out, c.lowRankSum(), c.In["x"], c.In["x_bar"], c.In["logdet_bar"])
	}
}

func processAdjoint[T engine.Float](c *Call[T]) computation {
	out := new(gp.Derivatives[T])
	c.into(out, &out.Status, results[T]{
		"log_evidence": &out.LogEvidence, "observed": &out.Observed, "jitter": &out.Jitter, "grad_x": &out.ByX, "grad_y": &out.ByY, "grad_noise": &out.ByNoise,
		"grad_lengthscale": &out.ByLengthscale, "grad_variance": &out.ByVariance, "grad_prior_mean": &out.ByMean,
	})
	c.refuse = c.refuseSharedLengthscale
	return func(ctx context.Context) error { return gp.Adjoint(ctx, c.engine, out, c.prior(), c.data()) }
}
