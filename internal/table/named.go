package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxCells bounds what short rows under a wide header are filled out to.
const maxCells = maxText / 2

// ReadNamed reads a table whose header is the first line that has all the names. Its other
// columns may hold anything. Empty rows, comments and repeats of the header are dropped, and
// short rows are filled with empty cells, except between spaces, which do not show which cell is missing.
func ReadNamed(r io.Reader, dialect Dialect, names []string) (*Table, error) {
	text, err := readLines(r)
	if err != nil {
		return nil, err
	}
	delimiter, start, err := findHeader(text, names)
	if err != nil {
		return nil, err
	}
	rows, err := records(text, delimiter, math.MaxInt)
	if err != nil {
		return nil, err
	}
	header := rows[start]
	if delimiter == ' ' && header.first() == "#" { // as numpy.savetxt writes it
		header.Cells = header.Cells[1:]
	}
	t := &Table{Header: header.Cells, Rows: rows[:0], named: true}
	width := len(t.Header)
	if len(rows) > maxCells/width {
		return nil, fmt.Errorf("has %d lines under a header of %d columns; the limit is %d cells", len(rows), width, maxCells)
	}
	labelsLead := slices.Contains(matches(t.Header, dialect.Labels), 0)
	for _, row := range rows[start+1:] {
		if row.isEmpty() || row.isComment() && !row.mayBeData(width, labelsLead) || slices.Equal(row.Cells, t.Header) {
			continue
		}
		if delimiter == ' ' && len(row.Cells) > 1 && len(row.Cells) < width {
			return nil, fmt.Errorf("line %d has %d cells, but the header on line %d has %d; between spaces, write NA for an empty cell, and quote a name of several words",
				row.Line, len(row.Cells), header.Line, width)
		}
		if extra := (Row{Cells: row.Cells[min(width, len(row.Cells)):]}); !extra.isEmpty() {
			return nil, fmt.Errorf("line %d has %d cells, but the header on line %d has %d; a cell that holds %q must be in quotes",
				row.Line, len(row.Cells), header.Line, width, delimiter)
		}
		row.Cells = append(row.Cells, make([]string, max(0, width-len(row.Cells)))...)[:width]
		t.Rows = append(t.Rows, row)
	}
	if len(t.Rows) == 0 {
		return nil, errors.New("has no rows under its header")
	}
	t.suggestDecimal(dialect.Decimal, delimiter)
	return t, nil
}

// mayBeData reports whether a row that starts with # is whole, and starts with a label or a code such as #12.
func (r Row) mayBeData(width int, labelsLead bool) bool {
	return len(r.Cells) == width && r.first() != "#" && (labelsLead || !strings.HasPrefix(r.first(), "# "))
}

// findHeader returns the delimiter and the index of the row that has the names. A title may
// have them too, but not as cells of their own unless it is split at its spaces, which comes last.
func findHeader(text string, names []string) (delimiter rune, index int, err error) {
	var nearest Row
	nearestScore, absent := -1, ""
	for _, candidate := range delimiters {
		sample, _ := records(text, candidate, sampleRows) // a wrong delimiter may fail
		for i, row := range sample {
			missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(matches(row.Cells, name)) > 0 })
			if len(missing) == 0 {
				return candidate, i, nil
			}
			score := (len(names)-len(missing))*sampleRows + min(row.filled(), sampleRows-1)
			if score > nearestScore && (candidate != ' ' || nearest.filled() < 2) && (i == 0 || !row.isData()) {
				nearest, nearestScore, absent = row, score, missing[0]
			}
		}
	}
	if nearest.isEmpty() {
		return 0, 0, errors.New("has no header; wanted a line that names the columns")
	}
	return 0, 0, fmt.Errorf("has no column %q; line %d has %.40q", absent, nearest.Line, nearest.Cells[:min(len(nearest.Cells), 30)])
}

// Column returns the index of the column with a name, or −1 if there is none.
func (t *Table) Column(name string) (int, error) {
	switch found := matches(t.Header, name); len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("columns %d and %d are both named %q; rename one", found[0]+1, found[1]+1, name)
	}
}

// matches returns the cells that are exactly the name or, failing that, are spelt like it.
func matches(cells []string, name string) (found []int) {
	for _, spell := range []func(string) string{strings.TrimSpace, spelling} {
		wanted := spell(name)
		for i, cell := range cells {
			if cell != "" && spell(cell) == wanted {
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

// DropUnits drops a first row that has words but no number or date in the given columns, as a row of units has.
func (t *Table) DropUnits(columns []int) {
	var cells []string
	for _, column := range columns {
		cells = append(cells, t.Rows[0].Cells[column])
	}
	if len(t.Rows) > 1 && slices.ContainsFunc(cells, isText) && !slices.ContainsFunc(cells, isNumber) && !slices.ContainsFunc(cells, spoiltNumber.MatchString) {
		t.Rows = t.Rows[1:]
	}
}
