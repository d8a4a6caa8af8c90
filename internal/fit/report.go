package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Report is the models of a table's groups, with the names that a front end's user knows them by.
type Report struct {
	Fitter Fitter
	Series []Series
	Models []Model

	X         []string // the names of the dimensions
	Titles    []string // of the series
	Grouped   bool     // whether the titles mean anything
	Dates     bool     // whether the first dimension counts days
	Elsewhere bool     // whether the predictions are at other rows than the table's own
}

// Remarks says what the fit did about repeated rows, which columns of x told it nothing, and where the model is unlikely to be what was meant.
func (r *Report) Remarks() (remarks []string) {
	if rows, where := r.tally(func(m *Model) int { return m.Copies }); rows > 0 {
		remarks = append(remarks, fmt.Sprintf("rows that repeat the x and y of another are taken for copies, and left out of the fit so as not to hide the noise: %d%s", rows, where))
	}
	if rows, where := r.tally(func(m *Model) int { return m.Ties }); rows > 0 {
		remarks = append(remarks, fmt.Sprintf("rows that repeat the x and y of another are counted, as they may be replicates of rounded data: %d%s", rows, where))
	}
	for k, name := range r.X {
		if found, where := r.find(func(m *Model) bool { return slices.Contains(m.Constant, k) }); found {
			remarks = append(remarks, fmt.Sprintf("column %q is constant%s, so its lengthscale is arbitrary, as is any prediction at another value of it; leave it out of --x", name, where))
		}
	}
	if found, where := r.find(func(m *Model) bool { return m.Reverts }); found && r.Elsewhere {
		remarks = append(remarks, fmt.Sprintf("--at reaches far beyond the readings%s, where the forecast falls back to the mean; --trend linear carries a trend on, and --period a season", where))
	}
	period := 0.0
	if found, where := r.find(func(m *Model) bool { period = cmp.Or(period, m.UnseenPeriod); return m.UnseenPeriod > 0 }); found {
		unit := fmt.Sprintf("in the units of %q", r.X[0])
		if r.Dates {
			unit = "in days, or one of day, week and year"
		}
		remarks = append(remarks, fmt.Sprintf("the readings%s cannot show a period of %g, which is within their usual gap or beyond their span; a period is %s", where, period, unit))
	}
	return remarks
}

// find reports whether any model that was fitted passes a test, and says in which groups.
func (r *Report) find(test func(*Model) bool) (found bool, where string) {
	groups, where := r.tally(func(m *Model) int {
		if m.Err == nil && test(m) {
			return 1
		}
		return 0
	})
	return groups > 0, where
}

// tally sums a count over the models, and says in which groups it is found.
func (r *Report) tally(count func(*Model) int) (total int, where string) {
	var groups []string
	for i := range r.Models {
		if n := count(&r.Models[i]); n > 0 {
			total, groups = total+n, append(groups, r.Titles[i])
		}
	}
	switch {
	case !r.Grouped || total == 0:
		return total, ""
	case len(groups) == 1:
		return total, fmt.Sprintf(" in %q", groups[0])
	}
	return total, fmt.Sprintf(" in %d groups, the first %q", len(groups), groups[0])
}

// Failures returns how many groups could not be fitted, and an error that names each on a line.
func (r *Report) Failures() (count int, err error) {
	var reasons []error
	for i, m := range r.Models {
		switch {
		case m.Err == nil:
		case !r.Grouped:
			return 1, fmt.Errorf("the series %w", m.Err)
		default:
			reasons = append(reasons, fmt.Errorf("  %q %w", r.Titles[i], m.Err))
		}
	}
	if reasons == nil {
		return 0, nil
	}
	return len(reasons), fmt.Errorf("%d of %d groups could not be fitted:\n%w", len(reasons), len(r.Models), errors.Join(reasons...))
}
