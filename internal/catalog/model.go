package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
	"github.com/schur/schur/internal/run"
)

var (
	neighboursParameter = Parameter{Name: "neighbours", About: "condition each point on only its N nearest readings; the evidence is then Vecchia's", Kind: Count}
	noEvidenceParameter = switchFor("no-evidence", "leave out log_evidence, which with --neighbours takes a solve for each reading", gp.WithoutEvidence())

	modelParameters = []Parameter{
		{Name: "kernel", About: "a sum of products of rbf, matern12, matern32, matern52 and periodic", Kind: Text, Default: "rbf"},
		{Name: "basis", About: "the last N columns of the points are basis functions, whose coefficients are integrated out", Kind: Count, axis: "p"},
	}

	// regressionResults are those of an operation that predicts, and may spare itself the evidence.
	regressionResults = slices.Concat(predictionResults,
		[]Result{{Name: "log_evidence", About: evidenceResult.About, When: "--no-evidence false"}}, summaryResults[1:len(summaryResults)-1])
	modelResults = []Result{
		jitterResult,
		{Name: "coefficients", Axes: "p", About: "posterior mean of the basis functions' coefficients", When: "--basis"},
		{Name: "coefficient_cov", Axes: "p,p", About: "their covariance", When: "--basis"},
	}
)

// modelOperands keep their origin in float32, since basis functions have one.
func modelOperands(asked ...Operand) []Operand {
	return placed(slices.Concat(readingOperands, asked, []Operand{
		{Name: "lengthscale", Axes: "f,c", About: "a row for each factor of the kernel, and a column for each coordinate or one for all"},
		{Name: "variance", Axes: "s", About: "of each term of the kernel"},
		{Name: "period", Axes: "q", About: "of each periodic factor", Traits: Optional},
		{Name: "noise", Axes: "n", About: "variance of each reading", Traits: Repeated},
		{Name: "prior_mean", About: "of the process, 0 by default", Traits: Optional | Wide},
	}))
}

const modelExample = ` --kernel matern32+periodic --basis 1 x='[[0,1],[1,1],[2,1],[3,1]]' y='[1,2,0,2]' lengthscale='[[3],[1]]' variance='[1,2]' period='[2]' noise=0.1`

var modelOperations = []*Operation{
	{
		Name:          "gp-model",
		Short:         "Do regression with sums of kernels, seasons and trends",
		Long:          "Is gp for a covariance that is a sum of products of kernels, and for a mean with basis functions.",
		Example:       "schur gp-model" + modelExample + " x_test='[[4,1]]'",
		Operands:      modelOperands(testOperand),
		parameters:    slices.Concat(modelParameters, []Parameter{neighboursParameter, noEvidenceParameter, fullCovParameter, looParameter, jitterParameter}),
		results:       slices.Concat(regressionResults, modelResults),
		bind:          binders{regressModel[float64], regressModel[float32]},
		check:         checkModel,
		solvesAgainst: "the readings' covariance",
	},
	{
		Name:       "gp-model-gradient",
		Short:      "Find the evidence of such a model, and its gradient",
		Long:       "Finds the log evidence of gp-model, and its derivatives in the logarithms of the hyperparameters.",
		Example:    "schur gp-model-gradient" + modelExample,
		Operands:   modelOperands(),
		parameters: append(slices.Clip(modelParameters), neighboursParameter),
		results: []Result{
			evidenceResult,
			{Name: "grad_log_lengthscale", Axes: "f,c", About: "for each lengthscale"},
			{Name: "grad_log_variance", Axes: "s", About: "for each variance"},
			{Name: "grad_log_period", Axes: "q", About: "for each period", When: "period"},
			{Name: "grad_log_noise", About: "for one factor on all the noise"},
			{Name: "grad_added_noise", About: "for one variance added to all the noise, and not for its logarithm"},
		},
		bind:  binders{modelGradient[float64], modelGradient[float32]},
		check: checkModel,
	},
	{
		Name:          "gp-model-fit",
		Short:         "Condition such a model on readings, and keep it",
		Long:          "Is gp-fit for the model of gp-model.",
		Operands:      modelOperands(),
		parameters:    append(slices.Clip(modelParameters), looParameter, jitterParameter),
		results:       slices.Concat([]Result{processResult}, summaryResults[:len(summaryResults)-1], modelResults),
		bind:          binders{fitModel[float64], fitModel[float32]},
		check:         checkModel,
		solvesAgainst: "the readings' covariance",
	},
}

// terms reads the parameter "kernel".
func (p *Problem) terms() (terms []gp.Term, err error) {
	text, _ := p.Values["kernel"].(string)
	for product := range strings.SplitSeq(text, "+") {
		var term gp.Term
		for name := range strings.SplitSeq(product, "*") {
			kernel, known := kernels[strings.TrimSpace(name)]
			if !known {
				return nil, refuse("--kernel has the factor %q; wanted rbf, matern12, matern32, matern52 or periodic, joined by + and *", strings.TrimSpace(name))
			}
			term = append(term, kernel)
		}
		terms = append(terms, term)
	}
	return terms, nil
}

func checkModel(p *Problem) error {
	if _, err := p.terms(); err != nil {
		return err
	}
	return checkNeighbours(p)
}

func checkNeighbours(p *Problem) error {
	switch {
	case !p.Holds("--neighbours"):
	case p.Holds("inducing"):
		return refuse("--neighbours and inducing are given together; wanted only one approximation")
	case p.Holds("--full-cov"):
		return refuse("--full-cov is given with --neighbours, but test points that have neighbours of their own have no joint covariance")
	}
	return nil
}

func (c *Call[T]) model() gp.Model[T] {
	model := gp.Model[T]{Variance: c.In["variance"], Lengthscale: c.In["lengthscale"], Period: c.In["period"], Mean: c.In["prior_mean"]}
	model.Terms, _ = c.terms() // which Pose has checked
	model.Basis, _ = c.Values["basis"].(int)
	model.Neighbours, _ = c.Values["neighbours"].(int)
	return model
}

// priorAsModel is for the operations on a prior, whose lengthscales are a column.
func (c *Call[T]) priorAsModel() gp.Model[T] {
	model := c.model()
	model.Lengthscale = transposedVectors(model.Lengthscale)
	return model
}

// transposedVectors views columns as rows, or rows as columns.
func transposedVectors[T engine.Float](b engine.Batch[T]) engine.Batch[T] {
	layout := run.Batch[T](b).Layout()
	layout.Rows, layout.Cols = layout.Cols, layout.Rows
	if storage := run.Batch[T](b).Storage(); storage != nil {
		return engine.Batch[T](run.OnDevice[T](storage, layout))
	}
	return engine.Batch[T](run.OnHost(b.Data(), layout))
}

func regressModel[T engine.Float](c *Call[T]) computation {
	out := c.processPrediction()
	c.refuse = c.refuseSharedLengthscale
	return func(ctx context.Context) error {
		model := c.model()
		return model.Regress(ctx, c.engine, out, c.data(), c.In["x_test"])
	}
}

func modelGradient[T engine.Float](c *Call[T]) computation {
	out := c.slopes()
	return func(ctx context.Context) error {
		model := c.model()
		if model.Basis > 0 { // a trend takes two passes over the neighbourhoods, which can share one search
			if err := model.FixNeighbours(ctx, c.engine, c.data()); !run.Completed(err) {
				return err
			}
		}
		return model.Gradient(ctx, c.engine, out, c.data())
	}
}

func fitModel[T engine.Float](c *Call[T]) computation {
	out := c.fitted()
	c.refuse = c.refuseSharedLengthscale
	return c.keep("process", out, func(ctx context.Context) error {
		model := c.model()
		return model.Fit(ctx, c.engine, out, c.data())
	})
}
