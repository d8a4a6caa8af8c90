package panel

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/fit"
)

// A Study is a panel cut into series, in the order in which their groups first appear.
type Study struct {
	*Panel
	Titles []string // the group of each series
	Series []fit.Series
	// The caller sets these two.
	Fitter fit.Fitter
	Models []fit.Model

	targets *Panel
	answers []answer
}

// An answer is a row of the output: a row of the targets, and where its prediction is.
type answer struct {
	row        int
	series, at int // both −1 if the row lacks an x
	group      string
}

// Study sets out to predict at the rows of targets, which may be p itself or nil. Targets with
// no groups are for every group. A group that only they have is a series with no readings.
func (p *Panel) Study(targets *Panel) *Study {
	s, index := &Study{Panel: p, targets: targets}, map[string]int{}
	find := func(group string) int {
		if _, known := index[group]; !known {
			look := appearance(group)
			if _, known := index[look]; !known {
				index[look] = len(s.Series)
				s.Titles, s.Series = append(s.Titles, group), append(s.Series, fit.Series{})
			}
			index[group] = index[look]
		}
		return index[group]
	}
	if p.Group == "" {
		find("")
	}
	for row, y := range p.Output.Values {
		if !p.placed(row) {
			continue
		}
		if i := find(p.Groups[row]); !math.IsNaN(y) {
			s.Series[i].X, s.Series[i].Y = p.appendPoint(s.Series[i].X, row), append(s.Series[i].Y, y)
			if p.Error != "" {
				s.Series[i].Errors = append(s.Series[i].Errors, p.Errors.Values[row])
			}
		}
	}
	switch {
	case targets == nil:
	case targets.Group == "":
		for _, group := range s.Titles {
			for row := range targets.Lines {
				s.ask(row, group, find)
			}
		}
	default:
		for row, group := range targets.Groups {
			s.ask(row, group, find)
		}
	}
	return s
}

// appearance is the same for names that differ only in their kinds of spaces, or in how accents are encoded.
func appearance(name string) string { return norm.NFC.String(strings.Join(strings.Fields(name), " ")) }

func (s *Study) ask(row int, group string, find func(group string) int) {
	a := answer{row, -1, -1, group}
	if s.targets.placed(row) {
		a.series = find(group)
		series := &s.Series[a.series]
		a.at, series.At = len(series.At)/len(s.X), s.targets.appendPoint(series.At, row)
	}
	s.answers = append(s.answers, a)
}

// Report returns the models, with what is needed to speak of them.
func (s *Study) Report() *fit.Report {
	return &fit.Report{
		Fitter: s.Fitter, Series: s.Series, Models: s.Models, X: s.X, Titles: s.Titles,
		Grouped: s.Group != "", Dates: s.Inputs[0].Dates, Elsewhere: s.targets != nil && s.targets != s.Panel,
	}
}

// estimateNames leaves out the median where that is the mean.
func (s *Study) estimateNames() []string {
	if s.Fitter.Log {
		return fit.EstimateNames[:]
	}
	return fit.EstimateNames[:len(fit.EstimateNames)-1]
}

// WriteCSV writes a row for each target. Where there is no prediction, its cells are empty.
func (s *Study) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	if err := out.Write(s.header()); err != nil {
		return err
	}
	var cells []string
	for _, a := range s.answers {
		cells = s.appendCells(cells[:0], a)
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// header names the columns. One of ours gives way to one of the table's that has its name.
func (s *Study) header() (names []string) {
	ours := s.estimateNames()
	if s.Group != "" {
		names = append(names, table.AsText(s.Group))
	}
	for _, name := range s.X {
		names = append(names, table.AsText(name))
	}
	if s.targets.Y != "" {
		names, ours = append(names, table.AsText(s.Y)), append(slices.Clone(ours), "filled")
	}
	for _, name := range ours {
		for slices.ContainsFunc(names, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			name = "fit_" + name
		}
		names = append(names, name)
	}
	return names
}

func (s *Study) appendCells(cells []string, a answer) []string {
	if s.Group != "" {
		cells = append(cells, table.AsText(a.group))
	}
	for _, x := range s.targets.Inputs {
		cells = append(cells, x.Format(x.Values[a.row]))
	}
	var model *fit.Model
	known := math.NaN()
	if s.targets.Error != "" {
		known = s.targets.Errors.Values[a.row]
	}
	if a.series >= 0 {
		model = &s.Models[a.series]
	}
	estimates := model.Estimates(a.at, known)
	values, median := estimates[:len(s.estimateNames())], estimates[len(estimates)-1]
	if s.targets.Y != "" {
		y := s.Output.Values[a.row]
		filled := y
		if math.IsNaN(y) {
			filled = median
		}
		values = slices.Concat([]float64{y}, values, []float64{filled})
	}
	for _, value := range values {
		cells = append(cells, s.Output.Format(value))
	}
	return cells
}
