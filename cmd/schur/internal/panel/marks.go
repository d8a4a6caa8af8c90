package panel

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/schur/schur/cmd/schur/internal/table"
)

// usualMark matches the numbers that archives and instruments write for a missing value.
var usualMark = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`-?99+(?:\.9+)?|-9(?:\.9+)?`,
	`-(?:666+|777+|888+|6999|999\.25)|7777+|8888+`,
	`-?3276[78]|65535|-?214748364[78]|4294967295`,                  // the ends of the integer types
	`-?(?:1|9\.9+)e\+\d+`,                                          // from 1e15
	`-?(?:9\.969\d*e\+36|(?:1\.70|3\.40?)\d*e\+38|1\.79\d*e\+308)`, // netCDF's, Surfer's, and the ends of the floats
}, "|") + `)$`)

// isUsualMark also knows a mark that has been through float32, as -99.98999786.
func isUsualMark(value float64) bool {
	size, format, bits := math.Abs(value), byte('f'), 64
	if size >= 1e15 {
		format = 'e'
	} else if fraction := size - math.Floor(size); fraction != 0 && fraction != 0.25 && (fraction < 0.89 || math.Mod(math.Floor(size), 10) != 9) {
		return false // spares most readings the pattern
	}
	if isCount := size < 1e15 && size == math.Floor(size); !isCount && math.Abs(float64(float32(value))-value) < 1e-9*size {
		bits = 32
	}
	return usualMark.MatchString(strconv.FormatFloat(value, format, -1, bits))
}

// fewestToJudge is how many other values a group needs, for a mark to be far from them alone.
const fewestToJudge = 5

// checkMarks stops at a usual mark that lies far from the rest of its column, or of its group. The columns are those of y and x.
func (p *Panel) checkMarks(t *table.Table, columns []int) error {
	all, groups, index := make([]int, len(p.Groups)), [][]int{}, map[string]int{}
	for row, group := range p.Groups {
		if _, known := index[group]; !known {
			index[group], groups = len(groups), append(groups, nil)
		}
		all[row], groups[index[group]] = row, append(groups[index[group]], row)
	}
	for k, q := range append([]table.Quantity{p.Output}, p.Inputs...) {
		if q.Dates || !slices.ContainsFunc(q.Values, isUsualMark) {
			continue
		}
		row, others := farMark(q.Values, all, 2)
		for i := 0; row < 0 && i < len(groups); i++ {
			row, others = farMark(q.Values, groups[i], fewestToJudge)
		}
		if row >= 0 {
			return t.Fault(t.Rows[row], columns[k], fmt.Sprintf(
				"is a usual mark for a missing value, and lies far from the others (%.6g to %.6g); give --missing %s, or --missing none if it is a reading",
				floats.Min(others), floats.Max(others), strings.ReplaceAll(t.Rows[row].Cells[columns[k]], " ", "")))
		}
	}
	return nil
}

// farMark returns the first of the rows that holds a usual mark far from the other values, and those values; or else −1.
// It is far if it lies beyond them by three of their deviations and a tenth of its size, or if it is -99 or less and they are not negative.
func farMark(values []float64, rows []int, fewest int) (row int, others []float64) {
	var marked []int
	for _, row := range rows {
		if value := values[row]; isUsualMark(value) {
			marked = append(marked, row)
		} else if !math.IsNaN(value) {
			others = append(others, value)
		}
	}
	if len(others) < fewest {
		return -1, nil
	}
	least, most, deviation := floats.Min(others), floats.Max(others), stat.StdDev(others, nil)
	for _, row := range marked {
		mark := values[row]
		if beyond := max(least-mark, mark-most); beyond > max(3*deviation, math.Abs(mark)/10) || mark <= -99 && least >= 0 {
			return row, others
		}
	}
	return -1, nil
}
