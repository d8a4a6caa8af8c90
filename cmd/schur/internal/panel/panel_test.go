package panel

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/fit"
)

var names = Names{Group: "firm", X: []string{"year"}, Y: "gross invest"}

const clean = "firm,year,gross invest\nUS Steel,1935,209.9\nIBM,1935,20.36\nUS Steel,1936,\nUS Steel,1937,1469.9\n"

func read(content string) (*Panel, error) {
	text, err := table.ReadText(strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	return Read(text, table.Dialect{}, names)
}

func TestTablesAsSavedReadLikeTheCleanOne(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	spaced := with("1936,", "1936 NA", ",", " ", "US Steel", `"US Steel"`, "gross invest", "gross_invest")
	for name, text := range map[string]string{
		"clean":              clean,
		"mark and CRLF":      "\ufeff" + with("\n", "\r\n"),
		"UTF-16":             utf16,
		"semicolons":         with(",", ";", ".", ","),
		"sep line":           "sep=;\n" + with(",", ";", "1469.9", "1.469,9", ".", ","),
		"tabs":               with(",", "\t"),
		"spaces":             spaced,
		"numpy.savetxt":      "# " + spaced,
		"codes like numbers": "code;" + strings.TrimSuffix(with(",", ";", ".", ",", "\n", "\n1.5;"), "1.5;"),
		"lists like numbers": "tags," + strings.TrimSuffix(with("\n", "\n\"1,2\","), `"1,2",`),
		"padded":             with(",", " , "),
		"header's case":      with("firm,year,gross invest", " FIRM ,Year,Gross\u00a0 Invest"),
		"wrapped header":     with("gross invest", "\"gross\ninvest\""),
		"NumPy's header":     "# " + clean,
		"title":              "Gross invest by firm and year\nExported,2024\n\n" + clean,
		"units":              with("invest\n", "invest\n,,$ million\n"),
		"empty rows":         with("\n", "\n\n,,\n"),
		"comments":           with("IBM", "# checked\nIBM"),
		"repeated header":    with("IBM", "firm,year,gross invest\nIBM"),
		"NA":                 with("1936,", "1936,NA"),
		"short row":          with("1936,", "1936"),
		"other columns":      "," + strings.TrimSuffix(with("\n", ",see 5\" disk\n7,"), "7,"),
		"thousands":          with("1469.9", `"1,469.9"`),
		"no-break space":     with("US Steel,1937", "US\u00a0Steel,1937"),
		"footnote":           clean + "Source: Grunfeld\n",
	} {
		p, err := read(text)
		require.NoError(t, err, name)
		s := p.Study(nil)
		assert.Equal(t, []string{"US Steel", "IBM"}, s.Titles, name)
		assert.Equal(t, []fit.Series{{X: []float64{1935, 1937}, Y: []float64{209.9, 1469.9}}, {X: []float64{1935}, Y: []float64{20.36}}}, s.Series, name)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	const header = "firm,year,gross invest\n"
	for text, message := range map[string]string{
		"":                                                "has no header",
		header:                                            "no rows under its header",
		"Title\nfirm;year;net\na;1;2\n":                   `has no column "gross invest"; line 2 has ["firm" "year" "net"]`,
		"firm,year,year,gross invest\na,1,2,3":            `columns 2 and 3 are both named "year"`,
		header + "a,1935,209,9\n":                         "line 2 has 4 cells, but the header on line 1 has 3",
		header + "a,1935,#DIV/0!\na,1936,1\n":             `line 2, column "gross invest": "#DIV/0!" is not a number`,
		header + "a,1935,high\na,1936,1\n":                `"high" is not a number`,
		header + "a,1935,\"1,234\"\n":                     "give --decimal point or --decimal comma",
		"firm year gross_invest value\na 1935    7\n":     "line 2 has 3 cells, but the header on line 1 has 4; between spaces, write NA",
		"tags," + header + "\"1,2\",a,1935,1.234\n":       "may be 1.234 or 1234; give --decimal",
		"code;firm;year;gross invest\n1.5;a;1935;1,234\n": "may be 1234 or 1.234; give --decimal",
		header + "a,1935,1\n,1936,2\n":                    `line 3, column "firm": "" names no group`,
		header + "M\xfcller,1935,1\n":                     "is not UTF-8",
		header + "\"a,1935,1\nb,1936,2\n":                 "line 2 has a quote that is not closed",
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, message, text)
	}
}

func TestAnotherColumnSettlesTheDecimalMarkThatSuitsTheDelimiter(t *testing.T) {
	for _, text := range []string{"firm,year,gross invest,price\na,1935,\"1,234\",0.5\n", "firm;year;gross invest;price\na;1935;1.234;0,5\n"} {
		p, err := read(text)
		require.NoError(t, err, text)
		assert.Equal(t, []float64{1234}, p.Output.Values, text)
	}
}

func TestAHashStartsACommentUnlessItStartsAName(t *testing.T) {
	for text, want := range map[string][]float64{
		"id,firm,year,gross invest\n#1,a,1935,1\n# 2,a,1936,999\n3,a,1937,3\n":      {1, 3},
		"year,firm,gross invest\n1935,a,1\n# 1936,a,999\n# checked, by us, today\n": {1},
		"firm,year,gross invest\n# of sales,1935,1\n#2,1936,2\n":                    {1, 2},
	} {
		p, err := read(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, p.Output.Values, text)
	}
}

func TestShortRowsUnderAVastHeaderAreRefused(t *testing.T) {
	_, err := read("firm,year,gross invest" + strings.Repeat(",", 12000) + strings.Repeat("\na,1,2", 12000))
	assert.ErrorContains(t, err, "the limit is 134217728 cells")
}

// written gives each series a model whose mean is its x, and returns the output less the intervals.
func written(t *testing.T, s *Study) string {
	for _, series := range s.Series {
		m := fit.Model{Mean: series.At, Deviation: make([]float64, len(series.At))}
		if len(series.Y) == 0 {
			m.Err = errors.New("has no readings")
		}
		s.Models = append(s.Models, m)
	}
	var out, kept strings.Builder
	require.NoError(t, s.WriteCSV(&out))
	for line := range strings.Lines(out.String()) {
		cells := strings.Split(line, ",")
		kept.WriteString(strings.Join(cells[:len(cells)-7], ",") + "|" + cells[len(cells)-1])
	}
	return kept.String()
}

func TestRowsKeepTheirOrderAndNamesStayText(t *testing.T) {
	p, err := read("firm,year,gross invest\n=SUM(A1),1,5\n007,2,6\n=SUM(A1),3,\nNA,4,7\n#1,5,8\n-3,6,9\n@home,,10\n")
	require.NoError(t, err)
	assert.Equal(t, []int{8}, p.unplaced())
	assert.Equal(t, `firm,year,gross invest,mean|filled
'=SUM(A1),1,5,1|5
007,2,6,2|6
'=SUM(A1),3,,3|3
NA,4,7,4|7
#1,5,8,5|8
-3,6,9,6|9
'@home,,10,|10
`, written(t, p.Study(p)))
}

func TestTargetsAreForTheirGroupOrForAll(t *testing.T) {
	p, err := read(clean)
	require.NoError(t, err)
	for text, want := range map[string]string{
		"Year\n1960\n1961\n":                 "US Steel,1960|1960\nUS Steel,1961|1961\nIBM,1960|1960\nIBM,1961|1961\n",
		"year;firm\n1960,5;IBM\n1961;Acme\n": "IBM,1960.5|1960.5\nAcme,1961|\n",
	} {
		targets, err := p.ReadTargets(text, table.Dialect{})
		require.NoError(t, err)
		assert.Equal(t, "firm,year|reading_upper\n"+want, written(t, p.Study(targets)))
	}
	_, err = p.ReadTargets("year\n1960-01-01\n", table.Dialect{})
	assert.ErrorContains(t, err, `column "year" holds dates; wanted numbers`)
}

func TestOurColumnsGiveWayToTheTables(t *testing.T) {
	p, err := Read("t,Mean\n1,2\n", table.Dialect{}, Names{X: []string{"t"}, Y: "mean"})
	require.NoError(t, err)
	assert.Equal(t, "t,Mean,fit_mean|filled\n1,2,1|2\n", written(t, p.Study(p)))
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a,1935,1.5\n", "a,3/4/20 1:00 pm,\n", "\"a\nb\",Q1 2020,1\n,,\n", "a,29 Mar 58,NA\n#,20200304\n"} {
		f.Add("firm,year,gross invest\n"+seed, false)
	}
	f.Add("% t  firm\n% year  gross invest\n1 1935 -9999\n", true)
	f.Fuzz(func(t *testing.T, text string, settled bool) {
		var dialect table.Dialect
		if settled {
			dialect = table.Dialect{Decimal: table.Comma, Dates: table.YMD, FirstYear: 1950}
		}
		p, err := Read(text, dialect, names)
		if err != nil {
			p, err = Read(text, dialect, xy("2", "3"))
		}
		if err != nil {
			return
		}
		s := p.Study(p)
		for _, series := range s.Series {
			require.Len(t, series.X, len(series.Y))
			require.GreaterOrEqual(t, len(series.At), len(series.X))
			s.Models = append(s.Models, fit.Model{Mean: series.At, Deviation: series.At})
		}
		require.NoError(t, s.WriteCSV(io.Discard))
	})
}
