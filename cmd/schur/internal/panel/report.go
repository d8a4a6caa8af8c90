package panel

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/schur/schur/internal/fit"
)

// A record is a group in JSON. One that failed has only its name, count and error.
type record struct {
	Group    string `json:"group"`
	Observed int    `json:"observed"`
	Copies   int    `json:"copies,omitempty"`
	*learnt
	Error string `json:"error,omitempty"`
}

type learnt struct {
	Lengthscale []float64 `json:"lengthscale"`
	Variance    float64   `json:"variance"`
	Noise       float64   `json:"noise"`
	PriorMean   float64   `json:"prior_mean"`
	LogEvidence float64   `json:"log_evidence"`
	LOOError    float64   `json:"loo_rmse"`
}

// WriteJSON writes what was learnt of each group, as one object.
func (s *Study) WriteJSON(w io.Writer, kernel string) error {
	records := make([]record, len(s.Models))
	for i, m := range s.Models {
		records[i] = record{Group: s.Titles[i], Observed: len(s.Series[i].Y) - m.Copies, Copies: m.Copies}
		if m.Err != nil {
			records[i].Error = m.Err.Error()
		} else {
			records[i].learnt = &learnt{m.Lengthscale, m.Variance, m.Noise, m.PriorMean, m.LogEvidence, m.LOOError}
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Kernel string   `json:"kernel"`
		X      []string `json:"x"`
		Groups []record `json:"groups"`
	}{kernel, s.X, records})
}

// WriteSummary writes what was learnt of each group, for a person.
func (s *Study) WriteSummary(w io.Writer) error {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(group, rest string) {
		if s.Group != "" {
			rest = printable(group) + "\t" + rest
		}
		fmt.Fprintln(aligned, rest)
	}
	line(s.Group, "readings\t"+s.lengthscaleTitles()+"variance\tnoise\tlog evidence\tleave-one-out RMSE")
	for i, m := range s.Models {
		cells := fmt.Sprintf("%d\t", len(s.Series[i].Y)-m.Copies)
		if m.Err != nil {
			line(s.Titles[i], cells+strings.Repeat("-\t", len(s.X)+3)+"-")
			continue
		}
		for _, lengthscale := range m.Lengthscale {
			cells += fmt.Sprintf("%.5g\t", lengthscale)
		}
		line(s.Titles[i], cells+fmt.Sprintf("%.5g\t%.5g\t%.3f\t%.5g", m.Variance, m.Noise, m.LogEvidence, m.LOOError))
	}
	err := aligned.Flush()
	if err == nil {
		_, err = io.WriteString(w, text.String())
	}
	return err
}

func (s *Study) lengthscaleTitles() (titles string) {
	for k, name := range s.X {
		if titles += "lengthscale"; len(s.X) > 1 {
			titles += " of " + printable(name)
		}
		if s.Inputs[k].Dates {
			titles += " (days)"
		}
		titles += "\t"
	}
	return titles
}

// printable quotes a name that would break its line.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// Remarks says what the fit did about repeated rows, and which columns of x told it nothing.
func (s *Study) Remarks() (remarks []string) {
	if rows, where := s.tally(func(m *fit.Model) int { return m.Copies }); rows > 0 {
		remarks = append(remarks, fmt.Sprintf("rows that repeat the x and y of another are taken for copies, and left out of the fit so as not to hide the noise: %d%s", rows, where))
	}
	if rows, where := s.tally(func(m *fit.Model) int { return m.Ties }); rows > 0 {
		remarks = append(remarks, fmt.Sprintf("rows that repeat the x and y of another are counted, as they may be replicates of rounded data: %d%s", rows, where))
	}
	for k, name := range s.X {
		groups, where := s.tally(func(m *fit.Model) int {
			if m.Err == nil && slices.Contains(m.Constant, k) {
				return 1
			}
			return 0
		})
		if groups > 0 {
			remarks = append(remarks, fmt.Sprintf("column %q is constant%s, so its lengthscale is arbitrary, as is any prediction at another value of it; leave it out of --x", name, where))
		}
	}
	return remarks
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
