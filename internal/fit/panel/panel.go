// Package panel takes series from a table that has a row for each reading, and writes their
// predictions as such a table.
package panel

import (
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/schur/schur/internal/table"
)

// Names are those of the columns to read. An empty one is not read.
type Names struct {
	Group string
	X     []string
	Y     string
}

// A Panel is the columns of a table that matter, row by row.
type Panel struct {
	Names  // as the header spells them
	Lines  []int
	Groups []string // all empty without a column for them
	Inputs []table.Quantity
	Output table.Quantity // has no values without a column for it
}

// Read reads the readings.
func Read(r io.Reader, dialect table.Dialect, names Names) (*Panel, error) {
	wanted := append(slices.Clone(names.X), names.Y)
	if names.Group != "" {
		wanted = append(wanted, names.Group)
	}
	dialect.Labels = names.Group
	t, err := table.ReadNamed(r, dialect, wanted)
	if err != nil {
		return nil, err
	}
	return fromTable(t, dialect, names)
}

// ReadTargets reads the rows at which to predict from p. They need no column of groups.
func (p *Panel) ReadTargets(r io.Reader, dialect table.Dialect) (*Panel, error) {
	dialect.Labels = p.Group
	t, err := table.ReadNamed(r, dialect, p.X)
	if err != nil {
		return nil, err
	}
	targets, err := fromTable(t, dialect, Names{Group: p.Group, X: p.X})
	if err != nil {
		return nil, err
	}
	kinds := map[bool]string{false: "numbers", true: "dates"}
	for k, x := range targets.Inputs {
		if wanted := p.Inputs[k].Dates; x.Dates != wanted {
			return nil, fmt.Errorf("column %q holds %s; wanted %s, as in the readings", targets.X[k], kinds[x.Dates], kinds[wanted])
		}
	}
	return targets, nil
}

func fromTable(t *table.Table, dialect table.Dialect, names Names) (p *Panel, err error) {
	columns, err := locate(t, append([]string{names.Group, names.Y}, names.X...))
	if err != nil {
		return nil, err
	}
	group, y, x := columns[0], columns[1], columns[2:]
	t.DropUnits(slices.DeleteFunc(slices.Clone(columns[1:]), func(column int) bool { return column < 0 }))

	p = &Panel{Groups: make([]string, len(t.Rows))}
	for _, row := range t.Rows {
		p.Lines = append(p.Lines, row.Line)
	}
	for _, column := range x {
		input, err := t.NumbersOrDates(column, dialect)
		if err != nil {
			return nil, err
		}
		p.X, p.Inputs = append(p.X, t.Header[column]), append(p.Inputs, input)
	}
	if y >= 0 {
		if p.Output, err = t.Numbers(y); err != nil {
			return nil, err
		}
		p.Y = t.Header[y]
	}
	if group >= 0 {
		return p, p.readGroups(t, group)
	}
	return p, nil
}

// locate returns the column of each name, or −1 if the name is empty or is not there.
func locate(t *table.Table, names []string) (columns []int, err error) {
	for _, name := range names {
		column := -1
		if name != "" {
			if column, err = t.Column(name); err != nil {
				return nil, err
			}
		}
		if column >= 0 && slices.Contains(columns, column) {
			return nil, fmt.Errorf("column %q is asked for twice", t.Header[column])
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (p *Panel) readGroups(t *table.Table, column int) error {
	p.Group = t.Header[column]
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

// placed reports whether a row has every x.
func (p *Panel) placed(row int) bool {
	return !slices.ContainsFunc(p.Inputs, func(x table.Quantity) bool { return math.IsNaN(x.Values[row]) })
}

// Unplaced returns the lines whose readings cannot be used, for want of an x.
func (p *Panel) Unplaced() (lines []int) {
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
