package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/gp"
)

// replicated returns readings of a sine, so many at each of some x, rounded to a step.
func replicated(sites, replicates int, deviation, step float64) (s Series) {
	random := rand.New(rand.NewPCG(3, uint64(sites)))
	for i := range sites * replicates {
		x := float64(i / replicates)
		s.X, s.Y = append(s.X, x), append(s.Y, step*math.Round((3*math.Sin(x/2)+deviation*random.NormFloat64())/step))
	}
	return s
}

// withCopies appends copies of some rows, moved along x.
func withCopies(s Series, shift float64, rows ...int) Series {
	s.X, s.Y = slices.Clone(s.X), slices.Clone(s.Y)
	for _, row := range rows {
		s.X, s.Y = append(s.X, s.X[row]+shift), append(s.Y, s.Y[row])
	}
	return s
}

func everyRow(s Series) (rows []int) {
	for row := range s.Y {
		rows = append(rows, row)
	}
	return rows
}

func TestCopiesOfRowsChangeNothing(t *testing.T) {
	short, coarse, twice := replicated(12, 1, 0.4, 1e-3), replicated(12, 1, 0.4, 0.1), replicated(12, 2, 0.4, 1e-6)
	for name, c := range map[string]struct {
		clean Series
		shift float64
		rows  []int
	}{
		"one":                     {short, 0, []int{5}},
		"one of rounded data":     {coarse, 0, []int{5}},
		"one, a moment later":     {short, 1e-6, []int{5}},
		"one, many times":         {short, 0, slices.Repeat([]int{5}, 30)},
		"all":                     {coarse, 0, everyRow(coarse)},
		"all, of replicates":      {twice, 0, everyRow(twice)},
		"many, among replicates":  {twice, 0, slices.Repeat([]int{5}, 30)},
		"more than can be fitted": {short, 0, slices.Repeat(everyRow(short), MostReadings/12)},
	} {
		m := fitAll(t, newFitter(t, 1), c.clean, withCopies(c.clean, c.shift, c.rows...))
		require.NoError(t, m[1].Err, name)
		assert.Greater(t, m[0].Noise, 0.03, name)
		assert.Equal(t, len(c.rows), m[1].Copies, name)
		m[1].Copies = 0
		assert.Equal(t, m[0], m[1], name)
	}
}

func TestOneCopyNeverHidesMuchOfTheNoise(t *testing.T) {
	var series []Series
	for readings := 10; readings < 16; readings++ {
		clean := replicated(readings, 1, 0.4, 0.01)
		for _, row := range everyRow(clean) {
			series = append(series, clean, withCopies(clean, 0, row))
		}
	}
	for pair := range slices.Chunk(fitAll(t, newFitter(t, 1), series...), 2) {
		assert.Greater(t, pair[1].Noise, 0.89*pair[0].Noise)
	}
}

func TestReplicatesOfRoundedDataCount(t *testing.T) {
	dry := replicated(16, 4, 0.4, 1e-6)
	for i, y := range dry.Y {
		dry.Y[i] = max(y, 0)
	}
	for i, s := range []Series{replicated(12, 4, 0.4, 0.1), replicated(12, 6, 0.4, 1), replicated(8, 20, 0.25, 1), withCopies(replicated(100, 1, 0.4, 0.5), 0, 7), dry} {
		f := newFitter(t, 1)
		m := fitAll(t, f, s)[0]
		assert.Positive(t, m.Ties, i)
		assert.Zero(t, m.Copies, i)
		assert.InDelta(t, textbook(t, gp.RBF, s, m).LogEvidence, m.LogEvidence, 1e-6, i)
		assert.Greater(t, m.Noise, 0.03, i)
	}
}

func TestRowsThatDifferInOneDimensionAreNoRepeats(t *testing.T) {
	distinct, r := findRepeats(Series{X: []float64{1, 1, 1, 2, 2, 1, 1, 1}, Y: []float64{5, 5, 6, 5}}, 2)
	assert.Equal(t, Series{X: []float64{1, 1, 1, 2, 2, 1}, Y: []float64{5, 5, 6}}, distinct)
	assert.Equal(t, 1, r.count)
}

func TestAConstantDimensionIsNamed(t *testing.T) {
	s := wave(20, 2)
	for i := range s.Y {
		s.X[2*i+1] = 7
	}
	m := fitAll(t, newFitter(t, 2), s, wave(20, 2))
	assert.Equal(t, []int{1}, m[0].Constant)
	assert.Empty(t, m[1].Constant)
}
