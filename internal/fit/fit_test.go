package fit

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/gp"
)

func newFitter(t *testing.T, dimensions int) Fitter {
	e := engine.New[float64](cpu.New())
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	return Fitter{Engine: e, Dimensions: dimensions}
}

func fitAll(t *testing.T, f Fitter, series ...Series) []Model {
	t.Helper()
	models, err := f.Fit(t.Context(), series)
	require.NoError(t, err)
	return models
}

// wave returns noisy readings of a sine of the first dimension, and a few targets.
func wave(readings, dimensions int) (s Series) {
	random := rand.New(rand.NewPCG(uint64(readings), 1))
	for range (readings + readings%4) * dimensions {
		s.X = append(s.X, 10*random.Float64())
	}
	s.X, s.At = s.X[:readings*dimensions], s.X[readings*dimensions:]
	for x := range slices.Chunk(s.X, dimensions) {
		s.Y = append(s.Y, 50+3*math.Sin(x[0])+0.4*random.NormFloat64())
	}
	return s
}

// textbook completes a model from its hyperparameters, by the dense formulas with an explicit inverse.
func textbook(t *testing.T, kernel gp.Kernel, s Series, m Model) Model {
	n, d := len(s.Y), len(m.Lengthscale)
	against := func(p []float64) (k []float64) {
		for q := range slices.Chunk(s.X, d) {
			r := floats.Norm(floats.DivTo(make([]float64, d), floats.SubTo(make([]float64, d), p, q), m.Lengthscale), 2)
			r3, r5 := math.Sqrt(3)*r, math.Sqrt(5)*r
			k = append(k, m.Variance*[]float64{math.Exp(-r * r / 2), math.Exp(-r), (1 + r3) * math.Exp(-r3), (1 + r5 + r5*r5/3) * math.Exp(-r5)}[kernel])
		}
		return k
	}
	covariance, residual := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		covariance.SetRow(i, against(s.X[i*d:][:d]))
		covariance.Set(i, i, m.Variance+m.Noise)
		residual.SetVec(i, s.Y[i]-m.PriorMean)
	}
	var precision mat.Dense
	require.NoError(t, precision.Inverse(covariance))
	logDet, _ := mat.LogDet(covariance)
	m.LogEvidence = -(mat.Inner(residual, &precision, residual) + logDet + float64(n)*math.Log(2*math.Pi)) / 2
	m.LOOError, m.Mean, m.Deviation = 0, nil, nil
	for i := range n {
		m.LOOError = math.Hypot(m.LOOError, mat.Dot(precision.RowView(i), residual)/precision.At(i, i)/math.Sqrt(float64(n)))
	}
	for p := range slices.Chunk(s.At, d) {
		k := mat.NewVecDense(n, against(p))
		m.Mean, m.Deviation = append(m.Mean, m.PriorMean+mat.Inner(k, &precision, residual)), append(m.Deviation, math.Sqrt(m.Variance-mat.Inner(k, &precision, k)))
	}
	return m
}

func TestModelsAreTheTextbookPosteriorAtAMaximum(t *testing.T) {
	for _, kernel := range []gp.Kernel{gp.RBF, gp.Matern12, gp.Matern32, gp.Matern52} {
		for dimensions := 1; dimensions <= 2; dimensions++ {
			f, series := newFitter(t, dimensions), []Series{wave(41, dimensions), wave(20, dimensions), wave(43, dimensions), wave(22, dimensions)}
			f.Kernel = Kernel{{{Kernel: kernel}}}
			for i, m := range fitAll(t, f, series...) {
				require.NoError(t, m.Err)
				want := textbook(t, kernel, series[i], m)
				assert.InDelta(t, stat.Mean(series[i].Y, nil), m.PriorMean, 1e-12)
				assert.InDeltaSlice(t, slices.Concat([]float64{want.LogEvidence, want.LOOError}, want.Mean, want.Deviation),
					slices.Concat([]float64{m.LogEvidence, m.LOOError}, m.Mean, m.Deviation), 1e-7)
				for _, parameter := range []*float64{&m.Lengthscale[0], &m.Lengthscale[dimensions-1], &m.Variance, &m.Noise} {
					best := *parameter
					for _, factor := range []float64{0.99, 1.01} {
						*parameter = best * factor
						assert.Less(t, textbook(t, kernel, series[i], m).LogEvidence, m.LogEvidence+1e-6)
					}
					*parameter = best
				}
			}
		}
	}
}

// Each series has a lower maximum that is easier to find. The highest is from scikit-learn, or from 32 starts.
func TestTheHighestOfSeveralMaximaIsFound(t *testing.T) {
	content, err := os.ReadFile("testdata/maxima.json")
	require.NoError(t, err)
	var cases []struct {
		Series
		Name    string
		Highest Model
	}
	require.NoError(t, json.Unmarshal(content, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		c.Highest.PriorMean = stat.Mean(c.Y, nil)
		want := textbook(t, gp.RBF, c.Series, c.Highest).LogEvidence
		assert.Greater(t, fitAll(t, newFitter(t, 1), c.Series)[0].LogEvidence, want-1e-6, c.Name)
	}
}

func TestAnIrrelevantDimensionGetsALongLengthscale(t *testing.T) {
	m := fitAll(t, newFitter(t, 2), wave(60, 2))[0]
	assert.Greater(t, m.Lengthscale[1], 10*m.Lengthscale[0])
}

func TestUnitsDoNotMatter(t *testing.T) {
	plain, scaled := wave(30, 1), wave(30, 1)
	floats.Scale(1e6, scaled.X)
	floats.AddConst(1.7e9, scaled.X)
	floats.Scale(1e-20, scaled.Y)
	m := fitAll(t, newFitter(t, 1), plain, scaled)
	assert.InEpsilon(t, m[0].Lengthscale[0]*1e6, m[1].Lengthscale[0], 1e-4)
	assert.InEpsilon(t, m[0].Noise*1e-40, m[1].Noise, 1e-4)
	assert.InDelta(t, m[0].LogEvidence+30*math.Log(1e20), m[1].LogEvidence, 1e-6)
}

func TestExactReadingsAreInterpolated(t *testing.T) {
	curve, line := Series{At: []float64{4.25}}, Series{At: []float64{4.25}}
	for i := range 40 {
		x := float64(i/2) / 2 // each point twice
		curve.X, curve.Y, line.X, line.Y = append(curve.X, x), append(curve.Y, math.Sin(x)), append(line.X, x), append(line.Y, 2*x)
	}
	m := fitAll(t, newFitter(t, 1), curve, line)
	assert.InDelta(t, math.Sin(4.25), m[0].Mean[0], 1e-4)
	assert.InDelta(t, 8.5, m[1].Mean[0], 1e-3)
}

func TestASeriesThatCannotBeFittedLeavesTheRest(t *testing.T) {
	three, long := []float64{1, 2, 3}, make([]float64, MostReadings+1)
	m := fitAll(t, newFitter(t, 1), Series{}, Series{X: three, Y: []float64{4, 4, 4}}, Series{X: []float64{4, 4, 4}, Y: three},
		Series{X: three, Y: []float64{1e200, 0, -1e200}}, Series{X: long, Y: long}, Series{X: []float64{-1e308, 0, 1e308}, Y: three}, wave(10, 1))
	for i, reason := range []string{"at least 3 readings", "same y", "same x", "beyond the range", "the limit is 10000", "beyond the range"} {
		assert.ErrorContains(t, m[i].Err, reason)
	}
	assert.NoError(t, m[len(m)-1].Err)
}

func TestALongSeriesDoesNotPadTheRest(t *testing.T) {
	var subjects []*subject
	for _, n := range []int{20, 5000, 21, 100, 22, 110, 30} {
		subjects = append(subjects, &subject{Series: Series{Y: make([]float64, n)}})
	}
	var got [][]int
	for bucket := range buckets(subjects, (*subject).readings, 1) {
		var lengths []int
		for _, s := range bucket {
			lengths = append(lengths, s.readings())
		}
		got = append(got, lengths)
	}
	assert.Equal(t, [][]int{{20, 21, 22}, {30}, {100, 110}, {5000}}, got)
}

func TestProgressRisesToTheEndAndWorkCanBeCancelled(t *testing.T) {
	f := newFitter(t, 1)
	var shares []float64
	f.Progress = func(share float64) { shares = append(shares, share) }
	fitAll(t, f, wave(10, 1), wave(30, 1))
	assert.True(t, slices.IsSorted(shares), "%v", shares)
	assert.InDelta(t, 1, shares[len(shares)-1], 1e-12)

	ctx, cancel := context.WithCancel(t.Context())
	f.Progress = func(float64) { cancel() }
	_, err := f.Fit(ctx, []Series{wave(10, 1)})
	assert.ErrorIs(t, err, context.Canceled)
}
