package table

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Spreadsheets and POSIX count two-digit years from different places, and so disagree on 30 to 68.
const (
	spreadsheetFirstYear = 1930
	posixFirstYear       = 1969
)

// Time returns the moment, to the microsecond, that lies so many days after the start of 1970.
func Time(days float64) time.Time {
	return time.UnixMicro(int64(math.Round(days * secondsPerDay * 1e6))).UTC()
}

// Days undoes Time, to the second.
func Days(t time.Time) float64 { return float64(t.Unix()) / secondsPerDay }

// A date is a cell cut into its parts, before it is known which number is which.
type date struct {
	numbers []string
	month   int // if it is named, or is the first of a quarter
	quarter bool
	seconds float64 // from midnight in UTC
}

var (
	clock      = regexp.MustCompile(`(?:t|,? +(?:at )?)([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?$`)
	datePart   = regexp.MustCompile(`q[1-4]|\d+|[^-\d/., ]+`)
	fillers    = []string{"st", "nd", "rd", "th", "of", "m", "年", "月", "日"}
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dayNames   = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// parseDate returns the zero date, which is valid in no order, for a cell that has other words.
func parseDate(cell string) (d date) {
	cell = strings.ToLower(typography.Replace(cell))
	if strings.Contains(cell, ":") {
		parts := clock.FindStringSubmatch(cell)
		if parts == nil {
			return date{}
		}
		cell, d.seconds = strings.TrimSuffix(cell, parts[0]), clockSeconds(parts)
	}
	for _, part := range datePart.FindAllString(cell, -1) {
		abbreviates := func(name string) bool { return len(part) >= 3 && strings.HasPrefix(name, part) }
		switch month := slices.IndexFunc(monthNames, abbreviates); {
		case compactDay.MatchString(part):
			d.numbers = append(d.numbers, part[:4], part[4:6], part[6:])
		case compactMonth.MatchString(part):
			d.numbers = append(d.numbers, part[:4], part[4:])
		case isInteger(part):
			d.numbers = append(d.numbers, part)
		case month >= 0 && d.month == 0:
			d.month = month + 1
		case len(part) == 2 && part[0] == 'q' && isInteger(part[1:]) && d.month == 0:
			d.month, d.quarter = 3*int(part[1]-'1')+1, true
		case !slices.Contains(fillers, part) && !slices.ContainsFunc(dayNames, abbreviates):
			return date{}
		}
	}
	return d
}

func clockSeconds(parts []string) float64 {
	number := func(i int) float64 { return parsePlain(strings.Replace(parts[i], ",", ".", 1)).value }
	hour, offset := number(1), 3600*number(6)+60*number(7)
	if parts[4] != "" {
		hour = math.Mod(hour, 12)
	}
	if parts[4] == "pm" {
		hour += 12
	}
	if parts[5] == "-" {
		offset = -offset
	}
	return 3600*hour + 60*number(2) + number(3) - offset
}

// days returns the days since 1970, if the date is one when its numbers come in the given order.
// A year of four digits that leads, or a month's name, leaves the order less to say. A month
// with no day is its first.
func (d date) days(order string, firstYear int) (float64, bool) {
	numbers, fields := d.numbers, len(d.numbers)+min(d.month, 1)
	if len(numbers) == 0 || fields < 2 || fields > 3 || d.quarter && fields > 2 {
		return 0, false
	}
	if len(numbers[0]) == 4 {
		order = YMD
	} else if order == YMD && len(numbers[len(numbers)-1]) == 4 && (d.month > 0 || fields == 2) {
		order = DMY
	}
	if d.month > 0 {
		order = strings.Replace(order, "m", "", 1)
	}
	if fields == 2 {
		order = strings.Replace(order, "d", "", 1)
	}
	year, month, day := 0, d.month, 1
	for i, digits := range numbers {
		n, _ := strconv.Atoi(digits)
		switch {
		case order[i] == 'y' && len(digits) == 4:
			year = n
		case len(digits) > 2:
			return 0, false
		case order[i] == 'm':
			month = n
		case order[i] == 'd':
			day = n
		case len(digits) < 2 || fields == 2 && firstYear == 0: // Mar-20 may be a day of any year
			return 0, false
		default:
			first := cmp.Or(firstYear, spreadsheetFirstYear)
			year = first + (n-first%100+100)%100
		}
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return Days(midnight) + d.seconds/secondsPerDay, int(midnight.Month()) == month && midnight.Day() == day
}
