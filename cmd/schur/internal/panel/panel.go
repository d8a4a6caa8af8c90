// Package panel takes series from a table that has a row for each reading, and writes their
// predictions as such a table.
package panel

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/schur/schur/cmd/schur/internal/table"
)

// Names are those of the columns to read, or their numbers from 1. An empty one is not read.
type Names struct {
	Group string
	X     []string
	Y     string
	Error string // of the readings' known standard deviations
}

// A Panel is the columns of a table that matter, row by row.
type Panel struct {
	Names  // as the header spells them
	Lines  []int
	Groups []string // all empty without a column for them
	Inputs []table.Quantity
	Output table.Quantity // has no values without a column for it
	Errors table.Quantity // likewise
	Notes  []string       // what was assumed or left out

	asked Names
}

// Read reads the readings.
func Read(text string, dialect table.Dialect, names Names) (*Panel, error) {
	wanted := append(slices.Clone(names.X), names.Y)
	if names.Group != "" {
		wanted = append(wanted, names.Group)
	}
	if names.Error != "" {
		wanted = append(wanted, names.Error)
	}
	dialect.Labels = names.Group
	t, err := table.ParseNamed(text, dialect, wanted)
	if err != nil {
		return nil, err
	}
	p, err := fromTable(t, dialect, names)
	if err != nil {
		return nil, err
	}
	if lines := p.unplaced(); lines != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("rows with a reading but no x are left out of the fit: %d, the first on line %d", len(lines), lines[0]))
	}
	return p, nil
}

func fromTable(t *table.Table, dialect table.Dialect, names Names) (p *Panel, err error) {
	columns, err := locate(t, append([]string{names.Group, names.Error, names.Y}, names.X...))
	if err != nil {
		return nil, err
	}
	group, known, y, x := columns[0], columns[1], columns[2], columns[3:]

	p = &Panel{Groups: make([]string, len(t.Rows)), Notes: t.Notes, asked: names}
	for _, row := range t.Rows {
		p.Lines = append(p.Lines, row.Line)
	}
	for _, column := range x {
		input, err := t.NumbersOrDates(column, dialect)
		if err != nil {
			return nil, err
		}
		p.X, p.Inputs = append(p.X, t.Name(column)), append(p.Inputs, input)
	}
	if y >= 0 {
		if p.Output, err = t.Numbers(y); err != nil {
			return nil, err
		}
		p.Y = t.Name(y)
	}
	if group >= 0 {
		if err := p.readGroups(t, group); err != nil {
			return nil, err
		}
	}
	if known >= 0 {
		if err := p.readErrors(t, known); err != nil {
			return nil, err
		}
	}
	if y < 0 || slices.Contains(dialect.Missing, table.None) {
		return p, nil
	}
	return p, p.checkMarks(t, columns[2:])
}

// locate returns the column of each name, or −1 if the name is empty or is not there.
func locate(t *table.Table, names []string) (columns []int, err error) {
	for _, name := range names {
		column, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		if column >= 0 && slices.Contains(columns, column) {
			if isWhole(t.Name(column)) {
				return nil, fmt.Errorf("column %d is asked for twice, since its name is %q; give every column by its name", column+1, t.Name(column))
			}
			return nil, fmt.Errorf("column %q is asked for twice", t.Name(column))
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (p *Panel) readGroups(t *table.Table, column int) error {
	p.Group = t.Name(column)
	for i, row := range t.Rows {
		switch p.Groups[i] = row.Cells[column]; {
		case !utf8.ValidString(p.Groups[i]):
			return t.Fault(row, column, "is not UTF-8 text; save the table as CSV in UTF-8")
		case p.Groups[i] == "" && p.placed(i):
			return t.Fault(row, column, "names no group; fill in the cell or remove the row")
		}
	}
	return nil
}

// readErrors needs a deviation for each reading. Other rows may have one.
func (p *Panel) readErrors(t *table.Table, column int) (err error) {
	if p.Errors, err = t.Numbers(column); err != nil {
		return err
	}
	p.Error = t.Name(column)
	for i, deviation := range p.Errors.Values {
		switch isReading := p.Y != "" && !math.IsNaN(p.Output.Values[i]) && p.placed(i); {
		case deviation >= 0:
		case !isReading && (p.Y != "" || math.IsNaN(deviation)):
			p.Errors.Values[i] = math.NaN() // archives put marks such as -1 beside a gap
		default:
			return t.Fault(t.Rows[i], column, "is no standard deviation; each reading needs one of 0 or more")
		}
	}
	return nil
}

// placed reports whether a row has every x.
func (p *Panel) placed(row int) bool {
	return !slices.ContainsFunc(p.Inputs, func(x table.Quantity) bool { return math.IsNaN(x.Values[row]) })
}

// unplaced returns the lines whose readings cannot be used, for want of an x.
func (p *Panel) unplaced() (lines []int) {
	for row, y := range p.Output.Values {
		if !math.IsNaN(y) && !p.placed(row) {
			lines = append(lines, p.Lines[row])
		}
	}
	return lines
}

func (p *Panel) appendPoint(points []float64, row int) []float64 {
	for _, x := range p.Inputs {
		points = append(points, x.Values[row])
	}
	return points
}
