package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxTitleRows is how far a header is sought below a title that holds a number.
const maxTitleRows = 20

// quantity matches a number with something around it: $3, 5%, (2), 1.5 kg.
var quantity = regexp.MustCompile(`^[^\pL\p{Nd}]*\p{Nd}+(?:[.,]\p{Nd}{3})*(?:[.,]\p{Nd}+)?[^\p{Nd}]*$`)

// hasLabels reports whether the first column is all names or dates, or is the unnamed index of pandas and R.
func (t *Table) hasLabels() bool {
	if t.width() < 2 {
		return false
	}
	if len(t.Header) == t.width() && t.Header[0] == "" {
		return true
	}
	return !slices.ContainsFunc(t.Rows, func(row Row) bool { return isNumber(row.first()) || quantity.MatchString(row.first()) }) &&
		slices.ContainsFunc(t.Rows, func(row Row) bool { return isText(row.first()) })
}

// findBody parts the rows into a title, which it drops, a header and the body.
func (t *Table) findBody(rows []Row, dialect Dialect) error {
	start := firstData(rows)
	if start < 0 {
		return errors.New("holds no numbers")
	}
	data := rows[start]
	for i, row := range slices.Backward(rows[:start]) {
		switch {
		case row.isEmpty():
		case dialect.Header != Yes && len(row.Cells) == len(data.Cells) && row.isSpoiltData(data),
			row.mayBeGap(data) && (dialect.Header == No || row.isStarred() && !isRule(rows, i)):
			start = i
		case row.canName(data):
			t.Header, t.Rows = namesAt(rows, i).Cells, rows[i+1:]
			t.noteDroppedGap(rows[:i+1], data, dialect.Header)
			return nil
		case t.Header == nil:
			t.Header = row.Cells
		}
	}
	t.noteDroppedGap(rows[:start], data, dialect.Header)
	t.Rows = rows[start:]
	isHeader, err := t.isNumberedHeader(rows[start], rows[start+1:], dialect.Header)
	if isHeader {
		t.Header, t.Rows = rows[start].Cells, rows[start+1:]
	} else {
		t.Rows = slices.Concat(t.leadingGaps(rows[:start], rows[start], dialect.EmptyRows), rows[start:])
	}
	return err
}

// namesAt returns the row of names at an index, or the one above if this one gives their units.
func namesAt(rows []Row, i int) Row {
	if width := len(rows[i].Cells); i > 0 && width > 1 && rows[i-1].filled() == width {
		return rows[i-1]
	}
	return rows[i]
}

// firstData finds the first row of numbers. A title may hold one too, as in "Exported,2024":
// it is known by the wider header under it.
func firstData(rows []Row) int {
	first := slices.IndexFunc(rows, Row.isData)
	for i := first; first >= 0 && i+1 < len(rows) && i < first+maxTitleRows && !isValue(rows[i].first()); i++ {
		if !rows[i].isData() && rows[i+1].isData() && rows[i].filled() > rows[first].filled() {
			return i + 1
		}
	}
	return first
}

// isNumberedHeader reports whether a first row of numbers names the columns, as 0,1,2 from pandas
// or years do. Above whole numbers such a row is as likely to be data, and is read so, with a note.
func (t *Table) isNumberedHeader(first Row, rest []Row, header string) (bool, error) {
	if header != "" || len(rest) == 0 {
		return header == Yes, nil
	}
	names := first.Cells
	if !isNumber(names[0]) {
		names = names[1:]
	}
	fromZero, several := countsUp(names) && names[0] == "0", len(names) > 1 && countsUp(names)
	switch index := rest[0].first(); {
	case fromZero && first.first() == "" && index != "":
		if isNumber(index) && index != "0" { // not pandas' usual index, so the empty cell may be a gap
			t.noteTakenForHeader(first)
		}
		return true, nil
	case (fromZero || several) && !hasInteger(rest, len(first.Cells)-len(names)):
		return false, fmt.Errorf("line %d: %.40q may number the columns or be the first row; give --header yes or --header no",
			first.Line, strings.Join(names, ","))
	case fromZero, several && (len(names) > 2 || year.MatchString(names[0])):
		t.noteTakenForData(first)
	}
	return false, nil
}

var year = regexp.MustCompile(`^(?:1[89]|2[01])\d\d$`)

func (t *Table) noteTakenForHeader(row Row) {
	t.note("line %d: %.40q is taken for a header; if it is a row of data, give --header no", row.Line, row)
}

func (t *Table) noteTakenForData(row Row) {
	t.note("line %d: %.40q is read as data; if it names the columns, give --header yes (--header no drops this note)", row.Line, row)
}

// checkRowNumbers stops at what R's write.table gives: numbered rows, under a header that is one name short.
func (t *Table) checkRowNumbers(header string, delimiter rune) error {
	if header == No || delimiter != ' ' && delimiter != '\t' || len(t.Header) == 0 || len(t.Header) != t.width()-1 {
		return nil
	}
	for i, row := range t.Rows {
		if row.first() != strconv.Itoa(i+1) {
			return nil
		}
	}
	return fmt.Errorf("line %d: column 1 has no name, and may only number the rows; remove it (in R, row.names = FALSE), or give --header no if it is data",
		t.Rows[0].Line)
}

// countsUp reports whether there are cells, and they are consecutive integers.
func countsUp(cells []string) bool {
	if len(cells) == 0 {
		return false
	}
	start, _ := strconv.Atoi(cells[0])
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

func hasInteger(rows []Row, fromColumn int) bool {
	return slices.ContainsFunc(rows, func(row Row) bool {
		return slices.ContainsFunc(row.Cells[min(fromColumn, len(row.Cells)):], isInteger)
	})
}

// checkWidths drops unnamed empty columns on either side, then requires rows of one width.
func (t *Table) checkWidths(emptyRows string, delimiter rune) error {
	first, end := t.width(), 0
	for _, row := range append([]Row{{Cells: t.Header}}, t.Rows...) {
		for column, cell := range row.Cells {
			if cell != "" {
				first, end = min(first, column), max(end, column+1)
			}
		}
	}
	if end == 0 {
		return errors.New("holds no numbers")
	}
	if t.keepsEmptyEdges(first, end, emptyRows) {
		return nil
	}
	trim := func(cells []string) []string { return cells[min(first, len(cells)):min(end, len(cells))] }
	t.Header, t.margin = trim(t.Header), first
	for i := range t.Rows {
		row := &t.Rows[i]
		if row.Cells = trim(row.Cells); len(row.Cells) != t.width() || t.width() == 0 {
			hint := ""
			if delimiter == ',' {
				hint = " (if its commas are decimal marks, give --decimal comma)"
			}
			return fmt.Errorf("line %d has length %d, but line %d has length %d; wanted as many cells in every row%s",
				row.Line, len(row.Cells), t.Rows[0].Line, t.width(), hint)
		}
	}
	return nil
}
