package gaussian

import (
	"github.com/schur/schur/internal/pieces/posterior"
	"github.com/schur/schur/internal/program"
)

// A report writes the states of a series to the outputs: all of them, or only the last. A nil one writes nothing.
type report struct {
	lastOnly, variancesOnly bool
	means, covs             program.Value
}

func newReport(s *system, lastOnly bool) *report {
	r := &report{lastOnly: lastOnly, variancesOnly: s.Choices.Has(wantVariances)}
	rows, cols, covRows := s.steps, s.n, s.steps*s.n
	if lastOnly {
		rows, cols, covRows = s.n, 1, s.n
	}
	if r.means = s.Result("mean", rows, cols); r.variancesOnly {
		r.covs = s.Result("variance", rows, cols)
	} else {
		r.covs = s.Result("cov", covRows, s.n)
	}
	return r
}

func (r *report) step(t program.Span, x estimate) {
	switch {
	case r == nil || r.lastOnly:
	case r.variancesOnly:
		r.means.Rows(t).Set(x.mean.T())
		x.writeVariances(r.covs.Rows(t), program.Value.T)
	default:
		r.means.Rows(t).Set(x.mean.T())
		x.writeCov(r.covs.Rows(t.Blocks(x.cov.Order())))
	}
}

func (r *report) finish(x estimate) {
	switch {
	case r == nil || !r.lastOnly:
	case r.variancesOnly:
		r.means.Set(x.mean)
		x.writeVariances(r.covs, program.Value.Clone)
	default:
		r.means.Set(x.mean)
		x.writeCov(r.covs)
	}
}

func (x estimate) writeCov(to program.Value) {
	if x.a.Builder() == nil {
		to.Set(x.cov)
		return
	}
	cov := x.cov.Full()
	cov.RequireFinite()
	to.SetUnchecked(posterior.Limit(cov, posterior.ExactProduct(x.a, x.a.T())).AsSymmetric().Full())
}

// writeVariances takes the function that turns a column into the shape of its place.
func (x estimate) writeVariances(to program.Value, shaped func(program.Value) program.Value) {
	variances := x.cov.Diagonal()
	if x.a.Builder() == nil {
		to.Set(shaped(variances))
		return
	}
	variances.RequireFinite()
	to.SetUnchecked(shaped(posterior.Limit(variances, x.a.Abs().PerRow(program.Sum))))
}
