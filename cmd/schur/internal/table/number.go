package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// number returns the value of a cell, which is NaN if it is empty or marked as missing.
func (t *Table) number(row Row, column int, decimal string) (float64, error) {
	cell := row.Cells[column]
	if isMissing(cell) {
		return math.NaN(), nil
	}
	if decimal == Point {
		if plain := parsePlain(cell); plain.ok {
			return plain.value, nil
		}
	}
	point, comma := readings(cell)
	var problem string
	switch {
	case decimal == Point && point.ok, decimal == "" && point.ok && (!comma.ok || comma == point):
		return point.value, nil
	case decimal == Comma && comma.ok:
		return comma.value, nil
	case !point.ok && !comma.ok:
		problem = "is not a number" + t.adviceOnText(row)
	case decimal == "":
		problem = fmt.Sprintf("may be %v or %v; give --decimal point or --decimal comma", point.value, comma.value)
	default:
		problem = fmt.Sprintf("is not a number with a decimal %s, as the others are read (see --decimal)", decimal)
	}
	return 0, t.Fault(row, column, problem)
}

// Fault returns an error that says where a cell is, what it holds and what is wrong with that.
func (t *Table) Fault(row Row, column int, problem string) error {
	name := strconv.Itoa(t.margin + column + 1)
	if t.named && t.Header[column] != "" {
		name = strconv.Quote(t.Header[column])
	}
	return fmt.Errorf("line %d, column %s: %.40q %s", row.Line, name, row.Cells[column], problem)
}

// adviceOnText names the flag that would excuse a row's text, where there is one.
func (t *Table) adviceOnText(row Row) string {
	switch {
	case !t.named:
		return ""
	case t.headless && row.Line == t.Rows[0].Line:
		return "; if its line names the columns, give --header yes, and if it marks a missing value, name it with --missing"
	}
	return "; if it marks a missing value, name it with --missing"
}

// settleDecimal takes the decimal mark of a table that is all numbers.
func (t *Table) settleDecimal(dialect Dialect, delimiter rune) error {
	if t.decimal = dialect.Decimal; t.decimal != "" {
		return nil
	}
	if delimiter == ',' && (dialect.OneColumn && len(t.Header) != 2 || len(t.Header) == 1) && t.mayBeOneColumn() {
		return fmt.Errorf("line %d: %.40q may be two numbers or one; give --decimal point or --decimal comma",
			t.Rows[0].Line, t.Rows[0])
	}
	t.decimal = t.likelyDecimal(delimiter)
	return nil
}

// suggestDecimal takes the decimal mark for the columns that do not show their own. Other columns
// may hold codes or lists that only look like numbers, so they are not believed against the delimiter.
func (t *Table) suggestDecimal(given string, delimiter rune) {
	if t.decimal, t.byColumn = given, given == ""; t.byColumn {
		t.decimal = t.likelyDecimal(delimiter)
		if delimiter == ',' && t.decimal == Comma || delimiter == ';' && t.decimal == Point {
			t.decimal = ""
		}
	}
}

// likelyDecimal returns the mark that the cells show, or else a point where nothing casts doubt on that.
func (t *Table) likelyDecimal(delimiter rune) string {
	mark, hasComma := t.shownDecimal(0, t.width())
	if mark == "" && delimiter != ';' && !hasComma { // semicolons come from places where 1.234 is a thousand and more
		return Point
	}
	return mark
}

// shownDecimal returns the mark of the first cell, in a range of columns, that can be read in only one
// way. If there is none, it reports whether a number holds a comma.
func (t *Table) shownDecimal(first, end int) (mark string, hasComma bool) {
	for _, row := range t.Rows {
		for _, cell := range row.Cells[first:end] {
			switch point, comma := readings(cell); {
			case point.ok && !comma.ok:
				return Point, false
			case comma.ok && !point.ok:
				return Comma, false
			case comma.ok:
				hasComma = hasComma || strings.Contains(cell, ",")
			}
		}
	}
	return "", hasComma
}

// mayBeOneColumn reports whether every row is two cells that join into a number with a decimal comma.
func (t *Table) mayBeOneColumn() bool {
	return t.width() == 2 && !slices.ContainsFunc(t.Rows, func(row Row) bool {
		return !isInteger(row.Cells[0]) || !parse(row.Cells[0]+"."+row.Cells[1]).ok || row.Cells[1] == ""
	})
}

type reading struct {
	value float64
	ok    bool
}

var (
	typography    = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", " ", "'", " ")
	swapMarks     = strings.NewReplacer(".", ",", ",", ".")
	dropGrouping  = strings.NewReplacer(",", "", " ", "")
	groupedDigits = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?:\.\d*)?$`)
)

// readings returns what a cell is worth with a decimal point, and with a decimal comma.
func readings(cell string) (point, comma reading) {
	if !strings.ContainsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }) {
		whole := parsePlain(cell)
		return whole, whole
	}
	cell = typography.Replace(cell)
	return parse(cell), parse(swapMarks.Replace(cell))
}

// parse reads a number with a decimal point, whose thousands may be grouped.
func parse(text string) reading {
	if strings.ContainsAny(text, ", ") && groupedDigits.MatchString(text) {
		text = dropGrouping.Replace(text)
	}
	return parsePlain(text)
}

func parsePlain(text string) reading {
	value, err := strconv.ParseFloat(text, 64)
	return reading{value, err == nil && !math.IsNaN(value)}
}

var missingMarks = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing", "."}

func isMissing(cell string) bool {
	return isStars(cell) || slices.ContainsFunc(missingMarks, func(mark string) bool { return len(mark) == len(cell) && strings.EqualFold(mark, cell) })
}

// isStars reports whether a cell is a run of *, as Fortran writes a number that does not fit.
func isStars(cell string) bool { return cell != "" && strings.Trim(cell, "*") == "" }

func isNumber(cell string) bool {
	point, comma := readings(cell)
	return point.ok || comma.ok
}

func isInteger(cell string) bool {
	_, err := strconv.Atoi(cell)
	return err == nil
}

func isText(cell string) bool { return !isMissing(cell) && !isNumber(cell) }

// isQuantity reports whether a cell is a number or a date.
func isQuantity(cell string) bool { return isNumber(cell) || parseDate(cell).isValid(posixFirstYear) }

// isValue reports whether a cell is a number or a mark for a missing one. Stars do not count, as they may frame a title.
func isValue(cell string) bool { return cell != "" && !isText(cell) && !isStars(cell) }
