package table

import (
	"regexp"
	"slices"
	"strings"
)

// comment matches a line that starts with #, unless it is a spreadsheet's #N/A, #DIV/0! or the like.
var comment = regexp.MustCompile(`^#(?:$|[^A-Z]|[A-Z][^A-Z/])`)

func (r Row) isComment() bool {
	return strings.HasPrefix(r.first(), "#") && comment.MatchString(r.first())
}

// startsWithPercent reports whether a row may be a comment of MATLAB's kind. It may also start with a label, "% growth".
func (r Row) startsWithPercent() bool { return strings.HasPrefix(r.first(), "%") }

var spreadsheetError = regexp.MustCompile(`^#(?:N/A|[A-Z/0]+[!?])`)

// isMarked reports whether a row starts as a comment of any kind does.
func (r Row) isMarked() bool {
	return r.startsWithPercent() || strings.HasPrefix(r.first(), "#") && !spreadsheetError.MatchString(r.first())
}

// dropComments drops those of a table that is all numbers. A line that starts with % is one only
// where rows have no labels; above the numbers, and with none of its own, it may still be the header.
func dropComments(rows []Row) []Row {
	rows = slices.DeleteFunc(rows, Row.isComment)
	first := slices.IndexFunc(rows, func(row Row) bool { return !row.startsWithPercent() && row.isData() })
	if first < 0 || isText(rows[first].first()) {
		return rows
	}
	line := rows[first].Line
	return slices.DeleteFunc(rows, func(row Row) bool { return row.startsWithPercent() && (row.Line > line || row.isData()) })
}

// isCommentAmong reports whether a row of a table with columns of any kind is a comment. One that fits
// the table is data if its # or % may start a label or a code such as #12, or is all that is left of a cell, ####.
func (r Row) isCommentAmong(width int, measured []int, labelsLead bool) bool {
	first := r.first()
	if !r.isMarked() {
		return false
	}
	switch {
	case slices.Contains(measured, 0):
		overflowed := len(first) > 2 && strings.Trim(first, "#") == "" && len(r.Cells) == width && r.holds(isQuantity, measured)
		return !overflowed
	case r.startsWithPercent():
		return len(r.Cells) > width || !r.hasColumns(measured) || r.holds(isWord, measured) || !labelsLead && isQuantity(strings.TrimSpace(first[1:]))
	}
	return r.isComment() && (len(r.Cells) != width || first == "#" || !labelsLead && strings.HasPrefix(first, "# "))
}

func isWord(cell string) bool { return !isMissing(cell) && !isQuantity(cell) }

var prose = regexp.MustCompile(`(?m)^[#%]+ .*`)

// unquoteComments drops a quote that a comment opens and does not close, lest it swallow the next lines.
func unquoteComments(text string) string {
	if !strings.Contains(text, ` "`) {
		return text
	}
	return prose.ReplaceAllStringFunc(text, func(line string) string {
		if last := strings.LastIndex(line, `"`); strings.Count(line, `"`)%2 == 1 && line[last-1] == ' ' {
			return line[:last] + line[last+1:]
		}
		return line
	})
}
