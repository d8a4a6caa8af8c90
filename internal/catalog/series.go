package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
)

// eachStep ends the name of an operand that has an entry for each step of a series.
const eachStep = "_steps"

// seriesOperands are a prior, a model of which any part may change from step to step, and its readings.
var seriesOperands = slices.Concat(
	[]Operand{meanOperand, covOperand},
	withSteps(slices.Concat(sensorOperands, []Operand{
		{Name: "f", Axes: "n,n", About: "transition"},
		{Name: "q", Axes: "n,n", About: "covariance of its noise", Traits: Symmetric},
		{Name: "drift", Axes: "n", About: "added to Fx", Traits: Optional},
	})),
	[]Operand{
		{Name: "diffuse", Axes: "n", About: "1 for a state of which nothing is known, else 0", Traits: Optional | Repeated},
		observations("series", "T,k"),
	})

// withSteps follows each operand with the one that stands instead of it, and has an entry for each step.
func withSteps(operands []Operand) (all []Operand) {
	for _, o := range operands {
		steps := Operand{Name: o.Name + eachStep, Axes: "T," + o.Axes, About: o.Name + " at each step", Traits: o.Traits &^ Repeated, InsteadOf: o.InsteadOf}
		if steps.InsteadOf == "" {
			steps.InsteadOf = o.Name
		}
		all = append(all, o, steps)
	}
	return all
}

var (
	seriesParameters = []Parameter{
		switchFor("variances", "give the states' variances in place of their covariances", gaussian.WithVariances()),
		switchFor("innovations", "add each reading less its prediction, and each step's log evidence", gaussian.WithInnovations()),
		switchFor("resume", "the prior is that of the step before the series, as from filter --last", gaussian.WithResume()),
		jitterParameter,
	}
	seriesResults = []Result{
		evidenceResult, observedResult,
		{Name: "innovation", Axes: "T,k", About: "readings less their predictions; NaN at a gap", When: "--innovations"},
		{Name: "step_log_evidence", Axes: "T", About: "each step's term of log_evidence", When: "--innovations"},
		jitterResult,
	}
)

// gradientResults are the derivatives by each of seriesOperands that has one.
func gradientResults() (derivatives []Result) {
	for _, o := range seriesOperands {
		when := Condition("--gradient and " + o.Name)
		if !slices.ContainsFunc([]string{"q", "r", "r_diag"}, func(noise string) bool { return o.Name == noise || o.Name == noise+eachStep }) {
			when += " and --noise-only false"
		}
		if o.Name != "diffuse" {
			derivatives = append(derivatives, Result{Name: "grad_" + o.Name, Axes: o.Axes, About: "derivative of log_evidence", When: when, ShapedLike: o.Name})
		}
	}
	return derivatives
}

var seriesOperations = []*Operation{
	{
		Name:  "filter",
		Short: "Run a Kalman filter over a series",
		Long: `Filters a state that moves as x′ = Fx + drift + noise and is read as Hx + offset + noise. The prior is
that of the first step. The covariances may be singular, and the prior vague or exactly diffuse.
Entry t of f_steps, q_steps and drift_steps moves the state from step t to t + 1, or with --resume into step t.`,
		Example: `schur filter mean='[0]' cov='[[1e12]]' f='[[1]]' q='[[1469.1]]' h='[[1]]' r='[[15099]]' series='[[1120],[1160],[null],[1210]]'
schur filter mean='[0]' cov='[[0]]' diffuse=1 f='[[1]]' q='[[1469.1]]' h='[[1]]' r_diag=15099 series='[[1120],[1160],[963]]' --last --gradient`,
		Operands: seriesOperands,
		parameters: append([]Parameter{
			switchFor("last", "keep only the final step", gaussian.WithLastOnly()),
			switchFor("gradient", "add the derivatives of log_evidence by the operands", nil),
			switchFor("noise-only", "with --gradient, find only those by q and r, which is faster", gaussian.WithNoiseOnly()),
		}, seriesParameters...),
		results: slices.Concat([]Result{
			{Name: "mean", Axes: "T,n", About: "filtered means", When: "--last false"},
			{Name: "cov", Axes: "T,n,n", About: "filtered covariances", When: "--last false and --variances false"},
			{Name: "variance", Axes: "T,n", About: "filtered variances", When: "--last false and --variances"},
			{Name: "mean", Axes: "n", About: "the final mean", When: "--last"},
			{Name: "cov", Axes: "n,n", About: "the final covariance", When: "--last and --variances false"},
			{Name: "variance", Axes: "n", About: "the final variances", When: "--last and --variances"},
		}, seriesResults, gradientResults()),
		bind: binders{filter[float64], filter[float32]},
		check: func(p *Problem) error {
			if p.Holds("--noise-only and --gradient false") {
				return refuse("--noise-only is given without --gradient; wanted both")
			}
			return noteLikelySlips(p)
		},
		solvesAgainst:     "HΣHᵀ + R, at the worst step",
		TrustsCovariances: true,
	},
	{
		Name:  "smooth",
		Short: "Find each state of a series, given all its readings",
		Long: `Takes what filter takes, and finds the state at each step given the readings before and after it.
Rows of NaN at the end of the series give a forecast.`,
		Example:    "schur smooth mean='[0]' cov='[[0]]' diffuse=1 f='[[1]]' q='[[1469.1]]' h='[[1]]' r_diag=15099 series='[[1120],[1160],[null],[1210],[null]]'",
		Operands:   seriesOperands,
		parameters: seriesParameters,
		results: append([]Result{
			{Name: "mean", Axes: "T,n", About: "smoothed means"},
			{Name: "cov", Axes: "T,n,n", About: "smoothed covariances", When: "--variances false"},
			{Name: "variance", Axes: "T,n", About: "smoothed variances", When: "--variances"},
		}, seriesResults...),
		bind:              binders{smooth[float64], smooth[float32]},
		check:             noteLikelySlips,
		solvesAgainst:     "HΣHᵀ + R, at the worst step",
		TrustsCovariances: true,
	},
}

// noteLikelySlips points out a resumed state that is thrown away, and operands that may have been meant to have an entry for each step.
func noteLikelySlips(p *Problem) error {
	if p.Holds("--resume and diffuse") {
		p.Notes = append(p.Notes, "diffuse: with --resume too, what the earlier readings said of those states is forgotten. To keep it, leave diffuse out.")
	}
	for _, in := range p.Inputs {
		if _, hasSteps := p.Operation.Operand(in.Name + eachStep); hasSteps && in.Batched && p.Count == p.Input("series").Member[0] {
			p.Notes = append(p.Notes, fmt.Sprintf("%s: taken as a batch of %d members, which is also the number of steps. If it changes from step to step, give it as %[1]s%[3]s.",
				in.Name, p.Count, eachStep))
		}
	}
	return nil
}

// anySteps returns the operand of that name, or the one with an entry for each step.
func (c *Call[T]) anySteps(name string) engine.Batch[T] {
	if steps, given := c.In[name+eachStep]; given {
		return steps
	}
	return c.In[name]
}

// stateSpace returns the model, and the options that complete it.
func (c *Call[T]) stateSpace() (model gaussian.StateSpace[T], drift, diffuse engine.Option) {
	if given := c.anySteps("drift"); !given.IsAbsent() {
		drift = gaussian.WithDrift(given)
	}
	if given := c.In["diffuse"]; !given.IsAbsent() {
		diffuse = gaussian.WithDiffuse(given)
	}
	sensors := gaussian.Linear[T]{H: c.anySteps("h"), R: c.anySteps("r"), RDiag: c.anySteps("r_diag"), Offset: c.anySteps("offset")}
	return gaussian.StateSpace[T]{F: c.anySteps("f"), Q: c.anySteps("q"), Sensors: sensors}, drift, diffuse
}

func filter[T engine.Float](c *Call[T]) computation {
	out := new(gaussian.Slopes[T])
	places := posteriorPlaces(&out.Posterior)
	derivatives := results[T]{
		"mean": &out.ByMean, "cov": &out.ByCov, "f": &out.ByF, "q": &out.ByQ, "drift": &out.ByDrift,
		"h": &out.ByH, "r": &out.ByR, "r_diag": &out.ByRDiag, "offset": &out.ByOffset, "series": &out.BySeries,
	}
	for name, place := range derivatives {
		places["grad_"+name], places["grad_"+name+eachStep] = place, place
	}
	c.into(out, &out.Status, places)
	wantsGradient := c.Holds("--gradient")
	return func(ctx context.Context) error {
		model, drift, diffuse := c.stateSpace()
		if wantsGradient {
			return gaussian.Gradient(ctx, c.engine, out, c.normal(), model, c.In["series"], drift, diffuse)
		}
		return gaussian.Filter(ctx, c.engine, &out.Posterior, c.normal(), model, c.In["series"], drift, diffuse)
	}
}

func smooth[T engine.Float](c *Call[T]) computation {
	out := c.posterior()
	return func(ctx context.Context) error {
		model, drift, diffuse := c.stateSpace()
		return gaussian.Smooth(ctx, c.engine, out, c.normal(), model, c.In["series"], drift, diffuse)
	}
}
