package catalog

import (
	"context"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// sensorOperands are the model y = Hx + offset + noise.
var sensorOperands = []Operand{
	{Name: "h", Axes: "k,n", About: "one row for each sensor"},
	{Name: "r", Axes: "k,k", About: "covariance of their noise", Traits: Symmetric},
	{Name: "r_diag", Axes: "k", About: "its diagonal, for independent noise", Traits: Repeated, InsteadOf: "r"},
	{Name: "offset", Axes: "k", About: "added to Hx", Traits: Optional},
}

// linearOperands are a prior on x and its sensors, followed by others.
func linearOperands(others ...Operand) []Operand {
	return slices.Concat([]Operand{meanOperand, covOperand}, sensorOperands, others)
}

var (
	gainParameter = switchFor("gain", "add the Kalman gain", gaussian.WithGain())
	gateParameter = Parameter{Name: "gate", About: "reject readings whose squared Mahalanobis distance is above `G`", Kind: Number}
)

// updateResults are those of one update, whose gain is as described.
func updateResults(gain string) []Result {
	return momentResults("n", evidenceResult, Result{Name: "gain", Axes: "n,k", About: gain, When: "--gain"}, observedResult,
		Result{Name: "mahalanobis", About: "squared distance of the readings from their prediction", When: "--gate"}, jitterResult)
}

var kalmanOperations = []*Operation{
	{
		Name:              "predict",
		Short:             "Find the distribution of Hx + offset + noise",
		Long:              "Finds the distribution of y = Hx + offset + noise: N(Hμ + offset, HΣHᵀ + R).",
		Example:           "schur predict mean='[1,2]' cov='[[2,1],[1,3]]' h='[[1,1]]' r_diag=0.5 --cross",
		Operands:          linearOperands(),
		parameters:        []Parameter{switchFor("cross", "add the covariance of x with y", gaussian.WithCross())},
		results:           momentResults("k", Result{Name: "cross", Axes: "n,k", About: "ΣHᵀ", When: "--cross"}),
		bind:              binders{predict[float64], predict[float32]},
		TrustsCovariances: true,
	},
	{
		Name:  "update",
		Short: "Update a normal distribution with linear readings",
		Long: `Finds the posterior of x given y = Hx + offset + noise. The dense path is the Kalman update, which
factors a k×k matrix; the lowrank path is Bayesian linear regression, which factors an n×n one.
The covariances may be singular, and the prior vague. A member that --gate rejects keeps its prior.`,
		Example:           "schur update mean='[0,0]' cov='[[1,0],[0,1]]' h='[[1,0],[1,1]]' r_diag=0.5 y='[[2,3],[2,null]]'",
		Operands:          linearOperands(observations("y", "k")),
		parameters:        []Parameter{gainParameter, gateParameter, pathParameter, jitterParameter},
		results:           updateResults("ΣHᵀ(HΣHᵀ + R)⁻¹"),
		bind:              binders{update[float64], update[float32]},
		solvesAgainst:     "HΣHᵀ + R",
		TrustsCovariances: true,
	},
	{
		Name:  "correct",
		Short: "Update with readings whose prediction is given",
		Long: `Finds the posterior of x from the distribution of its readings y and their covariance with x. That is
the update of an extended, unscented or ensemble filter.`,
		Example: "schur correct mean='[0,0]' cov='[[1,0],[0,1]]' y_mean='[0]' y_cov='[[2.5]]' cross='[[1],[1]]' y='[3]' --gate 9",
		Operands: []Operand{
			meanOperand, covOperand,
			{Name: "y_mean", Axes: "k", About: "predicted readings"},
			{Name: "y_cov", Axes: "k,k", About: "their covariance, noise included", Traits: Symmetric},
			{Name: "cross", Axes: "n,k", About: "covariance of x with them"},
			observations("y", "k"),
		},
		parameters:        []Parameter{gainParameter, gateParameter, jitterParameter},
		results:           updateResults("cross·y_cov⁻¹"),
		bind:              binders{correct[float64], correct[float32]},
		solvesAgainst:     "the observed block of y_cov",
		TrustsCovariances: true,
	},
	{
		Name:  "track",
		Short: "Predict by a time step, gate and update",
		Long: `Moves x on as x′ = Fx + drift + noise, and updates it with y = Hx′ + offset + noise. F, Q and the drift
are polynomials in the time step dt, so that tracks with steps of their own can share one model.
A track whose readings are NaN, or are rejected by --gate, keeps its prediction.`,
		Example: "schur track mean='[0,1]' cov='[[1,0],[0,1]]' f_poly='[[[1,0],[0,1]],[[0,1],[0,0]]]' q_poly='[[[0,0],[0,0]],[[0,0],[0,1]]]' h='[[1,0]]' r_diag=1 dt='[1,2]' y='[[1.5],[40]]' --gate 9",
		Operands: linearOperands(
			Operand{Name: "f_poly", Axes: "a,n,n", About: "F's coefficients, of 1, dt, dt², …"},
			Operand{Name: "q_poly", Axes: "b,n,n", About: "those of the covariance of its noise", Traits: Symmetric},
			Operand{Name: "drift_poly", Axes: "c,n", About: "those of the drift", Traits: Optional},
			Operand{Name: "dt", About: "time step"},
			observations("y", "k")),
		parameters:        []Parameter{gainParameter, gateParameter, jitterParameter},
		results:           updateResults("the Kalman gain of the prediction"),
		bind:              binders{track[float64], track[float32]},
		solvesAgainst:     "HΣHᵀ + R",
		TrustsCovariances: true,
	},
}

// gate returns the option that gateParameter stands for, or nil.
func (p *Problem) gate() engine.Option {
	if limit, given := p.Values["gate"].(float64); given {
		return gaussian.WithGate(limit)
	}
	return nil
}

func (c *Call[T]) linear() gaussian.Linear[T] {
	return gaussian.Linear[T]{H: c.In["h"], R: c.In["r"], RDiag: c.In["r_diag"], Offset: c.In["offset"]}
}

func predict[T engine.Float](c *Call[T]) computation {
	out := c.prediction()
	return func(ctx context.Context) error {
		return gaussian.Predict(ctx, c.engine, out, c.normal(), c.linear())
	}
}

func update[T engine.Float](c *Call[T]) computation {
	out, gate := c.posterior(), c.gate()
	c.path = &out.Path
	return func(ctx context.Context) error {
		return gaussian.Update(ctx, c.engine, out, c.normal(), c.linear(), c.In["y"], gate)
	}
}

func correct[T engine.Float](c *Call[T]) computation {
	out, gate := c.posterior(), c.gate()
	return func(ctx context.Context) error {
		predicted := gaussian.Normal[T]{Mean: c.In["y_mean"], Cov: c.In["y_cov"]}
		return gaussian.Correct(ctx, c.engine, out, c.normal(), predicted, c.In["cross"], c.In["y"], gate)
	}
}

func track[T engine.Float](c *Call[T]) computation {
	out, gate := c.posterior(), c.gate()
	return func(ctx context.Context) error {
		model := gaussian.Motion[T]{F: c.In["f_poly"], Q: c.In["q_poly"], Drift: c.In["drift_poly"], Sensors: c.linear()}
		return gaussian.Track(ctx, c.engine, out, c.normal(), model, c.In["dt"], c.In["y"], gate)
	}
}
