package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A heading is what the top of a table says of its columns.
type heading struct {
	delimiter rune
	names     []string // one for each column, and empty if it has none
	line      int      // of the names or, if there is no header, of the first row
	body      int      // the first line that can be data
}

func headerIn(row Row, delimiter rune) heading {
	return heading{delimiter, row.Cells, row.Line, row.Line + 1}
}

// findHeading finds the header that has the wanted names: a line of its own, or else a comment.
func (t *Table) findHeading(text string, dialect Dialect, wanted []string) (heading, error) {
	s := takeSamples(text)
	delimiter := s.best(neatness)
	words := slices.DeleteFunc(slices.Clone(wanted), isNumber)
	if len(words) == 0 {
		return t.numberedHeading(text, s, delimiter, dialect, wanted)
	}
	rows := slices.DeleteFunc(slices.Clone(s[delimiter]), func(row Row) bool { return row.isEmpty() || row.isMarked() })
	top := preamble{delimiter: delimiter}
	if start := firstData(rows); start >= 0 {
		top = newPreamble(text, delimiter, rows[start])
	}
	for _, names := range [][]string{wanted, words} {
		if h, ok := s.find(names, func(row Row, _ heading) bool { return !row.isMarked() }); ok {
			return h, nil
		}
		if h, ok := t.headerInComments(top, names); ok {
			return h, nil
		}
		// A marked line can still be the header: under a title with a number, or above rows that are short or marked too.
		if h, ok := s.find(names, func(_ Row, h heading) bool { return s.suits(h) }); ok {
			return h, nil
		}
	}
	return heading{}, s.absence(words, top)
}

// neatness scores a way of splitting a row that may hold any amount of text: by its numbers and
// dates, less the signs of a wrong cut. A row counts for something once it is cut at all.
func neatness(row Row, delimiter rune) (score int) {
	if delimiter == ' ' && (!row.isData() || row.hasCutLabel()) {
		return 0
	}
	for _, cell := range row.Cells {
		switch {
		case isQuantity(cell):
			score += 2
		case isText(cell) && (delimiter == ' ' || strings.ContainsAny(cell, "\t;|")):
			score -= 2
		}
	}
	return max(score, min(1, len(row.Cells)-1), 0)
}

// find returns the first of the eligible rows that has the names. A title may have
// them too, but not as cells of their own unless it is split at its spaces, which comes last.
func (s samples) find(names []string, eligible func(Row, heading) bool) (heading, bool) {
	for _, delimiter := range delimiters {
		for _, row := range s[delimiter] {
			h := headerIn(row, delimiter)
			if delimiter == ' ' && row.isMarked() && isBareMark(row.first()) { // as numpy.savetxt writes it
				h.names = h.names[1:]
			}
			if hasNames(h.names, names) && eligible(row, h) {
				return h, true
			}
		}
	}
	return heading{}, false
}

// suits reports whether a header is no prose, and fits the first row under it that is no comment.
func (s samples) suits(h heading) bool {
	if isProse(h.names) {
		return false
	}
	for _, row := range s[h.delimiter] {
		if row.Line >= h.body && !row.isEmpty() && !row.isMarked() {
			_, err := h.fill(row)
			return err == nil && len(row.Cells) >= min(2, len(h.names))
		}
	}
	return true
}

// absence says which name is not found, and what the likeliest header has instead.
func (s samples) absence(names []string, top preamble) error {
	nearest, nearestScore := top.likeliestHeader(names), -1
	score := func(row Row) (found int) {
		for _, name := range names {
			found += min(1, len(matches(row.Cells, name)))
		}
		return found*sampleRows + min(row.filled(), sampleRows-1)
	}
	if !nearest.isEmpty() {
		nearestScore = score(nearest)
	}
	for _, delimiter := range delimiters {
		for _, row := range s[delimiter] {
			mayName := !row.isMarked() && !slices.ContainsFunc(row.Cells, isQuantity) && (top.lines == nil || row.Line < top.data.Line)
			if mayName && score(row) > nearestScore && (delimiter != ' ' || nearest.filled() < 2) {
				nearest, nearestScore = row, score(row)
			}
		}
	}
	const byNumber = "give the columns by number, as in --x 1 --y 2"
	absent := slices.IndexFunc(names, func(name string) bool { return matches(nearest.Cells, name) == nil })
	switch {
	case !nearest.isEmpty() && absent >= 0:
		return absentColumnError{fmt.Errorf("has no column %q; line %d has %.40q; give one of those names, or %s",
			names[absent], nearest.Line, nearest.Cells[:min(len(nearest.Cells), 30)], byNumber)}
	case top.lines != nil:
		return absentColumnError{fmt.Errorf("has no header that names %q above its first row, %.40q on line %d; %s", names[0], top.data, top.data.Line, byNumber)}
	}
	return absentColumnError{errors.New("has no header; wanted a line that names the columns")}
}

// numberedHeading finds the heading where every wanted column is a number, which any row of data may also hold.
func (t *Table) numberedHeading(text string, s samples, delimiter rune, dialect Dialect, wanted []string) (heading, error) {
	var measured []int
	for _, name := range wanted {
		if number, err := strconv.Atoi(name); err == nil && number > 0 && name != dialect.Labels {
			measured = append(measured, number-1)
		}
	}
	rows := slices.DeleteFunc(slices.Clone(s[delimiter]), func(row Row) bool {
		return row.isEmpty() || row.isCommentAmong(len(row.Cells), measured, dialect.Labels == "1")
	})
	start := t.firstReading(rows, measured)
	if h, ok := s.find(wanted, func(row Row, _ heading) bool { return start < 0 || row.Line <= rows[start].Line }); ok && dialect.Header != No &&
		slices.ContainsFunc(wanted, func(name string) bool { return columnNumbered(name, len(h.names)) < 0 }) {
		return h, nil // they can only be names, such as 0 or 2020
	}
	if start < 0 {
		if start = firstData(rows); start < 0 {
			return heading{}, errors.New("holds no numbers")
		}
	}
	first, rest := rows[start], rows[start+1:]
	if start > 0 && len(rows[start-1].Cells) == len(first.Cells) && rows[start-1].canName(first) {
		h := headerIn(namesAt(rows, start-1), delimiter)
		h.names, h.body = h.names[:len(first.Cells)], first.Line
		return h, nil
	}
	if isHeader, err := t.namesColumns(first, rest, dialect.Header, wanted); isHeader || err != nil {
		return headerIn(first, delimiter), err
	}
	h := heading{delimiter, make([]string, len(first.Cells)), first.Line, first.Line}
	if commented := newPreamble(text, delimiter, first).likeliestHeader(nil); !commented.isEmpty() {
		h.names, h.line = commented.Cells, commented.Line
	}
	t.headless = true
	return h, nil
}

// firstReading finds the first row with numbers, dates or gaps in all the columns. The rows
// just above it belong with it if they have one in any: they must be read or refused, never dropped.
func (t *Table) firstReading(rows []Row, columns []int) int {
	isOther := func(cell string) bool { return isWord(cell) && !t.isMark(cell) }
	start := slices.IndexFunc(rows, func(row Row) bool {
		return row.hasColumns(columns) && row.holds(isQuantity, columns) && !row.holds(isOther, columns)
	})
	for ; start > 0; start-- {
		above := rows[start-1]
		isTitle := len(above.Cells) != len(rows[start].Cells) && above.holds(isOther, columns[:1])
		if isTitle || !above.hasColumns(columns) || !above.holds(isQuantity, columns) {
			break
		}
	}
	return start
}

// namesColumns reports whether a first row with numbers in it is the header.
func (t *Table) namesColumns(first Row, rest []Row, header string, wanted []string) (bool, error) {
	if header != "" || len(rest) == 0 {
		return header == Yes, nil
	}
	textAboveNumbers := false
	for column, cell := range first.Cells {
		only := []int{column}
		textAboveNumbers = textAboveNumbers || isWord(cell) && !t.isMark(cell) && rest[0].holds(isQuantity, only) &&
			!slices.ContainsFunc(rest, func(row Row) bool { return row.holds(isWord, only) })
	}
	switch named := hasNames(first.Cells, wanted); {
	case named && textAboveNumbers:
		return true, nil
	case named && countsUp(first.Cells[1:]) && (first.first() == "" || countsUp(first.Cells)) && (first.first() != "1" || rest[0].first() != "2"):
		t.noteTakenForHeader(first)
		return true, nil
	case textAboveNumbers, named && countsUp(first.Cells):
		t.noteTakenForData(first)
		return false, nil
	}
	return t.isNumberedHeader(first, rest, header)
}

// fill gives a row a cell for each column. Spaces do not show which cell a short row lacks,
// and with no header, a comma more or less may be a decimal one.
func (h heading) fill(row Row) (Row, error) {
	width, model := len(h.names), "the header on line"
	if h.line == h.body {
		model = "line"
	}
	extra := Row{Cells: row.Cells[min(width, len(row.Cells)):]}
	var advice string
	switch short := len(row.Cells) > 1 && len(row.Cells) < width; {
	case short && h.delimiter == ' ':
		advice = "between spaces, write NA for an empty cell, and quote a name of several words"
	case short && h.delimiter == ',' && h.line == h.body:
		advice = "with no header, wanted as many in every row"
	case extra.isEmpty():
		row.Cells = append(row.Cells, make([]string, max(0, width-len(row.Cells)))...)[:width]
		return row, nil
	default:
		advice = fmt.Sprintf("a cell that holds %q must be in quotes", h.delimiter)
	}
	return row, fmt.Errorf("line %d has %d cells, but %s %d has %d; %s", row.Line, len(row.Cells), model, h.line, width, advice)
}
