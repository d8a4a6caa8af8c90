package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

var (
	kernelParameter = choiceOf("kernel", "the covariance function", "rbf", "matern12", "matern32", "matern52")
	kernels         = map[any]gp.Kernel{"rbf": gp.RBF, "matern12": gp.Matern12, "matern32": gp.Matern32, "matern52": gp.Matern52, "periodic": gp.Periodic}
)

var (
	approxParameter = choiceOf("approx", "with inducing, what becomes of the variance that they miss", "vfe", "dtc", "fitc")
	approximations  = map[any]gp.Approximation{"vfe": gp.VFE, "dtc": gp.DTC, "fitc": gp.FITC}

	fullCovParameter = switchFor("full-cov", "add the covariance of the test points", gp.WithFullCov())
	looParameter     = switchFor("loo", "predict each reading from all the others", gp.WithLeaveOneOut())

	readingOperands = []Operand{
		{Name: "x", Axes: "n,d", About: "the points that were read", Traits: Wide | Centred},
		{Name: "y", Axes: "n", About: "observations", Traits: Gaps | Wide},
	}
	testOperand     = Operand{Name: "x_test", Axes: "t,d", About: "the points to predict", Traits: Wide | Centred}
	inducingOperand = Operand{Name: "inducing", Axes: "m,d", About: "points through which the readings are seen", Traits: Optional | Wide | Centred}

	predictionResults = []Result{
		{Name: "mean", Axes: "t", About: "mean of the process"},
		{Name: "variance", Axes: "t", About: "its variance, without noise"},
		{Name: "cov", Axes: "t,t", About: "its covariance", When: "--full-cov"},
	}
	summaryResults = []Result{
		evidenceResult,
		{Name: "loo_mean", Axes: "n", About: "each reading's mean given the others; NaN at gaps", When: "--loo"},
		{Name: "loo_variance", Axes: "n", About: "its variance, noise included", When: "--loo"},
		observedResult,
		{Name: "jitter", About: "what was added to the diagonal", When: "inducing or --jitter auto"},
	}
)

// regressionOperands are the readings and the prior, with the points that are asked about between them.
func regressionOperands(asked ...Operand) []Operand {
	return slices.Concat(readingOperands, asked, []Operand{
		{Name: "lengthscale", Axes: "d", About: "of each dimension", Traits: Repeated},
		{Name: "variance", About: "of the process"},
		{Name: "noise", Axes: "n", About: "variance of each reading", Traits: Repeated},
		{Name: "prior_mean", About: "of the process, 0 by default", Traits: Optional | Wide},
	})
}

var processOperations = slices.Concat([]*Operation{
	{
		Name:  "gp",
		Short: "Do Gaussian process regression",
		Long: `Conditions a Gaussian process on noisy readings, and predicts its values at the test points:
exactly in O(n³), through m inducing points in O(nm²), or from m neighbours in O(m³) for each point.`,
		Example: `schur gp x='[[0],[1],[2]]' y='[1,2,0]' x_test='[[0.5],[3]]' lengthscale=1 variance=1 noise=0.1 --loo
schur gp x='[[0],[1],[2]]' y='[1,2,0]' x_test='[[0.5]]' lengthscale=1 variance=1 noise=0.1 inducing='[[0],[2]]' --approx fitc
schur gp x='[[0],[1],[2]]' y='[1,2,0]' x_test='[[0.5]]' lengthscale=1 variance=1 noise=0.1 --neighbours 2`,
		Operands:      append(regressionOperands(testOperand), inducingOperand),
		parameters:    []Parameter{kernelParameter, approxParameter, neighboursParameter, noEvidenceParameter, fullCovParameter, looParameter, jitterParameter},
		results:       slices.Concat(regressionResults, summaryResults[len(summaryResults)-1:]),
		bind:          binders{regress[float64], regress[float32]},
		check:         func(p *Problem) error { return cmp.Or(checkApproximation(p), checkNeighbours(p)) },
		solvesAgainst: "the readings' covariance",
	},
	{
		Name:       "gp-gradient",
		Short:      "Find a process's evidence and its gradient",
		Long:       "Finds the log evidence and its derivatives in the logarithms of the hyperparameters: exactly in\nO(n³ + n²d), or from m neighbours in O(nm³).",
		Example:    "schur gp-gradient x='[[0],[1],[2]]' y='[1,2,0]' lengthscale=1 variance=1 noise=0.1",
		Operands:   regressionOperands(),
		parameters: []Parameter{kernelParameter, neighboursParameter},
		results: []Result{
			evidenceResult,
			{Name: "grad_log_lengthscale", Axes: "l", About: "for each lengthscale that is given"},
			{Name: "grad_log_variance", About: "for the variance"},
			{Name: "grad_log_noise", About: "for one factor on all the noise"},
		},
		bind: binders{processGradient[float64], processGradient[float32]},
		check: func(p *Problem) error {
			p.measure("l", "lengthscale", p.Input("lengthscale").Member.Size())
			return nil
		},
	},
	processAdjointOperation,
}, modelOperations, fittedOperations)

func checkApproximation(p *Problem) error {
	if p.given["approx"] != nil && !p.Holds("inducing") {
		return refuse("--approx is given without inducing; wanted inducing[m,d] too")
	}
	return nil
}

func (c *Call[T]) prior() gp.Prior[T] {
	return gp.Prior[T]{
		Kernel: kernels[c.Values["kernel"]], Lengthscale: c.In["lengthscale"], Variance: c.In["variance"], Mean: c.In["prior_mean"],
		Inducing: c.In["inducing"], Approximation: approximations[c.Values["approx"]],
	}
}

func (c *Call[T]) data() gp.Data[T] {
	return gp.Data[T]{X: c.In["x"], Y: c.In["y"], Noise: c.In["noise"]}
}

// refuseSharedLengthscale leaves a member's own bad lengthscale to fail that member.
func (c *Call[T]) refuseSharedLengthscale() error {
	lengthscales := c.In["lengthscale"]
	if i := slices.IndexFunc(lengthscales.Data(), func(l T) bool { return l <= 0 }); i >= 0 && lengthscales.IsShared() {
		return refuse("lengthscale holds %v; wanted positive numbers", lengthscales.Data()[i])
	}
	return nil
}

func summaryPlaces[T engine.Float](s *gp.Summary[T]) results[T] {
	return results[T]{
		"log_evidence": &s.LogEvidence, "loo_mean": &s.LOOMean, "loo_variance": &s.LOOVariance, "observed": &s.Observed, "jitter": &s.Jitter,
		"coefficients": &s.Coefficients, "coefficient_cov": &s.CoefficientCov,
	}
}

func (c *Call[T]) processPrediction() *gp.Prediction[T] {
	out := new(gp.Prediction[T])
	c.into(out, &out.Status, summaryPlaces(&out.Summary))
	c.out["mean"], c.out["variance"], c.out["cov"] = &out.Mean, &out.Variance, &out.Cov
	return out
}

func regress[T engine.Float](c *Call[T]) computation {
	out := c.processPrediction()
	c.refuse = c.refuseSharedLengthscale
	return func(ctx context.Context) error {
		if c.Holds("--neighbours") {
			return c.priorAsModel().Regress(ctx, c.engine, out, c.data(), c.In["x_test"])
		}
		return gp.Regress(ctx, c.engine, out, c.prior(), c.data(), c.In["x_test"])
	}
}

func (c *Call[T]) slopes() *gp.Slopes[T] {
	out := new(gp.Slopes[T])
	c.into(out, &out.Status, results[T]{
		"log_evidence": &out.LogEvidence, "grad_log_lengthscale": &out.ByLogLengthscale, "grad_log_variance": &out.ByLogVariance, "grad_log_noise": &out.ByLogNoise,
		"grad_log_period": &out.ByLogPeriod, "grad_added_noise": &out.ByAddedNoise,
	})
	c.refuse = c.refuseSharedLengthscale
	return out
}

func processGradient[T engine.Float](c *Call[T]) computation {
	out := c.slopes()
	return func(ctx context.Context) error {
		if !c.Holds("--neighbours") {
			return gp.Gradient(ctx, c.engine, out, c.prior(), c.data())
		}
		err := c.priorAsModel().Gradient(ctx, c.engine, out, c.data())
		out.ByLogLengthscale = transposedVectors(out.ByLogLengthscale)
		return err
	}
}
