package table

import (
	"regexp"
	"slices"
)

// Row is a line's cells, without the spaces around them.
type Row struct {
	Line  int
	Cells []string
}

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

// canName reports whether the row has a name for every column of data, or for all but an index.
func (r Row) canName(data Row) bool {
	return r.filled() >= data.filled() || r.filled() == data.filled()-1 && r.first() == ""
}
