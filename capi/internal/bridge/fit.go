package bridge

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"github.com/schur/schur/internal/fit"
)

// A fitRequest is all of a fit but its numbers.
type fitRequest struct {
	X                 []string // the names of the dimensions
	Groups            []string // those of the series, or null for one that has none
	Readings, Targets int
	Errors            bool // whether the rows have known deviations
	Dates, Elsewhere  bool // as in fit.Report
	fit.Options
	place
}

// rows are those of a table: the readings, or the targets.
type rows struct {
	dimensions int
	x, errors  []float64
	groups     []int64
}

// Fit learns a process for each group of a table, and predicts at the targets.
func Fit(text string, buffers []Buffer, token Handle) (reply []byte, err error) {
	r := fitRequest{Options: fit.Options{Kernel: "rbf", Trend: fit.TrendNames[fit.NoTrend]}}
	if err := decode(text, &r); err != nil {
		return nil, err
	}
	if err := r.check(buffers); err != nil {
		return nil, err
	}
	report := &fit.Report{X: r.X, Titles: r.Groups, Grouped: r.Groups != nil, Dates: r.Dates, Elsewhere: r.Elsewhere}
	if !report.Grouped {
		report.Titles = []string{""}
	}
	if report.Fitter, err = r.Fitter(len(r.X), r.Dates); err != nil {
		return nil, refuse("%v", err)
	}
	readings, targets := r.rows(buffers[:3]), r.rows(buffers[4:7])
	if report.Series, err = gather(len(report.Titles), readings, elements[float64](buffers[3]), targets); err != nil {
		return nil, err
	}
	ctx, err := contextOf(token)
	if err != nil {
		return nil, err
	}
	if report.Fitter.Engine, err = engineAt[float64](r.place); err != nil {
		return nil, err
	}
	if report.Models, err = report.Fitter.Fit(ctx, report.Series); err != nil {
		return nil, err
	}
	targets.predict(report.Models, elements[float64](buffers[7]))
	return describeFit(report)
}

func (r *fitRequest) check(buffers []Buffer) error {
	const most = 1 << 40 // so that no size overflows
	if len(r.X) == 0 || min(r.Readings, r.Targets) < 0 || max(r.Readings, r.Targets) > most/len(r.X) {
		return refuse("there are %d columns of x, %d readings and %d targets", len(r.X), r.Readings, r.Targets)
	}
	known := 0
	if r.Errors {
		known = 1
	}
	wanted := []struct {
		name  string
		count int
	}{
		{"x", r.Readings * len(r.X)}, {"the groups", r.Readings}, {"the errors", r.Readings * known}, {"y", r.Readings},
		{"the targets' x", r.Targets * len(r.X)}, {"the targets' groups", r.Targets}, {"the targets' errors", r.Targets * known},
		{"the estimates", r.Targets * len(fit.EstimateNames)},
	}
	if len(buffers) != len(wanted) {
		return refuse("there are %d buffers; wanted %d", len(buffers), len(wanted))
	}
	for i, w := range wanted {
		if err := buffers[i].check(w.name, w.count, 8); err != nil {
			return err
		}
	}
	return nil
}

func (r *fitRequest) rows(buffers []Buffer) rows {
	return rows{len(r.X), elements[float64](buffers[0]), elements[float64](buffers[2]), elements[int64](buffers[1])}
}

// point returns a row's x, or nil if some of that is missing.
func (r rows) point(row int) []float64 {
	if x := r.x[row*r.dimensions:][:r.dimensions]; !slices.ContainsFunc(x, math.IsNaN) {
		return x
	}
	return nil
}

func isInfinite(x float64) bool { return math.IsInf(x, 0) }

// gather cuts the rows into series. It passes over those that lack an x, and the readings that are gaps.
func gather(count int, readings rows, y []float64, targets rows) ([]fit.Series, error) {
	for _, r := range []rows{readings, targets} {
		if i := slices.IndexFunc(r.x, isInfinite); i >= 0 {
			return nil, refuse("row %d has an infinite x; wanted a number, or NaN for none", i/r.dimensions)
		}
		for row, group := range r.groups {
			if (group < 0 || group >= int64(count)) && r.point(row) != nil {
				return nil, refuse("row %d is in no group; fill that in, or remove the row", row)
			}
		}
	}
	if row := slices.IndexFunc(y, isInfinite); row >= 0 {
		return nil, refuse("row %d has an infinite y; wanted a number, or NaN for a gap", row)
	}
	all := make([]fit.Series, count)
	for row, group := range readings.groups {
		if x := readings.point(row); x != nil && !math.IsNaN(y[row]) {
			s := &all[group]
			if s.X, s.Y = append(s.X, x...), append(s.Y, y[row]); readings.errors != nil {
				s.Errors = append(s.Errors, readings.errors[row])
			}
		}
	}
	for row, group := range targets.groups {
		if x := targets.point(row); x != nil {
			all[group].At = append(all[group].At, x...)
		}
	}
	return all, nil
}

// predict writes a row of estimates for each target, in the order in which gather took them.
func (r rows) predict(models []fit.Model, estimates []float64) {
	taken := make([]int, len(models))
	for row, group := range r.groups {
		var model *fit.Model
		at, known := 0, math.NaN()
		if r.point(row) != nil {
			model, at = &models[group], taken[group]
			taken[group]++
		}
		if r.errors != nil && r.errors[row] >= 0 {
			known = r.errors[row]
		}
		values := model.Estimates(at, known)
		copy(estimates[row*len(values):], values[:])
	}
}

func describeFit(report *fit.Report) ([]byte, error) {
	var learnt bytes.Buffer
	if err := report.WriteJSON(&learnt); err != nil {
		return nil, err
	}
	reply := map[string]any{"learnt": json.RawMessage(learnt.Bytes()), "estimates": fit.EstimateNames, "remarks": append([]string{}, report.Remarks()...)}
	if _, failures := report.Failures(); failures != nil {
		reply["failures"] = failures.Error()
	}
	return json.Marshal(reply)
}
