package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxCells bounds what short rows under a wide header are filled out to.
const maxCells = maxText / 2

// ParseNamed reads a table that has the wanted columns, each given by its name or its number. Its
// other columns may hold anything. Empty rows, comments, units and repeats of the header are dropped.
func ParseNamed(text string, dialect Dialect, wanted []string) (*Table, error) {
	text, err := plainLines(text)
	if err != nil {
		return nil, err
	}
	t := &Table{named: true, marks: dialect.Missing}
	h, err := t.findHeading(text, dialect, wanted)
	if err != nil {
		return nil, err
	}
	t.Header = h.names
	measured, err := t.measuredColumns(wanted, dialect.Labels)
	if err != nil {
		return nil, err
	}
	rows, err := records(text, h.delimiter, math.MaxInt)
	if err != nil {
		return nil, err
	}
	if len(rows) > maxCells/len(t.Header) {
		return nil, fmt.Errorf("has %d lines under a header of %d columns; the limit is %d cells", len(rows), len(t.Header), maxCells)
	}
	labels, _ := t.Column(dialect.Labels) // a fault is reported when the column is read
	t.Rows = rows[:0]
	for _, row := range rows {
		if row.Line < h.body || row.isEmpty() || row.isCommentAmong(len(t.Header), measured, labels == 0) || t.repeatsHeader(row) {
			continue
		}
		if row, err = h.fill(row); err != nil {
			return nil, err
		}
		for _, column := range measured {
			if t.isMark(row.Cells[column]) {
				row.Cells[column] = ""
			}
		}
		t.Rows = append(t.Rows, row)
	}
	if len(t.Rows) == 0 {
		return nil, errors.New("has no rows under its header")
	}
	t.dropUnits(measured)
	t.suggestDecimal(dialect.Decimal, h.delimiter)
	return t, nil
}

// measuredColumns returns those of the wanted columns that hold numbers or dates.
func (t *Table) measuredColumns(wanted []string, labels string) (columns []int, err error) {
	for _, name := range wanted {
		column, err := t.Column(name)
		switch {
		case err != nil:
			return nil, err
		case column < 0:
			return nil, absentColumnError{fmt.Errorf("has no column %q; its columns are numbered from 1 to %d", name, len(t.Header))}
		case name != labels:
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// absentColumnError says that a table lacks a wanted column.
type absentColumnError struct{ error }

// IsAbsentColumn reports whether an error of ParseNamed is for want of a column.
func IsAbsentColumn(err error) bool { return errors.As(err, new(absentColumnError)) }

func (t *Table) isMark(cell string) bool {
	return slices.ContainsFunc(t.marks, func(mark string) bool { return strings.EqualFold(strings.TrimSpace(mark), cell) })
}

// repeatsHeader reports whether a row is the header again, as where files were joined.
func (t *Table) repeatsHeader(row Row) bool {
	repeats := slices.Equal(row.Cells, t.Header)
	if repeats && !slices.ContainsFunc(row.Cells, isText) {
		t.note("line %d is the same as the header, and is passed over; if it is data, write its numbers with decimals", row.Line)
	}
	return repeats
}

// dropUnits drops a first row that has words but no number or date in the given columns, as a row of units has.
func (t *Table) dropUnits(columns []int) {
	if first := t.Rows[0]; len(t.Rows) > 1 && first.holds(isText, columns) && !first.holds(isNumber, columns) && !first.holds(spoiltNumber.MatchString, columns) {
		t.Rows = t.Rows[1:]
	}
}

// Column returns the index of the column with a name or, failing that, with that number from 1. It is −1 if there is none.
func (t *Table) Column(name string) (int, error) {
	switch found := matches(t.Header, name); {
	case len(found) > 1:
		return -1, fmt.Errorf("columns %d and %d are both named %q; give the number of one", found[0]+1, found[1]+1, name)
	case len(found) == 1:
		return found[0], nil
	}
	return columnNumbered(name, len(t.Header)), nil
}

// columnNumbered returns the index of the column that a number from 1 stands for, or −1.
func columnNumbered(name string, width int) int {
	if number, err := strconv.Atoi(strings.TrimSpace(name)); err == nil && number >= 1 && number <= width {
		return number - 1
	}
	return -1
}

// Name returns what the header calls a column, or else "column 3".
func (t *Table) Name(column int) string {
	if t.Header[column] == "" {
		return "column " + strconv.Itoa(column+1)
	}
	return t.Header[column]
}

func hasNames(cells, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return matches(cells, name) == nil })
}

// matches returns the cells that are exactly the name or, failing that, are spelt like it.
func matches(cells []string, name string) (found []int) {
	for _, spell := range []func(string) string{strings.TrimSpace, spelling} {
		wanted := spell(name)
		for i, cell := range cells {
			if cell != "" && name != "" && spell(cell) == wanted {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// spelling drops a name's letter case, spaces and underscores, and the # that NumPy puts before a header.
func spelling(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFC.String(strings.TrimPrefix(name, "#"))))
}
