package panel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cmd/schur/internal/table"
)

// readLevels reads values parted by spaces as a column of y.
func readLevels(values string, missing ...string) (*Panel, error) {
	text := "t\tlevel\n"
	for i, value := range strings.Fields(values) {
		text += fmt.Sprintf("%d\t%s\n", i, value)
	}
	return Read(text, table.Dialect{Missing: missing}, xy("t", "level"))
}

func TestMarksAreGaps(t *testing.T) {
	for values, missing := range map[string][]string{
		". 1.5 * 2 *******":          nil,
		"M 1.5 m 2 --":               {"M", "--"},
		"-9999 1.5 -9999.00 2 1e+31": {"-9999", "1E31"},
		"-99,99 1,5 -99,990 2 .":     {"-99.99"},
		"-99.99 1,5 -99.99 2 .":      {"-99.99"},
		"-1 1.5 -1.0 2 inf":          {"-1", "inf", "none"},
	} {
		p, err := readLevels(values, missing...)
		require.NoError(t, err, values)
		series := p.Study(p).Series[0]
		assert.Equal(t, []float64{1, 3}, series.X, values)
		assert.Equal(t, []float64{1.5, 2}, series.Y, values)
		assert.Len(t, series.At, 5, values)
	}
	p, err := readLevels("9.999 1.5 9999", "9999")
	require.NoError(t, err)
	assert.Equal(t, []float64{9.999, 1.5}, p.Study(nil).Series[0].Y)
}

func TestAUsualMarkFarFromTheReadingsStopsTheFit(t *testing.T) {
	for _, mark := range []string{
		"-99.99", "-9999", "-999.0", "-99", "-9.99", "999.9", "99999", "-999.25", "-8888", "-32768", "65535", "-2147483648", "99999999", "1E31", "-1e+30", "1e20",
		"9.96921e+36", "-3.4028235e+38", "1.70141e38", "-99.98999786376953", "9.999999848243207e+30",
	} {
		values := "3.5 4 " + mark + " 5.5 " + mark + " 4.25"
		_, err := readLevels(values)
		require.ErrorContains(t, err, fmt.Sprintf(`line 4, column "level": %q is a usual mark`, mark))
		require.ErrorContains(t, err, "(3.5 to 5.5); give --missing "+mark+", or --missing none")
		for missing, readings := range map[string]int{mark: 4, table.None: 6} {
			p, err := readLevels(values, missing)
			require.NoError(t, err)
			assert.Len(t, p.Study(nil).Series[0].Y, readings, mark)
		}
	}
	for text, message := range map[string]string{
		"g,t,y\na,1,0\na,2,900\na,3,-99\na,4,2000\n":                                 `"-99" is a usual mark`,
		"g,t,y\na,1,5\na,-9999,6\na,3,7\n":                                           `column "t": "-9999" is a usual mark`,
		"g,t,y\nbig,1,800\nbig,2,1200\na,1,1\na,2,2\na,3,999\na,4,3\na,5,2\na,6,1\n": `line 6, column "y": "999"`,
	} {
		_, err := Read(text, table.Dialect{}, Names{Group: "g", X: []string{"t"}, Y: "y"})
		assert.ErrorContains(t, err, message, text)
	}
	_, err := readLevels("3.5 -9999 4 -8888 5", "-9999")
	assert.ErrorContains(t, err, "--missing -8888")
}

func TestAnOddNumberAmongItsLikeIsAReading(t *testing.T) {
	for _, values := range []string{"950 999 1010 1020", "1010 1011 999.9 1012", "-120 -99.99 -80 15", "12 25 50 99", "97 97.5 99", "3 4 5 8000", "1e30 1e31 3e31 2e29", "999 999 999"} {
		p, err := readLevels(values)
		require.NoError(t, err, values)
		assert.Len(t, p.Study(nil).Series[0].Y, len(strings.Fields(values)))
	}
}
