package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Number returns the value of a cell, which is NaN if it is empty or marked as missing.
func (t *Table) Number(row Row, column int) (float64, error) {
	cell := row.Cells[column]
	if isMissing(cell) {
		return math.NaN(), nil
	}
	if t.decimal == Point {
		if plain := parsePlain(cell); plain.ok {
			return plain.value, nil
		}
	}
	point, comma := readings(cell)
	var problem string
	switch {
	case t.decimal == Point && point.ok, t.decimal == "" && point.ok && (!comma.ok || comma == point):
		return point.value, nil
	case t.decimal == Comma && comma.ok:
		return comma.value, nil
	case !point.ok && !comma.ok:
		problem = "is not a number"
	case t.decimal == "":
		problem = fmt.Sprintf("may be %v or %v; give --decimal point or --decimal comma", point.value, comma.value)
	default:
		problem = fmt.Sprintf("is not a number with a decimal %s, as the rest of the file is read (see --decimal)", t.decimal)
	}
	return 0, t.Fault(row, column, problem)
}

// Fault returns an error that says where a cell is, what it holds and what is wrong with that.
func (t *Table) Fault(row Row, column int, problem string) error {
	name := strconv.Itoa(t.margin + column + 1)
	if t.named {
		name = strconv.Quote(t.Header[column])
	}
	return fmt.Errorf("line %d, column %s: %.40q %s", row.Line, name, row.Cells[column], problem)
}

// settleDecimal takes the decimal mark from the first cell that can be read in only one way.
func (t *Table) settleDecimal(dialect Dialect, delimiter rune) error {
	if t.decimal = dialect.Decimal; t.decimal != "" {
		return nil
	}
	if delimiter == ',' && !t.named && (dialect.OneColumn && len(t.Header) != 2 || len(t.Header) == 1) && t.mayBeOneColumn() {
		return fmt.Errorf("line %d: %.40q may be two numbers or one; give --decimal point or --decimal comma",
			t.Rows[0].Line, strings.Join(t.Rows[0].Cells, ","))
	}
	hasComma := false
	for _, row := range t.Rows {
		for _, cell := range row.Cells {
			switch point, comma := readings(cell); {
			case point.ok && !comma.ok:
				t.decimal = Point
				return nil
			case comma.ok && !point.ok:
				t.decimal = Comma
				return nil
			case comma.ok:
				hasComma = hasComma || strings.Contains(cell, ",")
			}
		}
	}
	if delimiter != ';' && !hasComma { // semicolons come from places where 1.234 is a thousand and more
		t.decimal = Point
	}
	return nil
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

var missingMarks = []string{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing"}

func isMissing(cell string) bool {
	return slices.ContainsFunc(missingMarks, func(mark string) bool { return len(mark) == len(cell) && strings.EqualFold(mark, cell) })
}

func isNumber(cell string) bool {
	point, comma := readings(cell)
	return point.ok || comma.ok
}

func isInteger(cell string) bool {
	_, err := strconv.Atoi(cell)
	return err == nil
}

func isText(cell string) bool { return !isMissing(cell) && !isNumber(cell) }

// isValue reports whether a cell is a number or a mark for a missing one.
func isValue(cell string) bool { return cell != "" && !isText(cell) }
