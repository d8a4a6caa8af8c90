package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readDates reads cells parted by bars as a column, and spells them again.
func readDates(cells string, dialect Dialect) (string, error) {
	t, err := ParseNamed("day\tn\n"+strings.ReplaceAll(cells, "|", "\t1\n")+"\t1\n", dialect, []string{"day", "n"})
	if err != nil {
		return "", err
	}
	q, err := t.NumbersOrDates(0, dialect)
	var spelt []string
	for _, value := range q.Values {
		spelt = append(spelt, q.Format(value))
	}
	return strings.Join(spelt, "|"), err
}

func TestDatesAsPeopleSpellThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"1978-03-29||1978-04-05": {
			"1978-03-29||1978-04-05", "1978/3/29|NA|1978/4/5", "29/03/1978||05/04/1978", "3/29/1978||4/5/1978", "29.3.1978||5.4.1978",
			"29. 3. 1978||5. 4. 1978", "3/29/78||4/5/78", "29-Mar-78||5-Apr-78", "March 29, 1978||Apr. 5th, 1978", "19780329||19780405",
			"Wed, 29 Mar 1978||Wednesday 5 April 1978", "29MAR1978||05APR1978", "1978-03-29T00:00:00Z||1978-04-05 00:00:00.000",
			"3/29/1978 12:00 AM||1978-04-05T02:00:00+02:00", "1978年3月29日||1978-Apr-05",
		},
		"2020-01-01|2020-04-01":    {"2020-01|2020-04", "01/2020|4/2020", "Jan 2020|April 2020", "2020Q1|Q2 2020", "2020M01|2020M04"},
		"2020-02-29 13:30:05.25":   {"2020-02-29T13:30:05.25", "2/29/2020 1:30:05.25 PM", "2020-02-29 08:00:05,25 -0530"},
		"2020-03-03|2020-04-04":    {"3/3/2020|4/4/2020"},
		"1935|20200304|1.5|-1e-07": {"1935|20200304|1.5|-0.0000001"},
	} {
		for _, cells := range spellings {
			got, err := readDates(cells, Dialect{})
			require.NoError(t, err, cells)
			assert.Equal(t, want, got, cells)
		}
	}
}

func TestADateCountsInDays(t *testing.T) {
	days, ok := parseDate("1971-01-02 06:00").days(YMD, 0)
	require.True(t, ok)
	assert.InDelta(t, 366.25, days, 0)
}

func TestAnAmbiguousDateNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		cells, message string
		settled        Dialect
		want           string
	}{
		{"3/3/2020|3/4/2020", `line 3, column "day": "3/4/2020" may be 3 April 2020 or 4 March 2020; give --dates dmy or --dates mdy`, Dialect{Dates: DMY}, "2020-03-03|2020-04-03"},
		{"3.4.2020", "--dates mdy", Dialect{Dates: MDY}, "2020-03-04"},
		{"20-03-29", "--dates ymd", Dialect{Dates: YMD}, "2020-03-29"},
		{"3/29/58|3/29/01", "may be in 1958 or 2058; give --first-year 1950", Dialect{FirstYear: 1950}, "1958-03-29|2001-03-29"},
		{"202003|202004", "may be a month or a number; give --dates ymd or --dates none", Dialect{Dates: YMD}, "2020-03-01|2020-04-01"},
		{"12.2020|01.2021", "may be a month or a number", Dialect{Dates: DMY}, "2020-12-01|2021-01-01"},
		{"2020.12|2021.01", "may be a month or a number", Dialect{Dates: YMD}, "2020-12-01|2021-01-01"},
		{"1.2020|1.1985", "--dates none", Dialect{Dates: None}, "1.202|1.1985"},
		{"202003", "--dates none", Dialect{Dates: None}, "202003"},
		{"Mar-20", "may be a day or a month; if it is a month, give --first-year", Dialect{FirstYear: 2000}, "2020-03-01"},
	} {
		_, err := readDates(c.cells, Dialect{})
		require.ErrorContains(t, err, c.message, c.cells)
		got, err := readDates(c.cells, c.settled)
		require.NoError(t, err, c.cells)
		assert.Equal(t, c.want, got, c.cells)
	}
}

func TestWhatIsNoDateIsRefused(t *testing.T) {
	for cells, message := range map[string]string{
		"2021-02-29":           "is not a number or a date",
		"2020-01-01|Total":     `line 3, column "day": "Total" is not`,
		"2020-01-01|43831":     `"43831" is not`,
		"2020-01-01 25:00":     "is not",
		"2020-01-01 10:00 EST": "is not",
		"29/3/2020|3/30/2020":  "the order of the other dates",
		"1|2020-01-01":         "is not a number",
		"1|inf":                "is not finite",
		"2020 Q1 5":            "is not",
		"1.2.3.4":              "is not",
	} {
		_, err := readDates(cells, Dialect{})
		assert.ErrorContains(t, err, message, cells)
	}
}
