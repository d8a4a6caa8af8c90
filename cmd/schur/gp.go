package main

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/run"
)

var (
	kernelFlag = choiceFlag("kernel", "the covariance function", "rbf", "matern12", "matern32", "matern52")
	kernels    = map[string]gp.Kernel{"rbf": gp.RBF, "matern12": gp.Matern12, "matern32": gp.Matern32, "matern52": gp.Matern52}

	approximations = map[string]gp.Approximation{"vfe": gp.VFE, "dtc": gp.DTC, "fitc": gp.FITC}
)

var gpOp = &operation{
	name:  "gp",
	short: "Do Gaussian process regression",
	long: `Conditions a Gaussian process on noisy readings, and predicts its values at the test points:
exactly in O(n³), or through m inducing points in O(nm²).`,
	example: `schur gp x='[[0],[1],[2]]' y='[1,2,0]' x_test='[[0.5],[3]]' lengthscale=1 variance=1 noise=0.1 --loo
schur gp x='[[0],[1],[2]]' y='[1,2,0]' x_test='[[0.5]]' lengthscale=1 variance=1 noise=0.1 inducing='[[0],[2]]' --approx fitc`,
	operands: []operand{
		{name: "x", axes: "n,d", about: "the points that were read", traits: wide},
		observations("y", "n"),
		{name: "x_test", axes: "t,d", about: "the points to predict", traits: wide},
		{name: "lengthscale", axes: "d", about: "of each dimension", traits: repeated},
		{name: "variance", about: "of the process"},
		{name: "noise", axes: "n", about: "variance of each reading", traits: repeated},
		{name: "prior_mean", about: "of the process, 0 by default", traits: optional},
		{name: "inducing", axes: "m,d", about: "points through which the readings are seen", traits: optional | wide},
	},
	flags: []flag{
		kernelFlag,
		choiceFlag("approx", "with inducing, what becomes of the variance that they miss", "vfe", "dtc", "fitc"),
		switchFlag("full-cov", "add the covariance of the test points"),
		switchFlag("loo", "predict each reading from all the others"),
		jitterFlag,
	},
	results: []result{
		{name: "mean", axes: "t", about: "mean of the process"},
		{name: "variance", axes: "t", about: "its variance, without noise"},
		{name: "cov", axes: "t,t", about: "its covariance", when: "--full-cov"},
		evidenceResult,
		{name: "loo_mean", axes: "n", about: "each reading's mean given the others; NaN at gaps", when: "--loo"},
		{name: "loo_variance", axes: "n", about: "its variance, noise included", when: "--loo"},
		observedResult,
		{name: "jitter", about: "what was added to the diagonal", when: "inducing or --jitter auto"},
	},
	float64: regress[float64],
	float32: regress[float32],
	measure: func(p *problem) error {
		if p.flags.Changed("approx") && !p.holds("inducing") {
			return refuse("--approx is given without inducing; wanted inducing[m,d] too")
		}
		return nil
	},

	solvesAgainst: "the readings' covariance",
}

func regress[T engine.Float](c *call[T]) computation {
	inPrecision, blurred := regressNarrowed(c), []int(nil)
	c.prepare = func() error {
		blurred = narrowPoints(c)
		c.widened = len(blurred)
		lengthscales := c.in["lengthscale"]
		if i := slices.IndexFunc(lengthscales.Data(), func(l T) bool { return l <= 0 }); i >= 0 && lengthscales.IsShared() {
			return refuse("lengthscale holds %v; wanted positive numbers", lengthscales.Data()[i])
		}
		return nil
	}
	return func(ctx context.Context) error {
		if err := inPrecision(ctx); len(blurred) == 0 || !run.Completed(err) {
			return err
		}
		return c.redoInFloat64(ctx, regressNarrowed[float64], blurred)
	}
}

// regressNarrowed is regress for points that are already in c.in.
func regressNarrowed[T engine.Float](c *call[T]) computation {
	out := new(gp.Prediction[T])
	c.out, c.status = map[string]*engine.Batch[T]{
		"mean": &out.Mean, "variance": &out.Variance, "cov": &out.Cov, "log_evidence": &out.LogEvidence,
		"loo_mean": &out.LOOMean, "loo_variance": &out.LOOVariance, "observed": &out.Observed, "jitter": &out.Jitter,
	}, &out.Status
	c.optionIf("--full-cov", gp.WithFullCov())
	c.optionIf("--loo", gp.WithLeaveOneOut())
	return func(ctx context.Context) error {
		prior := gp.Prior[T]{
			Kernel: kernels[c.flag("kernel")], Lengthscale: c.in["lengthscale"], Variance: c.in["variance"], Mean: c.in["prior_mean"],
			Inducing: c.in["inducing"], Approximation: approximations[c.flag("approx")],
		}
		data := gp.Data[T]{X: c.in["x"], Y: c.in["y"], Noise: c.in["noise"]}
		return gp.Regress(ctx, c.engine, out, prior, data, c.in["x_test"], c.options...)
	}
}
