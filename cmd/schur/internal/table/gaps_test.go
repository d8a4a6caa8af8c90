package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func notes(t *testing.T, text string, dialect Dialect) string {
	t.Helper()
	table, err := Parse(text, dialect)
	require.NoError(t, err, text)
	return strings.Join(table.Notes, "\n")
}

func TestALeadingGapKeepsItsPlace(t *testing.T) {
	column, batch := [][]float64{{gap}, {9.5}, {12}}, [][]float64{{gap, gap}, {9.5, 1}, {12, 2}}
	for text, want := range map[string][][]float64{
		"\"\"\n9.5\n12.0\n":         column,
		"\"\"\r\n9.5\r\n12.0\r\n":   column,
		"\n9.5\n12.0\n":             column,
		" \n9.5\n12.0\n":            column,
		"\n# y\n\n9.5\n12.0\n":      column,
		"NA\n9.5\n12.0\n":           column,
		".\n9.5\n12.0\n":            column,
		"***\n9.5\n12.0\n":          column,
		"y\n***\n9.5\n12.0\n":       column,
		"\"\"\n\n9.5\n":             {{gap}, {gap}, {9.5}},
		",9.5,12.0\n":               {{gap, 9.5, 12}},
		"9.5,12.0,\n":               {{9.5, 12, gap}},
		",\n9.5,1\n12.0,2\n":        batch,
		"\n;\n9,5;1\n12,0;2\n":      batch,
		"\t\n9.5\t1\n12.0\t2\n":     batch,
		"*** ***\n9.5 1\n12.0 2\n":  batch,
		"Title\n\n,\n9.5,1\n12,2\n": batch,
		",1\n9.5,2\n":               {{gap, 1}, {9.5, 2}},
		"mon,***\ntue,9.5\nwed,12":  column,
	} {
		got, err := matrix(text, Dialect{EmptyRows: Missing})
		require.NoError(t, err, text)
		assert.Equal(t, want, got, "%q", text)
		assert.Empty(t, notes(t, text, Dialect{EmptyRows: Missing}), "%q", text)
	}
}

func TestALeadingEmptyRowIsAsAmbiguousAsAnother(t *testing.T) {
	for _, text := range []string{"\"\"\n9.5\n12.0\n", ",\n9.5,1\n12.0,2\n"} {
		_, err := matrix(text, Dialect{})
		require.ErrorContains(t, err, "line 1 is empty, and may be padding or missing values; give --empty-rows", text)
		got, err := matrix(text, Dialect{EmptyRows: Skip})
		require.NoError(t, err)
		assert.Len(t, got, 2)
	}
}

func TestADoubtfulReadingHasANoteThatNamesTheFlag(t *testing.T) {
	for _, c := range []struct {
		text, note    string
		read, flagged [][]float64
		flag          Dialect
	}{
		{"0\n8\n9\n12\n", `line 1: "0" is read as data; if it names the columns, give --header yes`, [][]float64{{0}, {8}, {9}, {12}}, [][]float64{{8}, {9}, {12}}, Dialect{Header: Yes}},
		{"0,1,2\n5,3,8\n", "--header yes", [][]float64{{0, 1, 2}, {5, 3, 8}}, [][]float64{{5, 3, 8}}, Dialect{Header: Yes}},
		{"0;1\n5;3,5\n", "--header yes", [][]float64{{0, 1}, {5, 3.5}}, [][]float64{{0, 1}, {5, 3.5}}, Dialect{Header: No}},
		{"1,2,3\n5,3,8\n", "--header yes", [][]float64{{1, 2, 3}, {5, 3, 8}}, [][]float64{{5, 3, 8}}, Dialect{Header: Yes}},
		{"firm,2019,2020\nx,5,3\n", "--header yes", [][]float64{{2019, 2020}, {5, 3}}, [][]float64{{5, 3}}, Dialect{Header: Yes}},
		{",0\n7,3\n", "--header no", [][]float64{{3}}, [][]float64{{gap, 0}, {7, 3}}, Dialect{Header: No}},
		{"mon,\ntue,2\n", "--header no", [][]float64{{2}}, [][]float64{{gap}, {2}}, Dialect{Header: No}},
		{"co2\n***\n2\n", "--header no", [][]float64{{2}}, [][]float64{{gap}, {2}}, Dialect{Header: No}},
		{"\n9.5\n", "--empty-rows missing", [][]float64{{9.5}}, [][]float64{{gap}, {9.5}}, Dialect{EmptyRows: Missing}},
		{",9.5\n", "--empty-rows missing", [][]float64{{9.5}}, [][]float64{{9.5}}, Dialect{EmptyRows: Skip}},
		{",9.5\n,3\n", "write NA", [][]float64{{9.5}, {3}}, [][]float64{{9.5}, {3}}, Dialect{EmptyRows: Skip}},
	} {
		for dialect, want := range map[*Dialect][][]float64{{}: c.read, &c.flag: c.flagged} {
			got, err := matrix(c.text, *dialect)
			require.NoError(t, err, c.text)
			assert.Equal(t, want, got, c.text)
		}
		assert.Contains(t, notes(t, c.text, Dialect{}), c.note, c.text)
		assert.Empty(t, notes(t, c.text, c.flag), c.text)
	}
}

func TestAPlainTableHasNoNote(t *testing.T) {
	for _, text := range []string{"1,2\n3,4\n", "1\n2\n3\n", "0\n", "0,1,2\n", "y\n0\n8\n", ",0,1\n0,5,3\n", "0,2\n5,3\n", "Title\n\n1.5,2\n3,4\n"} {
		assert.Empty(t, notes(t, text, Dialect{}), text)
	}
}

func TestAPercentSignStartsACommentUnlessItStartsALabel(t *testing.T) {
	for _, text := range []string{"% 2 by 2\n1.5 2\n% checked in 2020\n3 4\n", "%a,b\n1.5,2\n%9,9\n3,4\n", "% up,1.5,2\ndown,3,4\n", "% up,1.5,2\n% down,3,4\n"} {
		got, err := matrix(text, Dialect{})
		require.NoError(t, err, text)
		assert.Equal(t, [][]float64{{1.5, 2}, {3, 4}}, got, text)
	}
}
