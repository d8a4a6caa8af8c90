// Package table reads delimited text as people and spreadsheets save it: with commas, semicolons,
// tabs, bars or spaces, decimal points or commas, a title, a header, empty rows and missing cells.
// Where a file can be read in two ways, the error names the flag that settles it.
package table

import (
	"fmt"
	"regexp"
)

// Dialect settles what a file leaves open. An empty field is worked out from the file.
type Dialect struct {
	Decimal   string // Point or Comma
	Header    string // Yes or No: whether a first row of numbers names the columns
	EmptyRows string // Skip or Missing: what an empty row between others means
	Dates     string // YMD, DMY or MDY: the order of a date's numbers; or None, if there are no dates
	FirstYear int    // the earliest year that two digits can stand for

	// Missing holds more marks for a missing value, in the columns that ParseNamed is asked for.
	Missing []string
	// OneColumn says that a single column would make sense, so that 1,5 may be one number.
	OneColumn bool
	// Labels names a column of free text, in which "# of visits" starts no comment.
	Labels string
}

// The choices of a Dialect, spelt as its flags take them.
const (
	Point   = "point"
	Comma   = "comma"
	Yes     = "yes"
	No      = "no"
	Skip    = "skip"
	Missing = "missing"
	YMD     = "ymd"
	DMY     = "dmy"
	MDY     = "mdy"
	None    = "none"
)

// Table is the body of a file: at least one row, all of one width.
type Table struct {
	Header []string // the line of text above the rows, if any
	Rows   []Row
	Notes  []string // what was assumed where the file can be read in two ways, and the flag that settles it

	decimal  string   // empty if nothing settles it
	byColumn bool     // whether a column that shows its own mark overrules decimal
	margin   int      // empty columns dropped on the left
	named    bool     // whether columns are known by their names
	headless bool     // whether the first row could be their header, for want of another
	marks    []string // for a missing value, besides the usual ones
}

// Parse reads a table that is all numbers.
func Parse(text string, dialect Dialect) (*Table, error) {
	text, err := plainLines(text)
	if err != nil {
		return nil, err
	}
	rows, delimiter, err := split(text, dialect.Decimal)
	if err != nil {
		return nil, err
	}
	t := new(Table)
	if err := t.findBody(rows, dialect); err != nil {
		return nil, err
	}
	if err := t.settleEmptyRows(dialect.EmptyRows); err != nil {
		return nil, err
	}
	if err := t.checkWidths(dialect.EmptyRows, delimiter); err != nil {
		return nil, err
	}
	if err := t.checkRowNumbers(dialect.Header, delimiter); err != nil {
		return nil, err
	}
	if err := t.settleDecimal(dialect, delimiter); err != nil {
		return nil, err
	}
	return t, nil
}

var totalLabel = regexp.MustCompile(`(?i)^(?:grand )?(?:totals?|sum):?$`)

// Matrix returns the numbers row by row, less a first column that only labels the rows.
func (t *Table) Matrix() ([]float64, error) {
	first, width := 0, t.width()
	if t.hasLabels() {
		first = 1
		if last := t.Rows[len(t.Rows)-1]; totalLabel.MatchString(last.first()) {
			return nil, fmt.Errorf("line %d: the row %q sums up the others; remove it", last.Line, last.first())
		}
	}
	values := make([]float64, 0, len(t.Rows)*(width-first))
	for _, row := range t.Rows {
		for column := first; column < width; column++ {
			value, err := t.number(row, column, t.decimal)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, nil
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Table) width() int { return len(t.Rows[0].Cells) }
