package catalog

import (
	"cmp"
	"context"
	"math"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

var regressOperation = &Operation{
	Name:  "regress",
	Short: "Regress members of any lengths on rows of one table",
	Long: `Bayesian linear regression, as in alternating least squares. Member i has the values from offsets[i] up
to offsets[i+1], read at the rows of features that its columns name: those three are a SciPy CSR matrix's
data, indptr and indices. Only the prior may be a batch. Time follows the total length.`,
	Example: "schur regress features='[[1,0],[1,1],[1,2]]' offsets='[0,3,4]' columns='[0,1,2,1]' values='[1,2,4,3]' noise=0.5 precision='[[1,0],[0,1]]'",
	Operands: []Operand{
		{Name: "features", Axes: "p,d", About: "the table"},
		{Name: "offsets", Axes: "count+1", About: "where each member's readings start, and at last z", Traits: Wide | Index},
		{Name: "columns", Axes: "z", About: "each reading's row of the table, from 0", Traits: Wide | Index},
		{Name: "values", Axes: "z", About: "the readings", Traits: Gaps},
		{Name: "noise", Axes: "z", About: "their variances", Traits: Repeated},
		{Name: "precision", Axes: "d,d", About: "the prior's inverse covariance", Traits: Symmetric},
		{Name: "cov", Axes: "d,d", About: "the prior's covariance, which may be singular", Traits: Symmetric, InsteadOf: "precision"},
		{Name: "mean", Axes: "d", About: "the prior's mean, by default zero", Traits: Optional},
	},
	parameters: []Parameter{
		switchFor("full-cov", "add the covariance", gaussian.WithFullCov()),
		switchFor("no-evidence", "leave out the evidence, which is faster", gaussian.WithoutEvidence()),
	},
	results: []Result{
		{Name: "mean", Axes: "d", About: "mean of the weights"}, {Name: "cov", Axes: "d,d", About: "their covariance", When: "--full-cov"},
		{Name: evidenceResult.Name, About: evidenceResult.About, When: "--no-evidence false"}, observedResult,
	},
	bind:          binders{regressRagged[float64], regressRagged[float32]},
	check:         checkRagged,
	solvesAgainst: "the posterior's precision",
}

// checkRagged takes the number of members from the offsets.
func checkRagged(p *Problem) error {
	if err := p.requireShared("features", "offsets", "columns", "values", "noise"); err != nil {
		return err
	}
	switch count := p.Input("offsets").Member[0] - 1; {
	case count < 0:
		return refuse("offsets is empty; wanted 0, and then where each member's readings end")
	case p.Batched() && p.Count != count:
		return refuse("batch sizes differ: offsets has %d members, but %s has %d", count, p.counted, p.Count)
	default:
		p.Count, p.counted, p.Whole = count, "offsets", true
		return nil
	}
}

// requireShared refuses a batch of any of the operands.
func (p *Problem) requireShared(names ...string) error {
	for _, name := range names {
		if in := p.Input(name); in != nil && in.Batched {
			return refuse("%v; wanted one %s for all members", in, in.Axes.Of(name))
		}
	}
	return nil
}

func regressRagged[T engine.Float](c *Call[T]) computation {
	out, data := c.posterior(), new(gaussian.Ragged[T])
	return func(ctx context.Context) error {
		data.Features, data.Values, data.Noise = c.In["features"], c.In["values"], c.In["noise"]
		if err := cmp.Or(c.indices(&data.Offsets, "offsets"), c.indices(&data.Columns, "columns")); err != nil {
			return err
		}
		rows, _ := data.Features.Dims()
		if err := run.CheckCompressedRows("offsets", "columns", "features", data.Offsets, data.Columns, rows); err != nil {
			return err
		}
		return gaussian.Regress(ctx, c.engine, out, c.normal(), *data)
	}
}

// indices converts an operand of whole numbers.
func (c *Call[T]) indices(to *[]int, name string) error {
	if whole, given := c.Index[name]; given {
		*to = whole
		return nil
	}
	if wide, given := c.Wide[name]; given {
		return wholeNumbers(to, name, wide.Data())
	}
	narrow, err := c.engine.Download(c.In[name])
	if err != nil {
		return err
	}
	return wholeNumbers(to, name, narrow.Data())
}

// wholeNumbers refuses a number so large that it may have been rounded.
func wholeNumbers[T engine.Float](to *[]int, name string, values []T) error {
	limit := min(2/program.ElementOf[T]().Epsilon(), math.MaxInt)
	*to = (*to)[:0]
	for i, x := range values {
		if !(math.Abs(float64(x)) < limit) || T(int(x)) != x {
			return refuse("%s holds %v at entry %d; wanted whole numbers below %.0f", name, x, i, limit)
		}
		*to = append(*to, int(x))
	}
	return nil
}
