package table

import (
	"regexp"
	"slices"
	"strings"
)

// Row is a line's cells, without the spaces around them.
type Row struct {
	Line  int
	Cells []string
}

func (r Row) String() string { return strings.Join(r.Cells, ",") }

func (r Row) first() string {
	if len(r.Cells) == 0 {
		return ""
	}
	return r.Cells[0]
}

func (r Row) filled() (count int) {
	for _, cell := range r.Cells {
		if cell != "" {
			count++
		}
	}
	return count
}

func (r Row) isEmpty() bool { return r.filled() == 0 }

// isData reports whether the row holds a number, or nothing but marks for missing ones.
func (r Row) isData() bool {
	if slices.ContainsFunc(r.Cells, isNumber) {
		return true
	}
	return slices.ContainsFunc(r.Cells, isValue) && !slices.ContainsFunc(r.Cells[1:], isText)
}

// spoiltNumber matches text that is more likely data than a name: 1.5x, a date, about 2.5, #DIV/0!.
var spoiltNumber = regexp.MustCompile(`^[^\pL]*\p{Nd}|\p{Nd}[.,]\p{Nd}|^#[A-Z]`)

// isSpoiltData reports whether a row with no number, above the first with one, still belongs with it.
// Such a row must be read or refused, never dropped as a header or a title.
func (r Row) isSpoiltData(data Row) bool {
	return (r.canName(data) || isText(data.first())) && slices.ContainsFunc(r.Cells, spoiltNumber.MatchString)
}

// blankMark matches what may stand for a missing value, but may also underline a header.
var blankMark = regexp.MustCompile(`^(?:\*+|-{0,2}|[?–—])$`)

// mayBeGap reports whether a row with no number, just above the first with one, may be a row of
// missing values: it is as wide, and has no word but a label like that row's.
func (r Row) mayBeGap(data Row) bool {
	cells := r.Cells
	if len(cells) > 1 && isText(data.first()) {
		cells = cells[1:]
	}
	return len(r.Cells) == len(data.Cells) && !slices.ContainsFunc(cells, func(cell string) bool { return !blankMark.MatchString(cell) })
}

// isStarred reports whether the row ends in a run of *.
func (r Row) isStarred() bool { return len(r.Cells) > 0 && isStars(r.Cells[len(r.Cells)-1]) }

// hasColumns reports whether the row has a cell in each of the columns.
func (r Row) hasColumns(columns []int) bool {
	return !slices.ContainsFunc(columns, func(column int) bool { return column >= len(r.Cells) })
}

// holds reports whether a cell in one of the columns is of a kind.
func (r Row) holds(kind func(cell string) bool, columns []int) bool {
	return slices.ContainsFunc(columns, func(column int) bool { return column < len(r.Cells) && kind(r.Cells[column]) })
}

// canName reports whether the row has a name for every column of data, or for all but an index.
func (r Row) canName(data Row) bool {
	return r.filled() >= data.filled() || r.filled() == data.filled()-1 && r.first() == ""
}
