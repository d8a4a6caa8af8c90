package panel

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/fit"
)

func xy(x, y string) Names { return Names{X: strings.Split(x, ","), Y: y} }

// tides is what most tables here hold: three readings, and a gap.
var tides = []fit.Series{{X: []float64{2001, 2003, 2004}, Y: []float64{1.5, 2.25, 4}}}

const tideRows = "2001 7 1.5\n2002 7 NA\n2003 7 2.25\n2004 7 4\n"

func TestAHeaderMayStandInComments(t *testing.T) {
	commas := strings.ReplaceAll(tideRows, " ", ",")
	for name, text := range map[string]string{
		"under a title":        "Tides of 2024 and before\n# year site level\n" + tideRows,
		"hash":                 "# year site level\n" + tideRows,
		"percent":              "% year site level\n" + tideRows,
		"no space":             "%year,site,level\n" + commas,
		"capitals and units":   "#YEAR SITE LEVEL\n#yr no m\n" + tideRows,
		"doubled":              "## year site level\n" + tideRows,
		"commas above spaces":  "% Year, Site, Level,\n" + tideRows,
		"spaces above commas":  "# year site level\n" + commas,
		"spaces above tabs":    "# year site level\n" + strings.ReplaceAll(tideRows, " ", "\t"),
		"caption":              "# Columns: year site level\n" + tideRows,
		"several words":        "# year  gauge number  level\n" + tideRows,
		"prose with the names": "# The level for each year\n# level by year\n# year site level\n# ----\n#\n\n" + tideRows,
		"prose and a header":   "# level by year\nyear site level\n" + tideRows,
		"a long licence":       strings.Repeat("% Free to use since 1990\n", 500) + "% year site level\n" + tideRows,
		"an open quote":        "# Cite as \"Tides\n# year site level\n" + tideRows,
		"comments among rows":  "% year site level\n" + strings.Replace(tideRows, "2003", "% 2002 7 9\n%2002 7 9\n#2002 7 9\n#NOTE new gauge\n2003", 1),
		"aligned":              "#  whole       sea\n#  year      level\n   2001  7    1.5\n   2002  7    ***\n   2003  7    2.25\n   2004  7    4\n",
	} {
		for _, names := range []Names{xy("year", "level"), xy("1", "3"), xy("year", "3")} {
			p, err := Read(text, table.Dialect{}, names)
			require.NoError(t, err, "%s, %v", name, names)
			assert.Equal(t, tides, p.Study(nil).Series, "%s, %v", name, names)
		}
	}
}

func TestColumnsByNumber(t *testing.T) {
	for text, y := range map[string]string{
		tideRows:                                "column 3",
		"Tides\n\n" + tideRows:                  "column 3",
		"Exported 2024\n# 4 3\n" + tideRows:     "column 3",
		"year site level\n" + tideRows:          "level",
		"year site level\nAD no m\n" + tideRows: "level",
		"# year site level\n" + tideRows:        "level",
		"2001;a;1,5;b;c;d;e;f;g\n2002;a;;b;c;d;e;f;g\n2003;a;2,25;b;c;d;e;f;g\n2004;a;4;b;c;d;e;f;g\n": "column 3",
		"2001;a;1,5\n2003;a;2,25\n2004;a;4,0\n":                                                        "column 3",
		"2001,a;b,1.5\n2003,a;b,2.25\n2004,a;b,4\n":                                                    "column 3",
		"2000,7,\n2001,7,1.5\n2003,7,2.25\n2004,7,4\n":                                                 "column 3",
	} {
		p, err := Read(text, table.Dialect{}, xy("1", "3"))
		require.NoError(t, err, text)
		assert.Equal(t, tides, p.Study(nil).Series, text)
		assert.Equal(t, y, p.Y, text)
		assert.Empty(t, p.Notes, text)
	}
}

func TestANameGoesBeforeANumberButDataIsNoHeader(t *testing.T) {
	for _, c := range []struct {
		text, x, y, header, note string
		want                     []float64
	}{
		{"t,1,2\n7,3,4\n8,5,6\n", "t", "1", "", "", []float64{3, 5}},
		{"t,1,2\n7,3,4\n8,5,6\n", "1", "2", "", "", []float64{4, 6}},
		{"0,1\n7,3\n8,5\n", "0", "1", "", "", []float64{3, 5}},
		{"2019,2020\n7,3\n8,5\n", "2019", "2020", "", "", []float64{3, 5}},
		{"0,1,2\n7,3,4\n8,5,6\n", "1", "2", "", "--header no", []float64{4, 6}},
		{"0,1,2\n7,3,4\n8,5,6\n", "1", "2", table.No, "", []float64{1, 3, 5}},
		{"1,2\n2,3\n3,5\n", "1", "2", "", "--header yes", []float64{2, 3, 5}},
		{"1,2\n2,3\n3,5\n", "1", "2", table.Yes, "", []float64{3, 5}},
		{"0,1\n1,3\n2,5\n", "1", "2", "", "--header yes", []float64{1, 3, 5}},
		{"5,9\n1,2\n2,1\n", "1", "2", "", "", []float64{9, 2, 1}},
		{"t,y\n1,2\n2,1\n", "1", "2", "", "", []float64{2, 1}},
		{"id,1990,2000\n1,7,3\n2,8,5\n", "2", "3", "", "--header yes", []float64{2000, 3, 5}},
		{"2020-01-01,6.5\n2020-04-01,2\n", "1", "2", "", "", []float64{6.5, 2}},
	} {
		p, err := Read(c.text, table.Dialect{Header: c.header}, xy(c.x, c.y))
		require.NoError(t, err, c)
		assert.Equal(t, c.want, p.Output.Values, c)
		assert.Equal(t, c.note == "", p.Notes == nil, "%v: %v", c, p.Notes)
		assert.Contains(t, strings.Join(p.Notes, ""), c.note, c)
	}
}

func TestAColumnThatIsNotFoundNamesTheWayOut(t *testing.T) {
	for _, c := range [][4]string{
		{tideRows, "year", "level", "give the columns by number, as in --x 1 --y 2"},
		{"# The level for each year\n" + tideRows, "year", "level", "by number"},
		{"# level against year\n" + tideRows, "year", "level", "by number"},
		{"% year site height\n" + tideRows, "year", "level", `has no column "level"; line 1 has ["year" "site" "height"]`},
		{tideRows, "1", "4", "numbered from 1 to 3"},
		{"5,9\n0,1\n2,1\n", "0", "1", "numbered from 1 to 2"},
		{"t,2020\n1,5\n2,6\n", "1", "2", `line 1, column 1: "t" is not a number or a date; if its line names the columns, give --header yes`},
		{"1,M\n2,M\n3,5\n", "1", "2", "--missing"},
		{"0,1\n0.5,2.5\n", "1", "2", "give --header yes or --header no"},
		{"1,2,5\n2,3\n3,4,5\n", "1", "2", "line 2 has 2 cells, but line 1 has 3"},
		{"t,y\n1,5\n####,6\n", "t", "y", `"####" is not a number`},
	} {
		_, err := Read(c[0], table.Dialect{}, xy(c[1], c[2]))
		assert.ErrorContains(t, err, c[3], c[0])
	}
}

func TestAPercentSignStartsACommentUnlessItStartsAName(t *testing.T) {
	for text, want := range map[string][]float64{
		"unit,firm,year,gross invest\n%,a,1935,1\n% growth,a,1936,2\n% 3,a,1937,999\n% checked, by us\n": {1, 2},
		"firm,year,gross invest\n% of sales,1935,1\n% checked, by us, today\n":                           {1},
	} {
		p, err := read(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, p.Output.Values, text)
	}
}

func TestTargetsOfColumnsByNumber(t *testing.T) {
	for readings, targets := range map[string][]string{
		"site year level\na 2001 1.5\n": {"year\n2010\n2011\n", "level,x,year\n1,2,2010\n1,2,2011\n", "a 2010\na 2011\n"},
		"a 2001 1.5\n":                  {"2010\n2011\n", "when\n2010\n2011\n", "a,2010,\na,2011,\n", "column 2\n2010\n2011\n"},
	} {
		p, err := Read(readings, table.Dialect{}, Names{Group: "1", X: []string{"2"}, Y: "3"})
		require.NoError(t, err)
		for _, text := range targets {
			at, err := p.ReadTargets(text, table.Dialect{})
			require.NoError(t, err, text)
			assert.Equal(t, []fit.Series{{X: []float64{2001}, Y: []float64{1.5}, At: []float64{2010, 2011}}}, p.Study(at).Series, text)
		}
	}
}
