package panel

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/schur/schur/internal/fit"
)

// WriteSummary writes what was learnt of each group, for a person. A kernel of several factors has a table of its own, and so has a trend.
func (s *Study) WriteSummary(w io.Writer) error {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	s.writeFits(aligned)
	if !s.Fitter.Kernel.IsSingle() {
		s.writeDetails(aligned, "term\tvariance\tlengthscales", s.termRows)
	}
	if s.Fitter.Trend != fit.NoTrend {
		s.writeDetails(aligned, "trend\tcoefficient\tsd", s.trendRows)
	}
	if s.Fitter.Log {
		fmt.Fprintf(aligned, "\nThese numbers are about the logarithm of %s.\n", printable(s.Y))
	}
	err := aligned.Flush()
	if err == nil {
		_, err = io.WriteString(w, text.String())
	}
	return err
}

func (s *Study) writeLine(w io.Writer, group, rest string) {
	if s.Group != "" {
		rest = printable(group) + "\t" + rest
	}
	fmt.Fprintln(w, rest)
}

func (s *Study) writeFits(w io.Writer) {
	single, titles := s.Fitter.Kernel.IsSingle(), "noise\tlog evidence\tleave-one-out RMSE"
	if single {
		titles = s.lengthscaleTitles() + "variance\t" + titles
	}
	s.writeLine(w, s.Group, "readings\t"+titles)
	for i, m := range s.Models {
		cells := fmt.Sprintf("%d\t", len(s.Series[i].Y)-m.Copies)
		if m.Err != nil {
			s.writeLine(w, s.Titles[i], cells+strings.Repeat("-\t", strings.Count(titles, "\t"))+"-")
			continue
		}
		if single {
			cells += fmt.Sprintf("%s\t%.5g\t", joined(m.Lengthscale, "\t"), m.Variance)
		}
		s.writeLine(w, s.Titles[i], cells+fmt.Sprintf("%.5g\t%.3f\t%.5g", m.Noise, m.LogEvidence, m.LOOError))
	}
}

func joined(values []float64, separator string) string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = fmt.Sprintf("%.5g", value)
	}
	return strings.Join(cells, separator)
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

func (s *Study) writeDetails(w io.Writer, titles string, rows func(*fit.Model) []string) {
	fmt.Fprintln(w)
	s.writeLine(w, s.Group, titles)
	for i := range s.Models {
		for _, row := range rows(&s.Models[i]) {
			s.writeLine(w, s.Titles[i], row)
		}
	}
}

func (s *Study) termRows(m *fit.Model) (rows []string) {
	for _, term := range m.Terms {
		var factors []string
		for i, factor := range term.Term {
			lengthscales := joined(term.Lengthscales[i], ", ")
			if len(s.X) == 1 && s.Inputs[0].Dates && factor.Period == 0 {
				lengthscales += " days"
			}
			factors = append(factors, lengthscales)
		}
		rows = append(rows, fmt.Sprintf("%v\t%.5g\t%s", term.Term, term.Variance, strings.Join(factors, "; ")))
	}
	return rows
}

func (s *Study) trendRows(m *fit.Model) (rows []string) {
	for _, c := range m.Trend {
		var factors []string
		for _, k := range c.Dimensions {
			origin := "− " + strconv.FormatFloat(m.Origin[k], 'g', 12, 64)
			if s.Inputs[k].Dates {
				origin = "− " + s.Inputs[k].Format(m.Origin[k]) + ", in days"
			}
			factors = append(factors, fmt.Sprintf("(%s %s)", printable(s.X[k]), strings.Replace(origin, "− -", "+ ", 1)))
		}
		name := strings.Join(factors, "")
		if len(factors) == 0 {
			name = "constant"
		} else if len(factors) == 2 && c.Dimensions[0] == c.Dimensions[1] {
			name = factors[0] + "²"
		}
		rows = append(rows, fmt.Sprintf("%s\t%.5g\t%.3g", name, c.Value, c.Deviation))
	}
	return rows
}

// printable quotes a name that would break its line.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
