package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Quantity is a column of finite numbers, or of dates as days since 1970. A missing cell is NaN.
type Quantity struct {
	Values []float64
	Dates  bool
}

// Numbers reads a column of numbers.
func (t *Table) Numbers(column int) (Quantity, error) {
	decimal := t.decimal
	if t.byColumn {
		shown, _ := t.shownDecimal(column, column+1)
		decimal = cmp.Or(shown, decimal)
	}
	values, marks := make([]float64, len(t.Rows)), t.numericMarks(decimal)
	for i, row := range t.Rows {
		var err error
		if values[i], err = t.number(row, column, decimal); err != nil {
			return Quantity{}, err
		}
		if slices.Contains(marks, values[i]) {
			values[i] = math.NaN()
		}
		if math.IsInf(values[i], 0) {
			return Quantity{}, t.Fault(row, column, "is not finite"+t.adviceOnText(row))
		}
	}
	return Quantity{Values: values}, nil
}

// numericMarks returns the values of the marks for a missing one, so that -9999 also stands for -9999.00.
func (t *Table) numericMarks(decimal string) (values []float64) {
	for _, mark := range t.marks {
		point, comma := readings(mark)
		if point.ok {
			values = append(values, point.value)
		}
		if comma.ok && (decimal == Comma || !point.ok) {
			values = append(values, comma.value)
		}
	}
	return values
}

var (
	compactDay   = regexp.MustCompile(`^(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])$`)
	compactMonth = regexp.MustCompile(`^(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])$`)
	dottedMonth  = regexp.MustCompile(`^(?:(?:0?[1-9]|1[0-2])\.(?:1[89]|2[01])\d\d|(?:1[89]|2[01])\d\d\.(?:0[1-9]|1[0-2]))$`)
)

// NumbersOrDates reads a column of whichever its first cell is. Numbers that are all like
// 20200304 are dates.
func (t *Table) NumbersOrDates(column int, dialect Dialect) (Quantity, error) {
	first := slices.IndexFunc(t.Rows, func(row Row) bool { return !isMissing(row.Cells[column]) })
	if first < 0 || dialect.Dates == None {
		return t.Numbers(column)
	}
	all := func(pattern *regexp.Regexp) bool {
		return !slices.ContainsFunc(t.Rows, func(row Row) bool { return !isMissing(row.Cells[column]) && !pattern.MatchString(row.Cells[column]) })
	}
	switch months := all(compactMonth) || all(dottedMonth); {
	case months && dialect.Dates == "":
		return Quantity{}, t.Fault(t.Rows[first], column, "may be a month or a number; give --dates ymd or --dates none")
	case months, all(compactDay), !isNumber(t.Rows[first].Cells[column]):
		return t.dates(column, dialect)
	}
	return t.Numbers(column)
}

var dateOrders = []string{DMY, MDY, YMD}

// dates reads a column in the one order of day, month and year that suits all its cells.
func (t *Table) dates(column int, dialect Dialect) (Quantity, error) {
	orders := slices.Clone(dateOrders)
	if dialect.Dates != "" {
		orders = []string{dialect.Dates}
	}
	days := map[string][]float64{}
	for _, row := range t.Rows {
		if isMissing(row.Cells[column]) {
			for _, order := range orders {
				days[order] = append(days[order], math.NaN())
			}
			continue
		}
		written := parseDate(row.Cells[column])
		orders = slices.DeleteFunc(orders, func(order string) bool {
			day, ok := written.days(order, dialect.FirstYear)
			days[order] = append(days[order], day)
			return !ok
		})
		if len(orders) == 0 {
			return Quantity{}, t.Fault(row, column, written.misfit(dialect, t.adviceOnText(row)))
		}
	}
	for i, row := range t.Rows {
		if problem := ambiguity(row.Cells[column], orders, dialect, func(order string) float64 { return days[order][i] }); problem != "" {
			return Quantity{}, t.Fault(row, column, problem)
		}
	}
	return Quantity{days[orders[0]], true}, nil
}

// misfit says why a date suits none of the orders that its column has left.
func (d date) misfit(dialect Dialect, adviceOnText string) string {
	switch {
	case d.isValid(dialect.FirstYear):
		return "does not have its day, month and year in the order of the other dates (see --dates)"
	case d.isValid(posixFirstYear):
		return "may be a day or a month; if it is a month, give --first-year"
	}
	return "is not a number or a date" + adviceOnText
}

// isValid reports whether the date is one in some order.
func (d date) isValid(firstYear int) bool {
	return slices.ContainsFunc(dateOrders, func(order string) bool { _, ok := d.days(order, firstYear); return ok })
}

// ambiguity says how a cell can be read in two ways, if it can.
func ambiguity(cell string, orders []string, dialect Dialect, day func(order string) float64) string {
	first := day(orders[0])
	if math.IsNaN(first) {
		return ""
	}
	const layout = "2 January 2006"
	for _, other := range orders[1:] {
		if day(other) != first {
			return fmt.Sprintf("may be %s or %s; give --dates %s or --dates %s", Time(first).Format(layout), Time(day(other)).Format(layout), orders[0], other)
		}
	}
	if year := Time(first).Year(); dialect.FirstYear == 0 && year < posixFirstYear {
		if later, _ := parseDate(cell).days(orders[0], posixFirstYear); later != first {
			return fmt.Sprintf("may be in %d or %d; give --first-year %d, or whatever the earliest year is", year, year+100, year/10*10)
		}
	}
	return ""
}

// Format spells a value so that it reads back the same, and a missing one as nothing.
func (q Quantity) Format(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return ""
	case q.Dates && value == math.Floor(value):
		return Time(value).Format(time.DateOnly)
	case q.Dates:
		return Time(value).Format("2006-01-02 15:04:05.999999")
	case size != 0 && (size < 1e-5 || size >= 1e21):
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// AsText puts an apostrophe before text that a spreadsheet would take for a formula.
func AsText(text string) string {
	if text != "" && strings.ContainsRune("=+-@", rune(text[0])) && !parsePlain(text).ok {
		return "'" + text
	}
	return text
}
