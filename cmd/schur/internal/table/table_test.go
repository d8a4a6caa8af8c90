package table

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// gap stands for NaN in expected values, so that they compare equal.
const gap = math.MaxFloat64

func matrix(text string, dialect Dialect) ([][]float64, error) {
	text, err := ReadText(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	t, err := Parse(text, dialect)
	if err != nil {
		return nil, err
	}
	values, err := t.Matrix()
	if err != nil {
		return nil, err
	}
	rows := make([][]float64, len(t.Rows))
	for i, value := range values {
		if math.IsNaN(value) {
			value = gap
		}
		row := i / (len(values) / len(rows))
		rows[row] = append(rows[row], value)
	}
	return rows, nil
}

func TestFilesAsSavedReadLikeTheCleanOne(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a\tb\r\n1234.5\t-2\r\n0.25\t3\r\n")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"units":                 "a,b\n,kg\n1234.5,-2\n0.25,3\n",
		"dates with spaces":     "29 Mar 1958,1234.5,-2\n5.4.1958,0.25,3\n",
		"months with spaces":    "Mar 29 1958,1234.5,-2\nApr 5 1958,0.25,3\n",
		"labels between spaces": "a 1234.5 -2\nb 0.25 3\n",
		"commas between spaces": "1234,5 -2\n0,25 3\n",
		"clean":                 "1234.5,-2\n0.25,3\n",
		"no final newline":      "1234.5,-2\n0.25,3",
		"mark and CRLF":         "\ufeff1234.5,-2\r\n0.25,3\r\n",
		"CR":                    "1234.5,-2\r0.25,3\r",
		"UTF-16":                utf16,
		"Latin-1 header":        "gr\xf6\xdfe,b\n1234.5,-2\n0.25,3\n",
		"semicolons":            "1234,5;-2\n0,25;3\n",
		"sep line":              "sep=;\na;b\n1234,5;-2\n0,25;3\n",
		"tabs":                  "1234.5\t-2\n0.25\t3\n",
		"bars":                  "1234.5|-2\n0.25|3\n",
		"savetxt":               "# 2 2\n1.2345e+03 -2.0e+00\n2.5e-01 3.0e+00\n",
		"aligned":               "  1234.5   -2  \n    0.25   3\n",
		"padded":                " A , B \n 1234.5 , -2\n0.25 ,\"3\"\n",
		"title":                 "Sales; all shops, by week\n\na,b\n1234.5,-2\n0.25,3\n",
		"padded title":          "Sales,\n,\n1234.5,-2\n0.25,3\n",
		"title with a number":   "Exported,2024,\nname,a,b\nx,1234.5,-2\ny,0.25,3\n",
		"empty rows":            "\n1234.5,-2\n\n,\n0.25,3\n,\n\n",
		"empty columns":         ",1234.5,-2,,\n,0.25,3,,\n",
		"pandas":                ",0,1\n0,1234.5,-2.0\n1,0.25,3.0\n",
		"R":                     "\"\",\"V1\",\"V2\"\n\"1\",1234.5,-2\n\"2\",0.25,3\n",
		"labels":                "date,a,b\n2020-01-01,1234.5,-2\n2020-01-02,0.25,3\n",
		"thousands":             "\"1,234.5\",-2\n0.25,3\n",
		"German thousands":      "1.234,5;-2\n0,25;3\n",
		"French thousands":      "1\u202f234,5;\u22122\n0,25;3\n",
		"quoted commas":         "\"1234,5\",-2\n\"0,25\",3\n",
	} {
		got, err := matrix(text, Dialect{EmptyRows: Skip})
		if assert.NoError(t, err, name) {
			assert.Equal(t, [][]float64{{1234.5, -2}, {0.25, 3}}, got, name)
		}
	}
}

func TestMissingCellsAreNaN(t *testing.T) {
	got, err := matrix("NA,nan\n#N/A,1\n,inf\n2,\n", Dialect{})
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{gap, gap}, {gap, 1}, {gap, math.Inf(1)}, {2, gap}}, got)
	for _, text := range []string{"t,y\nmon,\ntue,2\n", "1958-03-29,\n1958-04-05,2\n"} {
		got, err = matrix(text, Dialect{})
		require.NoError(t, err)
		assert.Equal(t, [][]float64{{gap}, {2}}, got, text)
	}
}

func TestAmbiguityNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		text, message string
		settled       Dialect
		want          [][]float64
	}{
		{"1;1.234\n", `line 1, column 2: "1.234" may be 1.234 or 1234; give --decimal`, Dialect{Decimal: Comma}, [][]float64{{1, 1234}}},
		{"1\t1,234\n", "may be 1234 or 1.234", Dialect{Decimal: Point}, [][]float64{{1, 1234}}},
		{"1,5\n2,25\n", `line 1: "1,5" may be two numbers or one`, Dialect{Decimal: Comma}, [][]float64{{1.5}, {2.25}}},
		{"1,5\n2,25\n", "--decimal point", Dialect{Decimal: Point}, [][]float64{{1, 5}, {2, 25}}},
		{"y\n1,5\n2\n", "give --decimal comma", Dialect{Decimal: Comma}, [][]float64{{1.5}, {2}}},
		{"0,1\n2.0,3.5\n", "give --header yes or", Dialect{Header: Yes}, [][]float64{{2, 3.5}}},
		{"0\n0.5\n", "--header no", Dialect{Header: No}, [][]float64{{0}, {0.5}}},
		{"firm,2019,2020\nx,2.5,3.5\n", "--header", Dialect{Header: Yes}, [][]float64{{2.5, 3.5}}},
		{"\"V1\"\n\"1\" 0.5\n\"2\" 1.5\n", "line 2: column 1 has no name, and may only number the rows", Dialect{Header: No}, [][]float64{{1, 0.5}, {2, 1.5}}},
		{"1\n\n3\n\n", "line 2 is empty", Dialect{EmptyRows: Missing}, [][]float64{{1}, {gap}, {3}}},
		{"y\n\n2\n\"\"\n", "line 2 is empty", Dialect{EmptyRows: Missing}, [][]float64{{gap}, {2}, {gap}}},
		{"1.5,2\n,\n3,4\n", "--empty-rows", Dialect{EmptyRows: Missing}, [][]float64{{1.5, 2}, {gap, gap}, {3, 4}}},
	} {
		_, err := matrix(c.text, Dialect{OneColumn: true})
		require.ErrorContains(t, err, c.message, c.text)
		got, err := matrix(c.text, c.settled)
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, got, c.text)
	}
}

func TestALineOfSpacesIsBlank(t *testing.T) {
	got, err := matrix("1.5,2\n  \n3,4\n", Dialect{})
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{1.5, 2}, {3, 4}}, got)
}

func TestALabelIsNotCutAtItsSpaces(t *testing.T) {
	for _, text := range []string{"Mar 29 2020,5\nApr 5 2020,7\n", "day,y\n29 Mar 2020,5\n5 Apr 2020,7\n", "week 1 2020;5\nweek 2 2020;7\n"} {
		got, err := matrix(text, Dialect{})
		require.NoError(t, err, text)
		assert.Equal(t, [][]float64{{5}, {7}}, got, text)
	}
}

func TestSmallIntegersAreData(t *testing.T) {
	got, err := matrix("0,1\n1,0\n", Dialect{})
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{0, 1}, {1, 0}}, got)
}

func TestRefusals(t *testing.T) {
	for text, message := range map[string]string{
		"":                        "no numbers",
		"y\n~1.5\n2\n":            `"~1.5" is not a number`,
		"t,y\nmon,#REF!\ntue,2\n": `"#REF!" is not a number`,
		"t,y\nmon,1\nTotal,1\n":   "sums up the others",
		"$1,2\n$3,4\n":            `"$1" is not a number`,
		"a,b\n":                   "no numbers",
		"1\x002\x00":              "not UTF-8",
		"4,2x\n2,5\n":             `line 1, column 2: "2x" is not a number`,
		"4x,2\n2,5\n":             `line 1, column 1: "4x" is not a number`,
		"1,2\n#DIV/0!,5\n":        `line 2, column 1: "#DIV/0!" is not a number`,
		"1,2,3\n4,5\n":            "line 2 has length 2, but line 1 has length 3",
		"0.5;1\n2,5;3\n":          `line 2, column 1: "2,5" is not a number with a decimal point`,
		"a,b\n1,2\nsum,3\n":       `"sum" is not a number`,
		",1,2\n,3,1e999\n":        `line 2, column 3: "1e999" is not a number`,
		"\"a\nb\",c\n1,x\n":       "line 3, column 2",
		"1.5,2\na,b,c\n1,2,3":     "line 2 has length 3",
	} {
		_, err := matrix(text, Dialect{})
		assert.ErrorContains(t, err, message, text)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"1,2\n3,4\n", "t\n\na;b\n1,5;\n", ",0\n0,1.0\n", "# c\n1 2\n", "\"1,234\"\n\n"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, text string, settled bool) {
		var dialect Dialect
		if settled {
			dialect = Dialect{Decimal: Comma, Header: Yes, EmptyRows: Missing}
		}
		rows, _ := matrix(text, dialect)
		for _, row := range rows {
			require.NotEmpty(t, row)
			require.Len(t, row, len(rows[0]))
		}
	})
}
