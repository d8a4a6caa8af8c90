package panel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/schur/schur/internal/fit"
)

// Remarks says what the fit did about repeated rows, which columns of x told it nothing, and where the model is unlikely to be what was meant.
func (s *Study) Remarks() (remarks []string) {
	if rows, where := s.tally(func(m *fit.Model) int { return m.Copies }); rows > 0 {
		remarks = append(remarks, fmt.Sprintf("rows that repeat the x and y of another are taken for copies, and left out of the fit so as not to hide the noise: %d%s", rows, where))
	}
	if rows, where := s.tally(func(m *fit.Model) int { return m.Ties }); rows > 0 {
		remarks = append(remarks, fmt.Sprintf("rows that repeat the x and y of another are counted, as they may be replicates of rounded data: %d%s", rows, where))
	}
	for k, name := range s.X {
		if found, where := s.find(func(m *fit.Model) bool { return slices.Contains(m.Constant, k) }); found {
			remarks = append(remarks, fmt.Sprintf("column %q is constant%s, so its lengthscale is arbitrary, as is any prediction at another value of it; leave it out of --x", name, where))
		}
	}
	if found, where := s.find(func(m *fit.Model) bool { return m.Reverts }); found && s.targets != nil && s.targets != s.Panel {
		remarks = append(remarks, fmt.Sprintf("--at reaches far beyond the readings%s, where the forecast falls back to the mean; --trend linear carries a trend on, and --period a season", where))
	}
	period := 0.0
	if found, where := s.find(func(m *fit.Model) bool { period = cmp.Or(period, m.UnseenPeriod); return m.UnseenPeriod > 0 }); found {
		unit := fmt.Sprintf("in the units of %q", s.X[0])
		if s.Inputs[0].Dates {
			unit = "in days, or one of day, week and year"
		}
		remarks = append(remarks, fmt.Sprintf("the readings%s cannot show a period of %g, which is within their usual gap or beyond their span; a period is %s", where, period, unit))
	}
	return remarks
}

// find reports whether any model that was fitted passes a test, and says in which groups.
func (s *Study) find(test func(*fit.Model) bool) (found bool, where string) {
	groups, where := s.tally(func(m *fit.Model) int {
		if m.Err == nil && test(m) {
			return 1
		}
		return 0
	})
	return groups > 0, where
}

// tally sums a count over the models, and says in which groups it is found.
func (s *Study) tally(count func(*fit.Model) int) (total int, where string) {
	var groups []string
	for i := range s.Models {
		if n := count(&s.Models[i]); n > 0 {
			total, groups = total+n, append(groups, s.Titles[i])
		}
	}
	switch {
	case s.Group == "" || total == 0:
		return total, ""
	case len(groups) == 1:
		return total, fmt.Sprintf(" in %q", groups[0])
	}
	return total, fmt.Sprintf(" in %d groups, the first %q", len(groups), groups[0])
}

// Failures returns how many groups could not be fitted, and an error that names each on a line.
func (s *Study) Failures() (count int, err error) {
	var reasons []error
	for i, m := range s.Models {
		switch {
		case m.Err == nil:
		case s.Group == "":
			return 1, fmt.Errorf("the series %w", m.Err)
		default:
			reasons = append(reasons, fmt.Errorf("  %q %w", s.Titles[i], m.Err))
		}
	}
	if reasons == nil {
		return 0, nil
	}
	return len(reasons), fmt.Errorf("%d of %d groups could not be fitted:\n%w", len(reasons), len(s.Models), errors.Join(reasons...))
}
