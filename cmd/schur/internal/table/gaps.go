package table

import (
	"errors"
	"fmt"
	"slices"
)

// An operand's values are known by their places, so a gap that is taken for padding shifts all that follow it.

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

// leadingGaps returns the empty rows that open a table with no header, which are like any others in it.
// But a blank line above a comment is padding, and so is the row that sets off a title.
func (t *Table) leadingGaps(above []Row, data Row, meaning string) (gaps []Row) {
	start := len(above)
	for meaning != Skip && start > 0 && above[start-1].isEmpty() {
		start--
	}
	for i := start; i < len(above); i++ {
		row := above[i]
		blank, aboveComment := len(row.Cells) == 0, data.Line-row.Line > len(above)-i
		switch {
		case len(row.Cells) <= 1 && len(data.Cells) > 1, blank && aboveComment:
		case i == start && i > 0 && len(row.Cells) == len(above[i-1].Cells):
			t.note("line %d is taken to set off the title; if it is a row of missing values, write NA in it", row.Line)
		case !blank || meaning == Missing:
			gaps = append(gaps, row)
		case i == len(above)-1:
			t.note("line %d is empty, and is passed over; if it is a missing value, give --empty-rows missing", row.Line)
		}
	}
	return gaps
}

// keepsEmptyEdges reports whether the empty columns outside a range are gaps. With no header to
// show it, they are so only in a lone row, whose cells are like the rows of a column.
func (t *Table) keepsEmptyEdges(first, end int, meaning string) bool {
	switch {
	case meaning == Skip || t.Header != nil || first == 0 && end >= t.width():
	case len(t.Rows) > 1:
		t.note("an empty column at the edge is passed over; if it holds missing values, write NA in it")
	case meaning == Missing:
		return true
	default:
		t.note("an empty cell at the edge of line %d is passed over; if it is a missing value, give --empty-rows missing", t.Rows[0].Line)
	}
	return false
}

// noteDroppedGap tells of a row of missing values that may be the last of those taken for a title or a header.
func (t *Table) noteDroppedGap(dropped []Row, data Row, header string) {
	for _, row := range slices.Backward(dropped) {
		if !row.isEmpty() {
			if header == "" && row.mayBeGap(data) {
				t.noteTakenForHeader(row)
			}
			return
		}
	}
}

// isRule reports whether a row of stars belongs to the heading: a comment or a blank line follows it,
// or it frames a title, or is just as long as one.
func isRule(rows []Row, i int) bool {
	if rows[i+1].Line > rows[i].Line+1 || len(rows[i+1].Cells) == 0 {
		return true
	}
	return i > 0 && isText(rows[i-1].first()) && (len(rows[i].String()) == len(rows[i-1].String()) || i > 1 && rows[i-2].isStarred())
}
