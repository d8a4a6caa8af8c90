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
func (t *Table) findBody(rows []Row, header string) error {
	start := firstData(rows)
	if start < 0 {
		return errors.New("holds no numbers")
	}
	t.Rows = rows[start:]
	data := rows[start]
	for i, row := range slices.Backward(rows[:start]) {
		switch {
		case row.isEmpty():
		case header != Yes && len(row.Cells) == len(data.Cells) && row.isSpoiltData(data):
			t.Rows = rows[i:]
		case row.canName(data):
			t.Header, t.Rows = row.Cells, rows[i+1:]
			if i > 0 && len(row.Cells) > 1 && rows[i-1].filled() == len(row.Cells) { // row gives units
				t.Header = rows[i-1].Cells
			}
			return nil
		case t.Header == nil:
			t.Header = row.Cells
		}
	}
	return t.settleNumberedHeader(header)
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

// settleNumberedHeader deals with columns named by numbers: 0,1,2 from pandas, or years.
func (t *Table) settleNumberedHeader(header string) error {
	first, rest := t.Rows[0], t.Rows[1:]
	if header == No {
		return nil
	}
	names := first.Cells
	if !isNumber(names[0]) {
		names = names[1:]
	}
	fromZero := countsUp(names) && names[0] == "0"
	switch {
	case header == Yes, fromZero && first.Cells[0] == "" && len(rest) > 0 && rest[0].first() != "":
		t.Header, t.Rows = first.Cells, rest
	case (fromZero || len(names) > 1 && countsUp(names)) && len(rest) > 0 && !hasInteger(rest, len(first.Cells)-len(names)):
		return fmt.Errorf("line %d: %.40q may number the columns or be the first row; give --header yes or --header no",
			first.Line, strings.Join(names, ","))
	}
	return nil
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

// settleEmptyRows drops the empty rows, or keeps those that stand for missing values. A blank line
// can stand for them only in a single column, and is padding at the end.
func (t *Table) settleEmptyRows(meaning string) error {
	width, end := 0, 0
	for i, row := range t.Rows {
		if len(row.Cells) > 0 {
			width, end = max(width, len(row.Cells)), i+1
		}
	}
	kept := t.Rows[:0]
	for _, row := range t.Rows[:end] {
		if row.isEmpty() {
			if meaning == Skip || len(row.Cells) <= 1 && width > 1 {
				continue
			}
			if meaning != Missing {
				return fmt.Errorf("line %d is empty, and may be padding or missing values; give --empty-rows skip or --empty-rows missing", row.Line)
			}
			row.Cells = make([]string, width)
		}
		kept = append(kept, row)
	}
	if t.Rows = kept; len(kept) == 0 {
		return errors.New("holds no numbers under its header")
	}
	return nil
}

// checkWidths drops unnamed empty columns on either side, then requires rows of one width.
func (t *Table) checkWidths(delimiter rune) error {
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
